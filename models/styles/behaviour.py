"""Features as the style models see them: how a learner divides their effort, compared with their class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from studylens.models.styles.names import (
    COUNTS,
    FEATURES,
    MIN_EVENTS,
    MIN_GROUP,
    OPTIONAL_ACTIONS,
    SEPARATE_STAYS,
    STAYS,
)

_VISITS_OF = {"video_stay": "video_plays"} | {
    stay: visit for stay in STAYS if (visit := stay.replace("_stay", "_visit")) in COUNTS
}


@dataclass(frozen=True)
class Behaviour:
    """The enrolments with enough events, in classes with enough of those.

    Matrices have a column for each of FEATURES, and NaN for unknown.
    """

    rows: np.ndarray
    """Their positions in the frame of features."""
    events: np.ndarray
    values: np.ndarray
    typical: np.ndarray
    """The class's median."""
    ranks: np.ndarray
    """Each value's place in its class, from 0 to 1. Ties share the middle of their places."""

    @classmethod
    def of(cls, features: pd.DataFrame, min_events: int = MIN_EVENTS) -> Self:
        """From a frame with `events`, any of FEATURES and, for several classes, `course`."""
        course = np.zeros(len(features), int)
        if "course" in features:
            course = pd.factorize(features["course"], use_na_sentinel=False)[0]
        events = features["events"].to_numpy(dtype=float)
        enough = events >= min_events
        rows = np.flatnonzero(enough & (np.bincount(course, enough)[course] >= MIN_GROUP))
        features, course = features.iloc[rows], pd.factorize(course[rows])[0]
        values = np.ascontiguousarray(shares(features).mask(_too_rare(features, course)))
        typical, ranks = np.empty((2, *values.shape))
        for members in features.groupby(course).indices.values():
            typical[members], ranks[members] = _medians_and_ranks(values[members])
        return cls(rows, events[rows], values, typical, ranks.round(6))


def _medians_and_ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column of one class, from a single sort. With pandas's grouped rank, `of` takes twice as long."""
    order, columns = values.argsort(axis=0), np.arange(values.shape[1])
    in_order, counts = values[order, columns], np.count_nonzero(~np.isnan(values), axis=0)  # unknowns come last
    place, differs = np.arange(len(values))[:, None], in_order != np.roll(in_order, 1, axis=0)
    first_of_tie = np.maximum.accumulate(np.where(differs, place, 0))
    last_of_tie = np.minimum.accumulate(np.where(np.roll(differs, -1, axis=0), place, len(values))[::-1])[::-1]
    ranks = np.empty(values.shape)
    ranks[order, columns] = (first_of_tie + last_of_tie + 1) / 2 / np.maximum(counts, 1)
    # A feature that is the same for the whole class tells nobody apart, and thirds need three learners.
    telling = (in_order[counts - 1, columns] > in_order[0]) & (counts >= 3)
    medians = (in_order[(counts - 1) // 2, columns] + in_order[counts // 2, columns]) / 2
    return medians, np.where(telling & ~np.isnan(values), ranks, np.nan)


def shares(features: pd.DataFrame) -> pd.DataFrame:
    """Counts and stays over the learner's own totals, so that doing little is not a style."""
    values = features.reindex(columns=list(FEATURES)).astype(float)
    actions, seconds = values[list(OPTIONAL_ACTIONS)].sum(axis=1), values[list(SEPARATE_STAYS)].sum(axis=1)
    values[list(COUNTS)] = values[list(COUNTS)].div(actions.where(actions > 0), axis=0)
    values[list(STAYS)] = values[list(STAYS)].div(seconds.where(seconds > 0), axis=0)
    return values.round(12)  # equal shares must tie, whatever totals they came from


def _too_rare(features: pd.DataFrame, course: np.ndarray) -> np.ndarray:
    """Where a learner with the class's habits would not be expected to do a thing even once, in so few actions.

    A zero there is chance, and would give all quiet learners one style. A one there is chance too, so both go.
    """
    counts = features.reindex(columns=list(COUNTS)).astype(float)
    actions = counts[list(OPTIONAL_ACTIONS)].sum(axis=1)
    expected = counts.groupby(course).transform("sum").mul(actions / actions.groupby(course).transform("sum"), axis=0)
    return expected.reindex(columns=[_VISITS_OF.get(name, name) for name in FEATURES]).to_numpy() < 1
