"""Reads the standard log by ranges of its primary key, from where the last night stopped."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Select, case, func, select

from studylens.ingest.batch import Batch
from studylens.ingest.partitions import among
from studylens.ingest.sources.moodle.database.database import (
    COURSE_LEVEL,
    IDS_PER_QUERY,
    MODULE_LEVEL,
    Database,
    in_groups,
)
from studylens.ingest.sources.moodle.database.scan import ranges_of_ids, scan
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.sources.moodle.events import as_participation, is_unknown
from studylens.ingest.sources.moodle.log import SCRIPT_ORIGINS, MoodleLog
from studylens.ingest.sources.moodle.redirects import SECONDS_AFTER, SECONDS_BEFORE
from studylens.ingest.sources.moodle.restored import restores_of
from studylens.ingest.store.mirror import RowsRead
from studylens.ingest.store.timeline import LONGEST_GAP
from studylens.ingest.tables import DAY, SITE

LATE_COMMIT = DAY
"""A row can appear after rows with higher ids. Ids newer than this, counted from the newest row, are read again."""
ROLE_ASSIGNED = r"\core\event\role_assigned"
ROLE_UNASSIGNED = r"\core\event\role_unassigned"
SUBMISSION_WITHDRAWN = r"\mod_assign\event\submission_status_updated"
ATTEMPT_DELETED = r"\mod_quiz\event\attempt_deleted"
RESETS = (r"\core\event\course_reset_ended", r"\core\event\course_restored")
_SCRIPTED, _IMPERSONATED, _ANONYMOUS = 1, 2, 3
"""Why a row is not its user's own. One column says which, since each column of ten million rows takes a second."""


@dataclass
class LogFacts:
    """What the log tells that Moodle's other tables have forgotten."""

    settled_id: int = 0
    settled_time: int | None = None
    """That row's. If it is no longer so, the log has been emptied or replaced, and its ids say nothing."""
    events_from: int = 0
    rows_read: RowsRead = field(default_factory=RowsRead)
    days: set[int] = field(default_factory=set)
    """Those of Unix time on which the rows just read were written."""
    deletions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By course and event name: the rows just read that tell of something deleted, reset or restored."""
    resets: dict[str, set[int]] = field(default_factory=dict)
    """By course: the times of the resets and restores among the rows just read."""
    withdrawals: dict[str, list[int]] = field(default_factory=dict)
    """By course: the ids of the rows about work that was removed or sent back."""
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
    if facts.settled_id and _time_of(db, facts.settled_id) == facts.settled_time:
        earliest = db.value(select(func.min(log.timecreated + 0)).where(log.id > facts.settled_id, log.id <= last_id))
    facts.events_from = 0 if earliest is None else max(earliest - SECONDS_AFTER - LONGEST_GAP, 0)
    read_from = max(facts.events_from - SECONDS_BEFORE, 0)
    if read_from:
        # The sums keep the planner on the index that bounds the rows, not the one that would save it a sort.
        first_id = db.value(select(func.min(log.id + 0)).where(log.timecreated >= read_from))

    tally = batch.tally("Moodle's database", "the standard log")
    events = MoodleLog(batch, tally)
    wanted, guest = set(courses), int(db.config.get("siteguest", 1))
    newest, restores, query = 0, np.zeros(1, int), _rows(db).where(log.timecreated + 0 >= read_from)
    ranges = ranges_of_ids(db, log.id, first_id, last_id)
    for rows in filter(len, scan(db, query, log.id, ranges, then=_in_order_and_coded)):
        batch.progress(f"Reading the log: {(rows['id'][-1].as_py() - first_id + 1) / (last_id - first_id + 1):.0%}")
        times = rows["timecreated"].to_numpy()
        # No row was written before one with a lower id. Times still to come are those of a clock that was wrong.
        written = np.maximum.accumulate(np.where(times <= now, times, 0).clip(min=newest))
        newest = int(written[-1])
        facts.rows_read.add(rows["id"].to_numpy(), times)
        facts.days.update(pd.unique(written // DAY).tolist())
        _note_deletions(rows, facts)
        restores = restores[-1] + among(rows["eventname"], *RESETS).cumsum()
        rows = _as_log_rows(rows, wanted, guest).append_column("restore", [restores_of(times, written, restores)])
        _note_facts(db, rows, facts)
        events.add(_with_participation(db, rows))
    recent = select(func.min(log.id + 0)).where(
        log.timecreated.between(newest - LATE_COMMIT + 1, now), log.id <= last_id
    )
    first_recent = db.value(recent) if newest else None
    # The row before the first recent one is settled, and so is everything up to it; the ids between may yet be filled.
    facts.settled_id = (first_recent and db.value(select(func.max(log.id)).where(log.id < first_recent))) or 0
    facts.settled_time = _time_of(db, facts.settled_id)
    return events


def _time_of(db: Database, row: int) -> int | None:
    return db.value(select(db[LOG].c.timecreated).where(db[LOG].c.id == row))


def _rows(db: Database) -> Select:
    log = db[LOG].c
    in_module = log.contextlevel == MODULE_LEVEL
    not_theirs = case(
        (log.origin.in_(SCRIPT_ORIGINS), _SCRIPTED),
        (log.realuserid > 0, _IMPERSONATED),
        (log.anonymous != 0, _ANONYMOUS),
        else_=0,
    )
    return select(
        *log["id", "eventname", "userid", "courseid", "timecreated"],
        case((in_module, log.contextinstanceid)).label("object"),
        case((in_module, log.objectid)).label("item"),
        not_theirs.label("not_theirs"),
    )


def _in_order_and_coded(rows: pa.Table) -> pa.Table:
    rows = rows.set_column(1, "eventname", rows["eventname"].dictionary_encode()).combine_chunks()
    return rows if (np.diff(rows["id"].to_numpy()) > 0).all() else rows.sort_by("id")


def _as_log_rows(rows: pa.Table, wanted: Collection[int], guest: int) -> pa.Table:
    """Rows of courses that do not take part keep only their time, which ends a stay elsewhere."""
    course = rows["courseid"].fill_null(0).combine_chunks().dictionary_encode()
    names = [str(number) if number in wanted else SITE for number in course.dictionary.to_pylist()]
    return pa.table(
        {
            "id": rows["id"],
            "time": rows["timecreated"],
            "course": pa.array(names).dictionary_encode().take(course.indices),
            "learner": rows["userid"],
            "event": rows["eventname"],
            "object": rows["object"],
            "item": rows["item"],
            "guest": pc.equal(rows["userid"], guest),
            "scripted": pc.equal(rows["not_theirs"], _SCRIPTED),
            "impersonated": pc.equal(rows["not_theirs"], _IMPERSONATED),
            "anonymous": pc.equal(rows["not_theirs"], _ANONYMOUS),
        }
    )


def _note_deletions(rows: pa.Table, facts: LogFacts) -> None:
    names = rows["eventname"].unique().to_pylist()
    telling = [name for name in names if name.endswith("_deleted") or name in (*RESETS, ROLE_UNASSIGNED)]
    found = rows.select(["courseid", "eventname"]).filter(among(rows["eventname"], *telling))
    facts.deletions.update(zip(map(str, found["courseid"].to_pylist()), found["eventname"].to_pylist(), strict=True))


def _note_facts(db: Database, rows: pa.Table, facts: LogFacts) -> None:
    course, event = rows["course"], rows["event"]
    facts.touched.update(int(name) for name in course.unique().to_pylist() if name != SITE)
    in_course = ~among(course, SITE)
    by_module = among(event, *(name for name in event.unique().to_pylist() if name.startswith("\\mod_")))
    module = rows["object"].fill_null(0).to_numpy()
    in_module = np.flatnonzero(in_course & by_module & (module > 0))
    first_rows = rows.select(["course", "object", "event"]).take(in_module[~pd.Index(module[in_module]).duplicated()])
    for its_course, number, name in first_rows.to_pandas().itertuples(index=False):
        facts.modules.setdefault(its_course, {})[str(number)] = name.split("\\")[1].removeprefix("mod_")
    # These are rare, and need columns that no other row does.
    notable = in_course & among(event, *RESETS, ROLE_UNASSIGNED, SUBMISSION_WITHDRAWN, ATTEMPT_DELETED)
    for row in log_rows(db, rows["id"].to_numpy()[notable].tolist()):
        if row.eventname in RESETS:
            facts.resets.setdefault(str(row.courseid), set()).add(row.timecreated)
        elif row.eventname != ROLE_UNASSIGNED:
            facts.withdrawals.setdefault(str(row.courseid), []).append(row.id)
        elif row.contextlevel == COURSE_LEVEL:
            facts.unassigned.append((row.courseid, row.relateduserid, row.objectid, row.timecreated))


def log_rows(db: Database, ids: Sequence[int]) -> list[Any]:
    log = db[LOG]
    return [
        row
        for some in in_groups(sorted(ids), IDS_PER_QUERY)
        for row in db.rows(select(log).where(log.c.id.in_(some)).order_by(log.c.id))
    ]


def _with_participation(db: Database, rows: pa.Table) -> pa.Table:
    """Every event of one name has the same level, so one row of each is enough to tell."""
    events = rows["event"].combine_chunks()
    names = events.dictionary.to_pylist()
    if not (unknown := [code for code, name in enumerate(names) if is_unknown(name)]):
        return rows
    samples = log_rows(db, [rows["id"][pc.index(events.indices, code).as_py()].as_py() for code in unknown])
    renamed = {row.eventname: as_participation(row.eventname, row.crud, row.edulevel) for row in samples}
    words = pa.array([renamed.get(name, name) for name in names]).dictionary_encode()
    return rows.set_column(rows.column_names.index("event"), "event", words.take(events.indices))
