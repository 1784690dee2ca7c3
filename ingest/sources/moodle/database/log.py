"""Reads the standard log by ranges of its primary key, from where the last night stopped."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Select, case, func, select

from studylens.ingest.batch import Batch
from studylens.ingest.columns import Coded
from studylens.ingest.sources.moodle.database.database import (
    COURSE_LEVEL,
    IDS_PER_QUERY,
    MODULE_LEVEL,
    Database,
    in_groups,
)
from studylens.ingest.sources.moodle.database.scan import ranges_of_ids, scan
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.sources.moodle.log import SCRIPT_ORIGINS, MoodleLog
from studylens.ingest.sources.moodle.redirects import LOOKS_AHEAD, LOOKS_BACK
from studylens.ingest.store.timeline import LONGEST_GAP
from studylens.ingest.tables import DAY, SITE

LATE_COMMIT = DAY
"""A row can appear after rows with higher ids. Ids newer than this, counted from the newest row, are read again."""
ROLE_ASSIGNED = r"\core\event\role_assigned"
_ROLE_UNASSIGNED = r"\core\event\role_unassigned"
_COURSE_RESET = r"\core\event\course_reset_ended"
_FLAGS = {"scripted": 1 << 8, "impersonated": 1 << 9, "anonymous": 1 << 10}
"""These travel as bits above the context's level, since each column of ten million rows takes a second."""


@dataclass
class LogFacts:
    """What the log tells that Moodle's other tables have forgotten."""

    settled_id: int = 0
    events_from: int = 0
    resets: dict[str, int] = field(default_factory=dict)
    modules: dict[str, dict[str, str]] = field(default_factory=dict)
    """By course and activity: its type."""
    unassigned: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Course, user, role and time."""
    touched: set[int] = field(default_factory=set)
    """The courses that have rows among those just read."""


def read_log(db: Database, courses: Collection[int], facts: LogFacts, batch: Batch, now: int) -> MoodleLog:
    """The rows whose events those after `facts.settled_id` can have changed. Brings `facts` up to date."""
    log = db[LOG].c
    last_id = db.value(select(func.max(log.id))) or 0
    first_id = db.value(select(func.min(log.id))) or 1
    earliest = None
    if facts.settled_id:
        earliest = db.value(select(func.min(log.timecreated + 0)).where(log.id > facts.settled_id, log.id <= last_id))
    facts.events_from = 0 if earliest is None else max(earliest - LOOKS_AHEAD - LONGEST_GAP, 0)
    read_from = max(facts.events_from - LOOKS_BACK, 0)
    if read_from:
        # The sums keep the planner on the index that bounds the rows, not the one that would save it a sort.
        first_id = db.value(select(func.min(log.id + 0)).where(log.timecreated >= read_from))

    tally = batch.tally("Moodle's database", "the standard log")
    events = MoodleLog(batch, tally)
    wanted, guest = set(courses), int(db.config.get("siteguest", 1))
    newest, query = 0, _rows(db).where(log.timecreated + 0 >= read_from)
    ranges = ranges_of_ids(db, log.id, first_id, last_id)
    for rows in filter(len, scan(db, query, log.id, ranges, then=_with_names_coded)):
        batch.progress(f"Reading the log: {(rows['id'][-1].as_py() - first_id + 1) / (last_id - first_id + 1):.0%}")
        newest = max(newest, pc.max(rows["timecreated"]).as_py())
        rows = _as_log_rows(rows, wanted, guest)
        _note_facts(db, rows, facts)
        events.add(rows)
    recent = select(func.min(log.id + 0)).where(log.timecreated > min(newest, now) - LATE_COMMIT, log.id <= last_id)
    first_recent = db.value(recent) if newest else None
    # The row before the first recent one is settled, and so is everything up to it; the ids between may yet be filled.
    facts.settled_id = (first_recent and db.value(select(func.max(log.id)).where(log.id < first_recent))) or 0
    return events


def _rows(db: Database) -> Select:
    log = db[LOG].c
    flags = case(
        (log.origin.in_(SCRIPT_ORIGINS), _FLAGS["scripted"]),
        (log.realuserid > 0, _FLAGS["impersonated"]),
        (log.anonymous != 0, _FLAGS["anonymous"]),
        else_=0,
    )
    columns = log["id", "eventname", "objectid", "contextinstanceid", "userid", "courseid", "timecreated"]
    return select(*columns, (log.contextlevel + flags).label("level_and_flags"))


def _with_names_coded(rows: pa.Table) -> pa.Table:
    return rows.set_column(1, "eventname", rows["eventname"].dictionary_encode()).combine_chunks()


def _as_log_rows(rows: pa.Table, wanted: Collection[int], guest: int) -> pa.Table:
    """Rows of courses that do not take part keep only their time, which ends a stay elsewhere."""
    bits = rows["level_and_flags"].to_numpy()
    level = bits & (min(_FLAGS.values()) - 1)
    in_module, nothing = pa.array(level == MODULE_LEVEL), pa.scalar(None, pa.int64())
    course = rows["courseid"].fill_null(0).combine_chunks().dictionary_encode()
    names = [str(number) if number in wanted else SITE for number in course.dictionary.to_pylist()]
    return pa.table(
        {
            "id": rows["id"],
            "time": rows["timecreated"],
            "course": pa.array(names).dictionary_encode().take(course.indices),
            "learner": rows["userid"],
            "event": rows["eventname"],
            "object": pc.if_else(in_module, rows["contextinstanceid"], nothing),
            "item": pc.if_else(in_module, rows["objectid"], nothing),
            "guest": pc.equal(rows["userid"], guest),
            **{flag: bits & bit > 0 for flag, bit in _FLAGS.items()},
        }
    )


def _note_facts(db: Database, rows: pa.Table, facts: LogFacts) -> None:
    course, event = (Coded.of(rows[name].combine_chunks()) for name in ("course", "event"))
    facts.touched.update(int(name) for name in course.values.to_pylist() if name != SITE)
    in_course = ~course.among(SITE)
    by_module = event.among(*(name for name in event.values.to_pylist() if name.startswith("\\mod_")))
    module = rows["object"].fill_null(0).to_numpy()
    in_module = np.flatnonzero(in_course & by_module & (module > 0))
    seen = in_module[~pd.Index(module[in_module]).duplicated()]
    for its_course, number, name in zip(
        course[seen].tolist(), module[seen].tolist(), event[seen].tolist(), strict=True
    ):
        facts.modules.setdefault(its_course, {})[str(number)] = name.split("\\")[1].removeprefix("mod_")
    # These are rare, and need columns that no other row does.
    notable, log = rows["id"].to_numpy()[in_course & event.among(_COURSE_RESET, _ROLE_UNASSIGNED)], db[LOG]
    for some in in_groups(notable.tolist(), IDS_PER_QUERY):
        for row in db.rows(select(log).where(log.c.id.in_(some)).order_by(log.c.id)):
            if row.eventname == _COURSE_RESET:
                facts.resets[str(row.courseid)] = max(row.timecreated, facts.resets.get(str(row.courseid), 0))
            elif row.contextlevel == COURSE_LEVEL:
                facts.unassigned.append((row.courseid, row.relateduserid, row.objectid, row.timecreated))
