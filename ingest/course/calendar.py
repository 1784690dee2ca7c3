"""A term's days, and who was in its class on each."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.breaks import TeachingDays
from studylens.ingest.course.days import day_starts, local_days
from studylens.ingest.course.records import Records
from studylens.ingest.frames import cross_sum, lookup

EARLY_DAYS = 30
"""Activity counts from this long before the start. Anything older belongs to an earlier use of the course."""
_YEAR = 365
_DAYS_OF_A_TERM = 3
"""Active days long before the start that are more than a look ahead."""


class Calendar:
    """Day 0 is a term's first, in its course's own zone.

    A course that has been open for over two years is taken to have started on its last anniversary but one.
    """

    def __init__(self, courses: Records, terms: pd.DataFrame) -> None:
        self.courses, info = courses, courses.info
        now = info["as_of"].mask(terms["finished"], terms["end"])
        first, last = (local_days(info["timezone"], info.index, time) for time in (np.fmin(terms["start"], now), now))
        self._first = first + _YEAR * np.maximum((last - first) // _YEAR - 1, 0)
        self.today = pd.Series(last - self._first)
        """For each course. For a finished term, it is the day of its end."""
        self.event_days = courses.events["day"].to_numpy() - lookup(self._first, courses.events["course"])

    def day_of(self, course: pd.Series, time: pd.Series) -> np.ndarray:
        return local_days(self.courses.info["timezone"], course, time) - lookup(self._first, course)

    def start_of(self, course: pd.Series, day: pd.Series | int) -> np.ndarray:
        return day_starts(self.courses.info["timezone"], course, lookup(self._first, course) + day)

    @cached_property
    def teaching_days(self) -> TeachingDays:
        courses, in_term = self.courses, (self.event_days >= 0) & (self.event_days <= self.today.max())
        shape = max(int(self.today.max()), 0) + 1, len(courses.students)
        came = cross_sum(self.event_days[in_term], courses.events["student"].to_numpy()[in_term], shape) > 0
        day, student = np.nonzero(came)
        return TeachingDays(cross_sum(day, lookup(courses.students["course"], student), (shape[0], len(courses.info))))

    def snapshots(self, days: pd.DataFrame) -> pd.DataFrame:
        """A row for each student on each of these days (`course` and `day`), as things stood at its end.

        `moment` is the row number in `days`, and the class at that moment is the students who are `enrolled`.
        """
        time = np.minimum(
            self.start_of(days["course"], days["day"] + 1) - 1, lookup(self.courses.info["as_of"], days["course"])
        )
        moments = days[["course", "day"]].assign(moment=np.arange(len(days)), time=time)
        students = self.courses.students[["course", "active", "end"]].assign(counts_from=self._counts_from)
        rows = moments.merge(students.reset_index(names="student"), on="course")
        enrolled = (rows["active"] | (rows["end"] > rows["time"])) & ~(rows["counts_from"] > rows["time"])
        return rows[["moment", "course", "day", "time", "student"]].assign(enrolled=enrolled)

    def today_snapshots(self) -> pd.DataFrame:
        """One for each student, in their order."""
        return self.snapshots(self.today.rename("day").rename_axis("course").reset_index())

    @cached_property
    def _counts_from(self) -> pd.Series:
        """Those who studied the course before this term, and stayed enrolled, are no part of it until they return."""
        students, events = self.courses.students, self.courses.events[["student", "time", "day"]]
        days_before = self.courses.per_student(
            events[self.event_days < -EARLY_DAYS].drop_duplicates(["student", "day"])
        )
        enrolled_anew = students["start"] >= self.start_of(students["course"], -EARLY_DAYS)
        of_earlier_class = (days_before >= _DAYS_OF_A_TERM) & ~enrolled_anew
        if not of_earlier_class.any():
            return self.courses.joined
        since = events[(self.event_days >= 0) & lookup(of_earlier_class, events["student"])]
        returned = since.groupby("student")["time"].min().reindex(students.index).fillna(np.inf)
        return np.fmax(self.courses.joined, returned.where(of_earlier_class))


def in_class(values: pd.Series | np.ndarray, snapshots: pd.DataFrame) -> np.ndarray:
    """For each snapshot, the sum of the values at its moment."""
    return lookup(np.bincount(snapshots["moment"], values), snapshots["moment"])
