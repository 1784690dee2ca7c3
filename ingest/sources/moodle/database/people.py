"""Who is, or was, a student of each course."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from statistics import median
from typing import Any

import pandas as pd
from sqlalchemy import BigInteger, func, select

from studylens.ingest.sources.moodle.database.database import (
    CATEGORY_LEVEL,
    COURSE_LEVEL,
    SYSTEM_LEVEL,
    Database,
    in_groups,
)
from studylens.ingest.sources.moodle.database.log import ROLE_ASSIGNED
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.tables import DAY, Status

Record = dict[str, Any]


def student_roles(db: Database) -> set[int]:
    graded = {int(role) for role in db.config.get("gradebookroles", "").split(",") if role.strip().isdecimal()}
    return _roles(db, "student") | (graded - _roles(db, "editingteacher", "teacher", "manager"))


def deleted_users(db: Database) -> list[tuple[str, None, int]]:
    user = db["user"].c
    return [
        (str(row.id), None, row.timemodified)
        for row in db.rows(select(user.id, user.timemodified).where(user.deleted == 1))
    ]


def group_members(db: Database, courses: Sequence[int]) -> pd.DataFrame:
    groups, members = db["groups"].c, db["groups_members"].c
    query = select(groups.courseid, groups.name, groups.participation, members.groupid, members.userid)
    return db.frame(query.where(members.groupid == groups.id, groups.courseid.in_(courses)).order_by(groups.id))


def enrolments(db: Database, courses: Sequence[int], members: pd.DataFrame, now: int) -> list[Record]:
    enrol, enrolled, user = db["enrol"].c, db["user_enrolments"].c, db["user"].c
    assigned, context = db["role_assignments"].c, db["context"].c
    roles = defaultdict(set)
    for course, person, role in db.many_rows(
        select(context.instanceid, assigned.userid, assigned.roleid).where(
            assigned.contextid == context.id, context.contextlevel == COURSE_LEVEL, context.instanceid.in_(courses)
        )
    ):
        roles[course, person].add(role)
    groups = defaultdict(list)
    for course, person, name in zip(
        *(members[column].tolist() for column in ("courseid", "userid", "name")), strict=True
    ):
        groups[course, person].append(name)
    done = db["course_completions"].c
    query = select(done.course, done.userid, done.timecompleted).where(done.course.in_(courses), done.timecompleted > 0)
    completed = {(course, person): time for course, person, time in db.rows(query)}
    rows = db.many_rows(
        select(
            enrol.courseid,
            enrolled.userid,
            enrolled.status.label("switched_off"),
            enrol.status.label("method_off"),
            enrol.timemodified.label("method_changed"),
            enrolled.timecreated,
            func.coalesce(func.nullif(enrolled.timestart, 0, type_=BigInteger), enrolled.timecreated).label("start"),
            func.nullif(enrolled.timeend, 0, type_=BigInteger).label("end"),
            enrolled.timemodified,
            user.firstname,
            user.lastname,
            user.suspended,
            user.timemodified.label("user_changed"),
        )
        .where(enrolled.enrolid == enrol.id, user.id == enrolled.userid, user.deleted == 0, enrol.courseid.in_(courses))
        .order_by(enrol.courseid, enrolled.userid)
    )
    learning, teaching = student_roles(db), _roles(db, "editingteacher", "teacher")
    inherited = _inherited_roles(db, courses, learning | teaching)
    usually_added = {
        course: median(row.timecreated for row in own) for course, own in groupby(rows, key=lambda row: row[0])
    }
    found = []
    for (course, person), own in groupby(rows, key=lambda row: row[:2]):
        ways = list(own)
        if not (held := roles[course, person].union(*(above.get(person, ()) for above in inherited[course]))):
            continue  # several enrolment methods take the role away to unenrol; the log tells when
        record = {"course": str(course), "learner": str(person), "role": "staff", **_standing(ways, now)}
        if held & learning and not held & teaching:
            name = f"{ways[0].firstname} {ways[0].lastname}".strip()
            record |= {"role": "student", "name": name, "groups": groups[course, person]}
            # A restore or a bulk upload makes a whole class's enrolments at once, and says nothing of when each joined.
            added = min(way.timecreated for way in ways)
            record |= {
                "added": added if added > usually_added[course] + DAY else None,
                "completed": completed.get((course, person)),
            }
        found.append(record)
    return found


def _inherited_roles(db: Database, courses: Sequence[int], wanted: set[int]) -> dict[int, list[dict[int, set[int]]]]:
    """By course: people's roles in each category above it, and site-wide.

    They are not joined to the enrolments in SQL, for which a server can choose a plan that takes minutes.
    """
    assigned, context, course, category = (
        db[name].c for name in ("role_assignments", "context", "course", "course_categories")
    )
    paths = db.rows(select(course.id, category.path).where(category.id == course.category, course.id.in_(courses)))
    above = defaultdict(list, {course: [int(id) for id in (path or "").split("/") if id] for course, path in paths})
    in_categories = (context.contextlevel == CATEGORY_LEVEL) & context.instanceid.in_(set(chain(*above.values())))
    query = select(context.contextlevel, context.instanceid, assigned.userid, assigned.roleid).where(
        assigned.contextid == context.id,
        (context.contextlevel == SYSTEM_LEVEL) | in_categories,
        assigned.roleid.in_(wanted),
    )
    given: dict[int | None, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for level, place, person, role in db.rows(query):
        given[None if level == SYSTEM_LEVEL else place][person].add(role)
    return {course: [given[place] for place in (None, *above[course]) if place in given] for course in courses}


def leavers(db: Database, unassigned: Iterable[tuple[int, int, int, int]]) -> list[Record]:
    """Unenrolling removes every trace but the log's."""
    roles, log = student_roles(db), db[LOG].c
    left = {
        (course, person): time
        for course, person, role, time in sorted(unassigned, key=lambda row: row[3])
        if role in roles
    }
    people = sorted({person for _, person in left if person})
    joined: dict[tuple[int, int], int] = {}
    for some in in_groups(people, 200):
        query = select(log.courseid, log.relateduserid, func.min(log.timecreated)).where(
            log.relateduserid.in_(some), log.eventname == ROLE_ASSIGNED
        )
        joined |= {
            (course, person): time for course, person, time in db.rows(query.group_by(log.courseid, log.relateduserid))
        }
    record = {"role": "student", "status": Status.LEFT.value}
    return [
        {"course": str(course), "learner": str(person), "start": joined.get((course, person)), "end": time, **record}
        for (course, person), time in left.items()
    ]


def _standing(ways: Sequence[Any], now: int) -> Record:
    """One person can be enrolled in several ways, and any one of them lets them in."""
    usable = [way for way in ways if not way.switched_off and not way.method_off]
    begun = [way for way in usable if way.start <= now] or usable
    start = min(way.start for way in begun or ways)
    ends = [way.end for way in begun]
    end = None if None in ends else max(ends, default=None)
    if not usable:
        changed = max(way.timemodified if way.switched_off else way.method_changed or 0 for way in ways)
        status = Status.SUSPENDED if all(way.switched_off for way in ways) else Status.SHUT_OUT
        return {"status": status.value, "start": start, "end": min(changed, now, max(way.end or now for way in ways))}
    if ways[0].suspended:
        return {"status": Status.SUSPENDED.value, "start": start, "end": min(ways[0].user_changed, end or now, now)}
    return {"status": Status.ACTIVE.value, "start": start, "end": end}


def _roles(db: Database, *archetypes: str) -> set[int]:
    role = db["role"].c
    return {row.id for row in db.rows(select(role.id).where(role.archetype.in_(archetypes)))}
