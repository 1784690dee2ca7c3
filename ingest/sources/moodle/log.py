"""Turns rows of Moodle's log into events: one for each thing that a person chose to do.

The database, the log download and backups all come through here, so they agree.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import OUTSIDE_COURSES, REDIRECT, Batch, Tally
from studylens.ingest.partitions import Partitions, among
from studylens.ingest.sources.moodle.events import Meaning, meaning
from studylens.ingest.sources.moodle.redirects import without_redirects
from studylens.ingest.sources.moodle.restored import with_copies, without_copies
from studylens.ingest.store.timeline import with_gaps
from studylens.ingest.tables import SITE, coded_events

SCRIPT_ORIGINS = ("cli", "restore")
_NOT_THEIRS = {
    "guest": "by the guest account",
    "nobody": "by nobody or the system",
    "scripted": "by a script or restore",
    "impersonated": 'made under "log in as"',
    "anonymous": "anonymous",
}
"""Flags of rows that do not show what a known person chose to do."""


class MoodleLog:
    """Call `add` with any number of chunks, in any order, and then `finish` or `events`."""

    def __init__(self, batch: Batch, tally: Tally) -> None:
        self._batch = batch
        self._tally = tally
        self._rows = Partitions(batch.folder, "learner")
        self._meanings: dict[Meaning, int] = {}
        self._tallies: list[Tally] = []
        self._staged: Counter[int] = Counter()

    def add(self, rows: Any, tally: Tally | None = None) -> None:
        """Take a frame or Arrow table with the columns of `events`, but `event` (the full name) in place of `action`.

        `learner` is unknown, or the number 0 or -1, for nobody. `course` is SITE outside courses. `order` is lowest
        for the oldest row. The flags `guest`, `scripted`, `impersonated` ("log in as") and `anonymous` are optional.
        Rows of several files are folded together, and each counted in its own `tally`.

        Where `learner` is a number, ids stay numbers, which is quicker; then all chunks must have the same columns.
        """
        if not isinstance(rows, pa.Table):
            rows = pa.Table.from_pandas(pd.DataFrame(rows), preserve_index=False)
        if not len(rows):
            return
        tally = tally or self._tally
        if not self._tallies or self._tallies[-1] is not tally:
            self._tallies.append(tally)
        tally_number = len(self._tallies) - 1
        names = rows["event"].combine_chunks().dictionary_encode()
        meanings = [meaning(name) for name in [*names.dictionary.to_pylist(), ""]]
        codes = names.indices.fill_null(len(meanings) - 1).to_numpy()
        numbered = pa.types.is_integer(rows["learner"].type)
        rows = rows.append_column(
            "nobody", pc.less(rows["learner"].fill_null(0), 1) if numbered else rows["learner"].is_null()
        )

        keep = np.ones(len(rows), dtype=bool)
        for flag in (flag for flag in _NOT_THEIRS if flag in rows.column_names):
            dropped = keep & rows[flag].cast(pa.bool_()).fill_null(False).to_numpy()
            tally.drop(_NOT_THEIRS[flag], int(np.count_nonzero(dropped)))
            keep &= ~dropped
        by_reason: Counter[str | None] = Counter()
        for found, count in zip(meanings, np.bincount(codes[keep], minlength=len(meanings)), strict=True):
            by_reason[found.left_out] += int(count)
        self._staged[tally_number] += by_reason.pop(None, 0)
        for left_out, count in by_reason.items():
            tally.drop(str(left_out), count)

        events = rows.select([name for name in rows.column_names if name != "event" and name not in _NOT_THEIRS])
        if not numbered:
            events = coded_events(events).drop_columns(["action", "clicks", "seconds"])
        known = np.array([self._meanings.setdefault(found, len(self._meanings)) for found in meanings], np.uint8)
        events = events.append_column("meaning", [known.take(codes)])
        events = events.append_column("tally", [np.full(len(events), tally_number, np.int32)])
        self._rows.add(events, only=keep & np.array([found.action is not None for found in meanings]).take(codes))

    def events(self, activities: pa.Array | None = None) -> Iterator[pa.Table]:
        """Parts that each hold all the events of their learners.

        Rows with a column `restore` need the ids of the `activities` that exist, and give events with their `gap`.
        """
        chosen, outside = np.zeros((2, len(self._tallies)), dtype=int)
        for rows in self._rows:
            if activities is None:
                events = without_redirects(rows, list(self._meanings))
            else:
                rows, copies = without_copies(rows)
                events = with_gaps(without_redirects(rows, list(self._meanings)))
                events = with_copies(events, copies, activities) if len(copies) else events
            chosen += np.bincount(events["tally"], minlength=len(chosen))
            is_outside = among(events["course"], SITE)
            outside += np.bincount(events["tally"].to_numpy()[is_outside], minlength=len(chosen))
            yield events.drop_columns("tally")
        for number, tally in enumerate(self._tallies):
            tally.kept += int(chosen[number] - outside[number])
            tally.drop(OUTSIDE_COURSES, outside[number])
            tally.drop(REDIRECT, self._staged[number] - chosen[number])

    def finish(self) -> None:
        for events in self.events():
            self._batch.add("events", events)
