"""Hand-ins and completions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from sqlalchemy import case, select

from studylens.ingest.sources.moodle.database.activities import Activities, object_ids
from studylens.ingest.sources.moodle.database.conditions import members_of_grouping
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.log import ATTEMPT_DELETED, SUBMISSION_WITHDRAWN

_PROGRESS = ["none", "draft", "submitted"]


def submissions(
    db: Database,
    courses: Sequence[int],
    activities: Activities,
    students: Mapping[int, list[int]],
    members: pd.DataFrame,
    withdrawals: Sequence[Any],
) -> pd.DataFrame:
    """Each student's latest attempt at each assignment. `withdrawals` are the log's rows about work that went back."""
    assign, handed = db["assign"].c, db["assign_submission"]
    reopens_itself = case((assign.attemptreopenmethod == "automatic", 1), else_=0).label("reopens_itself")
    query = select(assign.course, handed, reopens_itself)
    rows = db.frame(query.where(handed.c.assignment == assign.id, assign.course.in_(courses)))
    # An assignment that reopens after every mark allows another attempt, and does not ask for one.
    rows = rows[~((rows["reopens_itself"] == 1) & (rows["status"] != "submitted") & (rows["attemptnumber"] > 0))]
    rows = rows.rename(columns={"timemodified": "time"}).sort_values(["attemptnumber", "latest", "time"])
    whose = ["assignment", "userid", "groupid"]
    is_latest = ~rows.duplicated(whose, keep="last")
    earlier_hand_ins = rows["time"].where(~is_latest & (rows["status"] == "submitted"))
    earlier = earlier_hand_ins.groupby([rows[key] for key in whose]).transform("min")
    logged = {row.objectid: row.timecreated for row in withdrawals if row.eventname == SUBMISSION_WITHDRAWN}
    rows = rows.assign(
        status=rows["status"].where(rows["status"].isin(_PROGRESS), "none"),
        earlier=earlier,
        withdrawn=rows["id"].map(logged).astype(float).fillna(rows["time"].where(rows["attemptnumber"] > 0)),
    )[is_latest]
    by_team = rows["userid"] == 0
    if by_team.any():
        teams = pd.concat(_teams(db, rows["assignment"][by_team].unique().tolist(), students, members))
        rows = pd.concat([rows[~by_team], rows[by_team].drop(columns="userid").merge(teams)])
        rows = rows.sort_values("status", key=lambda status: status.map(_PROGRESS.index), kind="stable")
        rows = rows.drop_duplicates(["assignment", "userid"], keep="last")
    rows = rows.assign(object=rows["assignment"].map(object_ids(activities, "assign")), learner=rows["userid"])
    return rows[["course", "object", "learner", "status", "time", "earlier", "withdrawn"]].dropna(subset="object")


def _teams(
    db: Database, assignments: list[int], students: Mapping[int, list[int]], members: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """Each student's team. Moodle puts everyone who is in no group, or in several, in team 0."""
    assign = db["assign"]
    for row in db.rows(select(assign).where(assign.c.id.in_(assignments))):
        groups = members[(members["courseid"] == row.course) & (members["participation"] != 0)]
        if row.teamsubmissiongroupingid:
            groups = members_of_grouping(db, groups, row.teamsubmissiongroupingid)
        team = groups.drop_duplicates("userid", keep=False).set_index("userid")["groupid"]
        everyone = pd.Index(students.get(row.course, []), name="userid", dtype=int)
        yield team.reindex(everyone, fill_value=0).reset_index().assign(assignment=row.id)


def deleted_attempts(withdrawals: Sequence[Any]) -> list[dict[str, Any]]:
    """Rows for `submissions`, which any attempt that still stands replaces."""
    return [
        {"course": row.courseid, "object": row.contextinstanceid, "learner": row.relateduserid, "status": "none"}
        | dict.fromkeys(["time", "withdrawn"], row.timecreated)
        for row in withdrawals
        if row.eventname == ATTEMPT_DELETED and row.relateduserid
    ]


def workshop_submissions(db: Database, courses: Sequence[int], activities: Activities) -> pd.DataFrame:
    workshop, handed = db["workshop"].c, db["workshop_submissions"].c
    columns = workshop.course, handed.workshopid, handed.authorid.label("learner"), handed.timecreated.label("time")
    query = select(*columns).where(handed.workshopid == workshop.id, handed.example == 0)
    rows = db.frame(query.where(workshop.course.in_(courses)))
    rows = rows.assign(object=rows.pop("workshopid").map(object_ids(activities, "workshop")), status="submitted")
    return rows.dropna(subset="object")


def completions(db: Database, courses: Sequence[int]) -> pa.Table:
    cm, done = db["course_modules"].c, db["course_modules_completion"].c
    return db.arrow(
        select(cm.course, cm.id.label("object"), done.userid.label("learner"), done.timemodified.label("time")).where(
            done.coursemoduleid == cm.id,
            cm.course.in_(courses),
            done.completionstate.in_([1, 2]),  # complete, or passed
        )
    )
