"""Answers to a learning-styles questionnaire: 44 or 55 choices of a or b, or the scores worked out from them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from typing import Any

from studylens.ingest.errors import InputError
from studylens.ingest.files import dates
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.directory import Directory, People
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage
from studylens.ingest.files.sheets import has_header, plain, tables
from studylens.ingest.questionnaire import ALL_ITEMS, ILS_ITEMS, sheet_scores
from studylens.ingest.sources.grades.matching import NOBODY, Keys, Match, listed, match_rows, own_keys
from studylens.ingest.sources.grades.sheet import Sheet, mark_in
from studylens.ingest.sources.moodle.terms import words
from studylens.ingest.tables import DIMENSIONS

_ITEM = re.compile(
    r"(?:q|question|item|i|ils|response|answer|p|pregunta|respuesta|frage|questao|domanda)?[\s_.#-]*0*([1-9]\d?)(?![\d/])",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\(?([ab])(?:[).:]\s*.*|\s+-\s.*)?", re.IGNORECASE | re.DOTALL)
_SCORE = re.compile(r"([+-]?\d{1,2})(?:[.,]0+)?|(\d{1,2})\s*([ab])|([ab])\s*(\d{1,2})", re.IGNORECASE)
_POLES = {
    "processing": ("active", "reflective"),
    "perception": ("sensing", "intuitive"),
    "input": ("visual", "verbal"),
    "understanding": ("sequential", "global"),
    "social": ("solitary", "social"),
}
_SCORE_HEADINGS = {
    heading + ending: dimension
    for dimension, (first, second) in _POLES.items()
    for heading in (dimension, first + second, first[:3] + second[:3], first[:3] + second[:3].replace("ver", "vrb"))
    for ending in ("", "score")
} | {"snsint": "perception", "sensitiveintuitive": "perception"}
_TIME_HEADINGS = {"timestamp", "date", "submitted", "submittedon", "completed", "completiontime"}
_BLANK = {"", "-", "?", "na", "n/a", "nan"}
_MOST_BLANKS, _ROWS_JUDGED = 2, 200


class _BadCellError(ValueError):
    pass


def _items(header: Sequence[str]) -> dict[int, int]:
    """The place of each numbered question."""
    found = {int(match[1]): place for place, cell in enumerate(header) if (match := _ITEM.match(cell))}
    return found if len(found) >= 40 else {}


def _scores(header: Sequence[str]) -> dict[str, int]:
    found = {_SCORE_HEADINGS[term]: place for place, term in enumerate(map(plain, header)) if term in _SCORE_HEADINGS}
    return found if len(found) >= 2 else {}


def _is_answers(cells: Sequence[str]) -> bool:
    many = len(cells) >= 40 and sum(bool(_CHOICE.fullmatch(cell)) for cell in cells) >= 30
    return many or any(len(cell) >= 40 and re.fullmatch(r"[abAB\s,-]+", cell) and cell.strip("-") for cell in cells)


def _worded_places(header: Sequence[str], rows: Sequence[list[str]]) -> list[int]:
    """A form tool saves the wording of each choice. Unlike a register's, such columns have two texts of their own."""
    texts = [{cells[place] for cells in rows if cells[place].lower() not in _BLANK} for place in range(len(header))]
    places = [n for n, own in enumerate(texts) if 0 < len(own) <= 2 and not any(map(mark_in, own))]
    items = [place for _, place in sorted(_items(header).items())]
    if len(items) in (ILS_ITEMS, ALL_ITEMS) and len(set(items) & set(places)) >= 40:
        is_worded = sum(len(header[place].split()) > 2 for place in items) >= 40
        return items if is_worded or len(set().union(*(texts[place] for place in items))) >= 40 else []
    places = [place for place in places if len(header[place].split()) > 2]
    return places if len(places) in (ILS_ITEMS, ALL_ITEMS) and len(set().union(*texts)) >= 40 else []


def _is_questionnaire(file: File, own: Collection[str]) -> bool:
    # A quiz's marks also come in numbered columns, so those have to hold answers.
    is_header = partial(_is_header, own=own)
    if has_header(file, _scores) or (has_header(file, _is_answers) and has_header(file, is_header)):
        return True
    return has_header(file, lambda cells: len(cells) > ILS_ITEMS and is_header(cells)) and any(
        _worded_places(table.header, [cells for _, cells in islice(table.rows, _ROWS_JUDGED)])
        for table in tables(file, is_header)
    )


def _is_header(cells: list[str], own: Collection[str]) -> bool:
    return bool(_items(cells) or _scores(cells) or (Keys.find(cells, own) and sum(map(bool, cells)) > 1))


def _claim(folder: Folder) -> list[File]:
    return [file for file in folder.files if _is_questionnaire(file, own_keys(folder))]


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    directory, people = ingestion.state(Directory), People()
    for course in directory.courses_near(folder, ingestion.batch):
        people.absorb(directory.of(course, ingestion.batch))
    for file in files:
        for table in tables(file, partial(_is_header, own=own_keys(folder))):
            sheet = Sheet.read(table, folder)
            if _scores(sheet.header) or any(_is_answers(cells) for _, cells in sheet.rows):
                _read_sheet(sheet, people, ingestion)
            elif places := _worded_places(sheet.header, [cells for _, cells in sheet.rows[:_ROWS_JUDGED]]):
                line, cell = next((line, cells[n]) for line, cells in sheet.rows for n in places if cells[n])
                raise InputError(
                    f"{sheet.name}, line {line}: the questionnaire's answer {cell[:20]!r} is neither a nor b;"
                    " begin each choice with a) or b)"
                )


def _read_sheet(sheet: Sheet, people: People, ingestion: Ingestion) -> None:
    if not sheet.keys:
        raise InputError(f"{sheet.name}: looks like a questionnaire, but has no column learner, name or email")
    tally = ingestion.batch.tally(sheet.name, "a questionnaire")
    places = _answer_places(sheet)
    matches = match_rows(sheet.keys, sheet.rows, people)
    found: dict[str, dict[str, Any]] = {}
    for match, time in sorted(zip(matches, _times(sheet, ingestion), strict=True), key=lambda pair: pair[1] or 0):
        learner = match.learner or _unseen(match, sheet.keys, people)
        if not learner:
            match.problem = match.problem or "no user id, and matches nobody in the logs read with it"
            tally.drop(match.problem)
            continue
        try:
            row = _answers(match.cells, places) if places else _finished(match.cells, _scores(sheet.header))
        except _BadCellError as error:
            raise InputError(f"{sheet.name}, line {match.line}: {error}") from None
        if all(row.get(dimension) is None for dimension in DIMENSIONS):
            tally.drop("too few answers")
            continue
        tally.drop("replaced by a later answer", learner in found)
        found[learner] = {"learner": learner, "source": "questionnaire", "time": time, **row}
    tally.kept += len(found)
    ingestion.batch.add("answers", list(found.values()))
    if unmatched := [match for match in matches if match.problem not in ("", NOBODY)]:
        ingestion.batch.notes.append(
            f"{sheet.name}: {listed(unmatched)} could not be matched to one learner; give their user id"
        )


def _unseen(match: Match, keys: Keys, people: People) -> str | None:
    """A user id holds good for a learner whose log another run reads."""
    if match.problem or people.names:
        return None if match.problem else match.own_id
    cells = (match.cells[place] for place in keys.codes if place not in keys.id_numbers)
    return next((cell for cell in cells if cell and "@" not in cell), None)


def _answer_places(sheet: Sheet) -> list[int]:
    """One place for each item, or one alone that holds them all; none in a sheet of scores."""
    if not any(_is_answers(cells) for _, cells in sheet.rows):
        return []
    items = _items(sheet.header)
    if items and sorted(items) != list(range(1, len(items) + 1)):
        missing = min(set(range(1, len(items) + 1)) - items.keys())
        raise InputError(f"{sheet.name}: has no column for question {missing}")
    rows = [cells for _, cells in sheet.rows]
    others = [place for place in range(len(sheet.header)) if place not in sheet.keys]
    if whole := [place for place in others if any(_is_answers([cell]) for cell in {c[place] for c in rows})]:
        return whole[:1]
    places = [items[item] for item in sorted(items)] or [
        place for place in others if sum(bool(_CHOICE.fullmatch(cells[place])) for cells in rows) > len(rows) / 2
    ]
    if len(places) not in (ILS_ITEMS, ALL_ITEMS):
        raise InputError(f"{sheet.name}: has {len(places)} columns of answers, where a questionnaire has 44 or 55")
    return places


def _answers(cells: list[str], places: list[int]) -> dict[str, Any]:
    given = [cells[place] for place in places]
    if len(places) == 1:
        given = list(re.sub(r"[\s,]", "", given[0])) or ["-"] * ILS_ITEMS
        if len(given) not in (ILS_ITEMS, ALL_ITEMS):
            raise _BadCellError(f"has {len(given)} answers, where a questionnaire has 44 or 55")
    sheet = ""
    for item, cell in enumerate(given, 1):
        if not (choice := _CHOICE.fullmatch(cell)) and cell.lower() not in _BLANK:
            raise _BadCellError(f"answer {item} is {cell[:20]!r}, which is neither a nor b")
        sheet += choice[1].lower() if choice else "-"
    return {"sheet": sheet} | sheet_scores(sheet, _MOST_BLANKS)


def _finished(cells: list[str], places: dict[str, int]) -> dict[str, Any]:
    scores = {}
    for dimension, place in places.items():
        cell = unicodedata.normalize("NFKC", cells[place]).replace("−", "-").replace("–", "-").lstrip("'").lower()
        if cell in _BLANK:
            continue
        for pole, letter in zip(_POLES[dimension], "ab", strict=True):
            cell = re.sub(rf"{pole}|{pole[:3]}\b", letter, cell)
        found = _SCORE.fullmatch(cell)
        score = found and int(found[1] or found[2] or found[5]) * (-1 if "a" in cell else 1)
        if score is None or abs(score) > 11:
            raise _BadCellError(
                f"{dimension} is {cells[place][:20]!r}, which is no score from -11 to 11, or 11a to 11b"
            )
        scores[dimension] = score
    return scores


def _times(sheet: Sheet, ingestion: Ingestion) -> list[int | None]:
    place = next((n for n, cell in enumerate(sheet.header) if plain(cell) in _TIME_HEADINGS | words("time")), None)
    if place is None or not sheet.rows:
        return [None] * len(sheet.rows)
    try:
        times = dates.parse_times(
            [cells[place] for _, cells in sheet.rows], settings_of(sheet.folder).calendar(ingestion.options)
        )
    except dates.UnclearDatesError as error:
        raise InputError(f"{sheet.name}: {error}") from None
    return [None if time == dates.UNREADABLE else time for time in times.tolist()]


READER = Reader("a questionnaire", Stage.QUESTIONNAIRES, _claim, _read)
