"""Regroups any number of events by learner or by course, through files and in bounded memory."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

ROWS_IN_HAND = 400_000
_PILES = 4096


class Piles:
    """Text in dictionary columns goes to disk as numbers, which are several times quicker to move and compare."""

    def __init__(self, scratch: Path, key: str) -> None:
        self._scratch, self._key = scratch, key
        self._numbers: dict[str, dict[str, int]] = {}
        self._starts: list[np.ndarray] = []

    def add(self, rows: pa.Table, only: np.ndarray | None = None) -> None:
        """Every table must have the same columns. The key is a dictionary or a number, with no gaps."""
        places = np.arange(len(rows)) if only is None else np.flatnonzero(only)
        if not len(places):
            return
        rows = pa.table({name: self._numbered(name, rows[name]) for name in rows.column_names})
        pile = codes(rows[self._key])[places].astype(np.uint16) % _PILES
        with pa.ipc.new_file(self._path(len(self._starts)), rows.schema) as file:
            file.write_table(rows.take(places[np.argsort(pile, kind="stable")]).combine_chunks())
        self._starts.append(np.r_[0, np.bincount(pile, minlength=_PILES).cumsum()].astype(np.int32))

    def __iter__(self) -> Iterator[pa.Table]:
        """Tables of about `ROWS_IN_HAND` rows, each with all the rows of its keys. They can be had only once."""
        texts = {name: pa.array(list(numbers), pa.string()) for name, numbers in self._numbers.items()}
        rows_before, first = sum(self._starts, np.zeros(_PILES + 1, np.int64)), 0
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
        if self._starts:
            shutil.rmtree(self._folder)

    def _read(self, first: int, end: int) -> pa.Table:
        parts = []
        for number, starts in enumerate(self._starts):
            if starts[end] > starts[first]:
                with pa.memory_map(self._path(number)) as file:
                    # A copy, since hundreds of files that stayed mapped would count against our memory.
                    parts.append(pa.concat_batches([pa.ipc.open_file(file).get_batch(0)[starts[first] : starts[end]]]))
        return pa.Table.from_batches(parts).combine_chunks()

    def _numbered(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        column, numbers = column.combine_chunks(), self._numbers.setdefault(name, {})
        known = [numbers.setdefault(text, len(numbers)) for text in column.dictionary.to_pylist()]
        return pa.array(known, pa.int32()).take(column.indices)

    @cached_property
    def _folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch))

    def _path(self, number: int) -> str:
        return str(self._folder / f"{number}.arrow")


def codes(column: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers or a dictionary as numbers, with -1 for unknown."""
    numbers = column.combine_chunks().indices if pa.types.is_dictionary(column.type) else column
    return (numbers.fill_null(-1) if numbers.null_count else numbers).to_numpy()


def in_time_order(events: pa.Table, by: str | None = None) -> pa.Table:
    places = time_order(events, by)
    return events if (np.diff(places) > 0).all() else events.take(places)


def time_order(events: pa.Table, by: str | None = None) -> np.ndarray:
    """Row numbers grouped by a column, if one is named, and then by `time`, `order` and `id`."""
    if len(events) < 2:
        return np.arange(len(events))
    time, ids = events["time"].to_numpy(), events["id"].to_numpy()
    order = pc.coalesce(events["order"], events["id"]).to_numpy() if "order" in events.column_names else ids
    places = _sorted_as_one_number(time, order)
    if places is None:
        places = np.lexsort((ids, order, time))
    if by:
        group, groups = pd.factorize(codes(events[by]))
        places = places[group.astype(np.min_scalar_type(len(groups)))[places].argsort(kind="stable")]  # by radix
    return places


def _sorted_as_one_number(time: np.ndarray, order: np.ndarray) -> np.ndarray | None:
    """Ten times quicker than sorting by each, where the two fit in one number and leave no ties."""
    times, orders = (int(values.max()) - int(values.min()) + 1 for values in (time, order))
    if times * orders >= 2**63:
        return None
    both = (time - time.min()).astype(np.int64) * orders + (order - order.min())
    places = both.argsort()
    return places if np.diff(both[places]).all() else None
