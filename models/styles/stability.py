"""What pre-training buys: the DBN against the same network started from random weights."""

from collections.abc import Callable, Iterator

import numpy as np

from studylens.models.styles.candidates import fitted
from studylens.models.styles.dbn import DBNClassifier
from studylens.models.styles.examples import Examples
from studylens.models.styles.metrics import Row, mean_accuracy
from studylens.models.styles.names import ALL, NO_PRETRAINING


def twins(seed: int) -> dict[str, DBNClassifier]:
    """Neither learns from a forest, which would hide what pre-training does."""
    return {
        "dbn": DBNClassifier(widths=(32,), mixed_rows=0, pieces=3, l2=0.2, random_state=seed),
        NO_PRETRAINING: DBNClassifier(
            widths=(32,), mixed_rows=0, pieces=3, l2=0.2, pretrain_steps=0, random_state=seed
        ),
    }


def spread_over_seeds(
    examples: Examples, folds: int, seed: int, repeats: int, progress: Callable[[str], None] = lambda _: None
) -> Iterator[Row]:
    """The mean and standard deviation of cross-validated accuracy. The folds stay the same; only the networks vary."""
    tested = examples.labelled
    accuracies: dict[str, list[float]] = {name: [] for name in twins(seed)}
    for repeat in range(repeats):
        progress(f"Training the DBN with and without pre-training, seed {repeat + 1} of {repeats}")
        for name, model in twins(seed + repeat).items():
            probabilities = np.empty_like(tested.Y)
            for training, test in examples.folds(folds, seed):
                probabilities[test] = fitted({name: model}, training)[name].predict_proba(tested.X[test])
            accuracies[name].append(mean_accuracy(tested.Y, probabilities))
    for name, found in accuracies.items():
        yield name, ALL, "seeds_mean", float(np.mean(found)), len(tested.X)
        yield name, ALL, "seeds_sd", float(np.std(found, ddof=1)), len(tested.X)
