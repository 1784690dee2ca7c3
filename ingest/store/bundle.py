"""Opens courses' stored files as one frame for each table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.store.timeline import STORED_EVENTS
from studylens.ingest.tables import TABLES, with_schema

Bundle = Mapping[str, bytes]
"""One course's Parquet files, by table."""

SCHEMAS = {name: table.schema for name, table in TABLES.items()} | {"events": STORED_EVENTS}
_ONLY_FOR_MERGING = ("course", "id", "order", "post", "message", "attempt")
_SMALL = ("courses", "enrolments", "objects", "categories", "lom")


def frames_from(bundles: Sequence[Bundle]) -> dict[str, pd.DataFrame]:
    """In every frame, `course` is the course's place in `bundles`; the frame `courses` has its `id`.

    Text is categorical, except in the small tables. Flags are 1, 0 or NaN.
    """
    return {table: _frame(table, bundles) for table in SCHEMAS if table != "answers"}


def _frame(table: str, bundles: Sequence[Bundle]) -> pd.DataFrame:
    fields = [field for field in SCHEMAS[table] if table in _SMALL or field.name not in _ONLY_FOR_MERGING]
    categorical = [field.name for field in fields if field.type == pa.string() and table not in _SMALL]
    schema = pa.schema(field.with_type(_type_in_frames(field, categorical)) for field in fields)
    parts = {
        number: _read(bundle[table], schema.names, categorical)
        for number, bundle in enumerate(bundles)
        if table in bundle
    }
    rows = with_schema(pa.concat_tables(parts.values(), promote_options="default") if parts else pa.table({}), schema)
    frame = rows.to_pandas(types_mapper=lists_stay_in_arrow, split_blocks=True, use_threads=False)
    if table == "courses":
        return frame.rename(columns={"course": "id"})
    return frame.assign(course=np.repeat(np.array(list(parts), int), [len(part) for part in parts.values()]))


def _read(content: bytes, columns: Sequence[str], categorical: Sequence[str]) -> pa.Table:
    """A file from before a column was added lacks it."""
    about = pq.read_metadata(pa.BufferReader(content))
    present = [name for name in categorical if name in about.schema.names]
    return pq.ParquetFile(pa.BufferReader(content), metadata=about, read_dictionary=present).read(
        columns, use_threads=False
    )


def _type_in_frames(field: pa.Field, categorical: Sequence[str]) -> pa.DataType:
    if field.name in categorical:
        return pa.dictionary(pa.int32(), pa.string())
    return pa.float64() if field.type == pa.bool_() else field.type


def lists_stay_in_arrow(kind: pa.DataType) -> Any:
    """For `to_pandas`, which would otherwise make an array of each list."""
    return pd.ArrowDtype(kind) if pa.types.is_list(kind) else None
