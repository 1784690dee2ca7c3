"""Sums over each course's work, which tell in a few queries whether it needs reading again.

Moodle logs nearly every change, and a course with new log rows is read in any case. These sums catch what it does
not log, such as a recalculated total, a privacy erasure or a repair made in SQL.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Select, case, func, select

from studylens.ingest.sources.moodle.database.database import Database

_GRADES, _SUBMISSIONS, _ATTEMPTS = 1, 2, 3
"""Their places among the queries."""


class WorkSums(NamedTuple):
    digest: str
    grades: int
    hand_ins: int


def work_sums(db: Database, courses: Sequence[int], now: int) -> dict[int, WorkSums]:
    sums: dict[int, list[Any]] = defaultdict(list)

    def ask(number: int, query: Select, some: Sequence[int]) -> list[tuple[Any, ...]]:
        course = query.selected_columns[0]
        rows = db.rows(query.add_columns(func.count()).where(course.in_(some)).group_by(course))
        return [(row[0], (number, *map(str, row))) for row in rows]

    tasks = [partial(ask, *query, some) for query in enumerate(_queries(db, now)) for some in db.groups_of(courses)]
    for course, found in chain.from_iterable(db.side_by_side(tasks)):
        sums[course].append(found)
    return {course: _summed_up(sums[course]) for course in courses}


def _summed_up(sums: list[tuple[Any, ...]]) -> WorkSums:
    rows = Counter({number: int(count) for number, *_, count in sums})
    digest = hashlib.sha256(repr(sums).encode()).hexdigest()[:16]
    return WorkSums(digest, rows[_GRADES], rows[_SUBMISSIONS] + rows[_ATTEMPTS])


def _queries(db: Database, now: int) -> Iterator[Select]:
    def summed(course: Any, row_id: Any, *values: Any) -> Select:
        # Weighting by the row's id keeps two changes from cancelling out.
        return select(course, *(func.sum(value * (row_id % 997 + 1)) for value in values))

    item, grade = db["grade_items"].c, db["grade_grades"].c
    still_hidden = case((item.hidden > now, 1), else_=0)
    yield summed(item.courseid, item.id, item.grademax, item.grademin, item.gradepass, item.hidden, still_hidden)
    yield summed(
        item.courseid, grade.id, grade.finalgrade, grade.rawgrademax, grade.hidden, grade.excluded, grade.timemodified
    ).where(grade.itemid == item.id)
    assign, handed = db["assign"].c, db["assign_submission"].c
    yield summed(assign.course, handed.id, handed.timemodified).where(handed.assignment == assign.id)
    quiz, attempt = db["quiz"].c, db["quiz_attempts"].c
    yield summed(quiz.course, *attempt["id", "userid", "timefinish", "timemodified", "sumgrades"]).where(
        attempt.quiz == quiz.id
    )
    thread, post = db["forum_discussions"].c, db["forum_posts"].c
    yield summed(thread.course, post.id, post.deleted).where(post.discussion == thread.id)
    groups, talk, message = db["groups"].c, db["message_conversations"].c, db["messages"].c
    yield select(groups.courseid).where(
        talk.component == "core_group", talk.itemid == groups.id, message.conversationid == talk.id
    )
