"""Inserting Arrow tables by each database's own bulk path, with no Python object for each row."""

import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from sqlalchemy import Connection, Table

from studylens.plugin.results.json_cells import TEXT, joined
from studylens.plugin.results.rows import data_columns

_STATEMENT_BYTES = 1_000_000
_STATEMENT_CELLS = 10_000


def insert(connection: Connection, table: Table, rows: pa.Table) -> None:
    """`rows` are encoded ones, and may have columns that the table lacks."""
    if not len(rows):
        return
    quote, columns = connection.dialect.identifier_preparer.quote, data_columns(table)
    target = f"{quote(table.name)} ({', '.join(quote(column.name) for column in columns)})"
    rows = rows.select([column.key for column in columns])
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "postgresql":
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(include_header=False))
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
            copy.write(text.getvalue().to_pybytes())
    elif connection.dialect.name == "mysql":
        for values in _mysql_values(rows):
            statement = f"INSERT INTO {target} VALUES ({values})"
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    else:
        # Not `executemany`: it gives up Python's lock for each row, and then waits for whichever thread took it.
        size = min(driver.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER), _STATEMENT_CELLS) // len(columns)
        one_row = f"({','.join('?' * len(columns))})"
        for batch in rows.combine_chunks().to_batches(size):
            cells: list[Any] = [None] * (len(batch) * len(columns))
            for place, column in enumerate(batch.columns):
                cells[place :: len(columns)] = column.to_pylist()
            connection.exec_driver_sql(f"INSERT INTO {target} VALUES {','.join([one_row] * len(batch))}", tuple(cells))


def _mysql_values(rows: pa.Table) -> Iterator[str]:
    lines = joined(
        *(_mysql_literals(column.combine_chunks()).fill_null("NULL") for column in rows.columns), between=","
    )
    statement = pc.binary_length(lines).to_numpy().cumsum() // _STATEMENT_BYTES
    bounds = np.flatnonzero(np.diff(statement, prepend=-1, append=-1))
    for text in pc.binary_join(pa.ListArray.from_arrays(bounds, lines), pa.scalar("),(", TEXT)):
        yield text.as_py()


def _mysql_literals(values: pa.Array) -> pa.Array:
    """What needs escaping, and how, depends on the server's modes and character set. So all but plain text is hex."""
    if values.type != TEXT:
        return values.cast(TEXT)
    _, offsets, content = values.buffers()
    ends = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    content = content[ends[0] : ends[-1]].to_pybytes()
    if content.isascii() and not any(special in content for special in b"'\\\0"):
        return joined("'", values, "'")
    cells = [content[start:end].hex() for start, end in pairwise((ends - ends[0]).tolist())]
    return joined("_utf8mb4 x'", pa.array(cells, TEXT, mask=values.is_null().to_numpy(zero_copy_only=False)), "'")
