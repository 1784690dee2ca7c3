"""The blend as it serves: what it has proved, how sure it is of a side, and how strong that preference tends to be."""

from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn.linear_model import Ridge

from studylens.models.names import MAX_SCORE
from studylens.models.styles.blend import SHARES, Blend
from studylens.models.styles.contest import calibrated, refutes_rules, shows_skill
from studylens.models.styles.examples import Examples, Predictions
from studylens.models.styles.names import BEST, STRENGTHS, SURE

_SURE_ALONE, _SURE_WITH_RULES = 0.8, 0.6
"""The chance that a questionnaire would agree, from which a side is named; less will do where the rules name it too."""
_BEYOND_BASE = 0.5
"""In log odds. That most people are visual is no evidence about this one."""
_USUAL_SIZE = 5.0


class Detector:
    """Made from a contest's results, and untrained `models` by name. Arrays have a value for each of `targets`."""

    def __init__(
        self, models: dict[str, Any], tested: Examples, predictions: Predictions, sharpness: np.ndarray
    ) -> None:
        self.blend = Blend({name: model for name, model in models.items() if name in SHARES})
        self.targets, self.sharpness = tested.targets, sharpness
        self.serves, self.refutes_rules = shows_skill(predictions[BEST], tested), refutes_rules(predictions, tested)
        sizes = np.full(tested.Y.shape, np.nan) if tested.sizes is None else tested.sizes
        self.size_lines = np.array([*map(_size_line, predictions[BEST].T, tested.Y.T, sizes.T)])
        self.influence = np.zeros(0)
        """How far each input moves each target's log odds: a straight-line summary of the blend, for evidence."""

    def fit(self, examples: Examples) -> Self:
        self.blend.fit(examples)
        tested = examples.labelled
        log_odds = logit(self.predict(tested.X, tested.rules))
        self.influence = np.array(
            [_influence(tested.X, y, each) for y, each in zip(tested.Y.T, log_odds.T, strict=True)]
        )
        return self

    def predict(self, X: np.ndarray, rules: np.ndarray | None) -> np.ndarray:
        """The chance that a questionnaire would fall on each target's pole above 0."""
        if not len(X):
            return np.empty((0, len(self.targets)))
        return calibrated(self.blend.together(self.blend.each(X, rules)), self.sharpness)

    def scores(self, chances: np.ndarray, by_rules: np.ndarray) -> np.ndarray:
        """`by_rules` are the rules' scores. NaN is not enough evidence."""
        side, sure = np.where(chances > 0.5, 1, -1), np.maximum(chances, 1 - chances)
        moderate, strong = STRENGTHS["moderate"], STRENGTHS["strong"]
        is_personal = side * (logit(chances) - self.blend.base_odds) >= _BEYOND_BASE
        named = ((sure >= _SURE_ALONE) & is_personal) | ((sure >= _SURE_WITH_RULES) & (side * by_rules >= moderate))
        size = self.size_lines[:, 0] + self.size_lines[:, 1] * logit(sure)
        size = size.clip(0, np.where(sure >= SURE, MAX_SCORE, strong - 0.1))
        balanced = np.abs(by_rules) < moderate
        return np.select(
            [named, balanced], [side * size, side * np.minimum(size * (sure - 0.5), moderate - 0.1)], np.nan
        )


def _size_line(chances: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """How large the questionnaire's score is where the blend has the side right, by how sure the blend was."""
    rows = ((chances > 0.5) == y) & ~np.isnan(sizes)
    if rows.sum() < 10:
        return _USUAL_SIZE, 0.0
    line = Ridge(alpha=5).fit(np.abs(logit(chances[rows]))[:, None], sizes[rows])
    return float(line.intercept_), float(line.coef_[0])


def _influence(inputs: np.ndarray, y: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    ranks, known = np.nan_to_num(inputs - 0.5), ~np.isnan(y)
    # Shrinking shares the credit among features that go together, rather than setting them against each other.
    slopes = Ridge(alpha=0.03 * len(ranks)).fit(ranks, log_odds).coef_
    # A model also uses features only to offset others. Those would make no sense as a reason, so a feature
    # must lean the same way on its own, by two standard errors.
    leaning = ranks[known] * (y[known] - y[known].mean())[:, None]
    return slopes * (np.sign(slopes) * leaning.sum(axis=0) > 2 * np.linalg.norm(leaning, axis=0))
