"""Hand-ins of assignments, personal deadlines and completions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sqlalchemy import case, func, select

from studylens.ingest.sources.moodle.database.activities import Activities, object_ids
from studylens.ingest.sources.moodle.database.database import Database

_STATES = ["new", "reopened", "draft", "submitted"]
"""Of a learner's attempts at an assignment, the furthest counts, and of those the latest."""


def submissions(db: Database, courses: Sequence[int], activities: Activities, members: Sequence[Any]) -> pd.DataFrame:
    assign, handed = db["assign"].c, db["assign_submission"].c
    rows = db.frame(
        select(
            assign.course,
            handed.assignment,
            handed.userid,
            handed.groupid,
            handed.status,
            handed.timemodified.label("time"),
        ).where(handed.assignment == assign.id, assign.course.in_(courses))
    )
    teams = pd.DataFrame(
        [(member.groupid, member.userid) for member in members], columns=["groupid", "userid"], dtype=int
    )
    by_team = rows["userid"] == 0
    rows = pd.concat([rows[~by_team], rows[by_team].drop(columns="userid").merge(teams)])
    rows = rows.assign(progress=pd.Index(_STATES).get_indexer(rows["status"])).sort_values(["progress", "time"])
    rows = rows.drop_duplicates(["assignment", "userid"], keep="last")
    return pd.DataFrame(
        {
            "course": rows["course"],
            "object": rows["assignment"].map(object_ids(activities, "assign")),
            "learner": rows["userid"],
            "status": rows["status"].where(rows["status"].isin(["draft", "submitted"]), "none"),
            "time": rows["time"],
        }
    ).dropna(subset="object")


def deadlines(
    db: Database, courses: Sequence[int], activities: Activities, members: Sequence[Any]
) -> list[dict[str, Any]]:
    """Rows for `submissions` that carry a learner's own deadline."""
    groups = defaultdict(list)
    for member in members:
        groups[member.groupid].append(member.userid)
    own = {}
    for module, row in _overrides(db, courses):
        if activity := activities.get((module, row.instance)):
            for person in [row.userid] if row.userid else groups[row.groupid]:
                own[activity["course"], activity["object"], person] = row.due or np.inf  # 0 lifts the deadline
    return [
        {"course": course, "object": work, "learner": person, "due": due} for (course, work, person), due in own.items()
    ]


def _overrides(db: Database, courses: Sequence[int]) -> Iterator[tuple[str, Any]]:
    """Weakest first: a group's override, then a person's, then an extension."""
    assign, quiz = db["assign"].c, db["quiz"].c
    for_assign, for_quiz, flags = db["assign_overrides"].c, db["quiz_overrides"].c, db["assign_user_flags"].c
    queries = [
        select(assign.id.label("instance"), for_assign.userid, for_assign.groupid, for_assign.duedate.label("due"))
        .where(for_assign.assignid == assign.id, assign.course.in_(courses), for_assign.duedate.is_not(None))
        .order_by(func.coalesce(for_assign.userid, 0), for_assign.sortorder.desc()),
        select(assign.id.label("instance"), flags.userid, flags.extensionduedate.label("due")).where(
            flags.assignment == assign.id, assign.course.in_(courses), flags.extensionduedate > 0
        ),
        select(quiz.id.label("instance"), for_quiz.userid, for_quiz.groupid, for_quiz.timeclose.label("due"))
        .where(for_quiz.quiz == quiz.id, quiz.course.in_(courses), for_quiz.timeclose.is_not(None))
        .order_by(func.coalesce(for_quiz.userid, 0), case((for_quiz.timeclose == 0, 1), else_=0), for_quiz.timeclose),
    ]
    for module, query in zip(("assign", "assign", "quiz"), queries, strict=True):
        for row in db.rows(query):
            yield module, row


def completions(db: Database, courses: Sequence[int]) -> pa.Table:
    cm, done = db["course_modules"].c, db["course_modules_completion"].c
    return db.arrow(
        select(cm.course, cm.id.label("object"), done.userid.label("learner"), done.timemodified.label("time")).where(
            done.coursemoduleid == cm.id,
            cm.course.in_(courses),
            done.completionstate.in_([1, 2]),  # complete, or passed
        )
    )
