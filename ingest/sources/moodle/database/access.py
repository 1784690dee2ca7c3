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
from studylens.ingest.sources.moodle.database.peer_assessment import PEER_ASSESSMENT

_NONE = {"opens": -np.inf, "due": np.inf, "closes": np.inf}
"""What each date is when there is none."""
_Own = dict[tuple[str, int], dict[int, dict[str, float]]]
"""By activity and student: the dates that differ from the activity's, and whether a teacher has `locked` it."""
_OVERRIDES = {
    "assign": ("assignid", "allowsubmissionsfromdate", "duedate", "cutoffdate"),
    "quiz": ("quiz", "timeopen", "timeclose", "timeclose"),
    "lesson": ("lessonid", "available", "deadline", "deadline"),
}
"""The columns of each module's overrides: whose they are, and then the three dates."""


def access(
    db: Database,
    courses: Sequence[int],
    activities: Activities,
    students: Mapping[int, list[int]],
    members: pd.DataFrame,
    reviewers: pd.DataFrame,
) -> Iterator[pd.DataFrame]:
    """Rows for `access`. What the conditions say of everyone alike goes into `activities` instead."""
    own, classes = _own_dates(db, courses, activities, members), {}
    for workshop, person, opens in reviewers[["workshop", "learner", "opens"]].dropna().itertuples(index=False):
        own[PEER_ASSESSMENT, workshop][person]["opens"] = opens
    for key, activity in activities.items():
        course, conditions, verdict = int(activity["course"]), activity.pop("conditions", None), Verdict()
        if conditions and conditions.trees:
            if course not in classes:
                classes[course] = Class(db, course, students.get(course, []), members[members["courseid"] == course])
            verdict = classes[course].verdict(conditions)
        elif key not in own:
            continue
        usual = _usual_dates(activity)
        is_for_all = all(np.ndim(value) == 0 for value in vars(verdict).values()) and verdict.theirs == 1
        if is_for_all:
            within = {"opens": max(usual["opens"], verdict.opens), "closes": min(usual["closes"], verdict.closes)}
            activity |= {name: float(time) for name, time in within.items() if time != usual[name]}
        else:
            activity |= {"restricted": True, "listed": True}
        people = list(own[key]) if is_for_all else classes[course].students
        rows = pd.DataFrame.from_dict(own[key], "index", float, [*_NONE, "locked"]).reindex(people).fillna(usual)
        rows = rows.assign(
            course=activity["course"],
            object=activity["object"],
            learner=rows.index.astype(int),
            theirs=verdict.theirs,
            locked=(rows["locked"] == 1) | verdict.locked,
            opens=np.maximum(rows["opens"], verdict.opens),
            closes=np.minimum(rows["closes"], verdict.closes),
        )
        if len(rows := rows[rows["theirs"] > 0]):
            yield rows.assign(theirs=(rows["theirs"] == 1).astype(float).where(rows["theirs"] != UNREAD))


def _own_dates(db: Database, courses: Sequence[int], activities: Activities, members: pd.DataFrame) -> _Own:
    """Weakest first: a relative date, a group's override, a person's, and then an extension."""
    own: _Own = defaultdict(lambda: defaultdict(dict))
    for course, person, offset in _start_offsets(db, courses):
        for key, activity in activities.items():
            if key[0] == "assign" and activity["course"] == str(course) and activity.get("due"):
                own[key][person]["due"] = activity["due"] + offset
    groups = members.groupby("groupid")["userid"].agg(list)
    for module in sorted(_OVERRIDES.keys() & {module for module, _ in activities}):
        for (instance, person), dates in _overridden(module, _overrides(db, courses, module), groups).items():
            own[module, instance][person] |= dates
    assign, flags = db["assign"].c, db["assign_user_flags"]
    flagged = (flags.c.extensionduedate > 0) | (flags.c.locked > 0)
    for row in db.rows(select(flags).where(flags.c.assignment == assign.id, assign.course.in_(courses), flagged)):
        dates = own["assign", row.assignment][row.userid]
        usual = _usual_dates(activities.get(("assign", row.assignment), {})) | dates
        if row.extensionduedate:
            dates |= {"due": row.extensionduedate, "closes": max(usual["closes"], row.extensionduedate)}
        if row.locked:
            theirs = usual | dates
            dates |= {"closes": min(theirs["due"], theirs["closes"]), "locked": 1}
    return own


def _usual_dates(activity: Mapping[str, Any]) -> dict[str, float]:
    return {name: activity.get(name) or none for name, none in _NONE.items()}


def _overridden(module: str, overrides: Sequence[Any], groups: pd.Series) -> dict[tuple[int, int], dict[str, float]]:
    """By instance and student.

    An assignment goes by one override alone: the student's, or else that of their first group. The others take each
    date from the student's override, or else from the most lenient of their groups'.
    """
    found: dict[tuple[int, int], dict[str, float]] = {}
    for row in (row for row in overrides if not row.userid):
        for key in ((row.instance, person) for person in groups.get(row.groupid, ())):
            if module == "assign":
                found.setdefault(key, _set_by(row))
            else:
                found[key] = _most_lenient(found.get(key, {}), _set_by(row))
    for row in (row for row in overrides if row.userid):
        of_groups = {} if module == "assign" else found.get((row.instance, row.userid), {})
        found[row.instance, row.userid] = of_groups | _set_by(row)
    return found


def _set_by(override: Any) -> dict[str, float]:
    """An override leaves a date as it is with NULL, and lifts it with 0."""
    return {name: time or none for name, none in _NONE.items() if (time := getattr(override, name)) is not None}


def _most_lenient(some: dict[str, float], others: dict[str, float]) -> dict[str, float]:
    return some | {name: (min if name == "opens" else max)(time, some.get(name, time)) for name, time in others.items()}


def _overrides(db: Database, courses: Sequence[int], module: str) -> Sequence[Any]:
    if not db.has(f"{module}_overrides"):
        return []
    instance, override = db[module].c, db[f"{module}_overrides"].c
    link, *dates = (override[column] for column in _OVERRIDES[module])
    labelled = (date.label(name) for date, name in zip(dates, _NONE, strict=True))
    query = select(instance.id.label("instance"), override.userid, override.groupid, *labelled)
    query = query.where(link == instance.id, instance.course.in_(courses))
    return db.rows(query.order_by(override.get("sortorder", override.id)))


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
