"""Writing and reading the result tables, in the workspace's SQLite or in Moodle."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from sqlalchemy import URL, Column, Connection, Engine, NullPool, Table, create_engine, event, func, select, union

from studylens.plugin.results.as_json import json_text
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.packed_history import PackedHistory
from studylens.plugin.results.publication import Publication, Swap
from studylens.plugin.results.rows import as_frame, as_id, data_columns, decode, encode
from studylens.plugin.results.tables import COURSE_TABLES, HISTORY_TABLES, SITE_TABLES, result_tables

STOPPED = {"status": "failed", "message": "the run was stopped before it finished"}
LASTING_TABLES = (*HISTORY_TABLES, "riskpast", "track")
"""What no later run can work out again."""
NIGHTLY_TABLES = tuple(name for name in COURSE_TABLES if name not in LASTING_TABLES)
_LISTING = ("course", *LASTING_TABLES)
_BOOKKEEPING = ("id", "digest", "digests", "replayed")
_SQLITE_SETTINGS = """
    PRAGMA secure_delete = ON;  -- or an erased learner's rows would stay readable in the file's free pages
    PRAGMA cache_size = -65536;  -- in KB: enough that readers are locked out only while a part is committed
"""


class Results:
    """The result tables of one database. Ids are text on the way in and out, whatever the database holds."""

    def __init__(self, engine: Engine, tables: Mapping[str, Table]) -> None:
        self.engine = engine
        self.tables = tables

    @classmethod
    def workspace(cls, path: Path) -> Self:
        """The SQLite file at `path`, made if need be. No connection stays open between calls."""
        engine = create_engine(
            URL.create("sqlite", database=str(path)), poolclass=NullPool, connect_args={"timeout": 60}
        )
        event.listen(engine, "connect", lambda connection, _: connection.executescript(_SQLITE_SETTINGS))
        tables = result_tables()
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")  # or the driver would wait for the disk after each table and index
            tables["course"].metadata.create_all(connection)
        return cls(engine, tables)

    def publish_courses(self, news: Publication) -> None:
        """Swap the rows of these courses in one transaction."""
        with self.engine.begin() as connection:
            Swap(connection, self.tables, news, self.in_name_order).run()

    def in_name_order(self, connection: Connection, summaries: pa.Table) -> pa.Table:
        """A host that sorts names in a way of its own sets `nameorder` here."""
        return summaries

    def publish_site(
        self, frames: Mapping[str, pd.DataFrame], courses: Collection[str], hidden: Collection[str] = ()
    ) -> None:
        """Swap the site's own rows, and remove those of any other courses. `hidden` ones keep their history."""
        with self.engine.begin() as connection:
            for names, keeping in ((NIGHTLY_TABLES, set(courses)), (LASTING_TABLES, {*courses, *hidden})):
                listed = (select(self.tables[name].c.course).distinct() for name in names if name in _LISTING)
                for course in set(map(str, connection.scalars(union(*listed)))) - keeping:
                    self._remove(connection, course, names)
            for table, frame in ((self.tables[name], frames.get(name)) for name in SITE_TABLES):
                connection.execute(table.delete())
                insert(connection, table, encode(data_columns(table), frame))

    def rows(
        self, table: str, course: str | None = None, learner: str | None = None, only: Collection[str] = ()
    ) -> list[dict[str, Any]]:
        """Rows by column key, in the order written. Unknown values are None. Only runs come with their `id`.

        Those of `riskday` begin with its packed days.
        """
        columns = self._columns(table, only)
        query = select(*columns).where(*self._owned(table, course=course, learner=learner))
        order = [self.tables[table].c[key] for key in ("course", "id") if key in self.tables[table].c]
        with self.engine.connect() as connection:
            rows = [decode(columns, row) for row in connection.execute(query.order_by(*order))]
            if table != "riskday":
                return rows
            packed = PackedHistory(connection, self.tables).days(
                *self._owned("riskpast", course=course, learner=learner)
            )
            return [{column.key: day.get(column.key) for column in columns} for day in packed] + rows

    def frame(self, table: str, course: str | None = None, only: Collection[str] = ()) -> pd.DataFrame:
        """The same as a frame; whole numbers have pandas' nullable type."""
        return as_frame(self._columns(table, only), self.rows(table, course, only=only))

    def learners(self) -> set[str]:
        """Everyone who has a history."""
        return self._distinct("learner", *HISTORY_TABLES, "riskpast")

    def scored_courses(self) -> set[str]:
        """Those that have a history of risk."""
        return self._distinct("course", "riskday", "riskpast")

    def _distinct(self, key: str, *tables: str) -> set[str]:
        with self.engine.connect() as connection:
            found = union(*(select(self.tables[name].c[key]).distinct() for name in tables))
            return set(map(str, connection.scalars(found)))

    def start_run(self, as_of: int | None, summary: Mapping[str, Any] | None = None) -> int:
        """Record a run's start. The caller holds the lock, so any run still marked as running is dead."""
        run = self.tables["run"]
        with self.engine.begin() as connection:
            dead = run.update().where(run.c.status == "running")
            connection.execute(dead.values(STOPPED))
            values = {"timestarted": int(time.time()), "asof": as_of, "summary": json_text(dict(summary or {}))}
            added = connection.execute(run.insert().values(status="running", **values))
            assert added.inserted_primary_key is not None
            return int(added.inserted_primary_key[0])

    def add_run(self, status: str, message: str) -> None:
        """Record a run that ended before it had begun. It may not have held the lock."""
        times = dict.fromkeys(["timestarted", "timefinished"], int(time.time()))
        with self.engine.begin() as connection:
            connection.execute(self.tables["run"].insert().values(status=status, message=message, **times))

    def finish_run(
        self,
        run_id: int,
        status: str,
        message: str = "",
        summary: Mapping[str, Any] | None = None,
        as_of: int | None = None,
    ) -> None:
        """Close the record as ok, partial or failed. Give `as_of` if it was not known at the start."""
        run = self.tables["run"]
        values = {"timefinished": int(time.time()), "status": status, "message": message}
        values |= {"summary": json_text(dict(summary or {}))} | ({} if as_of is None else {"asof": int(as_of)})
        with self.engine.begin() as connection:
            connection.execute(run.update().where(run.c.id == run_id).values(values))

    def erase(self, learner: str, course: str | None = None) -> int:
        """Delete a learner's rows in one course or in all, and say how many there were."""
        head, learners = self.tables["course"], self.tables["learner"]
        with self.engine.begin() as connection:
            theirs = select(learners.c.course).where(*self._owned("learner", course=course, learner=learner))
            # In a small class, the medians would be the erased student's own figures.
            changes = {"digests": None, "typical": None, "revision": func.coalesce(head.c.revision, 0) + 1}
            connection.execute(head.update().where(head.c.course.in_(theirs)).values(changes))
            return sum(
                connection.execute(table.delete().where(*self._owned(name, course=course, learner=learner))).rowcount
                for name, table in self.tables.items()
                if "learner" in table.c
            )

    def expire(self, before: int) -> None:
        """Delete the history of earlier days."""
        with self.engine.begin() as connection:
            for table in map(self.tables.__getitem__, HISTORY_TABLES):
                connection.execute(table.delete().where(table.c.day < before))
            PackedHistory(connection, self.tables).delete_before(before)

    def remove_course(self, course: str) -> None:
        with self.engine.begin() as connection:
            self._remove(connection, course)

    def _remove(
        self, connection: Connection, course: str, tables: Collection[str] = NIGHTLY_TABLES + LASTING_TABLES
    ) -> None:
        for name in tables:
            connection.execute(self.tables[name].delete().where(*self._owned(name, course=course)))

    def _columns(self, table: str, only: Collection[str]) -> list[Column[Any]]:
        if only:
            return [self.tables[table].c[key] for key in only]
        return [column for column in self.tables[table].c if table == "run" or column.key not in _BOOKKEEPING]

    def _owned(self, table: str, **ids: str | None) -> list[Any]:
        """Conditions on whichever ids are given."""
        columns = self.tables[table].c
        return [columns[key] == as_id(columns[key], value) for key, value in ids.items() if value is not None]
