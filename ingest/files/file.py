"""One input file, wherever it lies: on disk, in an archive or compressed."""

import io
import json
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from chardetng_py import EncodingDetector

from studylens.ingest.errors import InputError
from studylens.ingest.files import limits

HEAD_BYTES = 64 * 2**10
_SAMPLE_BYTES = 2 * 2**20
_PYTHON_NAMES = {"Big5": "cp950", "EUC-KR": "cp949", "GBK": "gb18030", "Shift_JIS": "cp932"}


@dataclass(eq=False)
class File:
    name: str
    """How messages name it: `courses.zip/2026/logs.csv`."""
    open: Callable[[], IO[bytes]]
    """A new stream of its bytes. Damage to the archive around it is raised as an InputError."""
    scratch: Path
    modified: float | None = None
    named: bool = False
    """Whether the user named this very file, rather than what holds it."""
    path: Path | None = None
    allowance: limits.Allowance | None = None
    """That of the outermost archive around it."""
    doubt: str | None = None
    """Why a reader that might have been meant for it passed it by."""

    @classmethod
    def on_disk(
        cls, name: str, path: Path, scratch: Path, modified: float | None = None, named: bool = False
    ) -> "File":
        return cls(name, lambda: path.open("rb"), scratch, modified, named, path)

    @property
    def basename(self) -> str:
        """In lower case, and without the `.gz` of a compressed file."""
        return PurePosixPath(self.name).name.lower().removesuffix(".gz")

    @property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        with self.open() as stream:
            sample = stream.read(_SAMPLE_BYTES)
        if (marked := json.detect_encoding(sample)) != "utf-8":  # chardetng leaves byte-order marks to its caller
            return marked
        detector = EncodingDetector()
        detector.feed(sample, last=False)
        name = detector.guess(tld=None, allow_utf8=True)
        return _PYTHON_NAMES.get(name, name)

    @property
    def head_text(self) -> str:
        """The beginning as text, to recognise the file by. It may end in the middle of a line."""
        return _head_text(self)

    def text(self) -> IO[str]:
        """A text stream with line ends left as they are, which is what the csv module wants."""
        return io.TextIOWrapper(self.open(), encoding=self.encoding, errors="replace", newline="")

    def lines(self) -> Iterator[str]:
        """Lines with their ends, be they LF, CRLF or CR."""
        with self.text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise self.error(f"is longer than the limit of {limits.LINE_CHARACTERS:,} characters", number)
                yield line

    def whole(self, limit: int = limits.DOCUMENT_BYTES) -> bytes:
        with self.open() as stream:
            content = stream.read(limit + 1)
        if len(content) > limit:
            raise self.error(f"is larger than the limit of {limits.spelt(limit)} for a file of its kind")
        return content

    def toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(io.TextIOWrapper(io.BytesIO(self.whole()), self.encoding, "replace").read())
        except tomllib.TOMLDecodeError as error:
            raise self.error(f"is not valid TOML: {error}") from None
        except RecursionError:
            raise self.error("is nested too deeply") from None

    def local(self) -> Path:
        """A path on disk, for libraries that need one. A packed file is first copied to the scratch folder."""
        if self.path is None:
            with self.open() as stream, tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
                shutil.copyfileobj(stream, copy, 2**20)
            self.path = Path(copy.name)
        return self.path

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}' if line else ''}: {cause}")


@lru_cache(256)  # a folder may hold more files than there is memory for the heads of
def _head_text(file: File) -> str:
    with file.text() as stream:
        return stream.read(HEAD_BYTES)
