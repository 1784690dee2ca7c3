"""When a run of a course starts and ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from studylens.ingest.columns import Rows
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
"""By this long after its last lively week, a run with no end date is known to be over."""


@dataclass(frozen=True)
class Span:
    start: float | None
    """As given, else read from the activity; unknown when there is neither."""
    end: float | None
    """As given, else when the activity died down; unknown while a course with no end date is running."""
    started: bool
    finished: bool


class Period(NamedTuple):
    first: float
    last: float
    follows_another_class: bool


def course_span(
    start: float | None,
    end: float | None,
    events: Rows,
    as_of: int,
    ongoing: bool = False,
    reset: float | None = None,
) -> Span:
    """`events` are the students' events up to `as_of`, in time order. An `ongoing` run is never finished."""
    if reset is not None and reset <= as_of:
        # Dates that were left as they were for the run before.
        end = None if end is not None and end <= reset else end
        start = None if end is None and start is not None and start + _LULL_WEEKS * WEEK < reset else start
    if (start is None or end is None) and (period := teaching_period(events, start, end)):
        start = period.first if start is None or period.follows_another_class else start
        # Counted from the end of the last lively week, so that the week under way cannot tip the balance.
        if end is None and _week(as_of) - _week(period.last) > _LULL_WEEKS:
            end = period.last
    finished = end is not None and end <= as_of and not ongoing
    return Span(start, end, started=start is not None and start <= as_of, finished=finished)


def teaching_period(events: Rows, start: float | None = None, end: float | None = None) -> Period | None:
    """The first and last event of the weeks in which the latest class came, without early peeks and late stragglers."""
    times, students = events["time"], events["student"]
    inside = (times >= (-np.inf if start is None else start)) & (times <= (np.inf if end is None else end))
    times, students = times[inside], students[inside]
    if not len(times):
        return None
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


def _week(time: float) -> int:
    return int(time - _MONDAY) // WEEK
