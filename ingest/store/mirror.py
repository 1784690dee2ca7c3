"""What one reading of a database tells the store, and which stored events that leaves standing."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


class RowsRead:
    """Which rows of the log were read, in a bit for each. The time tells apart rows that reuse an id."""

    def __init__(self) -> None:
        self._ranges: list[tuple[int, int, int, int, np.ndarray]] = []

    def add(self, ids: np.ndarray, times: np.ndarray) -> None:
        """The ids must be from one short range, above all earlier ones."""
        first, last = int(ids.min()), int(ids.max())
        present = np.zeros(last - first + 1, bool)
        present[ids - first] = True
        self._ranges.append((first, last, int(times.min()), int(times.max()), np.packbits(present)))

    def has(self, ids: np.ndarray, times: np.ndarray) -> np.ndarray:
        found = np.zeros(len(ids), bool)
        in_range = np.searchsorted([first for first, *_ in self._ranges], ids, "right") - 1
        for number in np.unique(in_range[in_range >= 0]):
            first, last, earliest, latest, bits = self._ranges[number]
            rows = np.flatnonzero((in_range == number) & (ids <= last) & (times >= earliest) & (times <= latest))
            found[rows] = np.unpackbits(bits)[ids[rows] - first]
        return found


@dataclass(frozen=True)
class Mirror:
    """Says that a batch is the present state of a database, so that rows which it lacks are gone.

    Events are the exception. A log can be emptied or cut, so they go only when their lifetime ends.
    """

    events: Iterable[tuple[str, pa.Table]]
    """Each course's newly read events, in time order and with their gaps."""
    events_from: int = 0
    """Stored events before this time stand. Later ones give way to the new, if their rows were read again."""
    rows_read: RowsRead = field(default_factory=RowsRead)
    events_kept_from: int = 0
    """Older events have outlived the log's lifetime."""
    state: Mapping[str, Any] = field(default_factory=dict)
    """What the reader needs to carry on from here. Its `hidden` has the courses that take no part."""
    standing: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By course: tables whose stored rows stand, whatever the batch has."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """By course: what it has lost, with no sign that anyone meant it to."""

    def not_in_log(self, stored: pa.Table, fresh: pa.Table) -> pa.Table:
        """Those of a course's stored events that the log no longer has, not even as a restored copy."""
        lost = stored.filter(~self.rows_read.has(stored["id"].to_numpy(), stored["time"].to_numpy()))
        if not len(lost):
            return lost
        same_time = fresh.filter(pd.Index(fresh["time"].to_numpy()).isin(lost["time"].to_numpy()))
        return lost.filter(~_clicks(lost).isin(_clicks(same_time))) if len(same_time) else lost


def _clicks(events: pa.Table) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays(
        [events[name].cast(pa.string()).to_pandas() for name in ("learner", "time", "action")]
    )
