"""Clicks held on disk, so that logs larger than memory can be read learner by learner."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.files.clicks.click import SCHEMA, Click
from studylens.ingest.files.ids import Seen, digest, event_ids
from studylens.ingest.sql import duck

_CHUNK = 50_000
_VALUES = attrgetter(*SCHEMA.names)


class Spool:
    def __init__(self, scratch: Path) -> None:
        self._folder = Path(mkdtemp(dir=scratch))
        self._chunks: list[str] = []
        self._waiting: list[Click] = []
        self._may_recur: list[bool] = []
        self._count = 0
        self._seen, self._seen_in = Seen(), -1
        self._spans: dict[int, tuple[float, float]] = {}

    def add(self, click: Click, content: str, may_recur: bool) -> None:
        """`content` makes the id. If it `may_recur`, a second row like it in one file is a second click."""
        if len(self._waiting) >= _CHUNK or (self._waiting and self._waiting[-1].part != click.part):
            self._write()
        click.id = digest(content)
        self._waiting.append(click)
        self._may_recur.append(may_recur)

    def _write(self) -> None:
        clicks, part = self._waiting, self._waiting[0].part
        if part != self._seen_in:
            self._seen, self._seen_in = Seen(), part
        self._spans[part] = self._spans.get(part, (clicks[0].time,))[0], clicks[-1].time
        columns = dict(zip(SCHEMA.names, zip(*map(_VALUES, clicks), strict=True), strict=True))
        digests, may_recur = np.array(columns["id"], np.int64), np.array(self._may_recur)
        occurrences = np.zeros(len(clicks), np.int64)
        occurrences[may_recur] = self._seen.add(digests[may_recur])
        rows = pa.table(columns | {"id": event_ids(digests, occurrences)}, SCHEMA)
        self._chunks.append(str(self._folder / f"{len(self._chunks)}.parquet"))
        pq.write_table(rows.append_column("line", pa.array(np.arange(len(rows)) + self._count)), self._chunks[-1])
        self._count += len(rows)
        self._waiting, self._may_recur = [], []

    def by_learner(self, aliases: Mapping[str, str]) -> Iterator[list[Click]]:
        """Each learner's clicks in time order. `aliases` gives the id of those whom some lines call otherwise."""
        if self._waiting:
            self._write()
        if not self._chunks:
            return
        newest_first = [part for part, (first, last) in self._spans.items() if first > last]
        with duck(self._folder) as db:
            db.read_parquet(self._chunks).create_view("clicks")
            db.register("aliases", pa.table([list(aliases), list(aliases.values())], schema=_ALIASES))
            result = db.sql(_IN_ORDER, params={"newest_first": newest_first}).to_arrow_reader(_CHUNK)
            clicks = (
                Click(*row) for chunk in result for row in zip(*(column.to_pylist() for column in chunk), strict=True)
            )
            for _, own in groupby(clicks, attrgetter("learner")):
                yield list(own)


_ALIASES = pa.schema({"alias": pa.string(), "known_as": pa.string()})
_IN_ORDER = """
SELECT clicks.* EXCLUDE (line) REPLACE (coalesce(known_as, learner) AS learner)
FROM clicks LEFT JOIN aliases ON learner = alias
ORDER BY coalesce(known_as, learner), time, sequence, part,
    if(list_contains($newest_first::BIGINT[], part), -line, line)
"""
