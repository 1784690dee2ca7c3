"""When a course's term starts and ends."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import WEIGHTY
from studylens.ingest.course.days import local_days
from studylens.ingest.course.records import Records
from studylens.ingest.frames import cross_sum, lookup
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
_WEEKS_FOR_MARKS, _WEEKS_OF_A_SUMMER = 26, 14
"""The longest silence that is a break while marks are awaited, and while there is only undated work left to do."""
_STILL_BUSY, _FEWEST_DAILY = 0.5, 0.2
"""A week past the end date is busy with this share of the usual visits, taken to be at least this of the best day's."""
_MORE_THAN_RESITS, _LAST_DAYS = 1 / 3, 28
"""Nor is it busy unless more than this share of those who came in the term's last days came in it."""
_STEADY_WEEKS = 3
"""A class still comes, however few its visits, if `_BUSY` of those students came in each of so many last weeks."""
_OVERRUN_DAYS = 21
"""Up to this long past the end date, one busy week shows that teaching goes on. Later it takes more than two."""
LULL = (_LULL_WEEKS + 1) * WEEK
"""By this long after its last lively week, a term with no end date is known to be over."""


class Period(NamedTuple):
    first: float
    last: float
    follows_another_class: bool


def terms_of(courses: Records, assessment: pd.DataFrame) -> pd.DataFrame:
    """Each course's `start` and `end`, where each came from, and whether the term has `started` and `finished`.

    A source's dates are claims, which the class's activity can overrule; a teacher's word overrules both. The end is
    unknown while a course with no end date, or one that it has outlived, is running.
    """
    info, as_of = courses.info, courses.info["as_of"]
    # A new term can leave the dates as they were for the one before.
    chosen_end, end = (info[name].mask(info[name] <= info["reset"]) for name in ("chosen_end", "end"))
    chosen_start, start = (
        info[name].mask(ending.isna() & (info[name] + _LULL_WEEKS * WEEK < info["reset"]))
        for name, ending in (("chosen_start", chosen_end.fillna(end)), ("start", end))
    )
    start = chosen_start.fillna(start)
    wanted = ("counts", "awaited", "deadline_ahead", "untouched")
    sums = {name: courses.per_course(assessment, assessment[name]) for name in wanted}
    awaited, counts = sums["awaited"] > 0, sums["counts"] > 0
    signs = [sums["deadline_ahead"] > 0, awaited, sums["untouched"] >= WEIGHTY]
    longest_break = np.select(signs, [np.inf, _WEEKS_FOR_MARKS, _WEEKS_OF_A_SUMMER], 0)
    visits = _visits(courses)
    outlived = chosen_end.isna() & _class_still_comes(courses, visits, start, end, pd.Series(longest_break > 0))
    end = chosen_end.fillna(end.mask(outlived))
    periods = _teaching_periods(courses, visits, start, end)
    begins_later = start.isna() | (end.isna() & chosen_start.isna() & (periods["follows_another_class"] == 1))
    # Counted from the end of the last lively week, so that the week under way cannot tip the balance.
    silent_weeks = _week(as_of) - _week(periods["last"])
    has_gone = (silent_weeks > _LULL_WEEKS) & ~_some_go_at_their_own_pace(courses, end)
    on_break = silent_weeks <= longest_break
    is_done_before_its_end = counts & ~awaited & (end > periods["last"] + LULL)
    ends_early = chosen_end.isna() & has_gone & ~on_break & (end.isna() | is_done_before_its_end)
    start, end = start.mask(begins_later, periods["first"]), end.mask(ends_early, periods["last"])
    end_sources = {"teacher": chosen_end.notna(), "class_gone": ends_early, "class_comes": outlived, "none": end.isna()}
    start_sources = {"teacher": chosen_start.notna(), "none": start.isna(), "activity": begins_later}
    return pd.DataFrame(
        {
            "start": start,
            "end": end,
            "started": start <= as_of,
            "finished": (end <= as_of) & (info["ongoing"] != 1),
            "start_source": np.select(list(start_sources.values()), list(start_sources), "course"),
            "end_source": np.select(list(end_sources.values()), list(end_sources), "course"),
            "last_taught": periods["last"],
            "class_has_gone": has_gone,
        }
    )


def _some_go_at_their_own_pace(courses: Records, end: pd.Series) -> pd.Series:
    """Whether the last students of a self-paced course still come, however few they are beside those who completed it.

    It is self-paced if someone has completed it, and either it has no end or others have joined since.
    """
    students = courses.students
    completed = students["completed"].where(students["completed"].between(students["since"], students["as_of"]))
    if completed.isna().all():
        return pd.Series(False, end.index)
    first_completed = completed.groupby(students["course"]).transform("min")
    is_in_time = first_completed.notna() & (courses.of_their_course(end.isna()) | (courses.joined > first_completed))
    still_comes = students["active"] & (courses.seen["last"] > students["as_of"] - _LULL_WEEKS * WEEK)
    return courses.per_course(students, is_in_time & still_comes & completed.isna()) > 0


def _visits(courses: Records) -> pd.DataFrame:
    """A row for each student and day on which they came, by course and in the order of days."""
    events = courses.events
    day, days = pd.factorize(events["day"], sort=True)
    day, student = np.nonzero(cross_sum(day, events["student"], (len(days), len(courses.students))))
    rows = pd.DataFrame(
        {"course": lookup(courses.students["course"], student), "student": student, "day": days.to_numpy()[day]}
    )
    return rows.sort_values("course", kind="stable", ignore_index=True)


def _class_still_comes(
    courses: Records, visits: pd.DataFrame, start: pd.Series, end: pd.Series, to_come: pd.Series
) -> pd.Series:
    """Whether students have gone on working past the end date. Looking in for a grade makes too few visits for that."""
    info = courses.info
    first, last, today = (
        local_days(info["timezone"], info.index, time.fillna(0)) for time in (start, end, info["as_of"])
    )
    is_late = lookup(end < info["as_of"], visits["course"]) & (visits["day"] > lookup(last, visits["course"]))
    visits = visits[lookup(courses.per_course(visits, is_late) > 0, visits["course"])]
    turnout, comes = visits.groupby(["course", "day"]).size(), pd.Series(False, info.index)
    for course in turnout.index.unique("course"):
        daily = turnout[course]
        taught = daily.loc[first[course] : last[course]]
        # A class that came only after the end date has no earlier turnout to be compared with.
        in_term = taught.sum() / (last[course] - taught.index[0] + 1) if len(taught) else 0
        usual = max(in_term, _FEWEST_DAILY * daily.max())
        after = daily.reindex(range(last[course] + 1, today[course] + 1), fill_value=0)
        busy = after.rolling(7, min_periods=1).mean() >= _STILL_BUSY * usual
        if not (busy.any() or daily.index[-1] > today[course] - 7):
            continue
        weekly = _weekly_turnout(visits[visits["course"] == course], last[course], today[course])
        busy &= weekly.reindex((today[course] - busy.index) // 7).to_numpy() > _MORE_THAN_RESITS
        is_steady = len(after) >= 7 * _STEADY_WEEKS and (weekly.reindex(range(_STEADY_WEEKS)) >= _BUSY).all()
        is_recent = len(after) <= _OVERRUN_DAYS or to_come[course]
        comes[course] = is_steady or busy.sum() > _OVERRUN_DAYS - 7 or (is_recent and busy.iloc[-1])
    return comes


def _weekly_turnout(visits: pd.DataFrame, last: int, today: int) -> pd.Series:
    """By weeks before today: how many students came, as a share of those who came in the term's last days."""
    came = visits["student"].groupby((today - visits["day"]) // 7).nunique()
    return came / max(visits["student"][visits["day"].between(last - _LAST_DAYS, last)].nunique(), 1)


def _teaching_periods(courses: Records, visits: pd.DataFrame, start: pd.Series, end: pd.Series) -> pd.DataFrame:
    """For each course: the `first` and `last` event of its teaching, and whether it `follows_another_class`."""
    events, everyone = courses.events, np.arange(len(end) + 1)
    times, days, bounds = events["time"].to_numpy(), events["day"].to_numpy(), events["course"].searchsorted(everyone)
    since, until = (
        local_days(courses.info["timezone"], end.index, time)
        for time in (start.fillna(0), end.fillna(courses.info["as_of"]))
    )
    visits = visits[visits["day"].between(lookup(since, visits["course"]), lookup(until, visits["course"]))]
    day, student, found = visits["day"].to_numpy(), visits["student"].to_numpy(), {}
    for course, (first_visit, last_visit) in enumerate(pairwise(visits["course"].searchsorted(everyone))):
        if first_visit < last_visit:
            period = _teaching_period(day[first_visit:last_visit], student[first_visit:last_visit])
            own = slice(bounds[course], bounds[course + 1])
            first, after_last = days[own].searchsorted([period.first, period.last + 1])
            found[course] = (times[own][first], times[own][after_last - 1], period.follows_another_class)
    return pd.DataFrame(list(found.values()), list(found), list(Period._fields), float).reindex(end.index)


def _teaching_period(days: np.ndarray, students: np.ndarray) -> Period:
    """The first and last day of the weeks in which the latest class came, without early peeks and late stragglers."""
    week_of_visit = (days - _MONDAY // DAY) // 7
    size = int(students.max()) + 1
    weeks, came = np.unique(pd.unique(week_of_visit * size + students) // size, return_counts=True)
    usual = _usual_turnout(came)
    if len(later := came[weeks >= weeks[np.argmax(came >= _BUSY * usual)] + _OPENING_WEEKS]):
        usual = float(np.clip(_usual_turnout(later), _LEAST_USUAL * usual, usual))
    lively = np.flatnonzero(came >= _LIVELY * usual)
    stretches = np.split(lively, np.flatnonzero(np.diff(weeks[lively]) > _LULL_WEEKS) + 1)
    taught = [stretch for stretch in stretches if came[stretch].max() >= _BUSY * usual]
    rows = [slice(*week_of_visit.searchsorted([weeks[stretch[0]], weeks[stretch[-1]] + 1])) for stretch in taught]
    first = len(rows) - 1
    while first and np.isin(np.unique(students[rows[first]]), students[rows[first - 1]]).mean() >= 0.5:
        first -= 1  # the same class, back from a break
    return Period(float(days[rows[first].start]), float(days[rows[-1].stop - 1]), follows_another_class=first > 0)


def _usual_turnout(came: np.ndarray) -> float:
    # Weighted by its square, a week of one or two visitors counts for next to nothing, however many there are.
    return float(np.quantile(came, 0.5, weights=came.astype(float) ** 2, method="inverted_cdf"))


def _week(time: pd.Series) -> pd.Series:
    return (time - _MONDAY) // WEEK
