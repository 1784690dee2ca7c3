"""Finding a log's columns, in a table or in Moodle's JSON."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from operator import itemgetter

from studylens.ingest.errors import InputError
from studylens.ingest.files.dates import split_time
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import document_objects
from studylens.ingest.files.sheets import cell_text, has_header, plain, sheets, tables
from studylens.ingest.sources.moodle.terms import language_of, words

COLUMNS = ("time", "user", "affected", "context", "component", "event", "description", "origin")
"""In Moodle's order."""
_ALSO_CALLED = {
    "time": "date datetime timecreated timestamp",
    "user": "user fullname name student username userid studentid anonid pseudonym",
    "affected": "relatedfullnameuser",
    "context": "context",
    "event": "event",
}
_JSON_START = re.compile(r'\s*(\[\s*){1,2}\{\s*"')


@dataclass
class Log:
    name: str
    language: str
    rows: Iterator[tuple[str, ...]]
    """With a cell for each of COLUMNS."""


def is_log(file: File) -> bool:
    if _is_json(file):
        return _is_header(_json_keys(file))
    return has_header(file, _is_header) or has_header(file, _is_row)


def logs(file: File) -> Iterator[Log]:
    if _is_json(file):
        keys = _json_keys(file)
        rows = ([cell_text(record.get(key)) for key in keys] for record in document_objects(file))
        yield _log(file, file.name, keys, rows)
    elif has_header(file, _is_header):
        for table in tables(file, _is_header):
            yield _log(file, table.name, table.header, (cells for _, cells in table.rows))
    else:
        # Headings in a language that we lack, or none: Moodle's order of columns and its English descriptions do.
        for name, lines in sheets(file):
            padded = (cells + [""] * len(COLUMNS) for _, cells in lines)
            if first := next(filter(_is_row, padded), None):
                yield Log(name, "", (tuple(cells[: len(COLUMNS)]) for cells in chain([first], padded)))


def _log(file: File, name: str, header: list[str], rows: Iterator[list[str]]) -> Log:
    places = _places(header)
    if "time" not in places:
        raise file.error("looks like a Moodle log, but has no Time column")
    if not places.keys() & {"user", "description"}:
        raise file.error("does not say who did what: it needs the column User full name or Description")
    headings = list(map(plain, header))
    if "date" in headings and (day := headings.index("date")) != (clock := places["time"]):
        rows = (_with_day(cells, day, clock) for cells in rows)
    pick = itemgetter(*(places.get(column, -1) for column in COLUMNS))
    return Log(name, language_of(header), (pick([*cells, ""]) for cells in rows))


def _with_day(cells: list[str], day: int, clock: int) -> list[str]:
    """For a Time column that was split in two."""
    if not split_time(cells[clock])[0].strip():
        cells[clock] = f"{cells[day]} {cells[clock]}"
    return cells


@cache
def _headings() -> dict[str, str]:
    return {term: column for column in COLUMNS for term in words(column)}


def _places(header: list[str]) -> dict[str, int]:
    headings = list(map(plain, header))
    places = {_headings()[term]: place for place, term in reversed(list(enumerate(headings))) if term in _headings()}
    for column, others in _ALSO_CALLED.items():
        if column not in places and (found := [term for term in others.split() if term in headings]):
            places[column] = headings.index(found[0])
    return places


def _is_header(cells: list[str]) -> bool:
    moodles = {_headings().get(plain(cell)) for cell in cells} - {None}
    says_what = not moodles.isdisjoint({"event", "description"})
    return says_what and (len(moodles) >= 3 or moodles == {"time", "description"} or {"user", "event"} <= moodles)


def _is_row(cells: list[str]) -> bool:
    described = len(cells) > 6 and cells[6].startswith("The user with id '")
    return described and split_time(cells[0])[0] not in ("", cells[0])


def _is_json(file: File) -> bool:
    return bool(_JSON_START.match(file.head_text))


def _json_keys(file: File) -> list[str]:
    """Those of the first record. Moodle makes them from the headings, so they follow the language too."""
    with suppress(InputError):
        return list(next(document_objects(file), {}))
    return []
