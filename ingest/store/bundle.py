"""Opens a course's stored files."""

from collections.abc import Mapping
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.store.timeline import STORED_EVENTS
from studylens.ingest.tables import TABLES

SCHEMAS = {name: table.schema for name, table in TABLES.items()} | {"events": STORED_EVENTS}
_ONLY_FOR_MERGING = ("course", "id", "order", "post", "message", "attempt")
_READ = {
    table: [name for name in schema.names if name not in _ONLY_FOR_MERGING]
    for table, schema in SCHEMAS.items()
    if table not in ("courses", "answers")
}
_TEXT = {table: [name for name in _READ[table] if SCHEMAS[table].field(name).type == pa.string()] for table in _READ}


def course_from(bundle: Mapping[str, bytes], as_of: int, visit_gap: int = 1800) -> Course:
    stored = {table: _read(table, bundle[table]) if table in bundle else _empty(table) for table in _READ}
    info = pq.ParquetFile(pa.BufferReader(bundle["courses"])).read(use_threads=False).to_pylist()[0]
    return Course(info, stored, as_of, visit_gap)


def _read(table: str, content: bytes) -> Rows:
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=_TEXT[table])
    return Rows.of(file.read(_READ[table], use_threads=False))


@cache
def _empty(table: str) -> Rows:
    return Rows.of(SCHEMAS[table].empty_table().select(_READ[table]))
