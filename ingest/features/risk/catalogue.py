"""The features behind the early warning. The reference page in the docs is made from this list."""

from collections.abc import Iterator

import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.risk.material import material_features
from studylens.ingest.features.risk.presence import presence_features
from studylens.ingest.features.risk.standings import Standings
from studylens.ingest.features.risk.work import hand_in_features, mark_features
from studylens.ingest.features.risk.work_rows import WorkRows
from studylens.ingest.frames import in_parts, lookup, ratio
from studylens.ingest.tables import DAY

_WORK_ROWS_AT_ONCE = 300_000

RISK_FEATURES = {
    "active_days": "Days with any event, from 30 days before the start",
    "active_weeks": "Teaching weeks since the start with any event, counted back from today",
    "active_day_share": "Share of teaching days with any event, since the start or their enrolment",
    "active_week_share": "The same share of weeks",
    "days_absent": "Days since they were last seen; for someone who never came, since they first could",
    "teaching_days_absent": "The same in teaching days",
    "longest_absence": "The most teaching days in a row without an event",
    "early_days": "Active days before the start",
    "first_seen": "Day of their first event, the start being 0; tomorrow's number if they never came",
    "enrolled_day": "Day of their enrolment, the start being 0",
    "week_days": "Active days among the last 7 teaching days",
    "recent_days": "Active days among the last 14 teaching days",
    "month_days": "Active days among the last 28 teaching days",
    "activity_trend": "`recent_days` minus the same count for the 14 days before",
    "recent_attendance": "Share of days attended, weighted by the class's turnout and halved every 10 teaching days",
    "irregularity": "Standard deviation of weekly clicks, over their mean",
    "total_clicks": "Clicks so far",
    "week_clicks": "Clicks in the last 7 teaching days",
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
    "current_material": "Share opened of what the class has begun in 14 teaching days, weighted by how many have",
    "rare_material": "Objects opened that are not in use",
    "material_pace": "Mean teaching days since they first opened their objects, weighted by popularity",
    "material_focus": "Mean share of the class that has opened the objects they opened",
    "revisits": "Events for each object opened",
    "material_likeness": "How far they opened what classmates with better marks opened, whatever the amount",
    "work_missed": "Pieces of work that are overdue or closed",
    "work_missed_share": "Those as a share of all such work, by weight in the grade and by uptake",
    "work_behind": "Pieces owed, due or not, by how much each tells and the square of the share who have done it",
    "days_overdue": "Days since the deadline of their oldest missed work",
    "work_late": "Pieces of work first handed in after their own deadline",
    "work_in_draft": "Pieces of work left as a draft",
    "work_ahead": "Pieces of work done that are not yet due, by how much each tells",
    "work_lateness": "Mean days by which they handed work in later than the class, by how much each piece tells",
    "work_lead_days": "Weighted mean of days between first hand-in and deadline, within 14 either way",
    "work_before_start": "Pieces of work handed in before the start, as when marks are carried over",
    "mean_mark": "Mean of their marks as a percentage, by weight in the grade",
    "unweighted_mark": "Plain mean of their marks as a percentage",
    "recent_mark_standing": "Their marks in standard deviations from the class's, halved in weight every 30 days",
    "mark_standing": "Their marks in standard deviations from the class's, by how much each tells",
    "earned_standing": "Their marks less the class's, from -1 to 1, with undone work as 0, by how much each tells",
    "marks_margin": "Their marks less the pass marks, likewise, on work that has weight and is not all-or-nothing",
    "marks_setbacks": "The share of that work which they failed or left undone, less a usual 0.2",
    "marks_failed": "Marks below the item's pass mark, or below half where it has none",
    "marks_earned": "`mean_mark` with missed work counted as 0",
    "marks_lost": "Percentage of the course's grade that can no longer be earned",
    "grade_settled": "Share of the course's grade already marked or missed; the rest is still to come",
}


def features_at(courses: Courses, snapshots: pd.DataFrame) -> pd.DataFrame:
    """One row for each of `calendar.snapshots(...)`, and one column for each feature. NaN is unknown."""
    if snapshots.empty:
        return pd.DataFrame(columns=list(RISK_FEATURES), dtype=float)
    students, calendar = courses.students, courses.calendar
    presence = presence_features(calendar, snapshots)
    parts = _whole_moments(courses, snapshots.assign(active_days=presence["active_days"]))
    work = pd.concat(_work_features(courses, part.reset_index(drop=True)).set_axis(part.index) for part in parts)
    rows = pd.concat([presence, material_features(calendar, snapshots, work["mark_standing"]), work], axis=1)
    enrolled_day = (courses.joined - calendar.start_of(students["course"], 0)) // DAY
    rows = rows.assign(
        enrolled_day=lookup(enrolled_day, snapshots["student"]), revisits=ratio(rows["events"], rows["objects_opened"])
    )
    # Students who did the same must tie, whatever order the sums were taken in.
    return pd.DataFrame(rows[list(RISK_FEATURES)].to_numpy(float).round(5), columns=list(RISK_FEATURES), copy=False)


def _whole_moments(courses: Courses, snapshots: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """In parts, since a row for each student, day and piece of work would take gigabytes in a large course."""
    pieces = snapshots["course"].map(courses.per_course(courses.work.pieces))
    for moments in in_parts(pieces.groupby(snapshots["moment"]).sum().to_dict(), _WORK_ROWS_AT_ONCE):
        yield snapshots[snapshots["moment"].between(moments[0], moments[-1])]


def _work_features(courses: Courses, snapshots: pd.DataFrame) -> pd.DataFrame:
    work = WorkRows(courses, snapshots)
    standings = Standings(work, snapshots, snapshots["active_days"])
    hand_ins = hand_in_features(work, snapshots, standings.of_hand_ins())
    return pd.concat([hand_ins, mark_features(work, snapshots), standings.of_marks()], axis=1)


def risk_features(courses: Courses) -> pd.DataFrame:
    """One row for each of `courses.students`, as things stand now; for a finished term, as they stood at its end."""
    return features_at(courses, courses.calendar.today_snapshots())
