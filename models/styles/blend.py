"""The models together. Their shares are fixed, since shares fitted to a few hundred questionnaires follow the seed."""

from typing import Any, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import clone

from studylens.models.styles.candidates import fitted
from studylens.models.styles.examples import Examples
from studylens.models.styles.names import RULES

SHARES = {"dbn": 0.2, "mlp": 0.25, "trees": 0.4, "logistic": 0.15}
_RULES_ARE_WORTH = 40
"""As much as so many questionnaires. Their share thus fades as more come in."""


class Blend:
    """From untrained `models` by name. Those without a share are only compared."""

    def __init__(self, models: dict[str, Any]) -> None:
        self.models = models
        self.shares: dict[str, float] = {}
        self.base_odds = np.zeros(0)

    def fit(self, examples: Examples) -> Self:
        """The first call runs each model's search; later ones keep what it chose."""
        if self.shares:
            self.models = {
                name: clone(model).set_params(**model.chosen_params()) for name, model in self.models.items()
            }
        self.models = fitted(self.models, examples)
        learners, Y = examples.count_learners(examples.has_label), examples.labelled.Y
        rules = 0 if examples.rules is None else _RULES_ARE_WORTH / (_RULES_ARE_WORTH + learners)
        self.shares = {name: (1 - rules) * share for name, share in SHARES.items()} | ({RULES: rules} if rules else {})
        self.base_odds = logit((np.nansum(Y, axis=0) + 2) / ((~np.isnan(Y)).sum(axis=0) + 4))
        return self

    def each(self, X: np.ndarray, rules: np.ndarray | None) -> dict[str, np.ndarray]:
        """Each model's probabilities of the poles above 0."""
        found = {name: model.predict_proba(X) for name, model in self.models.items()}
        return found if rules is None else found | {RULES: expit(np.nan_to_num(rules))}

    def together(self, each: dict[str, np.ndarray]) -> np.ndarray:
        if RULES in each:  # they know only how a learner differs from the class, and not which pole is commoner
            each = each | {RULES: expit(logit(each[RULES]) + self.base_odds)}
        return np.sum([share * each[name] for name, share in self.shares.items()], axis=0)
