"""The features behind the early warning. The reference page in the docs is made from this list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.features.risk.presence import EARLY_DAYS, Activity, Calendar
from studylens.ingest.features.risk.work import Work
from studylens.ingest.tables import DAY

_DAYS_OF_A_RUN = 3
"""Active days long before the start that are more than a look ahead."""
RISK_FEATURES = {
    "active_days": "Days with any event, from 30 days before the start",
    "active_weeks": "Weeks since the start with any event, counted back from today",
    "active_day_share": "Share of days with any event, since the start or their enrolment",
    "active_week_share": "The same share of weeks",
    "days_absent": "Days since they were last seen; for someone who never came, since they first could",
    "longest_absence": "The most days in a row without an event",
    "early_days": "Active days before the start",
    "first_seen": "Day of their first event, the start being 0; tomorrow's number if they never came",
    "enrolled_day": "Day of their enrolment, the start being 0",
    "week_days": "Active days among the last 7",
    "recent_days": "Active days among the last 14",
    "month_days": "Active days among the last 28",
    "activity_trend": "`recent_days` minus the same count for the 14 days before",
    "recent_attendance": "Share of days attended, each weighted by the class's turnout and halved every 10 days",
    "irregularity": "Standard deviation of weekly clicks, over their mean",
    "total_clicks": "Clicks so far",
    "week_clicks": "Clicks in the last 7 days",
    "events_per_day": "Events on an active day",
    "content_days": "Days on which they used content",
    "content_share": "Share of their clicks on content",
    "quiz_days": "Days on which they used a quiz or self-assessment",
    "quiz_share": "Share of their clicks on those",
    "forum_days": "Days on which they used a forum",
    "forum_recent_days": "The same among the last 14",
    "forums_opened": "Different forums opened",
    "group_days": "Days of group work: in a wiki, workshop, database, chat or live session",
    "material_opened": "Percentage opened of the objects in use: those that a tenth of the class has opened",
    "current_material": "Share opened of what the class has begun in the last 14 days, weighted by how many have",
    "rare_material": "Objects opened that are not in use",
    "material_pace": "Mean days since they first opened their objects, weighted by popularity",
    "material_focus": "Mean share of the class that has opened the objects they opened",
    "revisits": "Events for each object opened",
    "material_likeness": "How far they opened what classmates with better marks opened, whatever the amount",
    "work_missed": "Pieces of work not done: past their own deadline and done by a tenth of the class, "
    "or with no deadline and done by 60%. Offline work counts once its marking has rested for 14 days",
    "work_missed_share": "Those as a share of all such work, by weight in the grade and by uptake",
    "work_behind": "Pieces of work not done, due or not, each counted by the square of the share who have done it",
    "days_overdue": "Days since the deadline of their oldest missed work",
    "work_late": "Pieces of work first handed in after their own deadline",
    "work_in_draft": "Pieces of work left as a draft",
    "work_ahead": "Pieces of work done that are not yet due",
    "work_lead_days": "Weighted mean of days between first hand-in and deadline, within 14 either way",
    "work_before_start": "Pieces of work handed in before the start, as when marks are carried over",
    "mean_mark": "Mean of their marks as a percentage, by weight in the grade",
    "unweighted_mark": "Plain mean of their marks as a percentage",
    "recent_mark_standing": "Their marks in standard deviations from the class's, halved in weight every 30 days",
    "marks_failed": "Marks below the item's pass mark, or below half where it has none",
    "marks_earned": "`mean_mark` with missed work counted as 0",
    "marks_lost": "Percentage of the course's grade that can no longer be earned",
    "grade_settled": "Share of the course's grade already marked or missed; the rest is still to come",
}


class History:
    """A course's risk features at the end of any day up to now. Day 0 is the course's first."""

    def __init__(self, course: Course) -> None:
        self.course, self._calendar = course, Calendar(course)
        self.today = self._calendar.days - 1 - EARLY_DAYS
        """For a finished run, the day of its end."""
        self._counts_from = np.fmax(course.students["start"], _return_times(course, self._calendar))

    def time(self, day: int) -> int:
        return min(self._calendar.end_of(day + EARLY_DAYS), self.course.as_of)

    def enrolled(self, day: int) -> np.ndarray:
        """Which of `course.students` were active then."""
        students, time = self.course.students, self.time(day)
        return (students["active"] | (students["end"] > time)) & ~(self._counts_from > time)

    def features(self, days: Sequence[int]) -> np.ndarray:
        """Indexed by day, then by student, then by feature. NaN is unknown."""
        course = self.course
        values = np.empty((len(days), len(course.students), len(RISK_FEATURES)))
        if not values.size:
            return values
        activity, work = Activity(course, self._calendar, max(days) + EARLY_DAYS + 1), Work(course)
        enrolled_day = (course.students["start"] - self._calendar.midnights[EARLY_DAYS]) // DAY
        for place, day in enumerate(days):
            enrolled = self.enrolled(day)
            columns = work.at(self.time(day), enrolled) | {"enrolled_day": enrolled_day}
            columns |= activity.presence(day + EARLY_DAYS, enrolled)
            columns |= activity.material(day + EARLY_DAYS, enrolled, columns["recent_mark_standing"])
            values[place] = np.transpose([columns[name] for name in RISK_FEATURES])
        # Students who did the same must tie, whatever order the sums were taken in.
        return values.round(5)


def _return_times(course: Course, calendar: Calendar) -> np.ndarray:
    """Those who studied the course before this run, and were left enrolled, are no part of it until they come back."""
    events, students = course.student_events, course.students
    time, student = events["time"], events["student"]
    before, start = time.searchsorted(calendar.midnights[[0, EARLY_DAYS]])
    times = np.full(len(students), np.nan)
    if before:
        days = np.bincount(
            pd.unique(time[:before] // DAY * len(times) + student[:before]) % len(times), None, len(times)
        )
        of_earlier_class = (days >= _DAYS_OF_A_RUN) & ~(students["start"] >= calendar.midnights[0])
        times[of_earlier_class] = np.inf
        since = of_earlier_class[student[start:]]
        np.minimum.at(times, student[start:][since], time[start:][since])
    return times


def risk_features(course: Course) -> Rows:
    """One row for each of `course.students`, as things stand now; for a finished run, as they stood at its end."""
    history = History(course)
    values = history.features([history.today])[0].T
    return course.students.only("learner").assign(**dict(zip(RISK_FEATURES, values, strict=True)))
