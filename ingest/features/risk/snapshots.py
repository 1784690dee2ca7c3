"""A course's class as it stood on chosen days, and how each student fared."""

import re
from collections.abc import Collection

import numpy as np

from studylens.ingest.columns import Rows, texts
from studylens.ingest.course.courses import Course
from studylens.ingest.course.dates import LULL, teaching_period
from studylens.ingest.features.risk.catalogue import RISK_FEATURES, History
from studylens.ingest.tables import DAY

CHECKPOINTS = (2, *(7 * week - 1 for week in (1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33, 42, 52, 78, 104, 156)))
"""The days on which every run is recorded. They thin out because, later on, a week changes less."""
_LAST_LOOK = 0.95
_LEAVING_EARLY = 0.9
"""Enrolments often lapse around the end of a run, which says nothing about the student."""
_WHOLE_COURSE = 0.8
"""Someone with this share of the usual number of marks has taken the whole course."""
_BEGUN_SHARE, _BEGUN_STUDENTS = 0.2, 20


def describe_run(course: Course, days: Collection[int] = ()) -> dict[str, Rows]:
    """The tables `risk_run` (one row), `risk_student` and `risk_snapshot`, which also covers any further `days`."""
    span, history = course.span, History(course)
    end = span.end if span.finished else None
    last = history.today
    reported = {day for day in CHECKPOINTS if day < last}
    if end is None:
        reported.add(last)
        learnt, scored = set(), {last - 7, last}
    else:
        learnt, scored = reported | {int(_LAST_LOOK * last)}, set()
    chosen = sorted(day for day in reported | learnt | scored | set(days) if 0 <= day <= last and span.started)
    rows, fates = _snapshots(history, chosen), _fates(course)
    start, due_to_end = np.array([span.start, span.end], float)
    rows = rows.assign(
        failed=fates["failed"][rows["student"]],
        grade=fates["grade"][rows["student"]],
        progress=((rows["time"] + 1 - start) / np.maximum(due_to_end - start, DAY)).clip(max=1),
        reported=np.isin(rows["day"], list(reported)),
        learnt=np.isin(rows["day"], list(learnt)),
        days_ago=np.where(np.isin(rows["day"], list(scored)), last - rows["day"], np.nan),
    )
    times = course.student_events["time"]
    run = {
        "start": np.nan if span.start is None else max(span.start, course.since),
        "end": np.nan if end is None else end,
        # An end that is read from the log can be known only after the lull that shows it.
        "finished": np.nan if end is None else end + (LULL if course.info["end"] is None else 0),
        "first_event": times[0] if len(times) else np.inf,
    }
    facts = Rows({name: np.array([time], float) for name, time in run.items()})
    return {
        "risk_run": facts.assign(family=texts(family(course.info["name"] or course.id))),
        "risk_student": fates,
        "risk_snapshot": rows,
    }


def closed(course: Course) -> Course | None:
    """The run as if it had ended with its teaching, for when no more of it will come. None if it never began."""
    if course.span.finished:
        return course
    period = teaching_period(course.student_events, course.span.start)
    if period is None:
        return None
    info = {**course.info, "start": course.span.start, "end": period.last, "ongoing": False}
    return Course(info, course.stored, course.as_of, course.visit_gap)


def _snapshots(history: History, days: list[int]) -> Rows:
    values, learners = history.features(days), history.course.students["learner"]
    enrolled = np.array([history.enrolled(day) for day in days], bool).reshape(values.shape[:2])
    # A class of which hardly anyone has come says nothing about the rest: it has not begun, or its log has been pruned.
    came = np.count_nonzero(values[:, :, list(RISK_FEATURES).index("active_days")] * enrolled, axis=1)
    enrolled &= (came >= np.minimum(_BEGUN_SHARE * enrolled.sum(axis=1), _BEGUN_STUDENTS))[:, None]
    place, student = np.nonzero(enrolled)
    columns = values[enrolled].T.astype(np.float32, order="C")
    return Rows(dict(zip(RISK_FEATURES, columns, strict=True))).assign(
        student=student,
        learner=learners[student],
        day=np.array(days, int)[place],
        time=np.array([history.time(day) for day in days], float)[place],
    )


def _fates(course: Course) -> Rows:
    """`left` is when they dropped out. `failed` and `grade` (a percentage) are known once most have a result."""
    span, students = course.span, course.students
    took_part = ~(students["end"] <= (-np.inf if span.start is None else span.start))
    left = np.where(took_part & (students["end"] <= course.as_of), students["end"], np.nan)
    failed, grade, passed = np.full((3, len(students)), np.nan)
    if span.start is not None and span.end is not None:
        left = np.where(left < span.start + _LEAVING_EARLY * (span.end - span.start), left, np.nan)
    if span.finished and span.end is not None and took_part.any():
        outcomes = course.outcomes
        passed = outcomes["passed"]
        dropped, has_result = ~np.isnan(left), ~np.isnan(passed)
        if dropped[took_part].mean() > 0.5:  # enrolments of a fixed length lapse for those who pass too
            dropped &= passed != 1
        elif (dropped & (passed == 1)).any():
            dropped &= ~((passed == 1) & _took_whole_course(course, usual=~dropped & has_result))
        stayed = ~dropped & took_part & (students["active"] | ~np.isnan(students["end"]))
        if 2 * (has_result & stayed).sum() > stayed.sum():
            # Unenrolling takes the grade away, so for one who left at the very end its absence means nothing.
            ungraded = np.where(students["active"] & np.isnan(outcomes["grade"]), 1, np.nan)
            failed = np.select([~took_part, dropped, has_result], [np.nan, 1, 1 - passed], ungraded)
            scale = np.where(outcomes["grade_max"] > 0, outcomes["grade_max"], np.nan)
            grade = np.where(dropped, np.nan, (100 * outcomes["grade"] / scale).clip(0, 100))
        left = np.where(dropped, left, np.nan)
    return students.only("learner").assign(left=left, failed=failed, grade=grade, has_result=~np.isnan(passed))


def _took_whole_course(course: Course, usual: np.ndarray) -> np.ndarray:
    """A total that is the mean of the marks so far shows a pass for someone who left after one good mark."""
    marks = np.bincount(course.marks["student"] + 1, minlength=len(usual) + 1)[1:]
    return marks >= _WHOLE_COURSE * (np.median(marks[usual]) if usual.any() else 0)


def family(name: str) -> str:
    """What runs of one course share: its name without the words that hold a year, as in "Algebra 2025/26"."""
    without_years = re.sub(r"(?<![^\W_])(19|20)\d\d(\s*[/–-]\s*(20)?\d\d\b)?[a-z]?\d?(?![^\W_])", " ", name.casefold())
    words = " ".join(re.findall(r"[^\W_]+", without_years))
    return words or name
