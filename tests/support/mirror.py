"""Reads a Moodle database into a store, without the rest of a run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import text

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.ingest.sources.moodle.database.courses import WORK_TABLES
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.people import deleted_users
from studylens.ingest.sources.moodle.database.reader import read_moodle
from studylens.ingest.store import Store

END_OF_SCRIPT = 1797634799
"""The end of 18 December 2026 on the recorded site."""


def mirror(url, folder, now=END_OF_SCRIPT, taking_part=None, **options):
    """The store, and the tally of the log's rows."""
    engine, store = engine_for(url), Store(folder)
    with TemporaryDirectory() as scratch:
        db, batch = Database(engine, "mdl_"), Batch(Path(scratch), on_disk=WORK_TABLES)
        store.erase_all(deleted_users(db))
        store.commit_mirror(batch, read_moodle(db, store, batch, ReadOptions(**options), now, taking_part))
    engine.dispose()
    return store, batch.tallies[0]


def execute(url, *statements):
    engine = engine_for(url)
    with engine.begin() as connection:
        for statement in statements:
            connection.execute(text(statement))
    engine.dispose()
