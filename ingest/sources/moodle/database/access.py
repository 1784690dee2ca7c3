"""Whom each activity is meant for, and each student's own dates: overrides, extensions and relative dates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import func, select

from studylens.ingest.sources.moodle.database.activities import Activities
from studylens.ingest.sources.moodle.database.conditions import UNREAD, Class, Verdict
from studylens.ingest.sources.moodle.database.database import Database

_NONE = {"opens": -np.inf, "due": np.inf, "closes": np.inf}
"""What each date is when there is none."""
_Own = dict[tuple[str, int], dict[int, dict[str, float]]]
"""By activity and student: the dates that differ from the activity's."""


def access(
    db: Database,
    courses: Sequence[int],
    activities: Activities,
    students: Mapping[int, list[int]],
    members: pd.DataFrame,
) -> Iterator[pd.DataFrame]:
    """Rows for `access`. What the conditions say of everyone alike goes into `activities` instead."""
    own, classes = _own_dates(db, courses, activities, members), {}
    for key, activity in activities.items():
        course, conditions, verdict = int(activity["course"]), activity.pop("conditions", None), Verdict()
        if conditions and conditions.trees:
            if course not in classes:
                classes[course] = Class(db, course, students.get(course, []), members[members["courseid"] == course])
            verdict = classes[course].verdict(conditions)
        elif key not in own:
            continue
        usual = {name: activity.get(name) or none for name, none in _NONE.items()}
        is_for_all = all(np.ndim(value) == 0 for value in vars(verdict).values()) and verdict.theirs == 1
        if is_for_all:
            within = {"opens": max(usual["opens"], verdict.opens), "closes": min(usual["closes"], verdict.closes)}
            activity |= {name: None if time == _NONE[name] else float(time) for name, time in within.items()}
        else:
            activity |= {"restricted": True, "listed": True}
        people = list(own[key]) if is_for_all else classes[course].students
        rows = pd.DataFrame.from_dict(own[key], "index", float, list(_NONE)).reindex(people).fillna(usual)
        rows = rows.assign(
            course=activity["course"],
            object=activity["object"],
            learner=rows.index.astype(int),
            theirs=verdict.theirs,
            locked=verdict.locked,
            opens=np.maximum(rows["opens"], verdict.opens),
            closes=np.minimum(rows["closes"], verdict.closes),
        )
        if len(rows := rows[rows["theirs"] > 0]):
            yield rows.assign(theirs=rows["theirs"].where(rows["theirs"] != UNREAD), locked=rows["locked"].astype(bool))


def _own_dates(db: Database, courses: Sequence[int], activities: Activities, members: pd.DataFrame) -> _Own:
    """Weakest first: a relative date, a group's override, a person's, and then an extension."""
    own: _Own = defaultdict(lambda: defaultdict(dict))
    for course, person, offset in _start_offsets(db, courses):
        for key, activity in activities.items():
            if key[0] == "assign" and activity["course"] == str(course) and activity.get("due"):
                own[key][person]["due"] = activity["due"] + offset
    groups = members.groupby("groupid")["userid"].agg(list)
    for module, rows in _overrides(db, courses).items():
        by_groups: _Own = defaultdict(lambda: defaultdict(dict))
        for row in rows:
            for person in () if row.userid else groups.get(row.groupid, ()):
                held = by_groups[module, row.instance]
                # An assignment goes by the first of a student's groups, and a quiz by the most lenient of each date.
                held[person] = (
                    _most_lenient(held[person], _set_by(row)) if module == "quiz" else held.get(person, _set_by(row))
                )
        for key, theirs in by_groups.items():
            for person, dates in theirs.items():
                own[key][person] |= dates
        for row in (row for row in rows if row.userid):
            own[module, row.instance][row.userid] |= _set_by(row)
    assign, flags = db["assign"].c, db["assign_user_flags"]
    flagged = (flags.c.extensionduedate > 0) | (flags.c.locked > 0)
    for row in db.rows(select(flags).where(flags.c.assignment == assign.id, assign.course.in_(courses), flagged)):
        dates = own["assign", row.assignment][row.userid]
        usual = {
            name: activities.get(("assign", row.assignment), {}).get(name) or none for name, none in _NONE.items()
        } | dates
        if row.extensionduedate:
            dates |= {"due": row.extensionduedate, "closes": max(usual["closes"], row.extensionduedate)}
        if row.locked:
            dates["closes"] = min((usual | dates)["due"], (usual | dates)["closes"])
    return own


def _set_by(override: Any) -> dict[str, float]:
    """An override leaves a date as it is with NULL, and lifts it with 0."""
    return {name: time or none for name, none in _NONE.items() if (time := getattr(override, name)) is not None}


def _most_lenient(some: dict[str, float], others: dict[str, float]) -> dict[str, float]:
    return some | {name: (min if name == "opens" else max)(time, some.get(name, time)) for name, time in others.items()}


def _overrides(db: Database, courses: Sequence[int]) -> dict[str, Sequence[Any]]:
    assign, quiz, of_assign, of_quiz = (db[name].c for name in ("assign", "quiz", "assign_overrides", "quiz_overrides"))

    def rows(instance: Any, override: Any, link: Any, *dates: Any) -> Any:
        labelled = (date.label(name) for date, name in zip(dates, _NONE, strict=True))
        query = select(instance.id.label("instance"), override.userid, override.groupid, *labelled)
        return query.where(link == instance.id, instance.course.in_(courses))

    for_assign = rows(
        assign, of_assign, of_assign.assignid, *of_assign["allowsubmissionsfromdate", "duedate", "cutoffdate"]
    )
    for_quiz = rows(quiz, of_quiz, of_quiz.quiz, of_quiz.timeopen, of_quiz.timeclose, of_quiz.timeclose)
    return {"assign": db.rows(for_assign.order_by(of_assign.sortorder)), "quiz": db.rows(for_quiz)}


def _start_offsets(db: Database, courses: Sequence[int]) -> Sequence[Any]:
    """In courses with relative dates: by how many seconds each student's own start is later than the course's."""
    course, enrol, enrolled = db["course"].c, db["enrol"].c, db["user_enrolments"].c
    offset = func.min(enrolled.timestart - course.startdate)
    return db.rows(
        select(course.id, enrolled.userid, offset)
        .where(course.id.in_(courses), course.relativedatesmode == 1, enrol.courseid == course.id)
        .where(enrolled.enrolid == enrol.id, enrol.status == 0, enrolled.status == 0)
        .group_by(course.id, enrolled.userid)
        .having(offset > 0)
    )
