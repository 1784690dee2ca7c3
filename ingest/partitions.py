"""Regroups any number of rows by learner or by course, through a file and in bounded memory."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import mkstemp

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROWS_IN_HAND = 400_000
_PARTITIONS = 256


class Partitions:
    """Text in dictionary columns goes to disk as numbers, which are several times quicker to move and compare."""

    def __init__(self, scratch: Path, key: str) -> None:
        self._scratch, self._key = scratch, key
        self._numbers: dict[str, dict[str, int]] = {}
        self._sizes = np.zeros(_PARTITIONS, np.int64)
        self._schema = b""
        self._offsets: list[np.ndarray] = []
        """For each table added: where in the file each partition's rows begin, and where the last end."""

    def add(self, rows: pa.Table, only: np.ndarray | None = None) -> None:
        """Every table must have the same columns. The key is a dictionary or a number, with no gaps."""
        places = np.arange(len(rows)) if only is None else np.flatnonzero(only)
        if not len(places):
            return
        rows = pa.table({name: self._numbered(name, rows[name]) for name in rows.column_names})
        partition = (codes(rows[self._key])[places] % _PARTITIONS).astype(np.uint8)  # small numbers sort quickest
        (batch,) = rows.take(places[np.argsort(partition, kind="stable")]).combine_chunks().to_batches()
        sizes = np.bincount(partition, minlength=_PARTITIONS)
        slices = zip(sizes.cumsum().tolist(), sizes.tolist(), strict=True)
        messages = [batch.slice(end - size, size).serialize() if size else b"" for end, size in slices]
        with self._path.open("ab") as file:
            self._offsets.append(np.cumsum([file.tell(), *map(len, messages)]))
            file.write(b"".join(messages))
        self._schema = batch.schema.serialize().to_pybytes()
        self._sizes += sizes

    def __iter__(self) -> Iterator[pa.Table]:
        """Tables of about `ROWS_IN_HAND` rows, each with all the rows of its keys. They can be had only once."""
        texts = {name: pa.array(list(numbers), pa.string()) for name, numbers in self._numbers.items()}
        rows_before, first = np.r_[0, self._sizes.cumsum()], 0
        while rows_before[first] < rows_before[-1]:
            next_with_rows, too_far = rows_before.searchsorted(
                rows_before[first] + np.array([0, ROWS_IN_HAND]), "right"
            )
            end = max(too_far - 1, next_with_rows)
            rows = self._read(first, end)
            for name, words in texts.items():
                column = pa.DictionaryArray.from_arrays(rows[name].chunk(0), words, safe=False)
                rows = rows.set_column(rows.column_names.index(name), name, column)
            yield rows
            first = end
        if self._offsets:
            self._path.unlink()

    def _read(self, first: int, end: int) -> pa.Table:
        stream = [self._schema]
        with self._path.open("rb") as file:
            for offsets in self._offsets:
                file.seek(offsets[first])
                stream.append(file.read(offsets[end] - offsets[first]))
        return pa.ipc.open_stream(b"".join(stream)).read_all().combine_chunks()

    def _numbered(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        column, numbers = column.combine_chunks(), self._numbers.setdefault(name, {})
        known = [numbers.setdefault(text, len(numbers)) for text in column.dictionary.to_pylist()]
        return pa.array(known, pa.int32()).take(column.indices)

    @cached_property
    def _path(self) -> Path:
        handle, name = mkstemp(dir=self._scratch)
        os.close(handle)
        return Path(name)


def codes(column: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers or a dictionary as numbers, with -1 for unknown."""
    numbers = column.combine_chunks().indices if pa.types.is_dictionary(column.type) else column
    return (numbers.fill_null(-1) if numbers.null_count else numbers).to_numpy()


def among(column: pa.ChunkedArray, *texts: str) -> np.ndarray:
    """Which rows hold one of `texts`. Each distinct text is compared only once."""
    column = column.combine_chunks().dictionary_encode()
    found = pc.is_in(column.dictionary, pa.array(texts, pa.string())).take(column.indices)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def in_time_order(events: pa.Table, by: str | None = None) -> pa.Table:
    places = time_order(events, by)
    return events if (np.diff(places) > 0).all() else events.take(places)


def time_order(events: pa.Table, by: str | None = None) -> np.ndarray:
    """Row numbers grouped by a column, if one is named, and then by `time`, `order` and `id`."""
    keys = {by: codes(events[by])} if by else {}
    keys["time"] = events["time"]
    if "order" in events.column_names:
        keys["order"] = pc.coalesce(events["order"], events["id"])
    keys["id"] = events["id"]
    return pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy().astype(np.intp)
