"""Inserting many rows, by each driver's own quickest way."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyarrow import csv
from sqlalchemy import Connection, Table
from sqlalchemy.util import asbool

_STATEMENT_CELLS = 5000


def insert(connection: Connection, table: Table, rows: pa.Table) -> None:
    """`rows` are named by column key. Those of its columns that the table lacks are left out."""
    if not len(rows):
        return
    if not connection.in_transaction():
        connection.begin()  # or its `commit` would pass over what the driver has copied
    rows = rows.select([key for key in rows.column_names if key in table.c])
    quote = connection.dialect.identifier_preparer.quote
    name, columns = quote(table.name), ", ".join(quote(table.c[key].name) for key in rows.column_names)
    if connection.dialect.name == "postgresql":
        _copy(connection, name, columns, rows)
    elif connection.dialect.name == "sqlite":
        _insert_values(connection, name, columns, rows, "?")
    elif _may_load_data(connection):
        _load_data(connection, name, columns, rows)
    else:
        # Numbers reach the server as text either way, and Arrow is quicker at writing them than PyMySQL.
        texts = rows.cast(pa.schema((key, pa.large_string()) for key in rows.column_names))
        with _without_backslash_escapes(connection):
            _insert_values(connection, name, columns, texts, "%s")


def _copy(connection: Connection, name: str, columns: str, rows: pa.Table) -> None:
    text = pa.BufferOutputStream()
    csv.write_csv(rows, text, csv.WriteOptions(include_header=False))
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {name} ({columns}) FROM STDIN (FORMAT csv)") as copy:
        copy.write(memoryview(text.getvalue()))


def _insert_values(connection: Connection, name: str, columns: str, rows: pa.Table, mark: str) -> None:
    """Many rows to a statement. With `executemany`, SQLite would wait for Python's lock after each."""
    one_row = f"({','.join([mark] * rows.num_columns)})"
    for batch in rows.combine_chunks().to_batches(_STATEMENT_CELLS // rows.num_columns):
        cells = tuple(chain.from_iterable(zip(*batch.to_pydict().values(), strict=True)))
        connection.exec_driver_sql(f"INSERT INTO {name} ({columns}) VALUES {','.join([one_row] * len(batch))}", cells)


def _may_load_data(connection: Connection) -> bool:
    """Only where the URL asks for it, as the simulator's does, since it lets the server read this process's files."""
    asked = asbool(connection.engine.url.query.get("local_infile"))
    return bool(asked and connection.exec_driver_sql("SELECT @@local_infile").scalar())


def _load_data(connection: Connection, name: str, columns: str, rows: pa.Table) -> None:
    with TemporaryDirectory(prefix="studylens-") as folder:
        path = Path(folder) / "rows.csv"
        # With no escape character, a bare NULL is an unknown value, and text is always in quotes.
        csv.write_csv(rows, path, csv.WriteOptions(include_header=False, null_string="NULL"))
        fields = "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' LINES TERMINATED BY x'0A'"
        statement = f"LOAD DATA LOCAL INFILE %s INTO TABLE {name} CHARACTER SET utf8mb4 {fields} ({columns})"
        connection.exec_driver_sql(statement, (str(path),))


@contextmanager
def _without_backslash_escapes(connection: Connection) -> Iterator[None]:
    """In this mode PyMySQL has only apostrophes to escape, which is much quicker on JSON."""
    usual = connection.exec_driver_sql("SELECT @@sql_mode").scalar()
    connection.exec_driver_sql("SET sql_mode = %s", (f"{usual},NO_BACKSLASH_ESCAPES".lstrip(","),))
    try:
        yield
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql("SET sql_mode = %s", (usual,))
