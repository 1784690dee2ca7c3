"""Opens courses' stored files as one frame for each table."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.store.blobs import read
from studylens.ingest.store.timeline import STORED_EVENTS
from studylens.ingest.tables import TABLES, with_schema

Bundle = Mapping[str, bytes]
"""One course's tables as they are stored."""

SCHEMAS = {name: table.schema for name, table in TABLES.items()} | {"events": STORED_EVENTS}
_ONLY_FOR_MERGING = ("course", "id", "order", "post", "message", "attempt", "statement")
_FEW = 20
_SMALL = ("courses", "enrolments", "objects", "categories", "lom")


def frames_from(bundles: Sequence[Bundle]) -> dict[str, pd.DataFrame]:
    """In every frame, `course` is the course's place in `bundles`; the frame `courses` has its `id`.

    Text is categorical, except in the small tables. Flags are 1, 0 or NaN.
    """
    return {table: _frame(table, bundles) for table in SCHEMAS if table not in ("answers", "voided")}


def _frame(table: str, bundles: Sequence[Bundle]) -> pd.DataFrame:
    fields = [field for field in SCHEMAS[table] if table in _SMALL or field.name not in _ONLY_FOR_MERGING]
    categorical = [field.name for field in fields if field.type == pa.string() and table not in _SMALL]
    schema = pa.schema(field.with_type(_type_in_frames(field, categorical)) for field in fields)
    contents = {number: bundle[table] for number, bundle in enumerate(bundles) if table in bundle}
    parts = {number: read(content, schema.names, categorical) for number, content in contents.items()}
    # Many small tables are converted as one.
    alike = (list(same) for _, same in groupby(parts.values(), lambda part: part.schema))
    joined = [pa.concat_tables(same).combine_chunks() if len(same) > _FEW else pa.concat_tables(same) for same in alike]
    rows = pa.concat_tables([with_schema(some, schema) for some in joined or [pa.table({})]])
    frame = rows.to_pandas(types_mapper=lists_stay_in_arrow, split_blocks=True, use_threads=False)
    if table == "courses":
        return frame.rename(columns={"course": "id"})
    return frame.assign(course=np.repeat(np.array(list(parts), int), [len(part) for part in parts.values()]))


def _type_in_frames(field: pa.Field, categorical: Sequence[str]) -> pa.DataType:
    if field.name in categorical:
        return pa.dictionary(pa.int32(), pa.string())
    return pa.float64() if field.type == pa.bool_() else field.type


def lists_stay_in_arrow(kind: pa.DataType) -> Any:
    """For `to_pandas`, which would otherwise make an array of each list."""
    return pd.ArrowDtype(kind) if pa.types.is_list(kind) else None
