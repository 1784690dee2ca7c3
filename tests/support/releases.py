"""What earlier releases stored; tests/releases/README.md describes it."""

import tarfile
from pathlib import Path

from sqlalchemy import Integer, create_engine, inspect

from studylens.ingest.sources.moodle.database.schema import moodle_tables

FOLDER = Path(__file__).parents[1] / "releases"
LAST_NIGHT = 1773973800
"""When release 0.1.0 last ran on its site."""


def unpack(release, folder):
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def add_unread_columns(url):
    """The release simulated only the columns of Moodle's tables that it read. A real Moodle has them all."""
    engine = create_engine(url)
    with engine.begin() as connection:
        for table in moodle_tables().values():
            table.create(connection, checkfirst=True)
            present = {column["name"] for column in inspect(connection).get_columns(table.name)}
            for column in (column for column in table.c if column.name not in present):
                default = " DEFAULT 0" if isinstance(column.type, Integer) else ""
                connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD {column.name} {column.type}{default}")
    engine.dispose()
