"""When students came. One pass over the log serves every day of a term."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from studylens.ingest.course.breaks import TeachingDays
from studylens.ingest.course.calendar import EARLY_DAYS, Calendar, in_class
from studylens.ingest.frames import cross_sum, lookup, ratio

_AREAS = {
    "quiz": {"quiz", "selfass"},
    "forum": {"forum"},
    "group": {"wiki", "workshop", "chat", "data", "bigbluebuttonbn", "oucollaborate", "ouelluminate"},
    "content": {"content"},
}
"""By kind or by module."""
_ATTENDANCE_DAYS = 56


class _Totals:
    """Sums over any days of a table that has a row for each student and a column for each day."""

    def __init__(self, daily: np.ndarray, snapshots: pd.DataFrame) -> None:
        self._before = np.zeros((len(daily), daily.shape[1] + 1), np.int32)
        np.cumsum(daily, axis=1, out=self._before[:, 1:], dtype=np.int32)
        self._student, self._day = snapshots["student"].to_numpy(), snapshots["day"].to_numpy()
        self.so_far = self.before(self._day + 1)

    def before(self, day: np.ndarray | int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self._before[self._student[rows], np.maximum(day + EARLY_DAYS, 0)]

    def since(self, day: np.ndarray) -> np.ndarray:
        return self.so_far - self.before(day)


def presence_features(calendar: Calendar, snapshots: pd.DataFrame) -> pd.DataFrame:
    courses, day, student = calendar.courses, snapshots["day"].to_numpy(), snapshots["student"].to_numpy()
    shape = len(courses.students), EARLY_DAYS + int(day.max()) + 1
    log = courses.events[["student", "object", "clicks"]].assign(column=calendar.event_days + EARLY_DAYS)
    log = log[log["column"].between(0, shape[1] - 1)]

    def daily_clicks(rows: pd.DataFrame) -> np.ndarray:
        return cross_sum(rows["student"], rows["column"], shape, rows["clicks"])

    events_by_day = cross_sum(log["student"], log["column"], shape)
    came = events_by_day > 0
    events, days, clicks = (_Totals(daily, snapshots) for daily in (events_by_day, came, daily_clicks(log)))
    joined = calendar.day_of(courses.students["course"], courses.joined.fillna(0))
    joined = joined.clip(0, courses.of_their_course(calendar.today))
    teaching, course, never_came = calendar.teaching_days, snapshots["course"].to_numpy(), days.so_far == 0
    days_in = np.maximum(teaching.number(course, day) + 1 - teaching.number(course, joined[student]), 0)
    week, fortnight, month = (teaching.first_of_last(length, course, day) for length in (7, 14, 28))
    last_seen, longest_absence = (table[student, day + EARLY_DAYS] for table in _absences(calendar, came, joined))
    away_since = np.where(never_came, joined[student], last_seen)
    active_weeks, irregularity = _weeks(clicks, teaching, course, day)
    columns = {
        "events": events.so_far,
        "active_days": days.so_far,
        "active_weeks": active_weeks,
        "active_day_share": ratio(days.so_far - days.before(0), days_in).clip(max=1),
        "active_week_share": ratio(active_weeks, np.ceil(days_in / 7)).clip(max=1),
        "days_absent": np.maximum(day - away_since, 0),
        "teaching_days_absent": np.maximum(teaching.number(course, day) - teaching.number(course, away_since), 0),
        "longest_absence": longest_absence.clip(min=0),
        "early_days": days.before(0),
        "first_seen": np.where(never_came, day + 1, came.argmax(axis=1)[student] - EARLY_DAYS),
        "week_days": days.since(week),
        "recent_days": days.since(fortnight),
        "month_days": days.since(month),
        "activity_trend": 2 * days.since(fortnight) - days.since(month),
        "recent_attendance": _attendance(came, snapshots, teaching, joined[student]),
        "irregularity": irregularity,
        "total_clicks": clicks.so_far,
        "week_clicks": clicks.since(week),
        "events_per_day": ratio(events.so_far, days.so_far),
    }
    for area, labels in _AREAS.items():
        inside = courses.of_kind(*labels) | courses.objects["module"].isin(labels)
        daily = daily_clicks(log[lookup(inside, log["object"], False)])
        days_there, clicks_there = _Totals(daily > 0, snapshots), _Totals(daily, snapshots)
        in_use = np.where(in_class(clicks_there.so_far, snapshots) > 0, 1, np.nan)
        columns[f"{area}_days"] = days_there.so_far * in_use
        columns[f"{area}_share"] = ratio(clicks_there.so_far * in_use, clicks.so_far)
        columns[f"{area}_recent_days"] = days_there.since(fortnight) * in_use
    return pd.DataFrame(columns, copy=False)


def _absences(calendar: Calendar, came: np.ndarray, joined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By student and day: the last day on which they had come, and their longest absence so far in teaching days."""
    days, course = np.arange(came.shape[1], dtype=np.int16) - EARLY_DAYS, calendar.courses.students["course"].to_numpy()
    last_seen = np.maximum.accumulate(np.where(came, days, days[0] - 1), axis=1)
    numbers = calendar.teaching_days.number(calendar.today.index.to_numpy()[:, None], days).astype(np.int16)[course]
    from_when = calendar.teaching_days.number(course, joined).astype(np.int16)[:, None]
    away = numbers - np.maximum.accumulate(np.where(came & (numbers > from_when), numbers, from_when), axis=1)
    return last_seen, np.maximum.accumulate(away, axis=1)


def _weeks(clicks: _Totals, teaching: TeachingDays, course: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, ...]:
    """The number of weeks with clicks, counted back from the day to the start, and how unevenly clicks fell in them."""
    (active, squares), weeks = np.zeros((2, len(day))), teaching.number(course, day) // 7 + 1
    until = clicks.so_far.copy()
    for weeks_back in range(weeks.max()):
        rows = np.flatnonzero(weeks > weeks_back)
        earlier = clicks.before(teaching.first_of_last(7 * (weeks_back + 1), course[rows], day[rows]).clip(min=0), rows)
        in_week, until[rows] = (until[rows] - earlier).astype(float), earlier
        active[rows] += in_week > 0
        squares[rows] += in_week**2
    total = (clicks.so_far - clicks.before(0)).astype(float)
    return active, ratio(np.sqrt(squares * weeks - total**2), total)


def _attendance(came: np.ndarray, snapshots: pd.DataFrame, teaching: TeachingDays, joined: np.ndarray) -> np.ndarray:
    """The share of days attended since joining, each weighted by the class's turnout and by how recent it is."""
    windows = sliding_window_view(np.pad(came, [(0, 0), (_ATTENDANCE_DAYS - 1, 0)]), _ATTENDANCE_DAYS, axis=1)
    lately = windows[snapshots["student"], snapshots["day"] + EARLY_DAYS]  # a row for each snapshot, oldest day first
    members = csr_array((snapshots["enrolled"].astype(np.int32), (snapshots["moment"], snapshots.index)))
    moments = snapshots.drop_duplicates("moment").set_index("moment")[["course", "day"]]
    moments = moments.reindex(range(members.shape[0]), fill_value=0)
    days = moments[["day"]].to_numpy() - np.arange(_ATTENDANCE_DAYS)[::-1]
    numbers = teaching.number(moments[["course"]].to_numpy(), days)
    weights = (members @ lately) * 0.5 ** ((numbers[:, -1:] - numbers) / 10)
    moment, from_day_on = snapshots["moment"].to_numpy(), weights[:, ::-1].cumsum(axis=1)
    days_back = np.where(joined > 0, snapshots["day"] - joined, _ATTENDANCE_DAYS).clip(0, _ATTENDANCE_DAYS - 1)
    return ratio(np.einsum("ij,ij->i", lately, weights[moment]), from_day_on[moment, days_back]).clip(max=1)
