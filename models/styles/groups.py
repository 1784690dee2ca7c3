"""Groups of similar learners, by k-means."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import ward
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist, pdist

from studylens.models.styles.names import MIN_GROUP

GROUP_COUNTS = (2, 3, 4, 5)
_MOST_MERGED, _MOST_RESAMPLED, _RESAMPLES = 500, 150, 8
_SCORE_ERROR = 2.5
"""In points: about that of a leaning that is only just named, or of a questionnaire taken twice."""
_STEADY = 0.85


def k_means(points: np.ndarray, seed: int) -> Iterator[tuple[int, np.ndarray, float]]:
    """For each k: every point's group, numbered from 1 by size, and how well apart the groups are, from 0 to 1.

    That is the simplified silhouette, which measures to centres and so stays quick for a class of thousands.
    SciPy's k-means is used for its small cost per call: a night makes some for every course.
    """
    for k, start in sorted(_starting_centres(points, seed).items()):
        with warnings.catch_warnings(action="ignore"):  # a group may end up empty
            distances = cdist(points, kmeans2(points, start, iter=6, minit="matrix", check_finite=False)[0])
        labels, (own, other) = distances.argmin(axis=1), np.sort(distances, axis=1).T[:2]
        number = np.argsort(np.argsort(-np.bincount(labels, minlength=k), kind="stable")) + 1
        yield k, number[labels], float(np.mean((other - own) / np.maximum(other, 1e-12)))


def similar_learners(scores: np.ndarray, seed: int) -> np.ndarray:
    """One class's sets from its profiles. NaN with under two scores, or for a set that does not survive resampling."""
    placed, groups = (~np.isnan(scores)).sum(axis=1) >= 2, np.full(len(scores), np.nan)
    if placed.sum() < 2 * MIN_GROUP:
        return groups
    points = np.nan_to_num(scores[placed])
    splits = [(apart, labels) for k, labels, apart in k_means(points, seed) if (labels == k).sum() >= MIN_GROUP]
    if splits:
        labels = max(splits, key=lambda split: split[0])[1]
        survives = _steadiness(points, labels - 1, np.random.default_rng(seed)) >= _STEADY
        groups[placed] = np.where(survives[labels - 1], labels, np.nan)
    return groups


def _steadiness(points: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each set's mean overlap with its closest match, when the class is drawn again and scored again (Hennig 2007)."""
    sets, overlaps = np.arange(labels.max() + 1), []
    for _ in range(_RESAMPLES):
        drawn = rng.integers(len(points), size=min(len(points), _MOST_RESAMPLED))
        again = points[drawn] + rng.normal(0, _SCORE_ERROR, (len(drawn), points.shape[1])) * points.any(axis=0)
        with warnings.catch_warnings(action="ignore"):
            found = kmeans2(again, _starting_centres(again, 0)[len(sets)], iter=6, minit="matrix", check_finite=False)[
                1
            ]
        both = (labels[drawn] == sets[:, None]).astype(int) @ (found[:, None] == sets)
        overlaps.append((both / np.maximum(both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both, 1)).max(axis=1))
        if (np.sum(overlaps, axis=0) + _RESAMPLES - len(overlaps) < _STEADY * _RESAMPLES).all():
            break
    return np.sum(overlaps, axis=0) / _RESAMPLES


def _starting_centres(points: np.ndarray, seed: int) -> dict[int, np.ndarray]:
    """By Ward's merging, since random starts would need many tries, and would regroup a class every night."""
    if len(points) > _MOST_MERGED:
        points = np.random.default_rng(seed).permutation(points)[:_MOST_MERGED]
    members, centres = {row: [row] for row in range(len(points))}, {}
    for merged, (left, right) in enumerate(ward(pdist(points))[:, :2].astype(int).tolist(), len(points)):
        members[merged] = members.pop(left) + members.pop(right)
        if len(members) in GROUP_COUNTS:
            centres[len(members)] = np.array([points[rows].mean(axis=0) for rows in members.values()])
    return centres
