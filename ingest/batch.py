"""What readers write into: canonical rows held aside until all input has proved usable."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from studylens.ingest.partitions import Partitions
from studylens.ingest.tables import REPETITIVE, TABLES, coded_events, conform

# Reasons for leaving a row out that several sources give.
NO_TIME = "no readable time"
NOT_STUDY = "administration, not study"
PART_OF_A_CLICK = "written along with another row"
REDIRECT = "a redirect or repeat of one click"
OUTSIDE_COURSES = "outside the courses; used only to end a stay"
_MOST_PIECES = 4


@dataclass
class Tally:
    """What became of one input's rows."""

    source: str
    what: str
    kept: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.kept + self.left_out.total()

    def drop(self, reason: str, rows: int = 1) -> None:
        if rows:
            self.left_out[reason] += int(rows)


@dataclass(frozen=True)
class ReadOptions:
    timezone: str = "UTC"
    timezone_is_given: bool = False
    year: int | None = None
    pass_mark: float | None = None
    pass_share: float = 0.5
    grade_column: str | None = None
    private_messages: bool = False
    moodle_data: Path | None = None


class Batch:
    """Rows on their way into the store. Events go straight to `folder`, so a reader can stream any number.

    So do the tables that are `on_disk`, whose rows can then be had only as `parts`.
    """

    def __init__(
        self, folder: Path, progress: Callable[[str], None] = lambda _: None, on_disk: Collection[str] = ("responses",)
    ) -> None:
        self.folder = folder
        self.progress = progress
        self.tallies: list[Tally] = []
        self.notes: list[str] = []
        """Things the user should hear that do not stop the run, one line each."""
        self.event_files: list[Path] = []
        self._file_numbers = count()
        self.files_by_course: dict[str, list[Path]] = {}
        self.superseded: set[tuple[str, str]] = set()
        """Courses and learners that a sheet gave by name, and that are now known by an id."""
        self.erased_events = 0
        """How many the store turned away, as those of erased or deleted people."""
        self._rows: dict[str, list[pa.Table]] = {table: [] for table in TABLES if table not in ("events", *on_disk)}
        self._partitions, self._lock = {table: Partitions(folder, "course") for table in on_disk}, Lock()

    def add(self, table: str, rows: Any) -> None:
        """Add rows in any form that `conform` takes. Of rows with one key, each column's last known value wins."""
        if table in self._partitions:
            arrow = conform(table, rows)
            with self._lock:
                self._partitions[table].add(arrow.set_column(0, "course", arrow["course"].dictionary_encode()))
        elif table != "events":
            self._rows[table].append(conform(table, rows))
        elif len(arrow := coded_events(rows)):
            path = self.folder / f"events-{next(self._file_numbers):06}.parquet"
            options = {"store_schema": False, "write_statistics": False, "compression": "none"}
            pq.write_table(arrow, path, use_dictionary=REPETITIVE, **options)
            self.event_files.append(path)
            for course in pc.unique(arrow["course"]).to_pylist():
                self.files_by_course.setdefault(course, []).append(path)

    def drop_event_file(self, path: Path) -> None:
        self.event_files.remove(path)
        others = {course: [other for other in paths if other != path] for course, paths in self.files_by_course.items()}
        self.files_by_course = {course: paths for course, paths in others.items() if paths}

    def tally(self, source: str, what: str) -> Tally:
        self.tallies.append(Tally(source, what))
        return self.tallies[-1]

    def arrow(self, table: str) -> pa.Table:
        """All rows added so far to a table that is held in memory."""
        return pa.concat_tables(self._rows[table] or [conform(table, [])])

    def of_course(self, table: str, course: str) -> pa.Table:
        if len(self._rows[table]) > _MOST_PIECES:  # or each course would take time for every other course
            self._rows[table] = [self.arrow(table).combine_chunks()]
        rows = self.arrow(table)
        return rows.take(pc.indices_nonzero(pc.equal(rows["course"], course).combine_chunks()))

    def parts(self, table: str) -> Iterator[pa.Table]:
        """The rows of a table other than `events`, in parts that each have all the rows of their courses."""
        if table in self._partitions:
            yield from (conform(table, rows) for rows in self._partitions[table])
        else:
            yield self.arrow(table)

    def frame(self, table: str) -> pd.DataFrame:
        return self.arrow(table).to_pandas()
