"""Text files as Arrow columns, a few megabytes at a time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.files import limits
from studylens.ingest.files.file import File

BLOCK = 2**20
"""Characters read at once. Blocks that fit the processor's cache are the quickest."""
BLANK = " \t\r\n\0\ufeff"
_TEXT = pa.string()
_CHUNK_BYTES, _CHUNK_ROWS = 64 * 2**20, 200_000


def lines(file: File) -> Iterator[pa.Array]:
    """Those that are not blank, without their ends, be they LF, CRLF or CR."""
    before = 0
    with file.text() as stream:
        while text := stream.read(BLOCK):
            text += stream.readline(limits.LINE_CHARACTERS + 1)
            block = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).encode()
            found = pieces(block, np.flatnonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n")) + 1)
            if len(text) > limits.LINE_CHARACTERS:
                lengths = pc.utf8_length(found).to_numpy()
                if len(long := np.flatnonzero(lengths > limits.LINE_CHARACTERS)):
                    cause = f"is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
                    raise file.error(cause, before + long[0] + 1)
            before += len(found)
            yield filled(found)


def pieces(text: bytes, cuts: np.ndarray) -> pa.Array:
    """As `np.split(text, cuts)`, for UTF-8."""
    offsets = np.r_[0, cuts, len(text)].astype(np.int32)
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))


def filled(texts: pa.Array) -> pa.Array:
    """Those that are not blank, trimmed."""
    texts = pc.utf8_trim(texts, BLANK)
    is_filled = pc.not_equal(texts, "")
    return texts.filter(is_filled) if is_filled.false_count else texts


def each(texts: pa.Array | pa.ChunkedArray, function: Callable[[str], object], kind: pa.DataType = _TEXT) -> pa.Array:
    """As `texts.map(function)`, with one call for each distinct text."""
    coded = (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).dictionary_encode()
    return pa.array(map(function, coded.dictionary.to_pylist()), kind).take(coded.indices)


def gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined into chunks that are worth a query, so that a thousand files cost no more than one."""
    held: list[pa.Table] = []
    size = rows = 0
    for table in (
        whole[start : start + _CHUNK_ROWS] for whole in tables for start in range(0, len(whole), _CHUNK_ROWS)
    ):
        held.append(table)
        size, rows = size + table.nbytes, rows + len(table)
        if size >= _CHUNK_BYTES or rows >= _CHUNK_ROWS:
            yield pa.concat_tables(held, promote_options="default")
            held, size, rows = [], 0, 0
    if held:
        yield pa.concat_tables(held, promote_options="default")
