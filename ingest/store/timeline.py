"""Puts everyone's events on one line per person, across courses, to measure the gap after each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from studylens.ingest.partitions import ROWS_IN_HAND, Partitions, among, codes, in_time_order
from studylens.ingest.sql import duck
from studylens.ingest.tables import TABLES, coded_events

LONGEST_GAP = 4 * 3600
"""Longer gaps are not kept, which bounds how far back a new row can change an old one."""
STORED_EVENTS = TABLES["events"].schema.append(pa.field("gap", pa.int32()))

TEXT_COLUMNS = [field.name for field in STORED_EVENTS if field.type == pa.string()]
_COLUMNS = ", ".join(f'"{name}"' for name in TABLES["events"].schema.names)


def read_events(path: Path) -> pa.Table:
    return pq.ParquetFile(path, read_dictionary=TEXT_COLUMNS).read(use_threads=False)


def as_stored(events: pa.Table) -> pa.Table:
    """Every column of `STORED_EVENTS`, with text as dictionaries in the order of first use.

    Thus the same events make the same file, however they were read.
    """
    given = dict(zip(events.column_names, events.columns, strict=True))
    given["order"] = pc.coalesce(given.get("order", events["id"]), events["id"])
    given["clicks"] = given["clicks"].fill_null(1) if "clicks" in given else pa.array(np.ones(len(events), np.int32))
    columns = {}
    for field in STORED_EVENTS:
        column = given.get(field.name, pa.nulls(len(events), field.type))
        columns[field.name] = _recoded(column) if field.name in TEXT_COLUMNS else column.cast(field.type)
    return pa.table(columns)


def _recoded(column: pa.ChunkedArray | pa.Array) -> pa.DictionaryArray:
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    is_coded = pa.types.is_dictionary(column.type)
    coded = (column.indices if is_coded else column).dictionary_encode()
    words = column.dictionary.take(coded.dictionary) if is_coded else coded.dictionary
    return pa.DictionaryArray.from_arrays(coded.indices, words.cast(pa.string()), safe=False)


def by_learner(new: Sequence[Path], stored: Sequence[Path], scratch: Path, but: Collection[str]) -> Iterator[pa.Table]:
    """All events `but` some courses', in parts as `with_gaps` takes them. A new event replaces one with its id."""
    partitions = Partitions(scratch, "learner")
    with duck(scratch) as db:
        db.read_parquet([str(path) for path in new], filename=True).create_view("incoming")
        db.register("left_out", pa.table({"course": pa.array(but, pa.string())}))
        rows = f"SELECT {_COLUMNS} FROM incoming ANTI JOIN left_out USING (course)"
        if db.sql("SELECT id FROM incoming GROUP BY id HAVING count(*) > 1 LIMIT 1").fetchall():
            rows += ' QUALIFY row_number() OVER (PARTITION BY id ORDER BY filename DESC, "order") = 1'
        if stored:
            db.read_parquet([str(path) for path in stored]).create_view("stored")
            rows = f"({rows}) UNION ALL (SELECT {_COLUMNS} FROM stored ANTI JOIN incoming USING (id))"
        for chunk in db.sql(rows).to_arrow_reader(ROWS_IN_HAND):
            partitions.add(coded_events(pa.Table.from_batches([chunk])))
    return (in_time_order(events, by="learner") for events in partitions)


def with_gaps(events: pa.Table) -> pa.Table:
    """`events` must be all those of some learners, by learner and in time order."""
    gap = np.diff(events["time"].to_numpy(), append=0)
    unknown = (np.diff(codes(events["learner"]), append=-2) != 0) | (gap > LONGEST_GAP)
    return events.append_column("gap", pa.array(gap.astype(np.int32), mask=unknown))


def events_by_course(
    parts: Iterable[pa.Table], scratch: Path, but: str | None = None
) -> Iterator[tuple[str, pa.Table]]:
    """Each course's events in time order, `but` for one's."""
    partitions = Partitions(scratch, "course")
    for events in parts:
        partitions.add(events, only=None if but is None else ~among(events["course"], but))
    return _courses(partitions)


def _courses(partitions: Partitions) -> Iterator[tuple[str, pa.Table]]:
    for events in partitions:
        events = in_time_order(events, by="course")
        for first, end in pairwise(np.flatnonzero(np.diff(codes(events["course"]), prepend=-1, append=-1))):
            yield events["course"][first].as_py(), events[first:end]


def without_gaps(course: str, stored: pa.Table, new: Sequence[Path]) -> pa.Table:
    """The events of a course whose times are too coarse to measure anything between them."""
    parts = []
    for rows in map(read_events, new):
        own = among(rows["course"], course)
        parts.append(rows if own.all() else rows.filter(own))
    rows = end_to_end(stored, *parts)
    if not np.diff(np.sort(ids := rows["id"].to_numpy())).all():
        rows = rows.filter(~pd.Index(ids).duplicated(keep="last"))
    return in_time_order(rows)


def end_to_end(*parts: pa.Table) -> pa.Table:
    filled = [part for part in parts if len(part)] or parts[:1]
    return filled[0] if len(filled) == 1 else pa.concat_tables(map(as_stored, filled)).combine_chunks()
