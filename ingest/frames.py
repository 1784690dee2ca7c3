"""Small helpers for frames whose rows refer to one another by row number."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

_Course = TypeVar("_Course")


def lookup(column: pd.Series | np.ndarray, rows: ArrayLike, missing: Any = None) -> np.ndarray:
    """The column's values at these row numbers, as `rows.map(column)` would give. Row -1 gives `missing`, if named."""
    values = np.asarray(column) if missing is None else np.append(np.asarray(column), missing)
    return values.take(np.asarray(rows))


def among(column: pd.Series, *values: str) -> np.ndarray:
    """As `column.isin(values)`, which is several times slower for a categorical column."""
    return lookup(column.cat.categories.isin(values), column.cat.codes, False)


def cross_sum(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int], values: Any = None) -> np.ndarray:
    """As `pd.crosstab` with sums, or counts, for keys that are row numbers. It has a cell for every pair."""
    cells = np.asarray(rows, np.int64) * shape[1] + np.asarray(columns)
    return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)


def ratio(part: Any, whole: Any) -> Any:
    """Unknown where the whole is nothing."""
    return part / np.where(np.asarray(whole) > 0, whole, np.nan)


def only(rows: pd.DataFrame, wanted: ArrayLike) -> pd.DataFrame:
    """The wanted rows, numbered from 0 again."""
    wanted = np.asarray(wanted)
    return (rows if wanted.all() else rows[wanted]).reset_index(drop=True)


def records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """As `rows.to_dict("records")`, with None for whatever is unknown."""
    return pa.Table.from_pandas(rows, preserve_index=False).to_pylist()


def in_parts(sizes: Mapping[_Course, float], most: float) -> Iterator[list[_Course]]:
    """Consecutive courses whose sizes add up to at most this much, or one course that is larger."""
    courses: list[_Course] = []
    total = 0.0
    for course, size in sizes.items():
        if courses and total + size > most:
            yield courses
            courses, total = [], 0
        courses.append(course)
        total += size
    if courses:
        yield courses
