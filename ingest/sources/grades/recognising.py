"""Telling a grade sheet or a list of participants from any other table."""

import re
from collections.abc import Collection
from functools import partial
from itertools import islice

from studylens.ingest.files.file import File
from studylens.ingest.files.sheets import Table, has_header, plain, tables
from studylens.ingest.sources.grades.matching import Keys
from studylens.ingest.sources.grades.sheet import finality_of, states_a_grade

_ROWS_JUDGED = 2000
_MOMENT = re.compile(r"\d:\d\d|^\d{4}-\d\d-\d\d$|^1\d{9}(?:\d{3}|\.\d+)?$")
_DEED = re.compile("(?:event|action|verb|operation|request|page)(?:type|name|url)?|ur[il]|path")
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_NO_KEY = "has no column Name, User ID or Email, as a grade sheet needs; a platform's log needs a mapping.toml"
_PROSE_AND_CODE = (".md", ".rst", ".html", ".py", ".r", ".ipynb", ".json", ".jsonl", ".xml", ".toml", ".sql")


def is_header(cells: list[str], own: Collection[str]) -> bool:
    headings = [cell for cell in cells if cell]
    # A line above the header, such as "Name: | Statistics", is no header.
    return len(headings) > 1 and bool(Keys.find(cells, own)) and not headings[0].endswith(":")


def is_sheet(file: File, own: Collection[str]) -> bool:
    has_key = partial(is_header, own=own)
    if file.basename.endswith(_PROSE_AND_CODE):
        return False
    if not has_header(file, has_key):
        if file.basename.endswith(_TABLES) and has_header(file, lambda cells: len(cells) > 1):
            file.doubt = file.doubt or _NO_KEY
        return False
    # Another reader has seen a log in it that it lacks the settings for.
    if file.doubt and not has_header(file, _names_a_grade):
        return False
    if all(_is_log(table, own) for table in tables(file, has_key)):
        file.doubt = file.doubt or "looks like a platform's log; a mapping.toml beside it has to say what its rows mean"
        return False
    return True


def _is_log(table: Table, own: Collection[str]) -> bool:
    """A sheet has a row for each person. A log has a time in each row, and people come back."""
    rows, keys = [cells for _, cells in islice(table.rows, _ROWS_JUDGED)], Keys.find(table.header, own)
    others = (place for place in range(len(table.header)) if place not in keys)
    if not any(2 * sum(bool(_MOMENT.search(cells[place])) for cells in rows) > len(rows) for place in others):
        return False
    people = len({tuple(cells[place] for place in keys.name or keys.codes) for cells in rows})
    come_back, says_what = 2 * people <= len(rows), any(_DEED.fullmatch(plain(cell)) for cell in table.header)
    return come_back and says_what if _names_a_grade(table.header) else come_back or says_what


def _names_a_grade(cells: list[str]) -> bool:
    return any(finality_of(cell) or states_a_grade(cell) for cell in cells)
