"""Lists and dicts as JSON, which is strict since PHP reads no NaN."""

from functools import cache
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

TEXT = pa.large_string()


def json_text(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value)
    return to_json(value, inf_nan_mode="null", fallback=lambda item: None if item is pd.NA else item.tolist()).decode()


def json_column(cells: pd.Series) -> pa.Array:
    """Text is taken to be JSON already. A column that Arrow holds is written whole, and its structs lose unknowns."""
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells, TEXT)
    if not isinstance(cells.dtype, pd.ArrowDtype):
        pairs = zip(cells.tolist(), cells.notna().tolist(), strict=True)
        return pa.array([json_text(cell) if known else None for cell, known in pairs], TEXT)
    values = _finite(pa.chunked_array(pa.array(cells)).combine_chunks())
    written = "json_merge_patch('{}', to_json(cell))" if pa.types.is_struct(values.type) else "to_json(cell)"
    with duckdb_cursor() as db:
        texts = db.from_arrow(pa.table({"cell": values})).select(written).to_arrow_table()[0]
    return texts.cast(TEXT).combine_chunks()


def duckdb_cursor() -> Any:
    return _duckdb().cursor()


@cache
def _duckdb() -> Any:
    import duckdb  # a command that only reads results has no use for it

    return duckdb.connect(config={"threads": 1})


def _finite(values: pa.Array) -> pa.Array:
    """With null for NaN and the infinities, at any depth."""
    if pa.types.is_struct(values.type):
        return pa.StructArray.from_arrays(map(_finite, values.flatten()), values.type.names, mask=values.is_null())
    if pa.types.is_list(values.type):
        values = pa.concat_arrays([values])  # a slice's offsets cannot be reused
        return pa.ListArray.from_arrays(values.offsets, _finite(values.values), mask=values.is_null())
    return pc.if_else(pc.is_finite(values), values, None) if pa.types.is_floating(values.type) else values
