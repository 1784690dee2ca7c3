"""Each course's tables, and one manifest whose replacement commits them all at once."""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import Batch
from studylens.ingest.partitions import in_time_order
from studylens.ingest.prefetch import prefetched
from studylens.ingest.store.blobs import Blobs, DamagedStoreError, as_parquet, read, size_of, write_atomically
from studylens.ingest.store.bundle import SCHEMAS, Bundle
from studylens.ingest.store.erasures import Erasure, Erasures
from studylens.ingest.store.mirror import Mirror
from studylens.ingest.store.rows import by_course, merge
from studylens.ingest.store.timeline import (
    TEXT_COLUMNS,
    as_stored,
    by_learner,
    end_to_end,
    events_by_course,
    with_gaps,
    without_gaps,
)
from studylens.ingest.tables import SITE, TABLES, Shows

SUPPLIED_TABLES = ("answers", "lom")
"""What files can add to a workspace that mirrors a database."""
_ROW_TABLES = [name for name in TABLES if name != "events"]
_EMPTY = {table: schema.empty_table() for table, schema in SCHEMAS.items()}
_NO_EVENTS = _EMPTY["events"]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._blobs = Blobs(folder / "tables")
        self._whole_tables: dict[str, tuple[list[str], pa.Table]] = {}
        self._path = folder / "manifest.json"
        try:
            saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        except ValueError:
            raise DamagedStoreError(self._path) from None
        self._manifest: dict[str, Any] = {"courses": {}, "times": {}, "supplied": {}, "erased": {}, "state": {}} | saved

    @property
    def state(self) -> Mapping[str, Any]:
        return self._manifest["state"]

    @property
    def first_event(self) -> int | None:
        return min((first for first, _ in self._manifest["times"].values()), default=None)

    @property
    def last_event(self) -> int | None:
        return max((last for _, last in self._manifest["times"].values()), default=None)

    def is_outdated(self) -> bool:
        """Whether a run has since replaced some of the tables, which a reader then finds missing."""
        return not _files(self._manifest) <= _files(Store(self.folder)._manifest)

    def last_event_of(self, course: str) -> int | None:
        return self._manifest["times"].get(course, [None, None])[1]

    def course_ids(self) -> list[str]:
        """Those that take part."""
        hidden = self.state.get("hidden", {})
        ids = [
            course for course, held in self._manifest["courses"].items() if "courses" in held and course not in hidden
        ]
        return sorted(ids, key=lambda course: (len(course), course) if course.isdecimal() else (99, course))

    def existing_courses(self) -> set[str]:
        """Also those that are hidden for now. Whatever is kept of any other course is to be deleted."""
        return {*self.course_ids(), *_still_kept(self.state)}

    def version(self, course: str) -> str:
        """Changes whenever anything stored about the course does."""
        return json.dumps(self._manifest["courses"][course], sort_keys=True)

    def size(self, course: str) -> int:
        return sum(map(size_of, self._manifest["courses"][course].values()))

    def enrolments(self, course: str) -> int:
        """How many the course has, staff included."""
        name = self._manifest["courses"][course].get("enrolments")
        return self._blobs.rows_in(name) if name else 0

    def arrow(self, table: str, course: str | None = None) -> pa.Table:
        names = self._names(table, sorted(self._manifest["courses"]) if course is None else [course])
        if course is None and (known := self._whole_tables.get(table)) and known[0] == names:
            return known[1]
        rows = pa.concat_tables([self._blobs.get(name, SCHEMAS[table]) for name in names] or [_EMPTY[table]])
        if course is None and table == "courses":  # a run asks for it again and again
            self._whole_tables[table] = names, (rows := rows.combine_chunks())
        return rows

    def files(self, table: str, courses: Iterable[str], scratch: Path) -> list[Path]:
        """Parquet files that hold these courses' rows."""
        return self._blobs.as_files(self._names(table, courses), SCHEMAS[table], scratch)

    def frame(self, table: str, course: str | None = None) -> pd.DataFrame:
        return self.arrow(table, course).to_pandas()

    def bundle(self, course: str) -> Bundle:
        """A course in a form that can be sent to another machine."""
        return {table: self._blobs.content(name) for table, name in self._manifest["courses"][course].items()}

    def drop_damaged(self) -> set[str]:
        """Drop damaged files, and the reader's place, so that the next read brings them back. Returns their courses."""
        self._blobs.small.mend(_files(self._manifest))
        manifest = copy.deepcopy(self._manifest)
        damaged = [
            (course, table)
            for course, tables in manifest["courses"].items()
            for table, name in tables.items()
            if not self._blobs.is_whole(name)
        ]
        for course, table in damaged:
            self._put(manifest, course, table, SCHEMAS[table].empty_table())
        if damaged:
            manifest["state"].pop("settled_id", None)
            self._save(manifest)
        return {course for course, _ in damaged}

    def commit(self, batch: Batch) -> None:
        """Add files' rows to what is stored."""
        manifest = copy.deepcopy(self._manifest)
        for table in _ROW_TABLES:
            for course, rows in _by_course(batch, table):
                self._put(manifest, course, table, merge(table, self.arrow(table, course), rows))
        voided = batch.arrow("voided").filter(~pc.field("id").isin(self.arrow("voided", SITE)["id"]))["id"]
        if len(voided):
            self._drop_voided(manifest, voided)
        for course, rows in prefetched(self._merged_events(batch, voided)):
            batch.erased_events += self._put(manifest, course, "events", rows)
        for course in {course for course, _ in batch.superseded} & self._manifest["courses"].keys():
            self._drop_unless_seen(manifest, course, {learner for held, learner in batch.superseded if held == course})
        self._save(manifest)

    def commit_mirror(self, batch: Batch, mirror: Mirror, supplied: Batch | None = None) -> np.ndarray:
        """Make the store equal to a database, plus what files have ever `supplied`.

        Returns the times of the events that are kept although the log has been found to lack them.
        """
        manifest = copy.deepcopy(self._manifest) | {"courses": {}, "times": {}, "state": dict(mirror.state)}
        hidden = self._manifest["courses"].keys() & _still_kept(mirror.state)
        for course, tables in (dict.fromkeys(hidden, _ROW_TABLES) | dict(mirror.standing)).items():
            held = self._manifest["courses"][course]
            manifest["courses"][course] = {table: held[table] for table in tables if table in held}
        wanted = {SITE, *batch.arrow("courses")["course"].to_pylist()}
        lost = [np.zeros(0, int)]

        def update_events(course: str, fresh: pa.Table) -> None:
            rows, read_from = self._events(course), mirror.events_from
            if course not in hidden:
                older, fresh = rows[: _first_from(rows, read_from)], fresh[_first_from(fresh, read_from) :]
                not_in_log = mirror.not_in_log(rows[len(older) :], fresh)
                lost.append(not_in_log["time"].to_numpy())
                rows = end_to_end(older, in_time_order(end_to_end(not_in_log, fresh)) if len(not_in_log) else fresh)
            rows = rows[_first_from(rows, mirror.events_kept_from) :]
            batch.erased_events += self._put(manifest, course, "events", rows)

        pending = wanted - {SITE}
        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(self._mirror_rows, manifest, batch, mirror, supplied, wanted)
            for course, fresh in mirror.events:
                if course in pending:
                    pending.remove(course)
                    update_events(course, fresh)
            written.result()
        for course in (pending | hidden) & self._manifest["times"].keys():
            first, last = self._manifest["times"][course]
            if first >= mirror.events_kept_from and (last < mirror.events_from or course in hidden):
                manifest["courses"][course]["events"] = self._manifest["courses"][course]["events"]
                manifest["times"][course] = [first, last]
            else:
                update_events(course, _NO_EVENTS)
        times = np.concatenate(lost)
        times = times[times > manifest.get("log_lost_until", 0)]
        if len(times):
            manifest["log_lost_until"] = int(times.max())
        self._save(manifest)
        return times

    def erase(self, learner: str, course: str | None = None, until: int | None = None) -> None:
        """Remove a learner's rows from one course or all, now and from whatever is read later.

        With `until`, only rows and enrolments up to that time go, so they can enrol again and start afresh.
        """
        self.erase_all([(learner, course, until)])

    @property
    def erasures(self) -> Erasures:
        """A copy."""
        return Erasures(copy.deepcopy(self._manifest["erased"]))

    def unerased(self, requests: Iterable[Erasure]) -> list[Erasure]:
        """The requests that ask for more than has been erased already."""
        erasures = self.erasures
        return [request for request in requests if erasures.add(*request)]

    def erase_all(self, requests: Iterable[Erasure]) -> None:
        manifest = copy.deepcopy(self._manifest)
        erasures = Erasures(manifest["erased"])
        scopes = {course for learner, course, until in requests if erasures.add(learner, course, until)}
        if not scopes:
            return
        for course, tables in self._manifest["courses"].items():
            if scopes & {None, course}:
                for table in TABLES:  # enrolments come first, and decide about rows that have no time
                    if table in tables and "learner" in SCHEMAS[table].names:
                        self._put(manifest, course, table, self.arrow(table, course))
        for table in manifest["supplied"]:
            manifest["supplied"][table] = self._blobs.write(
                as_parquet(erasures.apply(table, SITE, self._supplied(table)))
            )
        self._save(manifest)

    def forget_courses(self, courses: Iterable[str]) -> None:
        """Delete all that is stored of these courses. Those of a database must be hidden ones."""
        manifest = copy.deepcopy(self._manifest)
        for course in courses:
            manifest["courses"].pop(course, None)
            manifest["times"].pop(course, None)
            if "hidden" in manifest["state"]:
                manifest["state"]["hidden"][course] = None
        self._save(manifest)

    def _mirror_rows(
        self, manifest: dict[str, Any], batch: Batch, mirror: Mirror, supplied: Batch | None, wanted: set[str]
    ) -> None:
        for table in _ROW_TABLES:
            earlier = []
            if table in SUPPLIED_TABLES:  # the database cannot give these again, so they have files of their own
                kept = merge(table, self._supplied(table), *([supplied.arrow(table)] if supplied else []))
                kept = Erasures(manifest["erased"]).apply(table, SITE, kept)
                if len(kept):
                    manifest["supplied"][table] = self._blobs.write(as_parquet(kept))
                earlier.append(kept)
            for course, rows in _by_course(batch, table, *earlier):
                if course in wanted and table not in mirror.standing.get(course, ()):
                    self._put(manifest, course, table, rows)

    def _merged_events(self, batch: Batch, voided: pa.ChunkedArray) -> Iterator[tuple[str, pa.Table]]:
        courses = merge("courses", self.arrow("courses"), batch.arrow("courses")).to_pylist()
        by_day = {row["course"] for row in courses if Shows.STAYS not in (row["shows"] or ())}
        for course in sorted(by_day & batch.files_by_course.keys()):
            yield course, without_gaps(course, self._events(course), batch.files_by_course[course])
        new = sorted(
            {path for course, paths in batch.files_by_course.items() if course not in by_day for path in paths}
        )
        stored = self._manifest["times"].keys() - by_day
        if new or (stored and len(voided)):
            # A new or voided event can change a stay in any course, so they are all measured again.
            paths = self.files("events", stored, batch.folder)
            parts = by_learner(new or paths, paths if new else [], batch.folder, but=by_day)
            if len(voided):
                parts = filter(len, (part.filter(~pc.field("id").isin(voided)) for part in parts))
            parts = map(with_gaps, parts)
            for course, rows in events_by_course(parts, batch.folder):
                stored.discard(course)
                yield course, rows
            yield from ((course, _NO_EVENTS) for course in stored)

    def _drop_voided(self, manifest: dict[str, Any], voided: pa.ChunkedArray) -> None:
        stands = ~pc.field("statement").isin(voided.cast(pa.string()))
        for course, tables in manifest["courses"].items():
            for table in [table for table in tables if "statement" in SCHEMAS[table].names]:
                rows = self._blobs.get(tables[table], SCHEMAS[table])
                if len(left := rows.filter(stands)) < len(rows):
                    self._put(manifest, course, table, left)

    def _drop_unless_seen(self, manifest: dict[str, Any], course: str, learners: set[str]) -> None:
        tables = manifest["courses"][course]
        seen = pc.unique(self._blobs.get(tables["events"])["learner"]).to_pylist() if "events" in tables else []
        gone = pa.array(learners.difference(seen), pa.string())
        for table in tables.keys() & {"enrolments", "marks", "outcomes"}:
            rows = self._blobs.get(tables[table], SCHEMAS[table])
            self._put(manifest, course, table, rows.filter(~pc.field("learner").isin(gone)))

    def _events(self, course: str) -> pa.Table:
        names = self._names("events", [course])
        return read(self._blobs.content(names[0]), coded=TEXT_COLUMNS) if names else _NO_EVENTS

    def _names(self, table: str, courses: Iterable[str]) -> list[str]:
        held = self._manifest["courses"]
        return [held[course][table] for course in courses if table in held.get(course, ())]

    def _supplied(self, table: str) -> pa.Table:
        name = self._manifest["supplied"].get(table)
        return self._blobs.get(name, SCHEMAS[table]) if name else SCHEMAS[table].empty_table()

    def _put(self, manifest: dict[str, Any], course: str, table: str, rows: pa.Table) -> int:
        """Returns how many of the rows were erased people's."""
        tables, offered = manifest["courses"].setdefault(course, {}), len(rows)

        def enrolled() -> list[str]:
            name = None if table in ("enrolments", "events") else tables.get("enrolments")
            return self._blobs.get(name)["learner"].to_pylist() if name else []

        rows = as_stored(rows) if table == "events" else rows
        rows = Erasures(manifest["erased"]).apply(table, course, rows, enrolled)
        if table == "events" and len(rows) < offered:
            rows = as_stored(rows)  # or the file's dictionaries would still hold the erased ids
        if len(rows):
            tables[table] = self._blobs.put(rows)
        else:
            tables.pop(table, None)
        if table == "events" and len(rows):
            manifest["times"][course] = [rows["time"][0].as_py(), rows["time"][-1].as_py()]
        elif table == "events":
            manifest["times"].pop(course, None)
        return offered - len(rows)

    def _save(self, manifest: dict[str, Any]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._blobs.flush(_files(manifest) - _files(self._manifest))
        write_atomically(self._path, json.dumps(manifest, sort_keys=True).encode())
        self._manifest = manifest
        self._blobs.keep_only(_files(manifest))


def _still_kept(state: Mapping[str, Any]) -> list[str]:
    """`hidden` gives the time since which each course has taken no part, or None once its data has been deleted."""
    return [course for course, since in state.get("hidden", {}).items() if since is not None]


def _first_from(events: pa.Table, time: int) -> int:
    return int(np.searchsorted(events["time"], time))


def _files(manifest: dict[str, Any]) -> set[str]:
    return {name for tables in (manifest["supplied"], *manifest["courses"].values()) for name in tables.values()}


def _by_course(batch: Batch, table: str, *earlier: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    for part in batch.parts(table):
        yield from by_course(merge(table, *earlier, part))
