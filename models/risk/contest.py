"""The candidates for a site's own model, and how they are tried on students whom they have not seen."""

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline

from studylens.models.risk.bp import BPNetwork
from studylens.models.risk.scaling import ByProgress, Standardise

_NETWORKS = ("bp0", "bp1", "bp2")
"""One network from three random starts, since any one start owes something to luck."""
MEMBERS = {"bp": _NETWORKS, "logistic": ("logistic",), "trees": ("trees",), "blend": (*_NETWORKS, "logistic", "trees")}
"""A candidate's logit is the mean of its members'."""
_FOLDS = 3
Folds = list[tuple[np.ndarray, np.ndarray]]


def member(name: str, rows: int, seed: int, quick: bool) -> Pipeline:
    """The fewer the rows, the stronger the penalty."""
    if name == "logistic":
        linear = LogisticRegression(C=1 / (0.02 * rows + 100), max_iter=300, tol=1e-3)
        return make_pipeline(Standardise(), ByProgress(), linear)
    if name in _NETWORKS:
        network = BPNetwork(
            hidden=32,
            activation="relu",
            l2=0.004 + 30 / rows,
            learning_rate=0.004,
            epochs=int(np.clip(200_000 // rows, 10, 40 if quick else 100)),
            batch_size=256,
            random_state=len(_NETWORKS) * seed + _NETWORKS.index(name),
        )
        return make_pipeline(Standardise(), network)
    few = quick or rows < 10_000
    trees = HistGradientBoostingClassifier(
        max_iter=60 if few else 120,
        learning_rate=0.09,
        max_leaf_nodes=8,
        min_samples_leaf=int(np.clip(rows // 50, 20, 150)),
        max_features=0.2,
        max_bins=31,
        early_stopping=False,
        random_state=seed,
    )
    return make_pipeline(Standardise(), trees)


def folds(courses: np.ndarray, enrolments: np.ndarray, failed: np.ndarray, seed: int) -> Folds:
    """Whole courses are held out. Where one holds nearly all there is to learn, whole students are."""
    if (count := len(np.unique(courses))) > 1:
        splits = list(GroupKFold(min(count, _FOLDS)).split(courses, groups=courses))
        if all(_enough(enrolments[train], failed[train]) for train, _ in splits):
            return splits
    _, first, student = np.unique(enrolments, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first))
    fold = np.empty(len(first), int)
    fold[order[failed[first][order].argsort(kind="stable")]] = np.arange(len(first)) % _FOLDS
    return [(np.flatnonzero(fold[student] != k), np.flatnonzero(fold[student] == k)) for k in range(_FOLDS)]


def _enough(enrolments: np.ndarray, failed: np.ndarray) -> bool:
    return all(len(np.unique(enrolments[failed == outcome])) >= 4 for outcome in (0, 1))


def surely_higher(
    placed: np.ndarray, rival: np.ndarray | float, enrolments: np.ndarray, failed: np.ndarray, doubt: float
) -> bool:
    """Whether one AUC within classes exceeds another, in a one-sided test at the level `doubt`."""
    gains = pd.DataFrame({"gain": placed - rival, "failed": failed}).groupby(enrolments).mean().dropna()
    by_outcome = gains.groupby("failed")["gain"]
    return bool(
        by_outcome.mean().mean() > ndtri(1 - doubt) * np.sqrt((by_outcome.var() / by_outcome.size()).sum(skipna=False))
    )
