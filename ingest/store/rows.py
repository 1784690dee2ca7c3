"""Merging and splitting rows of the canonical tables other than events."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.tables import SITE, TABLES

_FIRST_SEEN = {("objects", "created"), ("enrolments", "start")}


def merge(table: str, *parts: pa.Table) -> pa.Table:
    """One row per key, in key order. Each column takes its last known value, but times of first sight the earliest."""
    key = TABLES[table].key
    rows = pa.concat_tables(parts)
    rows = rows.take(pc.sort_indices(rows, [(name, "ascending") for name in key]))  # a stable sort
    if len(rows) < 2:
        return rows
    repeats = np.logical_and.reduce([_same_as_previous(rows[name]) for name in key])
    if not repeats.any():
        return rows
    first = np.flatnonzero(np.r_[True, ~repeats])
    last = np.r_[first[1:], len(rows)] - 1
    if table == "answers":
        return rows.take(last)  # a new sheet replaces an old one whole
    columns = []
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if (table, name) in _FIRST_SEEN:
            columns.append(pa.array(np.fmin.reduceat(column.to_numpy(), first), from_pandas=True))
            continue
        counts = column.is_valid().to_numpy()
        if (table, name) == ("courses", "log_until"):  # the latest, in whatever order the files are read
            counts = column.to_numpy() == np.fmax.reduceat(column.to_numpy(), first).repeat(last - first + 1)
        known = np.maximum.accumulate(np.where(counts, np.arange(len(rows)), -1))
        columns.append(column.take(np.maximum(known[last], first)))
    return pa.table(columns, schema=rows.schema)


def by_course(rows: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """Split rows that `merge` has put in order."""
    if not len(rows):
        return
    if "course" not in rows.column_names:
        yield SITE, rows
        return
    starts = np.flatnonzero(np.r_[True, ~_same_as_previous(rows["course"])])
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        yield rows["course"][start].as_py(), rows.slice(start, end - start)


def _same_as_previous(column: pa.ChunkedArray) -> np.ndarray:
    earlier, later = column.slice(0, len(column) - 1), column.slice(1)
    return pc.coalesce(pc.equal(earlier, later), pc.and_(earlier.is_null(), later.is_null())).to_numpy()
