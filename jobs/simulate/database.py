"""A simulated site written into an empty database, in Moodle's shape."""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection, Double, Index, Integer, MetaData, Table, create_engine, inspect

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import WANTED, read_config
from studylens.ingest.sources.moodle.database.connect import engine_for, parse_url, shown
from studylens.ingest.sources.moodle.database.schema import LOG, moodle_tables
from studylens.jobs.simulate.log_table import log_rows, log_table, narrow_log
from studylens.jobs.simulate.moodle_rows import TableParts, course_rows, site_rows
from studylens.jobs.simulate.site import Site
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.tables import input_tables, result_tables

_HELD_ROWS = 200_000
_NULL_BY_DEFAULT = ("fraction", "finalgrade", "parent")
_INDEXED = (
    "assignment", "contextid", "conversationid", "course", "courseid", "discussion", "enrolid", "groupid",
    "instanceid", "itemid", "questionattemptid", "questionusageid", "quiz", "uniqueid",
)  # fmt: skip
"""Moodle has an index on each column of these names that we read."""


def write_database(site: Site, url: str, *, prefix: str = "mdl_", plugin: bool = True) -> int:
    """Returns the number of log rows. `plugin` adds the plugin's tables, and with them the questionnaires."""
    tables = moodle_tables(prefix) | {LOG: log_table(prefix, MetaData())}
    added = [*result_tables(prefix, moodle=True).values(), *input_tables(prefix).values()] if plugin else []
    with _connect(url) as connection, TemporaryDirectory(prefix="studylens-") as folder:
        if inspect(connection).get_table_names() or inspect(connection).get_view_names():
            raise InputError(
                f"{shown(parse_url(url))}: the database is not empty, and the simulator overwrites nothing"
            )
        courses = site.courses()
        for table in [*tables.values(), *added]:
            _create(connection, table, numbered=table in added)
        connection.commit()
        scratch = Path(folder)
        writer = _Writer(connection, tables | {"answer": input_tables(prefix)["answer"]})
        writer.add(site_rows(site))
        if plugin:
            sheets = {"userid": site.sheets.index, "sheet": site.sheets, "timemodified": site.sheets_time}
            writer.add(iter([("answer", sheets)]))
        total = 0
        for played in courses:
            total += len(played.log)
            writer.add(course_rows(played))
            pq.write_table(narrow_log(played), scratch / f"{played.syllabus.id}.parquet")
        writer.flush()
        if plugin:
            _copy_settings(connection, prefix)
        for rows in log_rows(scratch):
            site.progress(f"Loading log row {rows['id'][0].as_py():,} of {total:,}")
            insert(connection, tables[LOG], rows)
            connection.commit()
        site.progress("Building indexes")
        _index(connection, tables)
    return total


def _connect(text: str) -> Connection:
    url = parse_url(text)
    if url.drivername == "sqlite":
        return create_engine(url).connect()
    if url.get_backend_name() == "mysql":
        url = url.update_query_dict({"local_infile": "1"})
    return engine_for(url.render_as_string(hide_password=False)).connect()


def _copy_settings(connection: Connection, prefix: str) -> None:
    """As the plugin would, so that an account with the least rights can read the site."""
    connection.commit()
    config = read_config(connection.engine, prefix)
    rows = [
        {"plugin": owner, "name": name, "value": config[name]}
        for owner, names in WANTED.items()
        for name in names
        if name in config
    ]
    connection.execute(input_tables(prefix)["config"].insert(), rows)
    connection.commit()


def _create(connection: Connection, table: Table, *, numbered: bool) -> None:
    if connection.dialect.name == "sqlite" and numbered:
        table.c.id.type = Integer()  # the only type that SQLite numbers by itself
    table.create(connection)


def _index(connection: Connection, tables: dict[str, Table]) -> None:
    for name, table in tables.items():
        for column in ["timecreated"] if name == LOG else [each for each in _INDEXED if each in table.c]:
            Index(f"{table.name}_{column}", table.c[column]).create(connection)
        command = "ANALYZE TABLE" if connection.dialect.name == "mysql" else "ANALYZE"
        connection.exec_driver_sql(f"{command} {connection.dialect.identifier_preparer.quote(table.name)}")
    connection.commit()


class _Writer:
    """Gathers courses' rows into loads of a useful size, and fills in Moodle's defaults."""

    def __init__(self, connection: Connection, tables: dict[str, Table]) -> None:
        self._connection, self._tables = connection, tables
        self._held: dict[str, list[pa.Table]] = defaultdict(list)
        self._written: Counter[str] = Counter()

    def add(self, parts: TableParts) -> None:
        for name, given in parts:
            count = next(len(values) for values in given.values() if np.ndim(values))
            given = {"id": self._written[name] + 1 + np.arange(count)} | given
            self._written[name] += count
            columns = {column.name: _filled(column, given.get(column.name), count) for column in self._tables[name].c}
            self._held[name].append(pa.table(columns))
        if sum(len(part) for held in self._held.values() for part in held) > _HELD_ROWS:
            self.flush()

    def flush(self) -> None:
        for name, held in self._held.items():
            insert(self._connection, self._tables[name], pa.concat_tables(held).sort_by("id"))
        self._connection.commit()
        self._held.clear()


def _filled(column: Any, values: Any, count: int) -> pa.Array:
    kind = pa.int64() if isinstance(column.type, Integer) else pa.float64() if isinstance(column.type, Double) else None
    if values is None and kind and column.name not in _NULL_BY_DEFAULT:
        values = 0
    array = pa.array(values) if np.ndim(values) else pa.repeat(values, count)
    return array.cast(kind or pa.string())
