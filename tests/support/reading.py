"""Reads files into a temporary store, as a run would."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.files.repeats import refuse_repeats
from studylens.ingest.sources.reading import read_paths
from studylens.ingest.store import Store
from support.courses import OneCourse


@dataclass
class Reading:
    store: Store
    batch: Batch

    @property
    def tally(self):
        (only,) = self.batch.tallies
        return only

    @property
    def notes(self):
        return "\n".join(self.batch.notes)

    def table(self, name):
        return self.store.frame(name)

    @property
    def events(self):
        rows = self.table("events")
        return rows[rows["course"] != ""].sort_values(["time", "learner", "order"], ignore_index=True)

    @property
    def clicks(self):
        """Learner, action and object of each event, in time order."""
        rows = self.events[["learner", "action", "object"]].astype(object)
        return [tuple(None if pd.isna(cell) else cell for cell in row) for row in rows.to_numpy()]

    def course(self, course=None):
        return OneCourse(self.store, course or self.store.course_ids()[0], self.store.last_event)

    def features(self, course=None):
        return self.course(course).features


def write(folder, files):
    """Write texts or bytes under their relative paths, in a new folder inside `folder`."""
    root = Path(tempfile.mkdtemp(dir=folder))
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def read(scratch, *paths, after=None, **options):
    """With `after`, into the store of that earlier reading."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    batch = Batch(Path(tempfile.mkdtemp(dir=folder)))
    store = after.store if after else Store(folder / "store")
    read_paths(paths, batch, ReadOptions(**options), store.frame)
    refuse_repeats(batch, store)
    store.commit(batch)
    return Reading(store, batch)


def read_files(scratch, files, **options):
    return read(scratch, write(scratch, files), **options)
