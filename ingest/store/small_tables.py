"""Small tables, kept together in one SQLite file.

Most courses are small. A Parquet file for each of their tables would make tens of thousands of files, and opening one
takes longer than reading a thousand rows. Arrow's own format takes a tenth of that time.
"""

import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import RLock

import pyarrow as pa

FILE_NAME = "small.sqlite"
MOST_ROWS = 2000
_MARK, _CODEC = b"ARZ1", pa.Codec("zstd", 1)
_HEAD = len(_MARK) + 8
_MOST_WAITING = 2000


def is_small(content: bytes) -> bool:
    return content.startswith(_MARK)


def encode(table: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        # A copy, as Arrow pads a slice with the bytes of the rows after it, which no erasure would find.
        writer.write_batch(pa.concat_batches(table.to_batches()))
    plain = stream.getvalue()
    return bytes(_MARK + plain.size.to_bytes(8) + _CODEC.compress(plain, asbytes=True))


def decode(content: bytes) -> pa.Table:
    size = int.from_bytes(content[len(_MARK) : _HEAD])
    return pa.ipc.open_stream(_CODEC.decompress(content[_HEAD:], size)).read_all()


class SmallTables:
    """Contents by name. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._waiting: dict[str, bytes] = {}
        self._reader: sqlite3.Connection | None = None
        self._turn = RLock()

    def get(self, name: str) -> bytes | None:
        """None if it is not there, or the file is damaged."""
        with self._turn:
            if name in self._waiting or not (self._reader or self.path.exists()):
                return self._waiting.get(name)
            self._reader = self._reader or sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            with _unless_damaged():
                found = self._reader.execute(
                    "SELECT CAST(content AS BLOB) FROM tables WHERE name = ?", [name]
                ).fetchall()
                return found[0][0] if found else None
            return None

    def add(self, name: str, content: bytes) -> None:
        with self._turn:
            self._waiting[name] = content
            if len(self._waiting) >= _MOST_WAITING:
                self.flush()

    def flush(self) -> None:
        with self._turn:
            if self._waiting:
                with self._writing() as db:
                    db.executemany("REPLACE INTO tables VALUES (?, ?)", self._waiting.items())
                self._waiting.clear()

    def keep_only(self, names: Collection[str]) -> None:
        if self.path.exists():
            with self._turn, self._writing() as db:
                gone = [row for row in db.execute("SELECT name FROM tables").fetchall() if row[0] not in names]
                db.executemany("DELETE FROM tables WHERE name = ?", gone)

    def mend(self, names: Iterable[str]) -> None:
        """A damaged file gives way to one with those of these tables that can still be read."""
        with self._turn:
            salvaged = SmallTables(self.path.with_name("salvaged"))
            shutil.rmtree(salvaged.path.parent, ignore_errors=True)  # left by a run that was killed
            if not self.path.exists() or self._is_sound():
                return
            for name in names:
                if content := self.get(name):
                    salvaged.add(name, content)
            with salvaged._writing():
                salvaged.flush()
            self._reader = None
            salvaged.path.replace(self.path)
            salvaged.path.parent.rmdir()

    def _is_sound(self) -> bool:
        with closing(sqlite3.connect(self.path, timeout=60)) as db, _unless_damaged():
            # The quick check passes a file whose index has lost a name, or whose columns have other names.
            found = db.execute("PRAGMA integrity_check").fetchall()
            odd = db.execute(
                "SELECT 1 FROM tables WHERE typeof(name) != 'text' OR typeof(content) != 'blob'"
            ).fetchall()
            return found == [("ok",)] and not odd
        return False

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
            db.execute("PRAGMA secure_delete = ON")  # or an erased learner's rows would stay in the file's free pages
            db.execute("CREATE TABLE IF NOT EXISTS tables (name TEXT PRIMARY KEY, content BLOB)")
            yield db


@contextmanager
def _unless_damaged() -> Iterator[None]:
    """A busy file or a failing disk is no damage, and stops the run."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
            raise
