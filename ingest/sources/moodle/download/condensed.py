"""A log in little memory. People do the same things again and again, so each deed's texts are held only once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.memory import give_memory_back
from studylens.ingest.partitions import ROWS_IN_HAND
from studylens.ingest.sources.moodle.download.frames import extreme, grouped, joined

NO_ID = -1
_DEEDS_UNMERGED, _MANY_ROWS = 1_000_000, 3_000_000


@dataclass
class Condensed:
    deeds: pd.DataFrame
    """Who did what where, with the `count` of rows that say so."""
    rows: pd.DataFrame
    """`deed` (a row number in `deeds`), `time`, and the ids `item` and `parent` as numbers."""

    @classmethod
    def gather(cls, pieces: Iterable["Condensed"], merge: bool = True) -> "Condensed | None":
        held: list[Condensed] = []
        for piece in pieces:
            held.append(piece)
            if merge and sum(len(own.deeds) for own in held[1:]) > max(_DEEDS_UNMERGED, len(held[0].deeds)):
                held = [cls._end_to_end(held).merged()]
        if len(held) < 2:
            return held[0].recounted() if held else None
        return (cls._end_to_end(held).merged() if merge else cls._end_to_end(held)).recounted()

    @classmethod
    def of(cls, deeds: pd.DataFrame, **columns: np.ndarray | pd.Series) -> "Condensed":
        """From a row of `deeds` for each row of the log."""
        return cls(deeds, pd.DataFrame({"deed": np.arange(len(deeds), dtype=np.int32), **columns})).merged()

    @classmethod
    def _end_to_end(cls, parts: list["Condensed"]) -> "Condensed":
        before = 0
        _make_room(parts)
        for part in parts:
            part.rows["deed"] += before
            before += len(part.deeds)
        whole = cls(joined([part.deeds for part in parts]), joined([part.rows for part in parts]))
        _make_room([whole])
        return whole

    def merged(self) -> "Condensed":
        groups, first = grouped(self.deeds, [name for name in self.deeds if name != "count"])
        self.rows["deed"] = self.each_row(groups.astype(np.int32))
        self.deeds = self.deeds.take(first).reset_index(drop=True)
        return self

    def recounted(self) -> "Condensed":
        _make_room([self])
        counts, deed = np.zeros(len(self.deeds), np.int32), self.rows["deed"].to_numpy()
        for start in range(0, len(deed), ROWS_IN_HAND):
            np.add.at(counts, deed[start : start + ROWS_IN_HAND], np.int32(1))
        self.deeds["count"] = counts
        if not counts.all():
            self.rows["deed"] = self.each_row(np.cumsum(counts > 0, dtype=np.int32) - 1)
            self.deeds = self.deeds[counts > 0].reset_index(drop=True)
        return self

    def each_row(self, by_deed: np.ndarray | pd.Series) -> np.ndarray:
        return np.asarray(by_deed)[self.rows["deed"].to_numpy()]

    def keep(self, rows: np.ndarray) -> None:
        """Only these rows, by a mask or in the order of their numbers."""
        self.rows = pd.DataFrame({name: self.rows.pop(name).to_numpy()[rows] for name in list(self.rows)}, copy=False)
        self.recounted()

    def leave_out(self, rows: np.ndarray) -> None:
        if rows.any():
            self.keep(~rows)

    def in_full(self, deeds: np.ndarray | pd.Series) -> pd.DataFrame:
        """The rows of these deeds, with all their columns."""
        rows = self.rows[self.each_row(deeds)].reset_index(drop=True)
        return self.deeds.take(rows.pop("deed")).reset_index(drop=True).join(rows).assign(count=1)

    def spans(self) -> dict[str, np.ndarray]:
        """Each deed's `first` and `last` time."""
        times, deed = self.rows["time"].to_numpy(), self.rows["deed"].to_numpy()
        return {which: extreme(which, times, deed, len(self.deeds)) for which in ("first", "last")}

    def parts(self, by: pd.Categorical) -> Iterator[np.ndarray]:
        """Row numbers in order, a part at a time. Each part has all the rows of its values of a column of deeds."""
        sizes = np.bincount(by.codes, self.deeds["count"], len(by.categories))
        part = ((sizes.cumsum() - sizes) // ROWS_IN_HAND).astype(np.uint16)
        part_of_row = self.each_row(part[by.codes])
        return (np.flatnonzero(part_of_row == number) for number in np.unique(part[sizes > 0]))


def _make_room(logs: list[Condensed]) -> None:
    if sum(len(log.rows) for log in logs) > _MANY_ROWS:
        give_memory_back()


def as_ids(texts: pa.Array) -> np.ndarray:
    """NO_ID for anything but a number."""
    coded = texts.dictionary_encode()
    numbers = pc.if_else(pc.match_substring_regex(coded.dictionary, r"^\d{1,18}$"), coded.dictionary, str(NO_ID))
    ids = numbers.cast(pa.int64()).to_numpy()
    return ids.astype(np.result_type(np.int8, np.min_scalar_type(-ids.max(initial=0) - 1)))[coded.indices.to_numpy()]


def mapped(texts: pa.Array, rule: Callable[[str], str]) -> pa.DictionaryArray:
    coded = texts.dictionary_encode()
    return pa.array(map(rule, coded.dictionary.to_pylist()), pa.string()).dictionary_encode().take(coded.indices)
