"""The rows of a table, of JSON Lines or of a web server's access log, all in one form."""

import re
from collections.abc import Iterator
from itertools import islice

from studylens.ingest.files import sheets
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import first_objects, objects, word
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.mapped.mapping import Mapping, Row, flattened

_QUOTED = r'(?:[^"\\]|\\.)*'
_COMMON = re.compile(
    rf'(?:\S+ )?(?P<remoteaddr>\S+) \S+ (?P<remoteuser>[^\[]*?) \[(?P<timelocal>[^\]]+)\] "(?P<request>{_QUOTED})" '
    rf'(?P<status>\d{{3}})(?: \S+)?(?: "(?P<referer>{_QUOTED})" "(?P<agent>{_QUOTED})")? ?(?P<extra>.*)'
)
_LOCAL_TIME = re.compile(r"(\d\d?)/([A-Za-z]{3})/(\d{4}):(\S+) ?([+-]\d{4})?")
_MONTHS = {
    name: number
    for number, name in enumerate(
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], 1
    )
}
_ROW_NUMBERS = {"", "no", "row", "rownumber", "unnamed0"}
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

    def rows(self) -> Iterator[Row | None]:
        """None for a line that is not in the file's format."""
        for row in self._requests() if self.is_access_log else self._objects() if self.is_json else self._cells():
            self.columns.update(row or ())
            yield row

    def _cells(self) -> Iterator[Row]:
        for table in sheets.tables(self.file, self._is_header):
            names = list(map(plain, table.header))
            self.columns.update(names)
            for _, cells in table.rows:
                yield dict(zip(names, cells, strict=False))

    def _objects(self) -> Iterator[Row | None]:
        for values in objects(self.file):
            yield (
                None
                if values is None
                else {name: word(value) or sheets.cell_text(value) for name, value in flattened(values).items()}
            )

    def _requests(self) -> Iterator[Row | None]:
        pattern = _line_pattern(self._format)
        for line in self.file.lines():
            if line := line.strip(" \t\r\n\0\ufeff"):
                match = pattern.fullmatch(line)
                yield match and _request(
                    {name: "" if value in (None, "-", '""') else value for name, value in match.groupdict().items()}
                )


def content(row: Row, time_columns: list[str]) -> str:
    """What makes two rows the same whatever the mapping's rules say, so that mending a rule counts nothing twice."""
    own = (
        f"{name}={value}"
        for name, value in sorted(row.items())
        if value and name not in _ROW_NUMBERS and name not in time_columns
    )
    return "\x1f".join(own).casefold()


def _request(row: Row) -> Row:
    if "request" in row:
        row["method"], row["url"], *_ = [*row["request"].split(" "), ""]
    if time := _LOCAL_TIME.fullmatch(row.get("timelocal", "")):
        row["timelocal"] = f"{time[3]}-{_MONTHS.get(time[2].lower(), 0):02}-{time[1]:0>2}T{time[4]}{time[5] or ''}"
    return row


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
