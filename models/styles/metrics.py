"""Every metric by its standard definition. Intervals resample learners, since one learner's rows are alike."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, chdtrc

from studylens.models.styles.examples import Examples, Predictions
from studylens.models.styles.names import ALL, QUESTIONNAIRE

COLUMNS = ["model", "target", "metric", "value", "n"]
Row = tuple[str, str, str, float, int]


def binary_metrics(y: np.ndarray, p: np.ndarray, learners: np.ndarray, resamples: int = 0) -> dict[str, float]:
    """For known labels `y` and probabilities `p`. Accuracy has an exact 95% interval; the rest, with `resamples`."""
    person = np.unique(learners, return_inverse=True)[1]
    found = {name: float(values[0]) for name, values in _weighted(y, p, np.ones((1, len(y)))).items()}
    if resamples:
        people = person.max() + 1
        draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), resamples)
        for name, values in _weighted(y, p, draws[:, person].astype(float)).items():
            if not np.isnan(found[name]) and np.isfinite(values).any():
                found[f"{name}_low"], found[f"{name}_high"] = np.nanpercentile(values, [2.5, 97.5])
    right = (p > 0.5) == y
    n = _effective_rows(right, person)
    hits, baseline = n * right.mean(), max(y.mean(), 1 - y.mean())
    false_alarms, misses = (~right & (y == 0)).sum(), (~right & (y == 1)).sum()
    statistic = max(abs(false_alarms - misses) - 1, 0) ** 2 / max(false_alarms + misses, 1) * n / len(y)
    return found | {
        "accuracy_low": betaincinv(hits, n - hits + 1, 0.025) if right.any() else 0.0,  # Clopper and Pearson
        "accuracy_high": 1.0 if right.all() else betaincinv(hits + 1, n - hits, 0.975),
        "no_information_rate": baseline,
        "accuracy_p": betainc(hits, n - hits + 1, baseline) if right.any() else 1.0,
        "mcnemar_p": chdtrc(1, statistic),
        "calibration_error": calibration_error(y, p),
    }


def calibration_error(y: np.ndarray, p: np.ndarray) -> float:
    """The mean gap between the probability given and the share that turned out so, over five equal ranges."""
    return float(np.abs(np.bincount(np.minimum(p * 5, 4).astype(int), y - p)).sum() / len(y))


def cronbach_alpha(items: np.ndarray) -> float:
    """From a row per person and a column per item."""
    if len(items) < 2 or not (spread := items.sum(axis=1).var()):
        return np.nan
    return float(items.shape[1] / (items.shape[1] - 1) * (1 - items.var(axis=0).sum() / spread))


def questionnaire_rows(answers: pd.DataFrame, items: Mapping[str, Sequence[int]]) -> Iterator[Row]:
    """Each dimension's alpha, from the sheets that answer all of its `items`, which are places in a sheet."""
    sheets = answers["sheet"][answers["source"] == QUESTIONNAIRE].dropna()
    letters = pd.DataFrame(map(list, sheets))
    for dimension, places in items.items():
        own = letters.reindex(columns=places)
        own = own[own.isin(["a", "b"]).all(axis=1)]
        if len(own) >= 10 and not np.isnan(alpha := cronbach_alpha((own == "b").to_numpy())):
            yield QUESTIONNAIRE, dimension, "alpha", alpha, len(own)


def contest_rows(examples: Examples, predictions: Predictions, resamples: int = 0) -> Iterator[Row]:
    tested = examples.labelled
    known = ~np.isnan(tested.Y)
    for column, target in enumerate(tested.targets):
        rows = known[:, column]
        y = tested.Y[rows, column]
        for model, probabilities in predictions.items():
            for metric, value in binary_metrics(
                y, probabilities[rows, column], tested.learners[rows], resamples
            ).items():
                if not np.isnan(value):
                    yield model, target, metric, float(value), len(y)
        yield (
            QUESTIONNAIRE,
            target,
            "imbalance_ratio",
            float(max(y.mean(), 1 - y.mean()) / min(y.mean(), 1 - y.mean())),
            len(y),
        )
    complete = known.all(axis=1)
    for model, probabilities in predictions.items():
        yield model, ALL, "mean_accuracy", mean_accuracy(tested.Y, probabilities), len(known)
        if complete.any():
            right = ((probabilities > 0.5) == tested.Y)[complete].all(axis=1)
            yield model, ALL, "type_accuracy", float(right.mean()), len(right)


def mean_accuracy(Y: np.ndarray, probabilities: np.ndarray) -> float:
    return float((((probabilities > 0.5) == Y).sum(axis=0) / (~np.isnan(Y)).sum(axis=0)).mean())


def _weighted(y: np.ndarray, p: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The metrics for each row of `weights`; NaN where one is undefined."""
    said, true = p > 0.5, y == 1
    cells = np.column_stack([said & true, said & ~true, ~said & true, ~said & ~true])
    total = weights.sum(axis=1)
    tp, fp, fn, tn = (weights @ cells).T / total
    chance = (tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)
    order = np.argsort(p)
    starts = np.unique(p[order], return_index=True)[1]
    positives, negatives = (np.add.reduceat((weights * side)[:, order], starts, axis=1) for side in (true, ~true))
    pairs_in_order = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "accuracy": tp + tn,
            "kappa": np.round((tp + tn - chance) / (1 - chance), 12) + 0.0,
            "sensitivity": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "ppv": tp / (tp + fp),
            "npv": tn / (tn + fn),
            "prevalence": tp + fn,
            "detection_rate": tp,
            "detection_prevalence": tp + fp,
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "auc": pairs_in_order / (positives.sum(axis=1) * negatives.sum(axis=1)),
            "brier": weights @ np.square(p - y) / total,
        }


def _effective_rows(right: np.ndarray, person: np.ndarray) -> float:
    """How many independent rows these are worth (Kish's design effect): all of them, at one row a learner."""
    deviations = right - right.mean()
    together = np.square(np.bincount(person, deviations)).sum()
    if not together:
        return float(person.max() + 1)
    return len(right) * min(1.0, np.square(deviations).sum() / together)
