"""Styles without labels: each learner's contrasts, shrunk towards their class by their noise (empirical Bayes)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from studylens.models.names import DIMENSIONS, MAX_SCORE
from studylens.models.styles.contrasts import Contrasts
from studylens.models.styles.names import STRENGTHS, SURE

MEASURES = ("estimate", "variance", "spread", "share", "typical")
POINTS = 8
"""For each unit of log odds. A leaning thus begins at 1.65 times the class's odds."""
_NARROW = 2.8
"""The largest standard error, in points, with which a small score shows that someone is balanced."""
_SAME_ELSEWHERE = 0.4
"""The correlation between one learner's habits in two courses."""
_ROUNDS, _STEADYING = 15, 10


def measure(contrasts: Contrasts) -> pd.DataFrame:
    """A row for each of its `students`, and a column `DIMENSION_MEASURE` for each of `MEASURES`.

    `spread` is the variance of real habits in the class, which is what their estimates have beyond noise.
    """
    students = contrasts.students
    columns: dict[str, pd.Series] = {}
    course = pd.factorize(students["course"])[0]
    for dimension in DIMENSIONS:
        rows = contrasts.of(dimension)
        rows = rows.assign(**_against_class(rows, course[rows.index])).reindex(students.index)
        columns |= {f"{dimension}_{name}": rows[name] for name in MEASURES}
    return students.assign(**columns)


def _against_class(rows: pd.DataFrame, course: np.ndarray) -> dict[str, np.ndarray]:
    """Estimates are taken from a line through the class's efforts, so that doing little is not a style."""
    estimate, variance, effort = (rows[name].to_numpy() for name in ("estimate", "variance", "effort"))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(course, values)[course]

    spread, beyond = np.full(len(rows), 0.1), estimate
    for _ in range(_ROUNDS):
        weight = 1 / (variance + spread)
        more = effort - total(weight * effort) / total(weight)
        slope = total(weight * more * estimate) / (total(weight * more**2) + _STEADYING)
        beyond = estimate - total(weight * estimate) / total(weight) - slope * more
        spread = (total(weight**2 * (beyond**2 - variance)) / total(weight**2)).clip(min=1e-4)
    return {"estimate": beyond, "spread": spread}


def _matrix(measures: pd.DataFrame, name: str) -> np.ndarray:
    return measures[[f"{dimension}_{name}" for dimension in DIMENSIONS]].to_numpy(float)


def evidence_of_habits(measures: pd.DataFrame) -> pd.DataFrame:
    """What each row says of its learner's habits in any course: five signals, and then their precisions."""
    estimate, variance, spread = (_matrix(measures, name) for name in ("estimate", "variance", "spread"))
    noise = 1 - _SAME_ELSEWHERE + variance / spread
    terms = np.hstack([np.sqrt(_SAME_ELSEWHERE / spread) * estimate / noise, _SAME_ELSEWHERE / noise])
    return pd.DataFrame(np.nan_to_num(terms), measures["learner"])


@dataclass(frozen=True)
class Habits:
    """Each matrix has a column for each dimension, and NaN where there is not enough evidence."""

    score: np.ndarray
    confidence: np.ndarray
    """The probability of the side named; for someone who is balanced, that their habit is smaller than a leaning."""
    lean: np.ndarray
    """The best guess even where it is unsure, in standard deviations of the class's habits."""
    share: np.ndarray
    typical: np.ndarray

    @classmethod
    def of(cls, measures: pd.DataFrame, everywhere: pd.DataFrame | None = None) -> Self:
        """`everywhere` is `evidence_of_habits` summed by learner, over these courses and any others."""
        estimate, variance, spread = (_matrix(measures, name) for name in ("estimate", "variance", "spread"))
        own = evidence_of_habits(measures)
        everywhere = own.groupby(level=0).sum() if everywhere is None else everywhere
        signal, precision = np.hsplit(everywhere.reindex(own.index).to_numpy() - own.to_numpy(), 2)
        expected = np.sqrt(_SAME_ELSEWHERE * spread) * signal / (1 + precision)
        doubt = spread * (1 - _SAME_ELSEWHERE + _SAME_ELSEWHERE / (1 + precision))
        habit = expected + doubt / (doubt + variance) * (estimate - expected)
        points, error = POINTS * habit, POINTS * (1 / doubt + 1 / variance) ** -0.5
        size, moderate, strong = np.abs(points).round(1), STRENGTHS["moderate"], STRENGTHS["strong"]
        leans = (size >= moderate) & (ndtr(size / error) >= SURE)
        # A class can seem all alike merely because nobody has done much, so that is no ground for calling one balanced.
        own_error = (1 / np.maximum(POINTS**2 * doubt, moderate**2) + 1 / (POINTS**2 * variance)) ** -0.5
        balanced = (size < moderate) & (own_error <= _NARROW)
        size = np.minimum(size, np.where(ndtr((size - moderate) / error) >= SURE, MAX_SCORE, strong - 0.1))
        within = ndtr((moderate - size) / own_error) - ndtr((-moderate - size) / own_error)
        return cls(
            np.where(leans | balanced, np.sign(points) * size + 0.0, np.nan),
            np.select([leans, balanced], [ndtr(np.abs(points) / error), within], np.nan).clip(max=0.99),
            habit / np.sqrt(spread),
            _matrix(measures, "share"),
            _matrix(measures, "typical"),
        )


class RuleStyles:
    """Scores a frame with a row for each `course`, `learner` and `day` (a number), and counts for each pole."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """There is nothing to learn."""
        return self

    def predict(self, X: pd.DataFrame) -> pd.DataFrame:
        """By course and learner, a column of scores for each dimension. NaN is not enough evidence."""
        measures = measure(Contrasts(X))
        whose = pd.MultiIndex.from_frame(measures[["course", "learner"]])
        return pd.DataFrame(Habits.of(measures).score, whose, list(DIMENSIONS))
