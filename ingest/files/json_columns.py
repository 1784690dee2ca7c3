"""The records of JSON and JSON Lines files as a column of texts, for DuckDB to take apart."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.files import limits, text_columns
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import WRAPPER, document_objects, embedded, is_document

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_OPENING = re.compile(rf"\s*(?:(?:\[\s*)+|{WRAPPER})".encode())
"""Of a list of records, which may go on for ever."""
_IS_MARK = bytes(byte in b'"[]{},' for byte in range(256))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def records(db: "DuckDBPyConnection", files: Sequence[File], wrappers: Sequence[str]) -> Iterator[pa.Table]:
    """`part`, a place in `files`, and `text`: valid JSON, or unknown for a line that is not.

    A list gives its items, and an object that has one of the keys in `wrappers` gives what it holds there. If that
    is under `statement`, the object is its `wrapper`.
    """
    tables = (
        pa.table({"part": np.full(len(texts), part, np.int32), "text": texts})
        for part, file in enumerate(files)
        for texts in (_values(file, wrappers) if is_document(file) else _lines(file))
    )
    checked: set[File] = set()

    def mended(part: int, text: str) -> str | None:
        """Python takes what DuckDB does not: a raw tab, half an emoji, or the rest of a spliced line."""
        if is_document(file := files[part]) and file not in checked:
            checked.add(file)
            deque(document_objects(file), maxlen=0)  # if the file is at fault, this names the line
        try:
            found = json.loads(text, strict=False) if file in checked else embedded(text)
        except ValueError:
            found = None
        return None if found is None else json.dumps(found, ensure_ascii=False).encode(errors="replace").decode()

    for chunk in text_columns.gathered(tables):
        yield _unwrapped(db, _valid(db, chunk, mended), wrappers)


def _valid(db: "DuckDBPyConnection", chunk: pa.Table, mended: Callable[[int, str], str | None]) -> pa.Table:
    broken = db.from_arrow(chunk).select("NOT json_valid(text)").to_arrow_table()[0].combine_chunks()
    if not broken.true_count:
        return chunk
    texts = pa.array([mended(row["part"], row["text"]) for row in chunk.filter(broken).to_pylist()], pa.string())
    return chunk.set_column(1, "text", pc.replace_with_mask(chunk["text"], broken, texts))


def _unwrapped(db: "DuckDBPyConnection", chunk: pa.Table, wrappers: Sequence[str]) -> pa.Table:
    places = [f"$.{key}" for key in wrappers]
    holds = f"list_transform(json_type(text, {places}), lambda kind: kind IN ('ARRAY', 'OBJECT'))"
    inside = f"{places}[list_position({holds}, true)]" if wrappers else "NULL"
    path = f"CASE WHEN starts_with(text, '[') THEN '$' ELSE {inside} END"
    around = "CASE WHEN path = '$.statement' THEN text ELSE wrapper END"
    chunk = chunk.append_column("wrapper", pa.nulls(len(chunk), pa.string()))
    for _ in range(limits.NESTING):
        paths = db.from_arrow(chunk).select(path).to_arrow_table()[0]
        if paths.null_count == len(paths):
            break
        inner = db.from_arrow(chunk.append_column("path", paths)).select(
            f"part, {around} AS wrapper,"
            " CASE WHEN path <> '$' THEN json_extract(text, path)::VARCHAR ELSE text END AS text"
        )
        items = "CASE WHEN starts_with(text, '[') THEN json_extract(text, '$[*]')::VARCHAR[] ELSE [text] END"
        chunk = inner.select(f"part, unnest({items}) AS text, wrapper").to_arrow_table()
    return chunk


def _lines(file: File) -> Iterator[pa.Array]:
    """From their first object on, as loggers put a header in front."""
    for texts in text_columns.lines(file):
        plain = pc.all(pc.starts_with(texts, "{")).as_py()
        yield (
            texts if plain else pc.replace_substring_regex(texts, r"^[^{]*?((?:\[ ?)?\{|$)", r"\1", max_replacements=1)
        )


def _values(file: File, wrappers: Sequence[str]) -> Iterator[pa.Array]:
    """The outermost values of a document. A long list comes as several shorter ones, each closed and opened again."""
    rest = b""
    with file.text() as stream:
        while text := stream.read(max(text_columns.BLOCK, len(rest))):
            block = rest + text.encode()
            places, marks, depths = _structure(block)
            ends = places[(depths == 0) & (_STEP[marks] < 0)] + 1
            start = ends[-1] if len(ends) else 0
            yield text_columns.filled(text_columns.pieces(block[:start], ends))
            rest = block[start:]
            if (opening := _OPENING.match(rest)) and (not opening["key"] or opening["key"].decode() in wrappers):
                level = _structure(opening[0])[2][-1]
                commas = places[(marks == ord(",")) & (depths == level) & (places >= start + opening.end())]
                closing = b"]}" if opening["key"] else b"]" * level
                if len(commas) and (depths[(places >= start + opening.end()) & (places < commas[-1])] >= level).all():
                    yield pa.array([block[start : commas[-1]].lstrip() + closing], pa.string())
                    rest = opening[0] + block[commas[-1] + 1 :]
            if len(rest) > limits.DOCUMENT_BYTES:
                raise file.error(f"has a value larger than the limit of {limits.spelt(limits.DOCUMENT_BYTES)}")
            if depths.max(initial=0) > limits.NESTING:
                raise file.error(f"is nested deeper than the limit of {limits.NESTING} levels")
    yield text_columns.filled(pa.array([rest], pa.string()))


def _structure(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The brackets and commas that are outside strings: their places, themselves, and the depth after each."""
    unescaped = text.replace(b"\\\\", b"  ").replace(b'\\"', b"  ") if b"\\" in text else text
    places = np.flatnonzero(np.frombuffer(unescaped.translate(_IS_MARK), bool))
    marks = np.frombuffer(unescaped, np.uint8)[places]
    is_quote = marks == ord('"')
    outside = np.flatnonzero(~(is_quote | np.logical_xor.accumulate(is_quote)))
    return places[outside], marks[outside], _STEP[marks[outside]].cumsum()
