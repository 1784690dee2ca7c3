"""Tables as people save them: CSV with any separator, or a spreadsheet, perhaps with blank rows and a title."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from weakref import WeakKeyDictionary

import pyarrow as pa

from studylens.ingest.files import limits
from studylens.ingest.files.file import File
from studylens.ingest.files.workbooks import cell_text as cell_text
from studylens.ingest.files.workbooks import is_workbook, worksheets

Row = tuple[int, list[str]]
"""A line or row number, from 1, and the trimmed text of each cell."""

ROWS_BEFORE_HEADER = 30
_MISREAD_MARK = re.compile(r"^(?:ï»¿|Ã¯Â»Â¿|Ã¯\.\.|ï\.\.|i_(?=time$)|ď\.ż|п\.ї|Ôªø|X\.U\.FEFF\.|<U\+FEFF>|X\.\.\.)")
"""A byte-order mark that a program took for part of the first heading, and saved so."""
_SEPARATORS = "\t;,|"
_END = "\ufffe"  # never part of a text

csv.field_size_limit(limits.LINE_CHARACTERS)
_beginnings: WeakKeyDictionary[File, list[list[list[str]]]] = WeakKeyDictionary()


@dataclass
class Table:
    file: File
    name: str
    """The file's, with the sheet's if there are several."""
    header: list[str]
    rows: Iterator[Row]
    """Those below the header, at least as wide as it. Blank rows and repeats of the header are skipped."""


@lru_cache(2**16)
def plain(text: str) -> str:
    """Only the letters and digits, without case or accents: the form in which headings and terms are compared."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def has_header(file: File, is_header: Callable[[list[str]], object]) -> bool:
    if file not in _beginnings:
        if is_workbook(file):
            found = [rows for _, rows in sheets(file)]
        else:
            found = [csv_rows(file, io.StringIO(file.head_text, newline=""), whole=False)]
        _beginnings[file] = [[cells for _, cells in islice(rows, ROWS_BEFORE_HEADER)] for rows in found]
    return any(is_header(cells) for sheet in _beginnings[file] for cells in sheet)


def tables(file: File, is_header: Callable[[list[str]], object]) -> Iterator[Table]:
    """The table of each sheet that has such a header. Read each one's rows before asking for the next."""
    for name, rows in sheets(file):
        if header := next((cells for _, cells in islice(rows, ROWS_BEFORE_HEADER) if is_header(cells)), None):
            yield Table(file, name, header, _below(header, rows))


def sheets(file: File) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's name and its rows that are not blank."""
    if is_workbook(file):
        return ((name, _sheet_rows(batches)) for name, batches in worksheets(file))
    return iter([(file.name, csv_rows(file, file.lines()))])


def _below(header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if cells != header:
            yield line, cells + [""] * (len(header) - len(cells))


def csv_rows(file: File, lines: Iterable[str], whole: bool = True, first_line: int = 1) -> Iterator[Row]:
    reader = csv.reader(chain(lines, ["\n", _END]), delimiter=separator_of(file.head_text), skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            if row and row[-1].endswith(_END):
                if whole and row != [_END]:
                    raise file.error("a quotation mark is opened and never closed; the file may be cut short", line)
                return
            if any(cells := [cell.strip().lstrip("\ufeff") for cell in row]):
                yield line, _unmarked(cells) if line <= ROWS_BEFORE_HEADER else cells
            line = reader.line_num + first_line
    except csv.Error as error:
        raise file.error(f"cannot be read as CSV: {error}", line) from None


@lru_cache(16)
def separator_of(text: str) -> str:
    """The one that gives the most rows of one width."""

    def regularity(separator: str) -> tuple[int, int]:
        rows = islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 100)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(_SEPARATORS, key=regularity)


def _sheet_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Row]:
    pieces = (batch[start : start + 500] for batch in batches for start in range(0, len(batch), 500))
    rows = (row for piece in pieces for row in zip(*piece.to_pydict().values(), strict=True))
    for number, row in enumerate(rows, 1):
        if any(cells := [cell.strip() for cell in row]):
            yield number, _unmarked(cells) if number <= ROWS_BEFORE_HEADER else cells


def _unmarked(cells: list[str]) -> list[str]:
    """R may put a column of row names before it."""
    return [_MISREAD_MARK.sub("", cell) for cell in cells[:2]] + cells[2:]
