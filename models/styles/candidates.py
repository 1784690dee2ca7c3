"""The trained models, and their shares of the blend."""

from dataclasses import dataclass
from typing import Any

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from studylens.models.styles.classifier import NetworkClassifier
from studylens.models.styles.dbn import DBNClassifier
from studylens.models.styles.examples import Examples
from studylens.models.styles.mlp import LEARNING_RATES, MultiTargetMLP
from studylens.models.styles.per_dimension import PerDimension, forest


@dataclass(frozen=True)
class Effort:
    folds: int = 5
    widths: tuple[int, ...] = (32, 64, 128)
    learning_rates: tuple[float, ...] = LEARNING_RATES
    trees: int = 200
    mixed_rows: int = 8000


FULL = Effort()
QUICK = Effort(folds=4, widths=(32,), learning_rates=(0.01,), trees=40, mixed_rows=2000)


def candidates(effort: Effort, seed: int) -> dict[str, Any]:
    """The forest comes first, since the networks learn from it."""
    return {
        "trees": forest(effort.trees, seed),
        "dbn": DBNClassifier(widths=effort.widths, mixed_rows=effort.mixed_rows, random_state=seed),
        "mlp": MultiTargetMLP(learning_rates=effort.learning_rates, mixed_rows=effort.mixed_rows, random_state=seed),
        "logistic": PerDimension(LogisticRegression(max_iter=500)),
        "bayes": PerDimension(GaussianNB(var_smoothing=0.01)),
    }


def fitted(models: dict[str, Any], examples: Examples) -> dict[str, Any]:
    """Trained copies. Only the networks have a use for rows without labels."""
    trained: dict[str, Any] = {}
    for name, model in models.items():
        if isinstance(model, NetworkClassifier):
            trained[name] = clone(model).fit(examples.X, examples.Y, examples.learners, teacher=trained.get("trees"))
        else:
            trained[name] = clone(model).fit(examples.labelled.X, examples.labelled.Y)
    return trained
