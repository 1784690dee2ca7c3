"""Frames to database rows and back."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sqlalchemy import Column, Double, Integer, Table

from studylens.plugin.results.as_json import TEXT, json_column

ID_KEYS = ("course", "learner", "object")


def as_id(column: Column[Any], value: str) -> int | str:
    """Ids are numbers in Moodle, and text in the workspace."""
    return int(value) if isinstance(column.type, Integer) else str(value)


def data_columns(table: Table) -> list[Column[Any]]:
    return [column for column in table.c if not column.primary_key]


def encode(columns: Sequence[Column[Any]], frame: pd.DataFrame | None) -> pa.Table:
    """Exactly these columns, holding only values that a database driver takes."""
    size = 0 if frame is None else len(frame)
    return pa.table(
        {
            column.key: _encode_column(column, frame[column.key])
            if frame is not None and size and column.key in frame
            else pa.nulls(size, TEXT)
            for column in columns
        }
    ).combine_chunks()


def _encode_column(column: Column[Any], cells: pd.Series) -> pa.Array:
    if column.info.get("json"):
        return json_column(cells)
    if column.key in ID_KEYS or not isinstance(column.type, Integer | Double):
        return pa.array(cells.astype("str"), TEXT)
    numbers = cells.to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(numbers)
    if isinstance(column.type, Integer):
        numbers = np.where(known, numbers, 0).round().astype(np.int64)
    return pa.array(numbers, mask=~known)


def decode(columns: Sequence[Column[Any]], row: Sequence[Any]) -> dict[str, Any]:
    """A stored row by key, with ids as text and JSON as lists and dicts."""
    return {column.key: _decode_cell(column, cell) for column, cell in zip(columns, row, strict=True)}


def _decode_cell(column: Column[Any], cell: Any) -> Any:
    if cell is None:
        return None
    if column.info.get("json"):
        return json.loads(cell)
    return str(cell) if column.key in ID_KEYS else cell


def as_frame(columns: Sequence[Column[Any]], rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {column.key: pd.Series([row[column.key] for row in rows], dtype=_dtype(column)) for column in columns}
    )


def _dtype(column: Column[Any]) -> str:
    if column.info.get("json"):
        return "object"
    if isinstance(column.type, Integer) and column.key not in ID_KEYS:
        return "Int64"
    return "float64" if isinstance(column.type, Double) else "str"
