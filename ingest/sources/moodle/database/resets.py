"""Whether a reset or a restore began a new term, by unenrolling the class, deleting its work or moving the start.

That is judged by what became of the course. The options that were ticked are in a column of the log that also holds
posts and essays, which is never read.
"""

from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc
from sqlalchemy import Select, func, select, union

from studylens.ingest.sources.moodle.database.database import MODULE_LEVEL, Database
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.store import Store
from studylens.ingest.tables import DAY, Status

_LONGEST_RESET = 6 * 3600
_HAND_INS = (r"\mod_assign\event\assessable_submitted", r"\mod_quiz\event\attempt_submitted")
_GRADED = r"\core\event\user_graded"


class StoredTerm(NamedTuple):
    """The course as the night before saw it, which the log may no longer show."""

    start: float | None
    at_work: int
    """How many students had handed anything in."""


def stored_term(store: Store, course: str) -> StoredTerm | None:
    if not (heads := store.arrow("courses", course).to_pylist()):
        return None
    handed_in = store.arrow("submissions", course).filter(pc.field("status") == "submitted")
    return StoredTerm(heads[0]["start"], len(handed_in["learner"].unique()))


def begins_a_term(
    db: Database, course: Any, time: int, since: int, students: pd.DataFrame, stored: StoredTerm | None
) -> bool:
    """`since` is when the term before began.

    `students` are the course's rows of `enrolments`, with one for everyone who has lost the role.
    """
    log = db[LOG].c
    before = log.courseid == course.id, log.timecreated > since, log.timecreated < time
    left = (students["status"] == Status.LEFT) & students["end"].between(time - _LONGEST_RESET, time)
    stayed = (
        ~(students["start"] > time) & ~(students["end"] <= time) & ~students["learner"].isin(students["learner"][left])
    )
    if left.sum() > stayed.sum() or _work_is_gone(db, course.id, time, before, stored.at_work if stored else 0):
        return True
    query = select(log.userid, func.min(log.timecreated).label("first"), func.max(log.timecreated).label("last"))
    seen = db.frame(query.where(*before).group_by(log.userid))
    seen = seen[seen["userid"].astype("str").isin(students["learner"])]
    first, last = seen["first"].median(), seen["last"].median()
    if stored and stored.start is not None:
        return bool(course.startdate > max(stored.start + DAY, first))
    return bool(course.startdate > max(first + 14 * DAY, last - 7 * DAY))


def _work_is_gone(db: Database, course: int, time: int, before: tuple[Any, ...], at_work: int) -> bool:
    """Most students' hand-ins, or else their marks. In a course with neither, it is every activity that was used."""
    log, assign, handed, quiz, attempt, item, grade = (
        db[name].c
        for name in (LOG, "assign", "assign_submission", "quiz", "quiz_attempts", "grade_items", "grade_grades")
    )

    def count(*queries: Select) -> int:
        return db.value(select(func.count()).select_from(union(*(query.distinct() for query in queries)).subquery()))

    if had := max(at_work, count(select(log.userid).where(*before, log.eventname.in_(_HAND_INS)))):
        assignments = select(handed.userid).where(
            handed.assignment == assign.id, assign.course == course, handed.timemodified < time
        )
        quizzes = select(attempt.userid).where(
            attempt.quiz == quiz.id, quiz.course == course, attempt.timefinish.between(1, time)
        )
        return 2 * count(assignments, quizzes) < had
    if had := count(select(log.relateduserid).where(*before, log.eventname == _GRADED)):
        marked = select(grade.userid).where(grade.itemid == item.id, item.courseid == course)
        return 2 * count(marked.where(grade.finalgrade.is_not(None), func.coalesce(grade.timemodified, 0) < time)) < had
    used = select(log.contextinstanceid).where(*before, log.contextlevel == MODULE_LEVEL)
    return count(used) > 0 and not count(used.where(log.contextinstanceid == db["course_modules"].c.id))
