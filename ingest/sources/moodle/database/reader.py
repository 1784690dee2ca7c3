"""One night's reading of a Moodle database."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import func, select

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.moodle.database import people, talk
from studylens.ingest.sources.moodle.database.changes import WorkSums, work_sums
from studylens.ingest.sources.moodle.database.clock import checked_clock
from studylens.ingest.sources.moodle.database.config import digest
from studylens.ingest.sources.moodle.database.courses import WORK_TABLES, read_courses
from studylens.ingest.sources.moodle.database.database import Database, SourceError
from studylens.ingest.sources.moodle.database.log import LogFacts, read_log
from studylens.ingest.sources.moodle.database.losses import Deletions, Size, hidden_since, unexplained, vanished
from studylens.ingest.sources.moodle.database.resets import begins_a_term, stored_term
from studylens.ingest.sources.moodle.database.responses import Checksums, Stored
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.store import Mirror, Store
from studylens.ingest.store.timeline import events_by_course
from studylens.ingest.tables import DAY, SITE, TABLES, Shows, Status, conform
from studylens.ingest.zones import find_zone

_SHOWS = [shows.value for shows in Shows if shows not in (Shows.BUTTONS, Shows.PLAYBACK)]


def site_of(db: Database) -> str:
    """A name for the site that stays when its database moves. The identifier itself is a secret of Moodle's."""
    course = db["course"].c
    made = select(course.timecreated).where(course.format == "site")
    return "moodle:" + (db.config.get("siteidentifier") or digest(db.value(made)))


def site_timezone(db: Database) -> str:
    return find_zone(db.config.get("timezone", "")) or "UTC"


def read_moodle(
    db: Database,
    store: Store,
    batch: Batch,
    options: ReadOptions,
    now: int,
    taking_part: Collection[str] | None = None,
    meant_to_shrink: Callable[[str], bool] = lambda _: False,
) -> Mirror:
    """Fill `batch` with the site as it is now. Of the log, only what `store` lacks is read.

    A course that has lost much without a word in the log keeps its stored rows, unless it was `meant_to_shrink`.
    """
    table, before = db["course"], store.state
    everything = db.rows(select(table).where(table.c.format != "site").order_by(table.c.id))
    courses = [row for row in everything if taking_part is None or str(row.id) in taking_part]
    ids = [row.id for row in courses]
    lifetime = int(db.config.get("loglifetime", 0)) * DAY
    facts = _facts_so_far(before, ids, now - lifetime if lifetime else 0)
    log = read_log(db, ids, facts, batch, now)

    batch.progress("Reading the courses")
    activities = db.arrow(select(db["course_modules"].c.id))["id"].combine_chunks()
    with ThreadPoolExecutor(1) as pool:
        try:
            rest = pool.submit(_read_all_but_the_log, db, store, batch, options, now, ids, facts)
            events = events_by_course(log.events(activities), batch.folder, but=SITE)  # while the server works
            sums, unchanged, checksums = rest.result()
        except BaseException:
            db.give_up()
            raise
    _read_optional_parts(db, courses, batch, options)
    sizes = _sizes(batch, sums)
    enrolled, left = batch.arrow("enrolments"), _former_students(db, store, facts)
    resets, judged = _new_terms(db, store, courses, facts, pa.concat_tables([enrolled, left]))
    batch.add("enrolments", _not_among(left, enrolled))

    existing = {str(row.id) for row in everything}
    gone = [each for each in vanished(store.existing_courses(), existing, facts.deletions) if not meant_to_shrink(each)]
    if gone:
        raise SourceError(
            f"Moodle's database lacks {len(gone)} of the courses that it had, and its log does not say that they were"
            " deleted; repair the database or, if they are meant to be gone, run once with --accept-losses"
        )
    had = {course: Size(*size) for course, size in before.get("sizes", {}).items() if not meant_to_shrink(course)}
    doubts = unexplained(had, sizes, facts.deletions + _deletions_under_way(db))
    clock = checked_clock(before.get("clock") or {"trusted": store.last_event}, now, facts.days)
    trusted = min(clock["trusted"], now)
    kept_from = trusted - lifetime if lifetime else 0
    log_from = max(_log_begins(db, store), kept_from)
    batch.add("courses", [_course(row, resets.get(str(row.id)), options, log_from) for row in courses])
    state = {
        "clock": clock,
        "read_at": trusted,
        "kept_from": kept_from,
        "hidden": hidden_since(before.get("hidden", {}), existing - sizes.keys(), now, trusted),
        "sizes": sizes | {course: had[course] for course in doubts},
        "work": {str(course): own.digest for course, own in sums.items() if str(course) not in doubts},
        "checksums": {course: own for course, own in checksums.items() if course not in doubts},
        "settled_id": facts.settled_id,
        "settled_time": facts.settled_time,
        "resets": resets,
        "resets_judged": judged,
        "withdrawals": {course: sorted(set(rows)) for course, rows in facts.withdrawals.items() if course in existing},
        "modules": {course: found for course, found in facts.modules.items() if course in existing},
    }
    standing = dict.fromkeys(map(str, unchanged), WORK_TABLES) | dict.fromkeys(
        doubts, tuple(TABLES.keys() - {"events"})
    )
    return Mirror(events, facts.events_from, facts.rows_read, kept_from, state, standing, doubts)


def _facts_so_far(state: Any, courses: Sequence[int], wanted_from: int) -> LogFacts:
    if not state:
        return LogFacts()
    modules = {course: dict(found) for course, found in state["modules"].items()}
    withdrawals = {course: list(rows) for course, rows in state["withdrawals"].items()}
    facts = LogFacts(modules=modules, withdrawals=withdrawals)
    # The whole log is read again for a course that has joined, or for old rows that are now to be kept.
    if state["hidden"].keys().isdisjoint(map(str, courses)) and wanted_from >= state.get("kept_from", 0):
        facts.settled_id, facts.settled_time = state.get("settled_id", 0), state.get("settled_time")
    return facts


def _read_all_but_the_log(
    db: Database, store: Store, batch: Batch, options: ReadOptions, now: int, courses: Sequence[int], facts: LogFacts
) -> tuple[dict[int, WorkSums], set[int], Checksums]:
    """Also says which courses' work has not changed, and so was not read."""
    sums = {
        course: own._replace(digest=f"{own.digest} {options.private_messages}")
        for course, own in work_sums(db, courses, now).items()
    }
    # Private messages belong to no course, so nothing tells when a course's have changed.
    last_night = store.state["work"] if facts.events_from and not options.private_messages else {}
    unchanged = {course for course, own in sums.items() if own.digest == last_night.get(str(course))} - facts.touched
    stored = Stored(partial(store.files, "responses"), store.state.get("checksums", {}) if facts.events_from else {})
    return sums, unchanged, read_courses(db, courses, facts, batch, now, unchanged, stored)


def _read_optional_parts(db: Database, courses: Sequence[Any], batch: Batch, options: ReadOptions) -> None:
    if options.moodle_data:
        from studylens.ingest.sources.moodle.database.packages import read_packages

        packages = batch.tally("Moodle's data directory", "LOM records of packages")
        for some in db.groups_of([row.id for row in courses]):
            read_packages(db, some, options.moodle_data, batch, packages)
    if options.private_messages:
        dates = pd.DataFrame([_course(row, None, options) for row in courses], columns=["course", "start", "end"])
        dates = dates.astype({"start": float, "end": float})
        batch.add("messages", talk.private_messages(db, batch.frame("enrolments"), dates))


def _sizes(batch: Batch, sums: Mapping[int, WorkSums]) -> dict[str, Size]:
    students, activities = (
        Counter(batch.arrow(table).filter(counts)["course"].to_pylist())
        for table, counts in (
            ("enrolments", pc.field("role") == "student"),
            ("objects", pc.field("section").is_valid()),
        )
    )
    return {
        str(course): Size(students[str(course)], activities[str(course)], own.grades, own.hand_ins)
        for course, own in sums.items()
    }


def _deletions_under_way(db: Database) -> Deletions:
    """An activity leaves its course at once, but is logged as deleted only when Moodle's cron gets to it."""
    cm = db["course_modules"].c
    return Counter((str(course), "") for (course,) in db.rows(select(cm.course).where(cm.deletioninprogress == 1)))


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
            stored = None if unjudged else stored_term(store, name)
            for time in times:
                if begins_a_term(db, course, time, resets.get(name, 0), students, stored):
                    resets[name] = time
            judged[name] = times[-1]
    return resets, judged


def _log_begins(db: Database, store: Store) -> int:
    first = db.value(select(func.min(db[LOG].c.timecreated))) or 0
    return min(first, store.first_event or first)


def _course(row: Any, reset: int | None, options: ReadOptions, log_from: int = 0) -> dict[str, Any]:
    return {
        "course": str(row.id),
        "name": row.fullname,
        "source": "moodle",
        "start": row.startdate or None,
        "end": row.enddate or None,
        "reset": reset,
        # Not past the course's end, or its row would change every night for as long as the log is pruned.
        "log_from": min(log_from, row.enddate or log_from) if log_from > (row.timecreated or 0) + DAY else None,
        "pass_share": options.pass_share,
        "timezone": options.timezone,
        "shows": _SHOWS,
    }


def _former_students(db: Database, store: Store, facts: LogFacts) -> pa.Table:
    earlier = (
        store.arrow("enrolments")
        .filter(pc.field("status") == Status.LEFT.value)
        .drop_columns(["name", "groups", "withheld"])
    )
    return pa.concat_tables(conform("enrolments", rows) for rows in (earlier, people.leavers(db, facts.unassigned)))


def _not_among(left: pa.Table, enrolled: pa.Table) -> pa.Table:
    who, still_there = (pc.binary_join_element_wise(rows["course"], rows["learner"], " ") for rows in (left, enrolled))
    return left.filter(pc.invert(pc.is_in(who, still_there)))
