"""Tables named after their content. A whole one is never written again, so a crash cannot spoil one in use."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse
from pathlib import Path
from tempfile import mkdtemp

import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.store import small_tables
from studylens.ingest.store.small_tables import SmallTables
from studylens.ingest.tables import REPETITIVE, with_schema

_TABLES_A_FILE = 200


class DamagedStoreError(Exception):
    """A file of the store is missing or is not what was written."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged or missing; restore the workspace from a backup, or start a new one"


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Blobs:
    def __init__(self, folder: Path, suffix: str = ".parquet") -> None:
        self.folder, self._suffix, self.small = folder, suffix, SmallTables(folder)

    def put(self, table: pa.Table) -> str:
        """Call `flush` before relying on it."""
        if len(table) <= small_tables.MOST_ROWS:
            name = f"{_name(content := small_tables.encode(table))}-{len(table)}"
            if self.small.get(name) != content:
                self.small.add(name, content)
            return name
        return self.write(as_parquet(table))

    def write(self, content: bytes) -> str:
        path = self.path(name := _name(content))
        if not (path.is_file() and path.read_bytes() == content):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return name

    def flush(self, names: Iterable[str]) -> None:
        """All at once, which spares the disk a wait for each."""
        self.small.flush()
        for name in filterfalse(_is_small, names):
            with self.path(name).open("rb+") as file:
                os.fsync(file.fileno())

    def path(self, name: str) -> Path:
        return self.small.path if _is_small(name) else self.folder / (name + self._suffix)

    def is_whole(self, name: str) -> bool:
        try:
            return bool(self.content(name))
        except DamagedStoreError:
            return False

    def content(self, name: str) -> bytes:
        if _is_small(name):
            content = self.small.get(name)
        else:
            content = path.read_bytes() if (path := self.path(name)).is_file() else None
        if content is None or not name.startswith(_name(content)):
            raise DamagedStoreError(self.path(name))
        return content

    def get(self, name: str, schema: pa.Schema | None = None) -> pa.Table:
        table = read(self.content(name))
        return table if schema is None else with_schema(table, schema)

    def rows_in(self, name: str) -> int:
        """Damage is reported by whatever goes on to read them."""
        if _is_small(name):
            return int(name.rpartition("-")[2])
        return pq.read_metadata(self.path(name)).num_rows if self.is_whole(name) else 0

    def as_files(self, names: Collection[str], schema: pa.Schema, scratch: Path) -> list[Path]:
        """Parquet files with these tables' rows, for DuckDB. Those of the small ones are written to `scratch`."""
        paths = [self.path(name) for name in names if not _is_small(name) and self.content(name)]
        small = list(filter(_is_small, names))
        for first in range(0, len(small), _TABLES_A_FILE):
            paths.append(Path(mkdtemp(dir=scratch)) / "small.parquet")
            rows = pa.concat_tables(self.get(name, schema) for name in small[first : first + _TABLES_A_FILE])
            pq.write_table(rows.combine_chunks(), paths[-1])
        return paths

    def keep_only(self, names: Collection[str]) -> None:
        self.small.keep_only(names)
        for path in self.folder.glob(f"*-*{self._suffix}"):
            if path.name.removesuffix(self._suffix) not in names:
                path.unlink()


def as_parquet(table: pa.Table) -> bytes:
    buffer = pa.BufferOutputStream()
    # Steps between whole numbers take half the room of compressing them, and less time.
    stepwise = {field.name: "DELTA_BINARY_PACKED" for field in table.schema if pa.types.is_integer(field.type)}
    pq.write_table(
        table.combine_chunks(),
        buffer,
        store_schema=False,
        use_dictionary=REPETITIVE,
        column_encoding=stepwise or None,
        compression="none" if stepwise else "snappy",
        write_statistics=False,
    )
    return bytes(buffer.getvalue().to_pybytes())


def read(content: bytes, columns: Sequence[str] | None = None, coded: Sequence[str] = ()) -> pa.Table:
    """Those of the columns that a table has. Where it is quicker, the `coded` ones come as dictionaries."""
    if small_tables.is_small(content):
        table = small_tables.decode(content)
        held = set(table.schema.names)
        return table if columns is None else table.select([name for name in columns if name in held])
    about = pq.read_metadata(pa.BufferReader(content))
    present = [name for name in coded if name in about.schema.names]
    file = pq.ParquetFile(pa.BufferReader(content), metadata=about, read_dictionary=present)
    return file.read(columns, use_threads=False)


def _is_small(name: str) -> bool:
    """Such a name ends in the number of rows, after the digest and the size."""
    return name.count("-") == 2


def size_of(name: str) -> int:
    return int(name.split("-")[1])


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}-{len(content)}"
