"""Files named after their content. A whole one is never written again, so a crash cannot spoil one in use."""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.tables import REPETITIVE, with_schema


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
        self.folder, self._suffix = folder, suffix

    def put(self, table: pa.Table) -> str:
        """Call `flush` before relying on the file."""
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
        return self.write(buffer.getvalue().to_pybytes())

    def write(self, content: bytes) -> str:
        path = self.path(name := _name(content))
        if not (path.is_file() and path.read_bytes() == content):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return name

    def flush(self, names: Iterable[str]) -> None:
        """All at once, which spares the disk a wait for each."""
        for name in names:
            with self.path(name).open("rb+") as file:
                os.fsync(file.fileno())

    def path(self, name: str) -> Path:
        return self.folder / (name + self._suffix)

    def is_whole(self, name: str) -> bool:
        try:
            return bool(self.content(name))
        except DamagedStoreError:
            return False

    def content(self, name: str) -> bytes:
        path = self.path(name)
        if path.is_file() and _name(content := path.read_bytes()) == name:
            return content
        raise DamagedStoreError(path)

    def checked_path(self, name: str) -> Path:
        self.content(name)
        return self.path(name)

    def get(self, name: str, schema: pa.Schema | None = None) -> pa.Table:
        table = pq.ParquetFile(pa.BufferReader(self.content(name))).read(use_threads=False)
        return table if schema is None else with_schema(table, schema)

    def keep_only(self, names: Collection[str]) -> None:
        for path in self.folder.glob("*-*"):
            if path.name.removesuffix(self._suffix) not in names:
                path.unlink()


def size_of(name: str) -> int:
    return int(name.partition("-")[2])


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:24]}-{len(content)}"
