"""The tables of `sheets`, for those with millions of rows: as whole columns, a piece at a time."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from studylens.ingest.files import limits
from studylens.ingest.files.file import File
from studylens.ingest.files.sheets import ROWS_BEFORE_HEADER, csv_rows, separator_of, sheets
from studylens.ingest.files.workbooks import is_workbook, worksheets

Piece = list[pa.DictionaryArray]
"""The trimmed text of each column. No dictionary holds a text twice."""

_CHARACTERS_AT_ONCE, _ROWS_AT_ONCE = 16 * 2**20, 50_000
_LINES_OF_A_CELL = 1000
_SPACE = " \t\r\n\v\f\xa0\u2009\u202f\u3000\ufeff"


@dataclass
class LongTable:
    name: str
    first_row: list[str]
    _columns: Iterator[Sequence[pa.Array]]

    def pieces(self, places: Sequence[int], has_header: bool = True) -> Iterator[Piece]:
        """These columns, without the header, its repeats, and rows in which they are all blank."""
        for columns in self._columns:
            piece = [_tidy(columns[place]) for place in places]
            skip = _rows_of(piece, [""] * len(places))
            if has_header:
                skip |= _rows_of(piece, [self.first_row[place] for place in places], or_marked=True)
            if not skip.all():
                yield [column.filter(~skip) for column in piece] if skip.any() else piece


def long_tables(
    file: File, is_first: Callable[[list[str]], object], least_width: int = 0, within: int | None = ROWS_BEFORE_HEADER
) -> Iterator[LongTable]:
    """That of each sheet which has such a first row `within` so many."""
    batches = dict(worksheets(file)) if is_workbook(file) else None
    for name, rows in sheets(file):
        if found := next((row for row in islice(rows, within) if is_first(row[1])), None):
            line, cells = found
            width = max(len(cells), least_width)
            pieces = _of_csv(file, line, width) if batches is None else _of_sheet(batches[name], line, width)
            yield LongTable(name, cells, pieces)


def pieces_of(rows: Iterable[Sequence[str]], width: int) -> Iterator[Piece]:
    return ([_tidy(column) for column in columns] for columns in _of_rows(iter(rows), width))


def _tidy(column: pa.Array) -> pa.DictionaryArray:
    coded = column.dictionary_encode()
    trimmed = pc.utf8_trim(coded.dictionary, _SPACE)
    return coded if trimmed.equals(coded.dictionary) else trimmed.dictionary_encode().take(coded.indices)


def _rows_of(piece: Piece, cells: list[str], or_marked: bool = False) -> np.ndarray:
    """With `or_marked`, the first cell may begin with whatever a byte-order mark was turned into."""
    same = np.ones(len(piece[0]), bool)
    for place, (column, cell) in enumerate(zip(piece, cells, strict=True)):
        compare = pc.ends_with if or_marked and not place else pc.equal
        if same.any():
            same &= compare(column.dictionary, cell).take(column.indices).to_numpy(zero_copy_only=False)
    return same


def _of_sheet(batches: Iterator[pa.RecordBatch], line: int, width: int) -> Iterator[Sequence[pa.Array]]:
    for batch in batches:
        rows, line = batch[line - 1 :], max(line - len(batch), 1)
        yield rows.columns + [pa.repeat("", len(rows))] * (width - rows.num_columns)


def _of_rows(rows: Iterator[Sequence[str]], width: int) -> Iterator[Sequence[pa.Array]]:
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        columns = [pa.array(cells, pa.string()) for cells in islice(zip_longest(*some, fillvalue=""), width)]
        yield columns + [pa.repeat("", len(some))] * (width - len(columns))


def _of_csv(file: File, line: int, width: int) -> Iterator[Sequence[pa.Array]]:
    separator, names = separator_of(file.head_text), [str(place) for place in range(width)]
    parsing = csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    typing = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    is_spaced = f'{separator} "' in file.head_text
    for first_line, text, is_closed in _whole_rows(file, line):
        try:
            reading = csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names)
            table = csv.read_csv(pa.py_buffer(text), reading, parsing, typing) if is_closed and not is_spaced else None
        except pa.ArrowInvalid:
            table = None
        if table is None:  # Arrow takes neither rows of different lengths nor a space before a quotation mark
            rows = csv_rows(file, io.StringIO(text.decode(), newline=""), first_line=first_line)
            yield from _of_rows((cells for _, cells in rows), width)
        else:
            yield from (batch.columns for batch in table.to_batches())


def _whole_rows(file: File, line: int) -> Iterator[tuple[int, bytes, bool]]:
    """From that line on: a piece's first line, its UTF-8, and whether its quotation marks come in pairs."""
    with file.text() as stream:

        def rest_of_line() -> bytes:
            if len(rest := stream.readline(limits.LINE_CHARACTERS + 1)) > limits.LINE_CHARACTERS:
                raise file.error(f"has a line longer than the limit of {limits.LINE_CHARACTERS:,} characters")
            return rest.encode()

        for _ in range(line - 1):
            rest_of_line()
        while text := stream.read(_CHARACTERS_AT_ONCE):
            parts = [text.encode(), rest_of_line()]
            quotes = sum(_count(part, '"') for part in parts)
            while quotes % 2 and len(parts) < _LINES_OF_A_CELL:
                parts.append(rest_of_line())
                quotes += parts[-1].count(b'"')
            yield line, (whole := b"".join(parts)), not quotes % 2
            line += _count(whole, "\n")


def _count(text: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))
