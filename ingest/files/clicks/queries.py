"""Runs a source's rules, which are SQL, on chunks of its lines."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import pyarrow as pa

from studylens.ingest.batch import NO_TIME, NOT_STUDY, PART_OF_A_CLICK
from studylens.ingest.files.clicks.click import NEVER, NO_COURSE, NOBODY, NOT_A_CLICK, NOT_JSON
from studylens.ingest.files.clicks.log import ClickLog
from studylens.ingest.files.clicks.sites import ON_SITE
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.json_columns import records
from studylens.ingest.files.reader import VOIDED, VOIDS
from studylens.ingest.sql import duck

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_CONSTANTS = {"NO_TIME": NO_TIME, "NOT_STUDY": NOT_STUDY, "PART_OF_A_CLICK": PART_OF_A_CLICK, "NO_COURSE": NO_COURSE}
_CONSTANTS |= {"NOBODY": NOBODY, "NOT_A_CLICK": NOT_A_CLICK, "NOT_JSON": NOT_JSON}
_CONSTANTS |= {"NEVER": str(NEVER), "ON_SITE": ON_SITE, "VOIDS": VOIDS, "VOIDED": VOIDED}
_RECORDS = pa.schema({"part": pa.int32()} | dict.fromkeys(["text", "wrapper", "zone", "own_course"], pa.string()))


@cache
def script(path: Path) -> str:
    return Template(path.read_text(encoding="utf-8")).safe_substitute(_CONSTANTS)


def connect(scratch: Path) -> "DuckDBPyConnection":
    """One that knows macros.sql, and keeps lines in their order."""
    db = duck(scratch)
    db.execute("SET preserve_insertion_order = true; SET TimeZone = 'UTC'")
    # It would turn each list of words into a join, which is slower and may reorder the rows.
    db.execute("SET disabled_optimizers = 'in_clause'")
    db.execute(script(Path(__file__).with_name("macros.sql")))
    return db


def json_clicks(log: ClickLog, rules: Sequence[Path], wrappers: Sequence[str] = ()) -> Iterator[pa.Table]:
    """The view `clicks` that the `rules` make of the table `records`, for all the log's files.

    `records` has `part`, `text`, `wrapper`, and the `zone` and `own_course` that each file's course.toml gives.
    """
    settings = [settings_of(part.folder) for part in log.parts]
    zones = pa.array([own.zone(log.ingestion.options) for own in settings])
    courses = pa.array([own.id or log.source for own in settings])
    with connect(log.ingestion.scratch) as db:
        db.register("records", _RECORDS.empty_table())
        for path in rules:
            db.execute(script(path))
        for chunk in records(db, [part.file for part in log.parts], wrappers):
            if len(chunk):
                log.ingestion.batch.progress(f"Reading {log.parts[chunk['part'][-1].as_py()].file.name}")
                own = [zones.take(chunk["part"]), courses.take(chunk["part"])]
                db.register("records", pa.table([*chunk.columns, *own], schema=_RECORDS))
                yield db.sql("FROM clicks").to_arrow_table()
