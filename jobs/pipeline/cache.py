"""Describes every course, here or on a Dask cluster. Descriptions wait on disk, and a finished course's is reused."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from studylens.ingest.store import Store, write_atomically
from studylens.ingest.store.blobs import Blobs
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.workers import describe_here
from studylens.jobs.settings import Settings

log = logging.getLogger(__name__)
_MB_PER_PROCESS = 700


def describe_all(
    store: Store, cache_dir: Path, as_of: int, settings: Settings, progress: Callable[[str], None]
) -> tuple[Extracts, dict[str, str]]:
    """The extracts, and why each course that is missing from them failed."""
    courses, visit_gap = store.course_ids(), settings.visit_gap * 60
    code = _code_version()
    keys = {
        course: hashlib.sha256(f"{code} {visit_gap} {store.version(course)}".encode()).hexdigest() for course in courses
    }
    blobs, index = Blobs(cache_dir, ".arrow"), cache_dir / "index.json"
    held = {course: entry for course, entry in _read(index).items() if _holds(entry, keys.get(course), as_of, blobs)}
    pending = [course for course in courses if course not in held]
    if settings.dask:
        from studylens.jobs.pipeline.cluster import describe_on_cluster

        outcomes = describe_on_cluster(settings.dask, store, pending, as_of, visit_gap)
    else:
        helpers = min(settings.threads, settings.memory_mb // _MB_PER_PROCESS) - 1
        outcomes = describe_here(store, pending, as_of, visit_gap, helpers)
    failed = {}
    for done, (course, outcome) in enumerate(outcomes, 1):
        progress(f"Working out features: {done} of {len(pending)} courses")
        if isinstance(outcome, Exception):
            log.debug("Course %s failed", course, exc_info=outcome)
            failed[course] = f"{type(outcome).__name__}: {outcome}".splitlines()[0]
        else:
            tables = {name: blobs.write(content) for name, content in outcome.tables.items()}
            held[course] = {"key": keys[course], "since": as_of if outcome.lasts else None, "tables": tables}
    cache_dir.mkdir(exist_ok=True)
    write_atomically(index, json.dumps(held).encode())
    blobs.keep_only({name for entry in held.values() for name in entry["tables"].values()})
    return Extracts({course: _OnDisk(blobs, held[course]["tables"]) for course in courses if course in held}), failed


def _code_version() -> str:
    root = Path(__file__).parents[2]
    files = sorted(path for part in ("ingest", "models", "jobs") for path in (root / part).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _read(index: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(index.read_bytes())
    return {}


def _holds(entry: dict[str, Any], key: str | None, as_of: int, blobs: Blobs) -> bool:
    if key is None or entry.get("key") != key or entry["since"] is None or entry["since"] > as_of:
        return False
    return all(map(blobs.is_whole, entry["tables"].values()))


class _OnDisk(Mapping[str, pa.Table]):
    def __init__(self, blobs: Blobs, names: dict[str, str]) -> None:
        self._blobs, self._names = blobs, names

    def __getitem__(self, table: str) -> pa.Table:
        return pa.ipc.open_stream(self._blobs.path(self._names[table]).read_bytes()).read_all()

    def __contains__(self, table: object) -> bool:
        return table in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
