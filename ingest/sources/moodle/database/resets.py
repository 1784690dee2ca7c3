"""Whether a reset or a restore began a new term, by unenrolling the class, deleting its work or moving the start.

That is judged by what became of the course. The options that were ticked are in a column of the log that also holds
posts and essays, which is never read.
"""

from typing import Any

import pandas as pd
from sqlalchemy import func, select, union

from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.tables import DAY, Status

_LONGEST_RESET = 6 * 3600
_HAND_INS = (r"\mod_assign\event\assessable_submitted", r"\mod_quiz\event\attempt_submitted")
_GRADED = r"\core\event\user_graded"


def begins_a_term(
    db: Database, course: Any, time: int, since: int, students: pd.DataFrame, start_before: float | None
) -> bool:
    """`since` is when the term before began, and `start_before` the course's start as it was last stored.

    `students` are the course's rows of `enrolments`, with one for everyone who has lost the role.
    """
    log = db[LOG].c
    before = log.courseid == course.id, log.timecreated > since, log.timecreated < time
    left = (students["status"] == Status.LEFT) & students["end"].between(time - _LONGEST_RESET, time)
    stayed = (
        ~(students["start"] > time) & ~(students["end"] <= time) & ~students["learner"].isin(students["learner"][left])
    )
    if left.sum() > stayed.sum() or _work_is_gone(db, course.id, time, before):
        return True
    query = select(log.userid, func.min(log.timecreated).label("first"), func.max(log.timecreated).label("last"))
    seen = db.frame(query.where(*before).group_by(log.userid))
    seen = seen[seen["userid"].astype("str").isin(students["learner"])]
    first, last = seen["first"].median(), seen["last"].median()
    if start_before is not None:
        return bool(course.startdate > max(start_before + DAY, first))
    return bool(course.startdate > max(first + 14 * DAY, last - 7 * DAY))


def _work_is_gone(db: Database, course: int, time: int, before: tuple[Any, ...]) -> bool:
    """Most of the hand-ins that the log tells of; or most marks, where nothing is handed in."""
    log, assign, handed, quiz, attempt, item, grade = (
        db[name].c
        for name in (LOG, "assign", "assign_submission", "quiz", "quiz_attempts", "grade_items", "grade_grades")
    )

    def count(query: Any) -> int:
        return db.value(select(func.count()).select_from(query.subquery()))

    if had := count(select(log.userid, log.contextinstanceid).where(*before, log.eventname.in_(_HAND_INS)).distinct()):
        assignments = select(handed.userid, handed.assignment).where(
            handed.assignment == assign.id, assign.course == course
        )
        quizzes = select(attempt.userid, -attempt.quiz).where(attempt.quiz == quiz.id, quiz.course == course)
        return (
            2
            * count(
                union(assignments.where(handed.timemodified < time), quizzes.where(attempt.timefinish.between(1, time)))
            )
            < had
        )
    had = count(select(log.relateduserid).where(*before, log.eventname == _GRADED).distinct())
    marked = select(grade.userid).where(grade.itemid == item.id, item.courseid == course, grade.finalgrade.is_not(None))
    return 2 * count(marked.where(func.coalesce(grade.timemodified, 0) < time).distinct()) < had
