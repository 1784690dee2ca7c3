"""Finished terms' training rows, without learners' ids. They outlive resets and the pruning of logs."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.features.risk.catalogue import RISK_FEATURES
from studylens.ingest.store import write_atomically
from studylens.ingest.tables import DAY

VALUES = ["day", "progress", *RISK_FEATURES, "standing_elsewhere", "failed", "grade"]
Columns = dict[str, np.ndarray]
"""A term's rows. Most terms are stored already, and making a frame of each would take longer than all the rest."""
_KEY = b"studylens"
_MOST_READ = 500_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """What a file says about its rows."""

    course: str
    family: str
    start: float
    end: float
    finished: float
    """No run as of an earlier time may learn from it."""
    first_event: float
    results: int
    seen_elsewhere: int
    digest: str
    has_every_feature: bool = True
    withheld: int = 0
    """How many of its students were left out, at their own wish."""

    @cached_property
    def name(self) -> str:
        return hashlib.sha256(f"{self.course} {self.start:.0f}".encode()).hexdigest()[:24]

    def knows_more_than(self, other: "Entry") -> bool:
        """The source has since lost log rows, grades or the learners' other courses.

        Rows that lack some of today's features were also judged by earlier rules, so only a large loss keeps them.
        """
        lost_elsewhere = other.seen_elsewhere < 0.9 * self.seen_elsewhere and other.results <= self.results
        return (
            other.first_event > self.first_event + DAY
            or other.results < (0.9 if self.has_every_feature else 0.5) * self.results
            or (lost_elsewhere and self.has_every_feature)
        )


def as_training(parts: Collection[tuple[Entry, pd.DataFrame]]) -> pd.DataFrame:
    """One frame, in an order that does not depend on where the parts came from. Inputs that a part lacks are empty."""
    ordered = sorted(parts, key=lambda part: part[0].name)
    frames = [rows.assign(course=entry.course, term=entry.name, family=entry.family) for entry, rows in ordered]
    rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return rows.reindex(columns=["course", "term", "family", "seat", *VALUES])


class Archive:
    """One Parquet file for each term, described by an `Entry` in its metadata."""

    def __init__(self, training_dir: Path) -> None:
        self._folder = training_dir / "risk"
        self._by_course: dict[str, dict[str, Entry]] = defaultdict(dict)
        for path in sorted(self._folder.glob("*.parquet")):
            # A file that cannot be opened is not damaged: the run fails, and nothing takes the file's place.
            with path.open("rb") as file:
                try:
                    schema = pq.read_schema(file)
                    saved = json.loads(schema.metadata[_KEY]) | {"has_every_feature": set(VALUES) <= set(schema.names)}
                    entry = Entry(**{each.name: saved[each.name] for each in fields(Entry) if each.name in saved})
                    self._by_course[entry.course][entry.name] = entry
                except (OSError, ValueError, KeyError, TypeError) as error:
                    log.warning("%s is damaged, and is left out of training: %s", path, error)

    @property
    def entries(self) -> list[Entry]:
        return sorted(
            (entry for own in self._by_course.values() for entry in own.values()), key=lambda entry: entry.name
        )

    def keep(self, entry: Entry, rows: Columns) -> None:
        """Store a term, in place of earlier views of it unless they know more."""
        earlier = self.overlapping(entry.course, entry.start, entry.end)
        if earlier == [entry] or any(held.knows_more_than(entry) for held in earlier):
            return
        table = pa.table(rows)
        buffer = pa.BufferOutputStream()
        table = table.replace_schema_metadata({_KEY: json.dumps(asdict(entry))})
        pq.write_table(table, buffer, use_dictionary=False, write_statistics=False)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self._path(entry), buffer.getvalue().to_pybytes())
        self.remove([held for held in earlier if held.name != entry.name])
        self._by_course[entry.course][entry.name] = entry

    def overlapping(self, course: str, start: float, end: float = np.inf) -> list[Entry]:
        return [held for held in self._by_course[course].values() if held.start < end and start < held.end]

    def remove(self, entries: Collection[Entry]) -> None:
        for entry in entries:
            self._path(entry).unlink(missing_ok=True)
            self._by_course[entry.course].pop(entry.name, None)

    def read(self, entries: Collection[Entry], wanted: Sequence[int] = ()) -> pd.DataFrame:
        """The `wanted` days. Else all or, of a large site's terms, as many as training can use and memory can hold."""
        parts = []
        days = max(_MOST_READ // max(sum(entry.results for entry in entries), 1), 1)
        for entry in entries:
            content = pa.BufferReader(self._path(entry).read_bytes())
            try:
                rows = pq.ParquetFile(content).read().to_pandas()
                chosen = np.random.default_rng(int(entry.name, 16)).permutation(rows["day"].unique())[:days]
                parts.append((entry, rows[rows["day"].isin(wanted or chosen)]))
            except (OSError, ValueError) as error:
                log.warning("%s is damaged, and is left out of training: %s", self._path(entry), error)
                self.remove([entry])  # so that the next run writes it again, if the course is still there
        return as_training(parts)

    def _path(self, entry: Entry) -> Path:
        return self._folder / f"{entry.name}.parquet"
