"""Spreadsheets as tables of text. Loading one is slow, so it is done once and the cells wait in the scratch folder."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from studylens.ingest.files import limits
from studylens.ingest.files.file import File

WORKBOOK_BYTES = 2**30
"""Unpacked. A sheet is held whole, so its size is limited where a CSV's is not."""
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 300, 1_000_000
_LEAST_AREA, _BYTES_A_CELL = 4_000_000, 8
"""Every cell between a sheet's corners takes memory. It may span this many, or one for every so many of its bytes."""
_XLSX_VALUE = re.compile(rb""" r=["']([A-Z]{1,3})(\d{1,7})["'][^<>/]*>\s*<(?:\w+:)?(?:v|is|f)\b""")
_XLSX_BEYOND_Z = re.compile(rb'r="[A-Z][A-Z]')
_XLSX_ROW = re.compile(rb'row r="(\d{1,7})"')
_ODS_GAP = re.compile(rb'-repeated="\d{3}')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*)>")
_ODS_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')

_loaded: WeakKeyDictionary[File, dict[str, Path]] = WeakKeyDictionary()


def is_workbook(file: File) -> bool:
    head = file.head
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return file.basename.endswith(".xls")
    if not head.startswith(b"PK\x03\x04"):
        return False
    try:
        with zipfile.ZipFile(file.local()) as archive:
            return b"opendocument.spreadsheet" in head[:200] or "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        raise file.error("cannot be opened; it may be damaged or cut short") from None


def worksheets(file: File) -> Iterator[tuple[str, Iterator[pa.RecordBatch]]]:
    """Each sheet's name, and its rows from the first on."""
    if file not in _loaded:
        _loaded[file] = _load(file)
    return ((name, _batches(path)) for name, path in _loaded[file].items())


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as stream:
        yield from pa.ipc.open_stream(stream)


def _load(file: File) -> dict[str, Path]:
    folder, paths = Path(mkdtemp(dir=file.scratch)), {}
    try:
        _check_size(file)
        with file.local().open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            for number, name in enumerate(book.sheet_names):
                label = f"{file.name} [{name}]" if len(book.sheet_names) > 1 else file.name
                paths[label] = folder / str(number)
                _save(book.get_sheet_by_name(name, load_merged_cells=False), paths[label])
    except (CalamineError, zipfile.BadZipFile) as error:
        raise file.error(f"cannot be read as a spreadsheet: {error}") from None
    return paths


def _save(sheet: CalamineSheet, path: Path) -> None:
    rows = sheet.iter_rows() if sheet.height else iter([])
    schema = pa.schema((str(place), pa.string()) for place in range(sheet.width))
    # A few rows at a time stay in the processor's cache, which makes this three times quicker.
    few = iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])
    batches = (pa.record_batch([_as_text(cells) for cells in zip(*some, strict=True)], schema) for some in few)
    with pa.ipc.new_stream(str(path), schema) as writer:
        while many := list(islice(batches, _CELLS_AT_ONCE // (_ROWS_AT_ONCE * (sheet.width + 1)) + 1)):
            writer.write_batch(pa.concat_batches(many))


def _as_text(cells: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(cells, pa.string())
    except pa.ArrowTypeError:
        return pa.array(map(cell_text, cells), pa.string())


def cell_text(value: Any) -> str:
    """A spreadsheet's or JSON's value as a CSV would hold it."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime | date):
        return value.isoformat()
    return "" if value is None else str(value)


def _check_size(file: File) -> None:
    if not file.head.startswith(b"PK"):
        return
    with zipfile.ZipFile(file.local()) as archive:
        limit = min(WORKBOOK_BYTES, limits.unpacked_limit(file.local().stat().st_size))
        if sum(entry.file_size for entry in archive.infolist()) > limit:
            raise file.error(f"unpacks to more than the limit of {limits.spelt(limit)}; save it as CSV")
        for entry in archive.infolist():
            allowed = max(_LEAST_AREA, entry.file_size // _BYTES_A_CELL)
            if entry.filename == "content.xml":
                _refuse_strays(file, _ods_cells(archive.read(entry)), allowed)
            elif re.fullmatch(r"xl/worksheets/[^/]+", entry.filename):
                _refuse_strays(file, _xlsx_cells(archive.read(entry), allowed), allowed)


def _refuse_strays(file: File, cells: Iterator[tuple[int, int]], allowed: int) -> None:
    lowest = widest = (0, 0)
    for row, column in cells:
        if not row:
            lowest = widest = (0, 0)
        lowest, widest = max(lowest, (row, column)), (row, column) if column > widest[1] else widest
        if lowest[0] * widest[1] > allowed:
            # A stray in a far column may come first, and only the rows of the table make it costly.
            row, column = widest if widest[1] > 256 and widest[0] < row else (row, column)
            raise file.error(
                f"cell {_letters(column)}{row} lies far from the rest of its sheet; delete it, or save the table as CSV"
            )


def _xlsx_cells(xml: bytes, allowed: int) -> Iterator[tuple[int, int]]:
    """The row and column of each cell that has a value; none if the sheet's last row shows that it is small enough."""
    last = _XLSX_ROW.match(xml, max(xml.rfind(b'row r="'), 0))
    if last and 26 * int(last[1]) <= allowed and not _XLSX_BEYOND_Z.search(xml):
        return
    for cell in _XLSX_VALUE.finditer(xml):
        yield int(cell[2]), sum((letter - 64) * 26**place for place, letter in enumerate(reversed(cell[1])))


def _ods_cells(xml: bytes) -> Iterator[tuple[int, int]]:
    """Likewise, with (0, 0) before each sheet; none if no value comes after a long run of empty rows or cells."""

    def hides_a_value(gap: re.Match[bytes]) -> bool:
        tag = xml[xml.rfind(b"<", 0, gap.start()) : gap.start()]
        end = xml.find(b"</table:table>" if b"table-row" in tag else b"</table:table-row>", gap.end())
        return b"table-column" not in tag and xml.find(b"office:value-type", gap.start() - len(tag), end) >= 0

    if not any(map(hides_a_value, _ODS_GAP.finditer(xml))):
        return
    row = column = 0
    for tag in _ODS_TAG.finditer(xml):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            yield (row := 0), 0
        elif tag[1] == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"office:value-type" in tag[2]:
                yield row, column


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""
