"""Short, read-only queries against Moodle's tables."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cached_property
from threading import Semaphore
from typing import Any

import pandas as pd
import pyarrow as pa
from sqlalchemy import Double, Integer, Select, Table, func, inspect, select
from sqlalchemy.engine import Engine

from studylens.ingest.errors import InputError
from studylens.ingest.frames import in_parts
from studylens.ingest.sources.moodle.database.bulk_reader import as_lines, bulk_url, from_lines
from studylens.ingest.sources.moodle.database.config import read_config
from studylens.ingest.sources.moodle.database.connect import found_schema, named_schema, shown
from studylens.ingest.sources.moodle.database.schema import moodle_tables

SYSTEM_LEVEL, CATEGORY_LEVEL, COURSE_LEVEL, MODULE_LEVEL = 10, 40, 50, 70
COURSES_PER_QUERY, ENROLMENTS_PER_QUERY, IDS_PER_QUERY = 500, 7500, 900
CONNECTIONS = 2
"""Queries at once: the server answers one query while we work on the answer to another."""


class SourceError(Exception):
    """The database could not be read."""


class Database:
    def __init__(self, engine: Engine, prefix: str) -> None:
        # With no transaction around them, our reads hold no snapshot or lock between queries.
        self._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._turns, self._given_up = Semaphore(CONNECTIONS), False
        self._prefix, self._tables = prefix, moodle_tables(prefix)
        present = set(inspect(self._engine).get_table_names())
        self._present = {name for name, table in self._tables.items() if table.name in present}
        if "course_modules" not in self._present:
            advice = _advice(engine, prefix, present)
            raise InputError(f"{shown(engine.url)}: no table {prefix}course_modules; {advice}")
        with self._engine.connect() as connection:
            self._bulk_url, self.schema = bulk_url(connection), found_schema(connection, prefix)

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def has(self, name: str) -> bool:
        return name in self._present

    @property
    def has_bulk_reader(self) -> bool:
        return self._bulk_url is not None

    def rows(self, query: Select) -> Sequence[Any]:
        with self._turn(), self._engine.connect() as connection:
            return connection.execute(query).all()

    def value(self, query: Select) -> Any:
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def arrow(self, query: Select) -> pa.Table:
        """For large results."""
        schema = arrow_schema(query)
        if self._bulk_url is None:
            columns = list(zip(*self.rows(query), strict=True)) or [()] * len(schema)
            return pa.table([pa.array(column) for column in columns], names=schema.names).cast(schema)
        import connectorx

        where: dict[str, Any] = {"schema_translate_map": {None: self.schema}, "render_schema_translate": True}
        sql = str(query.compile(self._engine, compile_kwargs={"literal_binds": True}, **(where if self.schema else {})))
        # A server can be set to ignore the character set that a client asks for on connecting.
        first = "SET NAMES utf8mb4" if self._engine.dialect.name == "mysql" else None
        try:
            with self._turn():
                rows = connectorx.read_sql(self._bulk_url, sql, return_type="arrow", pre_execution_query=first)
            return rows.cast(schema)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            cause = str(error).replace(self._bulk_url, "")
            raise SourceError(f"{shown(self._engine.url)}: reading failed: {cause}") from None

    def arrow_of_range(self, query: Select) -> pa.Table:
        """As `arrow`, for a query that neither groups nor sorts."""
        if self._bulk_url or self._engine.dialect.name == "sqlite":
            return self.arrow(query)
        with self._turn(), self._engine.connect() as connection:
            lines = connection.scalars(as_lines(query)).all()
        return from_lines(lines, arrow_schema(query))

    def many_rows(self, query: Select) -> list[Any]:
        """As `rows`, for thousands."""
        found = self.arrow(query)
        row = namedtuple("row", found.column_names)  # type: ignore[misc]
        return list(map(row, *(column.to_pylist() for column in found.columns)))

    def frame(self, query: Select) -> pd.DataFrame:
        return self.arrow(query).to_pandas()

    def groups_of(self, courses: Sequence[int]) -> list[list[int]]:
        """As many as one query should be about: a few large ones, or hundreds of small ones."""
        least = ENROLMENTS_PER_QUERY / COURSES_PER_QUERY
        return list(
            in_parts({each: max(self._enrolments.get(each, 0), least) for each in courses}, ENROLMENTS_PER_QUERY)
        )

    @cached_property
    def _enrolments(self) -> dict[int, int]:
        enrol, enrolled = self["enrol"].c, self["user_enrolments"].c
        return dict(
            self.rows(select(enrol.courseid, func.count()).where(enrolled.enrolid == enrol.id).group_by(enrol.courseid))
        )

    def side_by_side(self, tasks: Iterable[Callable[[], Any]]) -> list[Any]:
        """What each task returns. The first to fail stops the others."""
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            futures = [pool.submit(task) for task in tasks]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                self.give_up()
                raise
        return [future.result() for future in futures]

    def give_up(self) -> None:
        """Make every further query fail, so that other threads stop soon after one has failed."""
        self._given_up = True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns:
            if self._given_up:
                raise SourceError("reading was given up")
            yield

    @cached_property
    def config(self) -> dict[str, str]:
        return read_config(self._engine, self._prefix)


def _advice(engine: Engine, prefix: str, tables: Iterable[str]) -> str:
    if others := sorted(name.removesuffix("course_modules") for name in tables if name.endswith("course_modules")):
        return f"try --prefix {others[0]!r}"
    if engine.dialect.name == "postgresql":
        server = inspect(engine)
        for schema in sorted(set(server.get_schema_names()) - {named_schema(engine.url)}):
            if f"{prefix}course_modules" in server.get_table_names(schema):
                return f"the schema {schema} has one, so try the URL's option ?dbschema={schema}"
    return "is it Moodle's database, and may this account read it?"


def in_groups(ids: Sequence[int], size: int) -> list[Sequence[int]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def arrow_schema(query: Select) -> pa.Schema:
    return pa.schema((column.name, _arrow_type(column.type)) for column in query.selected_columns)


def _arrow_type(column_type: Any) -> pa.DataType:
    if isinstance(column_type, Integer):
        return pa.int64()
    return pa.float64() if isinstance(column_type, Double) else pa.string()
