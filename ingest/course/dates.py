"""When a course's term starts and ends."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from studylens.ingest.tables import DAY

WEEK = 7 * DAY
_MONDAY = 4 * DAY  # the first one of Unix time
_LIVELY = 0.3
"""A week is lively when this share of a usual week's students come. Stragglers and resits stay below it."""
_BUSY = 0.6
"""After a long lull, only a week with this share of them shows that teaching has begun, or begun again."""
_OPENING_WEEKS, _LEAST_USUAL = 2, 1 / 3
"""Everyone looks in at the start. The weeks after say what is usual, down to this share of the opening's turnout."""
_LULL_WEEKS = 5
"""Longer than a winter or Easter break."""
LULL = (_LULL_WEEKS + 1) * WEEK
"""By this long after its last lively week, a term with no end date is known to be over."""


class Period(NamedTuple):
    first: float
    last: float
    follows_another_class: bool


def terms_of(info: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Each course's `start` and `end`, as given or else read from its students' events; `started` and `finished`.

    The end is unknown while a course with no end date is running. An `ongoing` term is never finished.
    """
    # A reset can leave the dates as they were for the term before.
    end = info["end"].mask(info["end"] <= info["reset"])
    start = info["start"].mask(end.isna() & (info["start"] + _LULL_WEEKS * WEEK < info["reset"]))
    periods = teaching_periods(events, start[start.isna() | end.isna()], end)
    start = start.mask(start.isna() | (periods["follows_another_class"] == 1), periods["first"])
    # Counted from the end of the last lively week, so that the week under way cannot tip the balance.
    end = end.fillna(periods["last"].where(_week(info["as_of"]) - _week(periods["last"]) > _LULL_WEEKS))
    finished = (end <= info["as_of"]) & (info["ongoing"] != 1)
    return pd.DataFrame({"start": start, "end": end, "started": start <= info["as_of"], "finished": finished})


def teaching_periods(events: pd.DataFrame, start: pd.Series, end: pd.Series) -> pd.DataFrame:
    """A `Period` for each of the courses that `start` has, and unknown values for the others in `end`."""
    bounds = events["course"].searchsorted(np.arange(len(end) + 1))
    times, students, found = events["time"].to_numpy(), events["student"].to_numpy(), {}
    for course in start.index:
        own = slice(bounds[course], bounds[course + 1])
        inside = ~(times[own] < start[course]) & ~(times[own] > end[course])
        if inside.any():
            found[course] = _teaching_period(times[own][inside], students[own][inside])
    return pd.DataFrame(list(found.values()), list(found), list(Period._fields), float).reindex(end.index)


def _teaching_period(times: np.ndarray, students: np.ndarray) -> Period:
    """The first and last event of the weeks in which the latest class came, without early peeks and late stragglers."""
    week_of_event = (times - _MONDAY) // WEEK
    size = int(students.max()) + 1
    weeks, came = np.unique(pd.unique(week_of_event * size + students) // size, return_counts=True)
    usual = _usual_turnout(came)
    if len(later := came[weeks >= weeks[np.argmax(came >= _BUSY * usual)] + _OPENING_WEEKS]):
        usual = float(np.clip(_usual_turnout(later), _LEAST_USUAL * usual, usual))
    lively = np.flatnonzero(came >= _LIVELY * usual)
    stretches = np.split(lively, np.flatnonzero(np.diff(weeks[lively]) > _LULL_WEEKS) + 1)
    taught = [stretch for stretch in stretches if came[stretch].max() >= _BUSY * usual]
    rows = [slice(*week_of_event.searchsorted([weeks[stretch[0]], weeks[stretch[-1]] + 1])) for stretch in taught]
    first = len(rows) - 1
    while first and np.isin(np.unique(students[rows[first]]), students[rows[first - 1]]).mean() >= 0.5:
        first -= 1  # the same class, back from a break
    return Period(float(times[rows[first].start]), float(times[rows[-1].stop - 1]), follows_another_class=first > 0)


def _usual_turnout(came: np.ndarray) -> float:
    # Weighted by its square, a week of one or two visitors counts for next to nothing, however many there are.
    return float(np.quantile(came, 0.5, weights=came.astype(float) ** 2, method="inverted_cdf"))


def _week(time: pd.Series) -> pd.Series:
    return (time - _MONDAY) // WEEK
