"""When students came, and what they opened. One pass over the log serves every day of the course."""

from datetime import timedelta

import numpy as np

from studylens.ingest.course.courses import Course
from studylens.ingest.course.days import local_date, midnights

Columns = dict[str, np.ndarray]
EARLY_DAYS = 30
"""Activity counts from this long before the start. Anything older belongs to an earlier use of the course."""
_YEAR = timedelta(365)
_AREAS = {
    "quiz": {"quiz", "selfass"},
    "forum": {"forum"},
    "group": {"wiki", "workshop", "chat", "data", "bigbluebuttonbn", "oucollaborate", "ouelluminate"},
    "content": {"content"},
}
"""By kind or by module."""
_IN_USE = 0.1
_NEVER = _MOST = np.iinfo(np.int16).max


def ratio(part: np.ndarray, whole: np.ndarray | float) -> np.ndarray:
    """Unknown where the whole is nothing."""
    return part / np.where(np.asarray(whole) > 0, whole, np.nan)


class Calendar:
    """The course's local days up to now, of which day `EARLY_DAYS` is the start.

    A course that has been open for over two years is taken to have started on its last anniversary but one.
    """

    def __init__(self, course: Course) -> None:
        span = course.span
        now = min(course.as_of, span.end) if span.finished and span.end is not None else course.as_of
        start = now if span.start is None else min(span.start, now)
        first, last = (local_date(time, course.timezone) for time in (start, now))
        first += _YEAR * max((last - first) // _YEAR - 1, 0)
        self.midnights = midnights(first - timedelta(EARLY_DAYS), last, course.timezone)
        self.days = len(self.midnights) - 1

    def day(self, time: np.ndarray | float) -> np.ndarray:
        return (self.midnights.searchsorted(time, side="right") - 1).clip(0, self.days - 1)

    def end_of(self, day: int) -> int:
        return int(self.midnights[day + 1]) - 1


class Activity:
    """Matrices with a row for each of the calendar's first `days` days and a column for each student."""

    def __init__(self, course: Course, calendar: Calendar, days: int) -> None:
        events, objects, size = course.student_events, course.objects, len(course.students)
        bounds = events["time"].searchsorted(calendar.midnights[: days + 1])
        rows = slice(bounds[0], bounds[-1])
        day = np.repeat(np.arange(days, dtype=np.int16), np.diff(bounds))
        student, clicks = events["student"][rows], events["clicks"][rows].astype(float)
        item = events["object_row"][rows]
        cell = day.astype(np.int64) * size + student

        def daily(cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            counts = np.bincount(cells, weights, days * size).reshape(days, size)
            return counts.clip(max=_MOST, out=counts).astype(np.int16)

        self.events, self.clicks = daily(cell), daily(cell, clicks)
        self.came = (self.events > 0).view(np.int8)
        self.areas = {}
        labels = [kinds | {module} for kinds, module in zip(objects["kinds"], objects["module"].tolist(), strict=True)]
        for name, wanted in _AREAS.items():
            chosen = np.flatnonzero(np.array([*(bool(wanted & held) for held in labels), False])[item])
            self.areas[name] = daily(cell[chosen], clicks[chosen])

        self.is_forum = np.array(["forum" in held for held in labels] + [False])

        enrolled_on = calendar.day(np.nan_to_num(course.students["start"]))
        self.joined = np.maximum(enrolled_on, EARLY_DAYS).astype(np.int16)
        numbers = np.arange(days, dtype=np.int16)[:, None]
        self.last_seen = np.maximum.accumulate(np.where(self.events > 0, numbers, np.int16(-1)))
        self.longest_absence = np.maximum.accumulate(numbers - np.maximum(self.last_seen, self.joined))

        first = np.full((len(objects) + 1, size), _NEVER, np.int16)  # the last row takes events with no object
        np.minimum.at(first.reshape(-1), item * size + student, day)
        item, student = np.nonzero(first[:-1] < _NEVER)
        order = first[item, student].argsort(kind="stable")
        self.openings = item[order], student[order], first[item, student][order]
        """Each student's first opening of each object, in order of days."""

    def presence(self, day: int, enrolled: np.ndarray) -> Columns:
        """Every student's features at the end of a day. The class is those still `enrolled`."""
        came, clicks, last_seen = self.came[: day + 1], self.clicks[: day + 1], self.last_seen[day]
        days_in = np.maximum(day + 1 - self.joined, 0)
        week_starts = np.arange(0, max(day + 1 - EARLY_DAYS, 0), 7)
        weekly = np.add.reduceat(clicks[EARLY_DAYS:][::-1], week_starts, dtype=np.int32)
        active_days, active_weeks, all_clicks = came.sum(0), (weekly > 0).sum(0), clicks.sum(0)
        lately = came[-56:].astype(float)
        turnout = (lately @ enrolled) * 0.5 ** (np.arange(len(lately))[::-1] / 10)
        columns = {
            "active_days": active_days,
            "active_weeks": active_weeks,
            "active_day_share": ratio(active_days - came[:EARLY_DAYS].sum(0), days_in).clip(max=1),
            "active_week_share": ratio(active_weeks, np.ceil(days_in / 7)).clip(max=1),
            "days_absent": np.maximum(day - np.where(last_seen < 0, self.joined, last_seen), 0),
            "longest_absence": self.longest_absence[day].clip(min=0),
            "early_days": came[:EARLY_DAYS].sum(0),
            "first_seen": np.where(last_seen < 0, day + 1, came.argmax(0)) - EARLY_DAYS,
            "week_days": came[-7:].sum(0),
            "recent_days": came[-14:].sum(0),
            "month_days": came[-28:].sum(0),
            "activity_trend": came[-14:].sum(0) - came[-28:-14].sum(0),
            "recent_attendance": ratio(turnout @ lately, turnout.sum()),
            "irregularity": ratio(weekly.std(0), weekly.mean(0)) if len(weekly) else days_in * np.nan,
            "total_clicks": all_clicks,
            "week_clicks": clicks[-7:].sum(0),
            "events_per_day": ratio(self.events[: day + 1].sum(0), active_days),
        }
        for name, daily in self.areas.items():
            there = daily[: day + 1]
            total = there.sum(0)
            in_use = 1.0 if total.any() else np.nan
            columns[f"{name}_days"] = np.count_nonzero(there, axis=0) * in_use
            columns[f"{name}_share"] = ratio(total * in_use, all_clicks)
            columns[f"{name}_recent_days"] = np.count_nonzero(there[-14:], axis=0) * in_use
        return columns

    def material(self, day: int, enrolled: np.ndarray, marks: np.ndarray) -> Columns:
        """The class shows what is in use, since logs do not say when an object was released."""
        older, count = self.openings[2].searchsorted([day - 14, day], side="right")
        item, student, opened_on = (values[:count] for values in self.openings)
        items = int(item.max(initial=0)) + 1

        def summed(by_item: np.ndarray) -> np.ndarray:
            return np.bincount(student, by_item[item], len(enrolled))

        share_of_class = enrolled[student] / max(enrolled.sum(), 1)
        popularity = np.bincount(item, share_of_class, items).round(9)
        current = np.bincount(item[older:], share_of_class[older:], items) ** 2
        opened, in_use = np.bincount(student, minlength=len(enrolled)), popularity >= _IN_USE
        opened_in_use, weight = summed(in_use), popularity[item]
        popularity_opened, forums = np.bincount(student, weight, len(enrolled)), summed(self.is_forum)
        lead = _marks_beyond_effort(marks, opened, enrolled)
        likeness = summed(np.bincount(item, lead[student], items)) - lead * opened
        return {
            "material_opened": ratio(100 * opened_in_use, in_use.sum()),
            "current_material": ratio(summed(current), current.sum()),
            "rare_material": (opened - opened_in_use) * (1.0 if count else np.nan),
            "material_pace": ratio(
                np.bincount(student, weight * (day + 1 - opened_on), len(enrolled)),
                popularity_opened,
            ),
            "material_focus": ratio(popularity_opened, opened),
            "revisits": ratio(self.events[: day + 1].sum(0), opened),
            "forums_opened": forums * (1.0 if forums.any() else np.nan),
            "material_likeness": ratio(likeness, int(np.count_nonzero(lead))),
        }


def _marks_beyond_effort(marks: np.ndarray, opened: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
    """Each student's rank by marks, less what the amount they opened explains; 0 where there is no telling."""
    known, lead = enrolled & ~np.isnan(marks), np.zeros(len(marks))
    if known.sum() >= 10:
        own = marks[known].round(6)
        in_order = np.sort(own)
        rank = (in_order.searchsorted(own) + in_order.searchsorted(own, "right") + 1) / 2 / len(own)  # ties share
        rank, effort = rank - rank.mean(), opened[known] - opened[known].mean()
        lead[known] = rank - effort * (rank @ effort) / max(effort @ effort, 1e-9)
    return lead.round(9)
