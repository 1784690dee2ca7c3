"""The rows of a table, of JSON Lines or of a web server's access log, all in one form."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.files import sheets, text_columns
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import first_objects, objects
from studylens.ingest.files.sheet_columns import long_tables
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.mapped.mapping import Mapping, flattened

IS_BROKEN = "_is_broken"
"""The column that marks lines which are not in the file's format. No plain name begins so."""
_QUOTED = r'(?:[^"\\]|\\.)*'
_COMMON = re.compile(
    rf'(?:\S+ )?(?P<remoteaddr>\S+) \S+ (?P<remoteuser>[^\[]*?) \[(?P<timelocal>[^\]]+)\] "(?P<request>{_QUOTED})" '
    rf'(?P<status>\d{{3}})(?: \S+)?(?: "(?P<referer>{_QUOTED})" "(?P<agent>{_QUOTED})")? ?(?P<extra>.*)'
)
_DAY = re.compile(r"(\d\d?)/([A-Za-z]{3})/(\d{4})")
_MONTHS = {
    name: number
    for number, name in enumerate(
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], 1
    )
}
_OBJECTS_AT_ONCE = 20_000
_ACCESS_FIELDS = {"learner": ["remoteuser"], "time": ["timelocal"]}


def is_access_log(file: File, log_format: str | None = None) -> bool:
    pattern = _line_pattern(log_format)
    return any(pattern.fullmatch(line.strip()) for line in islice(file.head_text.splitlines(), 20))


class Layout:
    """How one file is to be read under a mapping, if it can be."""

    def __init__(self, file: File, mapping: Mapping) -> None:
        self.file, self._format = file, mapping.log_format
        sample = first_objects(file, 200)
        self.is_json = bool(sample) and not re.search(r'[,;\t]"\{""', file.head_text)
        self.is_access_log = is_access_log(file, mapping.log_format)
        self.fields = (_ACCESS_FIELDS if self.is_access_log else {}) | mapping.fields
        self._needed = {column for field in ("learner", "time") for column in self.fields.get(field, [])}
        if self.is_access_log:
            self.fits = True
        elif self.is_json:
            self.fits = "time" in self.fields and any(self._needed <= flattened(values).keys() for values in sample)
        else:
            self.fits = "time" in self.fields and sheets.has_header(file, self._is_header)
        tested = {column for rule in mapping.rules for column in rule.when}
        self.nearly_fits = (
            not self.fits and bool(tested) and sheets.has_header(file, lambda cells: tested <= set(map(plain, cells)))
        )
        """It is a table with every column that the rules test, and so was surely meant."""
        self.columns: set[str] = set()
        """Those met so far."""

    def _is_header(self, cells: list[str]) -> bool:
        return self._needed <= set(map(plain, cells))

    def pieces(self) -> Iterator[pa.Table]:
        """Columns of text under their plain names, and `IS_BROKEN`."""
        for piece in self._requests() if self.is_access_log else self._objects() if self.is_json else self._cells():
            self.columns.update(set(piece.column_names) - {IS_BROKEN})
            yield piece

    def _cells(self) -> Iterator[pa.Table]:
        for table in long_tables(self.file, self._is_header):
            names = list(map(plain, table.first_row))
            self.columns.update(names)
            for piece in table.pieces(range(len(names))):
                columns = {name: cells.dictionary_decode() for name, cells in zip(names, piece, strict=True)}
                yield pa.table(columns | {IS_BROKEN: np.zeros(len(piece[0]), bool)})

    def _objects(self) -> Iterator[pa.Table]:
        found = objects(self.file)
        while some := list(islice(found, _OBJECTS_AT_ONCE)):
            rows = [{name: _text(value) for name, value in flattened(values or {}).items()} for values in some]
            columns = {name: pa.array(texts, pa.string()) for name, texts in pd.DataFrame(rows, dtype="str").items()}
            yield pa.table(columns | {IS_BROKEN: [values is None for values in some]})

    def _requests(self) -> Iterator[pa.Table]:
        pattern = f"^(?:{_line_pattern(self._format).pattern})$"
        for chunk in text_columns.gathered(pa.table({"line": lines}) for lines in text_columns.lines(self.file)):
            found = pc.extract_regex(chunk["line"], pattern)
            columns = {
                field.name: pc.if_else(pc.is_in(values, pa.array(["-", '""'])), "", values).fill_null("")
                for field, values in zip(found.type, found.flatten(), strict=True)
            }
            if "request" in columns:
                columns["method"], rest = _cut(columns["request"], " ")
                columns["url"], _ = _cut(rest, " ")
            if "timelocal" in columns:
                columns["timelocal"] = _in_iso_form(columns["timelocal"])
            yield pa.table(columns | {IS_BROKEN: found.is_null()})


def _text(value: object) -> str:
    return sheets.cell_text(value).encode(errors="replace").decode()


def _cut(texts: pa.ChunkedArray, separator: str) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """What comes before the first separator, and what after it with one more at its end."""
    halves = pc.split_pattern(pc.binary_join_element_wise(texts, "", separator), separator, max_splits=1)
    return pc.list_element(halves, 0), pc.list_element(halves, 1)


def _in_iso_form(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """From 14/Mar/2026:11:00:00 +0100."""

    def iso(text: str) -> str | None:
        day = _DAY.fullmatch(text)
        return f"{day[3]}-{_MONTHS.get(day[2].lower(), 0):02}-{day[1]:0>2}" if day else None

    days, clocks = _cut(times, ":")
    clocks = pc.replace_substring(pc.ascii_rtrim(clocks, ":"), " ", "")
    return pc.coalesce(pc.binary_join_element_wise(text_columns.each(days, iso), clocks, "T"), times)


def _line_pattern(log_format: str | None) -> re.Pattern[str]:
    """From nginx's notation. Each variable runs up to the character that follows it."""
    if log_format is None:
        return _COMMON
    pieces = re.split(r"\$\{?([A-Za-z]\w*)\}?", log_format.strip())
    pattern, named = re.escape(pieces[0]), set()
    for name, after in zip(map(plain, pieces[1::2]), pieces[2::2], strict=True):
        value = _QUOTED if after.startswith('"') else f"[^{re.escape(after[0])}]*" if after else ".*"
        value = r"\S+ [+-]\d{4}" if name == "timelocal" else value
        pattern += (f"(?:{value})" if name in named else f"(?P<{name}>{value})") + re.escape(after)
        named.add(name)
    return re.compile(pattern)
