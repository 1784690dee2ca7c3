"""One night's reading of a Moodle database."""

import hashlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from zoneinfo import available_timezones

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import select

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.moodle.database import people, talk
from studylens.ingest.sources.moodle.database.changes import work_digests
from studylens.ingest.sources.moodle.database.courses import WORK_TABLES, read_courses
from studylens.ingest.sources.moodle.database.database import Database, in_groups
from studylens.ingest.sources.moodle.database.log import LogFacts, read_log
from studylens.ingest.sources.moodle.database.resets import begins_a_term
from studylens.ingest.sources.moodle.database.responses import Checksums, Stored
from studylens.ingest.store import Mirror, Store
from studylens.ingest.store.timeline import with_gaps
from studylens.ingest.tables import DAY, SITE, Shows, Status, conform

_SHOWS = [shows.value for shows in Shows if shows not in (Shows.BUTTONS, Shows.PLAYBACK)]


def site_of(db: Database) -> str:
    """A name for the site that stays when its database moves. The identifier itself is a secret of Moodle's."""
    course = db["course"].c
    identifier = db.config.get("siteidentifier") or db.value(select(course.timecreated).where(course.format == "site"))
    return "moodle:" + hashlib.sha256(str(identifier).encode()).hexdigest()[:16]


def site_timezone(db: Database) -> str:
    zone = db.config.get("timezone", "")
    return zone if zone in available_timezones() else "UTC"


def read_moodle(
    db: Database, store: Store, batch: Batch, options: ReadOptions, now: int, taking_part: Collection[str] | None = None
) -> Mirror:
    """Fill `batch` with the site as it is now. Of the log, only what `store` lacks is read."""
    table = db["course"]
    everything = db.rows(select(table).where(table.c.format != "site").order_by(table.c.id))
    courses = [row for row in everything if taking_part is None or str(row.id) in taking_part]
    ids = [row.id for row in courses]
    lifetime = int(db.config.get("loglifetime", 0))
    facts = _facts_so_far(store.state, ids, lifetime)
    log = read_log(db, ids, facts, batch, now)

    # Private messages belong to no course, so nothing tells when a course's have changed.
    last_night = store.state["work"] if facts.events_from and not options.private_messages else {}
    work: dict[str, str] = {}
    unchanged: set[int] = set()

    def read_the_rest() -> Checksums:
        for course, digest in work_digests(db, ids, now).items():
            work[str(course)] = f"{digest} {options.private_messages}"
            if course not in facts.touched and work[str(course)] == last_night.get(str(course)):
                unchanged.add(course)
        stored = Stored(partial(store.file, "responses"), store.state.get("checksums", {}) if facts.events_from else {})
        return read_courses(db, ids, facts, batch, now, unchanged, stored)

    batch.progress("Reading the courses")
    with ThreadPoolExecutor(1) as pool:
        try:
            rest = pool.submit(read_the_rest)
            events = with_gaps(log.events(), batch.folder, but=SITE)  # while the server works
            checksums = rest.result()
        except BaseException:
            db.give_up()
            raise
    if options.moodle_data:
        from studylens.ingest.sources.moodle.database.packages import read_packages

        packages = batch.tally("Moodle's data directory", "LOM records of packages")
        for some in in_groups(ids):
            read_packages(db, some, options.moodle_data, batch, packages)
    if options.private_messages:
        dates = pd.DataFrame([_course(row, None, options) for row in courses], columns=["course", "start", "end"])
        batch.add(
            "messages",
            talk.private_messages(db, batch.frame("enrolments"), dates.astype({"start": float, "end": float})),
        )
    enrolled, left = batch.arrow("enrolments"), _former_students(db, store, facts)
    resets, judged = _new_terms(db, store, courses, facts, pa.concat_tables([enrolled, left]))
    batch.add("enrolments", _not_among(left, enrolled))
    batch.add("courses", [_course(row, resets.get(str(row.id)), options) for row in courses])

    state = {
        "lifetime": lifetime,
        "not_taking_part": sorted({row.id for row in everything}.difference(ids)),
        "work": work,
        "checksums": checksums,
        "settled_id": facts.settled_id,
        "resets": resets,
        "resets_judged": judged,
        "withdrawals": {course: sorted(set(rows)) for course, rows in facts.withdrawals.items() if int(course) in ids},
        "modules": {str(course): facts.modules[str(course)] for course in ids if str(course) in facts.modules},
    }
    standing = dict.fromkeys(map(str, unchanged), WORK_TABLES)
    return Mirror(events, facts.events_from, now - lifetime * DAY if lifetime else 0, state, standing)


def _facts_so_far(state: Any, courses: Sequence[int], lifetime: int) -> LogFacts:
    if not state:
        return LogFacts()
    modules = {course: dict(found) for course, found in state["modules"].items()}
    withdrawals = {course: list(rows) for course, rows in state["withdrawals"].items()}
    facts = LogFacts(modules=modules, withdrawals=withdrawals)
    joined = set(state["not_taking_part"]).intersection(courses)
    if not joined and state["lifetime"] == lifetime:
        facts.settled_id = state.get("settled_id", 0)
    return facts


def _new_terms(
    db: Database, store: Store, courses: Sequence[Any], facts: LogFacts, enrolments: pa.Table
) -> tuple[dict[str, int], dict[str, int]]:
    """By course: when its present term began with a reset or restore, and the last of those that has been judged."""
    resets, judged = (dict(store.state.get(name, {})) for name in ("resets", "resets_judged"))
    for course, name in ((course, str(course.id)) for course in courses):
        # One that was taken for a new term without being judged stands only if it passes now.
        unjudged = {resets.pop(name)} if resets.get(name, 0) > judged.get(name, 0) else set()
        if times := sorted(unjudged | {time for time in facts.resets.get(name, ()) if time > judged.get(name, 0)}):
            students = enrolments.filter((pc.field("course") == name) & (pc.field("role") == "student")).to_pandas()
            stored = None if unjudged else next(iter(store.arrow("courses", name)["start"].to_pylist()), None)
            for time in times:
                if begins_a_term(db, course, time, resets.get(name, 0), students, stored):
                    resets[name] = time
            judged[name] = times[-1]
    return resets, judged


def _course(row: Any, reset: int | None, options: ReadOptions) -> dict[str, Any]:
    return {
        "course": str(row.id),
        "name": row.fullname,
        "source": "moodle",
        "start": row.startdate or None,
        "end": row.enddate or None,
        "reset": reset,
        "pass_share": options.pass_share,
        "timezone": options.timezone,
        "shows": _SHOWS,
    }


def _former_students(db: Database, store: Store, facts: LogFacts) -> pa.Table:
    earlier = store.arrow("enrolments").filter(pc.field("status") == Status.LEFT.value).drop_columns(["name", "groups"])
    return pa.concat_tables(conform("enrolments", rows) for rows in (earlier, people.leavers(db, facts.unassigned)))


def _not_among(left: pa.Table, enrolled: pa.Table) -> pa.Table:
    who, still_there = (pc.binary_join_element_wise(rows["course"], rows["learner"], " ") for rows in (left, enrolled))
    return left.filter(pc.invert(pc.is_in(who, still_there)))
