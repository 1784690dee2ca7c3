"""Finding a log's columns, in a table or in Moodle's JSON."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.errors import InputError
from studylens.ingest.files.dates import split_time, split_times
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import document_objects
from studylens.ingest.files.sheet_columns import LongTable, Piece, long_tables, pieces_of
from studylens.ingest.files.sheets import has_header, plain
from studylens.ingest.files.workbooks import cell_text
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
    pieces: Iterator[dict[str, pa.DictionaryArray]]
    """Each with all of COLUMNS."""


def is_log(file: File) -> bool:
    if _is_json(file):
        return _is_header(_json_keys(file))
    return has_header(file, _is_header) or has_header(file, _is_row)


def logs(file: File) -> Iterator[Log]:
    if _is_json(file):
        keys = _json_keys(file)
        places = _checked_places(file, keys)
        rows = ([cell_text(record.get(keys[place])) for place in places.values()] for record in document_objects(file))
        yield Log(file.name, language_of(keys), _named(places, pieces_of(rows, len(places))))
    elif has_header(file, _is_header):
        for table in long_tables(file, _is_header):
            places = _checked_places(file, table.first_row)
            yield Log(table.name, language_of(table.first_row), _named(places, table.pieces(list(places.values()))))
    else:
        # Headings in a language that we lack, or none: Moodle's order of columns and its English descriptions do.
        for table in long_tables(file, _is_row, len(COLUMNS), within=None):
            yield Log(table.name, "", _named(COLUMNS, table.pieces(range(len(COLUMNS)), has_header=False)))


def _checked_places(file: File, header: list[str]) -> dict[str, int]:
    places = _places(header)
    if "time" not in places:
        raise file.error("looks like a Moodle log, but has no Time column")
    if not places.keys() & {"user", "description"}:
        raise file.error("does not say who did what: it needs the column User full name or Description")
    headings = list(map(plain, header))
    if "date" in headings and headings.index("date") != places["time"]:
        places["day"] = headings.index("date")
    return dict(sorted(places.items(), key=itemgetter(1)))


def _named(names: Collection[str], pieces: Iterator[Piece]) -> Iterator[dict[str, pa.DictionaryArray]]:
    for piece in pieces:
        blank = pa.DictionaryArray.from_arrays(np.zeros(len(piece[0]), np.int32), [""])
        cells = dict.fromkeys(COLUMNS, blank) | dict(zip(names, piece, strict=True))
        if "day" in cells:  # a Time column that was split in two
            day, clock = cells.pop("day").dictionary_decode(), cells["time"].dictionary_decode()
            lacks_day = split_times(clock)["day"].str.strip().eq("").to_numpy(bool)
            cells["time"] = pc.if_else(
                lacks_day, pc.binary_join_element_wise(day, clock, " "), clock
            ).dictionary_encode()
        yield cells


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


def json_table(file: File) -> LongTable | None:
    """A list of records, with the keys of the first for a header."""
    if not _is_json(file):
        return None
    keys = _json_keys(file)

    def pieces() -> Iterator[Piece]:
        rows = ([cell_text(record.get(key)) for key in keys] for record in document_objects(file))
        for piece in pieces_of(rows, len(keys)):
            yield [column.dictionary_decode() for column in piece]

    return LongTable(file.name, keys, pieces())


def _json_keys(file: File) -> list[str]:
    """Those of the first record. Moodle makes them from the headings, so they follow the language too."""
    with suppress(InputError):
        return list(next(document_objects(file), {}))
    return []
