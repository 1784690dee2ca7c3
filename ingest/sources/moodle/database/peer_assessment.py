"""Assessing others' work in a workshop, which is a piece of work of its own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sqlalchemy import case, func, select

from studylens.ingest.sources.moodle.database.activities import ASSESSMENT, Activities, object_ids
from studylens.ingest.sources.moodle.database.database import Database, arrow_schema

PEER_ASSESSMENT = "peer_assessment"
"""In `Activities`, with the workshop's id."""


def reviewers(db: Database, courses: Sequence[int], activities: Activities, now: int) -> pd.DataFrame:
    """A row for each workshop and person who has been given work to assess. Also gives `activities` the dates.

    `opens` is unknown until the workshop reaches that phase. For everyone who has no row, it stays out of sight.
    """
    workshop, handed, review = (db[name].c for name in ("workshop", "workshop_submissions", "workshop_assessments"))
    whose = workshop.course, workshop.id.label("workshop"), review.reviewerid.label("learner")
    query = select(
        *whose,
        func.count().label("given"),
        func.count(review.grade).label("done"),
        func.min(review.timecreated).label("allocated"),
        func.max(case((review.grade.is_not(None), review.timemodified))).label("time"),
    ).where(review.submissionid == handed.id, handed.workshopid == workshop.id, handed.example == 0)
    query = query.where(workshop.course.in_(courses)).group_by(workshop.course, workshop.id, review.reviewerid)
    objects, starts = object_ids(activities, PEER_ASSESSMENT), {}
    if not (objects and db.has("workshop")):
        return arrow_schema(query).empty_table().to_pandas().assign(object=None, opens=np.nan)
    rows = db.frame(query)
    last_change = rows["time"].fillna(rows["allocated"]).groupby(rows["workshop"]).max()
    for row in db.rows(select(db["workshop"]).where(workshop.course.in_(courses))):
        if row.id not in objects:
            continue
        end, has_moved_on = row.assessmentend or None, row.phase > ASSESSMENT
        if has_moved_on and not (end and end <= now):  # Moodle keeps no time for a change of phase
            end = last_change.get(row.id)
        activities[PEER_ASSESSMENT, row.id] |= {"takes_hand_ins": True, "opens": np.inf, "due": end, "closes": end}
        if row.phase >= ASSESSMENT:
            starts[row.id] = row.assessmentstart or 0
    opens = np.maximum(rows["workshop"].map(starts).astype(float), rows["allocated"].fillna(0))
    return rows.assign(object=rows["workshop"].map(objects), opens=opens).dropna(subset="object")


def submissions(reviewers: pd.DataFrame) -> pd.DataFrame:
    """It is handed in once all that they were given has been assessed."""
    rows = reviewers[reviewers["done"] > 0]
    status = np.where(rows["done"] == rows["given"], "submitted", "draft")
    return rows[["course", "object", "learner", "time"]].assign(status=status)
