"""Whether a reset or a restore began a new term, by unenrolling the class, deleting its work or moving the start.

That is judged by what became of the course. The options that were ticked are in a column of the log that also holds
posts and essays, which is never read.
"""

from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc
from sqlalchemy import Select, func, select, union

from studylens.ingest.sources.moodle.database.database import MODULE_LEVEL, Database
from studylens.ingest.sources.moodle.database.log import ATTEMPT_DELETED, ROLE_ASSIGNED, ROLE_UNASSIGNED
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.store import Store
from studylens.ingest.tables import DAY, Status

_LONGEST_RESET, _LONGEST_EMPTYING = 6 * 3600, 3600
_NEVER = 2**53
_HAND_INS = (r"\mod_assign\event\assessable_submitted", r"\mod_quiz\event\attempt_submitted")
_GRADED, _ITEM_DELETED = r"\core\event\user_graded", r"\core\event\grade_item_deleted"
_DELETED_BY_HAND = (r"\core\event\course_module_deleted", ATTEMPT_DELETED)
"""Neither a reset nor a restore logs these."""
_RESTORED, _MARK_DELETED = r"\core\event\course_restored", r"\core\event\grade_deleted"
_RESET_BEGUN, _EMPTIED = r"\core\event\course_reset_started", r"\core\event\course_content_deleted"


class StoredTerm(NamedTuple):
    """The course as the night before saw it, which the log may no longer show."""

    start: float | None
    handed_in: list[tuple[str, str]]
    """Activities and students."""


def stored_term(store: Store, course: str) -> StoredTerm | None:
    if not (heads := store.arrow("courses", course).to_pylist()):
        return None
    handed_in = store.arrow("submissions", course).filter(pc.field("status") == "submitted")
    return StoredTerm(heads[0]["start"], [(row["object"], row["learner"]) for row in handed_in.to_pylist()])


def begins_a_term(
    db: Database, course: Any, time: int, since: int, students: pd.DataFrame, stored: StoredTerm | None
) -> bool:
    """`since` is when the term before began.

    `students` are the course's rows of `enrolments`, with one for everyone who has lost the role.
    """
    log, learners = db[LOG].c, students["learner"]
    before = log.courseid == course.id, log.timecreated > since, log.timecreated < time
    unenrolled = (students["status"] == Status.LEFT) & students["end"].between(time - _LONGEST_RESET, time)
    came_back = _restored_students(db, course.id, time, students[unenrolled])
    left = set(learners[unenrolled]) - came_back
    stayed = came_back | (set(learners[~(students["start"] > time) & ~(students["end"] <= time)]) - left)
    if len(left) > len(stayed):
        return True
    is_gone = _work_is_gone(db, course.id, time, before, stored)
    if is_gone is None:  # a backup that brings the class back is of this term, although every activity has a new id
        is_gone = 2 * len(came_back) <= len(stayed) and _activities_are_gone(db, before)
    if is_gone:
        return True
    query = select(log.userid, func.min(log.timecreated).label("first"), func.max(log.timecreated).label("last"))
    seen = db.frame(query.where(*before).group_by(log.userid))
    seen = seen[seen["userid"].astype("str").isin(learners)]
    first, last = seen["first"].median(), seen["last"].median()
    if stored and stored.start is not None:
        return bool(course.startdate > max(stored.start + DAY, first))
    return bool(course.startdate > max(first + 14 * DAY, last - 7 * DAY))


def _restored_students(db: Database, course: int, time: int, unenrolled: pd.DataFrame) -> set[str]:
    """Restoring over a course unenrols everyone, and then enrols those who are in the backup."""
    log = db[LOG].c
    query = select(log.relateduserid, func.max(log.id)).where(
        log.courseid == course, log.timecreated.between(time - _LONGEST_RESET, time)
    )
    given, taken = (
        dict(db.rows(query.where(log.eventname == name).group_by(log.relateduserid)))
        for name in (ROLE_ASSIGNED, ROLE_UNASSIGNED)
    )
    return {str(user) for user, row in given.items() if row > taken.get(user, row)} & set(unenrolled["learner"])


def _work_is_gone(
    db: Database, course: int, time: int, before: tuple[Any, ...], stored: StoredTerm | None
) -> bool | None:
    """Most students' hand-ins, or else their marks; None with neither.

    What a teacher has deleted by hand, before or since, does not count.
    """
    log, item, grade = (db[name].c for name in (LOG, "grade_items", "grade_grades"))
    query = select(log.contextinstanceid, log.relateduserid, log.timecreated)
    tidied = db.rows(query.where(*before[:-1], log.eventname.in_(_DELETED_BY_HAND)))
    query = select(log.contextinstanceid, log.userid).where(*before, log.eventname.in_(_HAND_INS))
    handed_in = [*db.rows(query.distinct()), *(stored.handed_in if stored else ())]
    deleted = {(str(activity), user and str(user)) for activity, user, _ in tidied}
    at_work = {
        str(user)
        for activity, user in handed_in
        if deleted.isdisjoint([(str(activity), str(user)), (str(activity), None)])
    }
    # Work that is dated after `time` is a new term's only if something was deleted. Otherwise it was just redone.
    if at_work:
        adds_only = _last(db, course, time, _RESTORED) == time and not _last(db, course, time, _EMPTIED)
        return 2 * _count(db, *_who_has_handed_in(db, course, _NEVER if adds_only else time)) < len(at_work)
    # The log does not say which item a mark was for, so only those given since the last such deletion can tell.
    attempts_deleted = [when for _, user, when in tidied if user]
    last_tidied = max([_last_item_deleted_by_hand(db, course, time), *attempts_deleted])
    graded = select(log.relateduserid).where(*before, log.eventname == _GRADED, log.timecreated > last_tidied)
    if had := _count(db, graded):
        marked = select(grade.userid).where(grade.itemid == item.id, item.courseid == course)
        until = time if _last(db, course, time, _MARK_DELETED) else _NEVER
        marked = marked.where(grade.finalgrade.is_not(None), func.coalesce(grade.timemodified, 0) < until)
        return 2 * _count(db, marked) < had
    return None


def _last_item_deleted_by_hand(db: Database, course: int, time: int) -> int:
    """A reset deletes grade items after it logs that it has begun, and a restore before it logs the emptying."""
    log = db[LOG].c
    emptied = _last(db, course, time, _EMPTIED)
    began = emptied - _LONGEST_EMPTYING if emptied else _last(db, course, time, _RESET_BEGUN) or time + 1
    query = select(func.max(log.timecreated)).where(log.courseid == course, log.eventname == _ITEM_DELETED)
    return db.value(query.where(~log.timecreated.between(began, time))) or 0


def _last(db: Database, course: int, time: int, event: str) -> int:
    """When the event was last logged in the course of a reset or restore that ended at `time`; 0 if it was not."""
    log = db[LOG].c
    query = select(func.max(log.timecreated)).where(log.courseid == course, log.eventname == event)
    return db.value(query.where(log.timecreated.between(time - _LONGEST_RESET, time))) or 0


def _who_has_handed_in(db: Database, course: int, time: int) -> list[Select]:
    assign, handed, member, quiz, attempt, workshop, sent = (
        db[name].c
        for name in (
            *("assign", "assign_submission", "groups_members"),
            *("quiz", "quiz_attempts", "workshop", "workshop_submissions"),
        )
    )
    in_time = handed.assignment == assign.id, assign.course == course, handed.timemodified < time
    return [
        select(handed.userid).where(*in_time),
        select(member.userid).where(*in_time, member.groupid == handed.groupid),
        select(attempt.userid).where(
            attempt.quiz == quiz.id, quiz.course == course, attempt.timefinish.between(1, time)
        ),
        select(sent.authorid).where(sent.workshopid == workshop.id, workshop.course == course, sent.timecreated < time),
    ]


def _activities_are_gone(db: Database, before: tuple[Any, ...]) -> bool:
    """Every one that was used."""
    log = db[LOG].c
    used = select(log.contextinstanceid).where(*before, log.contextlevel == MODULE_LEVEL)
    return _count(db, used) > 0 and not _count(db, used.where(log.contextinstanceid == db["course_modules"].c.id))


def _count(db: Database, *queries: Select) -> int:
    """Of their different rows."""
    return db.value(select(func.count()).select_from(union(*(query.distinct() for query in queries)).subquery()))
