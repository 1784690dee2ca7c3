"""What a backup's log tells that its other files do not: work that went back, and when the present term began."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from sqlalchemy import select

from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.log import ATTEMPT_DELETED, RESETS, SUBMISSION_WITHDRAWN, LogFacts
from studylens.ingest.sources.moodle.database.people import leavers
from studylens.ingest.sources.moodle.database.resets import begins_a_term
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.sources.moodle.download.condensed import NO_ID, Condensed

_WITHDRAWALS = (SUBMISSION_WITHDRAWN, ATTEMPT_DELETED)
_COLUMNS = {
    "event": "eventname",
    "time": "timecreated",
    "actor": "userid",
    "related": "relateduserid",
    "activity": "contextinstanceid",
    "item": "objectid",
}


def rows_to_restore(log: Condensed | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Only a reset takes the whole log to judge."""
    if log is None:
        return
    events = log.deeds["event"]
    wanted = log.in_full(events.isin(_WITHDRAWALS) | events.isin(RESETS).any())
    wanted["item"] = wanted["item"].astype(object).mask(wanted["item"] == NO_ID, "")
    for values in wanted[list(_COLUMNS)].itertuples(index=False):
        yield LOG, dict(zip(_COLUMNS.values(), values, strict=True))


def logged_facts(db: Database, course: int) -> LogFacts:
    log = db[LOG].c
    rows = db.rows(select(log.id).where(log.eventname.in_(_WITHDRAWALS)))
    return LogFacts(withdrawals={str(course): [row.id for row in rows]})


def last_new_term(db: Database, enrolments: pd.DataFrame) -> int | None:
    """When a reset or restore last began one."""
    log, since = db[LOG].c, 0
    if resets := db.rows(select(log.timecreated).where(log.eventname.in_(RESETS)).order_by(log.timecreated)):
        [course] = db.rows(select(db["course"]))
        unassigned = select(log.courseid, log.relateduserid, log.objectid, log.timecreated).where(
            log.eventname == r"\core\event\role_unassigned", log.contextinstanceid.is_(None)
        )
        everyone = pd.concat([enrolments, pd.DataFrame(leavers(db, db.rows(unassigned)))], ignore_index=True)
        students = everyone[everyone["role"] == "student"].astype({"start": float, "end": float})
        for (time,) in resets:
            if begins_a_term(db, course, time, since, students, None):
                since = time
    return since or None
