"""How each model and the blend do on learners that they have not seen, and what that proves."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit, ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from studylens.models.styles.blend import Blend
from studylens.models.styles.candidates import Effort, candidates
from studylens.models.styles.examples import Examples, Predictions
from studylens.models.styles.names import BEST, MAJORITY, RULES

_ALONE, _WITH_THE_OTHERS = 0.005, 0.025
"""The p for one dimension, so that chance passes any of five on at most 1 site in 40; and once the rest have passed."""
_USEFUL_AUC, _FEWEST_PAIRS = 0.65, 100


def run_contest(
    examples: Examples, effort: Effort, seed: int, progress: Callable[[str], None] = lambda _: None
) -> tuple[Predictions, np.ndarray]:
    """Out-of-fold predictions of every model, the blend and the majority, and the blend's calibration."""
    tested = examples.labelled
    predictions: Predictions = {}
    folds = min(effort.folds, examples.count_learners(examples.has_label))
    for number, (training, test) in enumerate(examples.folds(folds, seed), 1):
        progress(f"Comparing style models, fold {number} of {folds}")
        blend, unseen = Blend(candidates(effort, seed)).fit(training), tested.take(test)
        each = blend.each(unseen.X, unseen.rules)
        for name, probabilities in (each | {BEST: blend.together(each)}).items():
            predictions.setdefault(name, np.empty_like(tested.Y))[test] = probabilities
    sharpness = np.array([_sharpness(p, y) for p, y in zip(predictions[BEST].T, tested.Y.T, strict=True)])
    predictions[BEST] = calibrated(predictions[BEST], sharpness)
    return predictions | {MAJORITY: np.broadcast_to(np.nanmean(tested.Y, axis=0), tested.Y.shape)}, sharpness


def calibrated(probabilities: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Temperature scaling, which never changes a side."""
    return expit(sharpness * _log_odds(probabilities))


def shows_skill(probabilities: np.ndarray, tested: Examples) -> np.ndarray:
    """For each target: whether these tell the poles apart beyond chance, and do better than the commoner pole does.

    A few dozen learners seldom prove that for one dimension. Where the others prove it together, less is asked of each.
    """
    scores, Y = _rank_scores(probabilities, tested), tested.Y
    others = _z(scores.sum(axis=1, keepdims=True) - scores) > ndtri(1 - _ALONE)
    beyond_chance = _z(scores) > ndtri(1 - np.where(others, _WITH_THE_OTHERS, _ALONE))
    base = np.nanmean(Y, axis=0)
    is_as_often_right = ((probabilities > 0.5) == Y).sum(axis=0) >= ((base > 0.5) == Y).sum(axis=0)
    return beyond_chance & is_as_often_right & (np.nanmean((probabilities - Y) ** 2, axis=0) < base * (1 - base))


def refutes_rules(predictions: Predictions, tested: Examples) -> np.ndarray:
    """For each target: whether the rules do no better than guessing, on learners enough to show useful ones."""
    if RULES not in predictions or tested.rules is None:
        return np.zeros(len(tested.targets), bool)
    measured = Examples(tested.X, np.where(np.isnan(tested.rules), np.nan, tested.Y), tested.learners, tested.targets)
    scores = _rank_scores(predictions[RULES], measured)
    pairs = (measured.Y == 0).sum(axis=0) * (measured.Y == 1).sum(axis=0)
    auc, error = 0.5 + scores.sum(axis=0) / np.maximum(pairs, 1), np.linalg.norm(scores, axis=0) / np.maximum(pairs, 1)
    return (
        (pairs >= _FEWEST_PAIRS) & (error > 0) & (_z(scores) < ndtri(0.99)) & (auc + ndtri(0.95) * error < _USEFUL_AUC)
    )


def _rank_scores(probabilities: np.ndarray, tested: Examples) -> np.ndarray:
    """Each learner's term of the Mann-Whitney statistic, so that all of their rows count as one piece of evidence."""
    ranks = rankdata(np.where(np.isnan(tested.Y), np.nan, probabilities), axis=0, nan_policy="omit")
    known = np.maximum((~np.isnan(tested.Y)).sum(axis=0), 1)
    terms = np.nan_to_num((ranks - (known + 1) / 2) * (tested.Y - np.nansum(tested.Y, axis=0) / known))
    return np.column_stack([np.bincount(tested.learners, column) for column in terms.T])


def _z(scores: np.ndarray) -> np.ndarray:
    return scores.sum(axis=0) / np.maximum(np.linalg.norm(scores, axis=0), 1e-9)


def _sharpness(probabilities: np.ndarray, y: np.ndarray) -> float:
    known = ~np.isnan(y)
    line = LogisticRegression(fit_intercept=False).fit(_log_odds(probabilities[known])[:, None], y[known])
    # A model that is wrong more often than chance has met noise; turning it round would make noise a winner.
    return max(float(line.coef_[0, 0]), 0.01)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(0.01 + 0.98 * probabilities)
