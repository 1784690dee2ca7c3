"""Every course's description, waiting on disk. A finished course's is reused until its rows change."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.store import Store, write_atomically
from studylens.ingest.store.blobs import Blobs
from studylens.jobs.pipeline.cluster import executor
from studylens.jobs.pipeline.extracts import Described, Extracts
from studylens.jobs.pipeline.workers import describe_parts
from studylens.jobs.settings import Settings

log = logging.getLogger(__name__)

_Entry = dict[str, Any]
"""A part in the index: its `tables` as names of files, and its `courses`, each with its `key` and `since`."""


def describe_all(
    store: Store, cache_dir: Path, as_of: int | Mapping[str, int], settings: Settings, progress: Callable[[str], None]
) -> tuple[Extracts, dict[str, str]]:
    """The extracts, and why each course that is missing from them failed. `as_of` may be by course."""
    courses, visit_gap, code = store.course_ids(), settings.visit_gap * 60, _code_version()
    times = as_of if isinstance(as_of, Mapping) else dict.fromkeys(courses, as_of)
    keys = {
        course: hashlib.sha256(f"{code} {visit_gap} {store.version(course)}".encode()).hexdigest() for course in courses
    }
    blobs, index = Blobs(cache_dir, ".arrow"), cache_dir / "index.json"
    entries = [valid for entry in _read(index) if (valid := _still_valid(entry, keys, times, blobs))]
    held = {course for entry in entries for course in entry["courses"]}
    pending, failed, done = [course for course in courses if course not in held], {}, 0
    with executor(settings) as (pool, at_once):
        for part, outcome in describe_parts(pool, at_once, store, pending, times, visit_gap):
            progress(f"Working out features: {(done := done + len(part))} of {len(pending)} courses")
            if isinstance(outcome, Exception):
                log.debug("Course %s failed", part[0], exc_info=outcome)
                failed[part[0]] = f"{type(outcome).__name__}: {outcome}".splitlines()[0]
            else:
                facts = {
                    course: {"key": keys[course], "since": times[course] if outcome.lasts[course] else None}
                    for course in part
                }
                entries.append({"courses": facts, "tables": _write(outcome.tables, blobs)})
    cache_dir.mkdir(exist_ok=True)
    write_atomically(index, json.dumps(entries).encode())
    blobs.keep_only({name for entry in entries for name in entry["tables"].values()})
    described = (Described(entry["courses"], _OnDisk(blobs, entry["tables"])) for entry in entries)
    return Extracts([course for course in courses if course not in failed], described), failed


def _code_version() -> str:
    root = Path(__file__).parents[2]
    files = sorted(path for part in ("ingest", "models", "jobs") for path in (root / part).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _read(index: Path) -> list[_Entry]:
    with suppress(OSError, ValueError):
        return json.loads(index.read_bytes())
    return []


def _still_valid(entry: _Entry, keys: Mapping[str, str], as_of: Mapping[str, int], blobs: Blobs) -> _Entry | None:
    """The entry without the rows of courses that have changed or gone."""
    courses = {
        course: facts
        for course, facts in entry["courses"].items()
        if facts["key"] == keys.get(course) and facts["since"] is not None and facts["since"] <= as_of[course]
    }
    if not courses or not all(map(blobs.is_whole, entry["tables"].values())):
        return None
    if len(courses) == len(entry["courses"]):
        return entry
    tables = {
        name: rows.filter(pc.field("course").isin(list(courses)))
        for name, rows in _OnDisk(blobs, entry["tables"]).items()
    }
    return {"courses": courses, "tables": _write(tables, blobs)}


def _write(tables: Mapping[str, pa.Table], blobs: Blobs) -> dict[str, str]:
    names = {}
    for name, table in tables.items():
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        names[name] = blobs.write(stream.getvalue().to_pybytes())
    return names


class _OnDisk(Mapping[str, pa.Table]):
    def __init__(self, blobs: Blobs, names: dict[str, str]) -> None:
        self._blobs, self._names = blobs, names

    def __getitem__(self, table: str) -> pa.Table:
        return pa.ipc.open_stream(pa.memory_map(str(self._blobs.path(self._names[table])))).read_all()

    def __contains__(self, table: object) -> bool:
        return table in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
