"""Grade sheets and lists of participants, as Moodle exports them or as a teacher keeps them."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import islice
from pathlib import PurePosixPath

import pyarrow.parquet as pq

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.files.directory import Directory, objects_of, rows_so_far
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Reader, Run, Stage, each
from studylens.ingest.files.sheets import Table, has_header, plain, tables
from studylens.ingest.sources.grades.enrol import Matched, enrol, note_newcomers, settle_absentees
from studylens.ingest.sources.grades.marks import activity_of, add_marks
from studylens.ingest.sources.grades.matching import Keys, match_rows
from studylens.ingest.sources.grades.outcomes import Final, add_outcomes, called, final_columns
from studylens.ingest.sources.grades.sheet import Sheet, finality_of
from studylens.ingest.tables import DAY

_QUIET_DAYS = 14
_ROWS_JUDGED = 2000
_MOMENT = re.compile(r"\d:\d\d|^\d{4}-\d\d-\d\d$|^1\d{9}(?:\d{3}|\.\d+)?$")
_DEED = re.compile("(?:event|action|verb|operation|request|page)(?:type|name|url)?|ur[il]|path")
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_NO_KEY = "has no column Name, User ID or Email, as a grade sheet needs; a platform's log needs a mapping.toml"
_PROSE_AND_CODE = (".md", ".rst", ".html", ".py", ".r", ".ipynb", ".json", ".jsonl", ".xml", ".toml", ".sql")


class _Sheets(list[Sheet]):
    """Held until all are read, since one may tie the e-mail addresses of another to names."""


def _is_header(cells: list[str]) -> bool:
    headings = [cell for cell in cells if cell]
    # A line above the header, such as "Name: | Statistics", is no header.
    return len(headings) > 1 and bool(Keys.find(cells)) and not headings[0].endswith(":")


def _is_sheet(file: File) -> bool:
    if file.basename.endswith(_PROSE_AND_CODE):
        return False
    if not has_header(file, _is_header):
        if file.basename.endswith(_TABLES) and has_header(file, lambda cells: len(cells) > 1):
            file.doubt = file.doubt or _NO_KEY
        return False
    # Another reader has seen a log in it that it lacks the settings for.
    if file.doubt and not has_header(file, _names_a_grade):
        return False
    if all(map(_is_log, tables(file, _is_header))):
        file.doubt = file.doubt or "looks like a platform's log; a mapping.toml beside it has to say what its rows mean"
        return False
    return True


def _is_log(table: Table) -> bool:
    """A sheet has a row for each person. A log has a time in each row, and people come back."""
    rows, keys = [cells for _, cells in islice(table.rows, _ROWS_JUDGED)], Keys.find(table.header)
    others = (place for place in range(len(table.header)) if place not in keys)
    if not any(2 * sum(bool(_MOMENT.search(cells[place])) for cells in rows) > len(rows) for place in others):
        return False
    people = len({tuple(cells[place] for place in keys.name or keys.codes) for cells in rows})
    come_back, says_what = 2 * people <= len(rows), any(_DEED.fullmatch(plain(cell)) for cell in table.header)
    return come_back and says_what if _names_a_grade(table.header) else come_back or says_what


def _names_a_grade(cells: list[str]) -> bool:
    return any(finality_of(cell) for cell in cells)


def _read(files: list[File], folder: Folder, run: Run) -> None:
    for file in files:
        run.state(_Sheets).extend(Sheet.read(table, folder) for table in tables(file, _is_header))


def read_sheets(run: Run) -> None:
    sheets = sorted(run.state(_Sheets), key=lambda sheet: (not sheet.keys.name, not sheet.is_participants))
    run.state(_Sheets).clear()
    by_course = defaultdict(list)
    for sheet in sheets:
        if course := _course_of(sheet, run):
            by_course[course].append(enrol(sheet, course, run))
    note_newcomers(run)
    _require_grade_column([matched.sheet for own in by_course.values() for matched in own], run)
    last_events = _last_events(run.batch) if by_course else {}
    for course, own in by_course.items():
        last_event = last_events.get(course, max(last_events.values(), default=0))
        settle_absentees(own, course, last_event, run)
        known_until = run.state(Directory).known_until(course)
        own = [matched for matched in own if not matched.predates(known_until)]
        objects = objects_of(course, run.batch)
        of_activities = {c.heading for matched in own for c in matched.sheet.columns if activity_of(c, objects)}
        finals = final_columns(own, course, of_activities, run)
        add_outcomes(_made_after_the_end(finals, course, last_event, run), course, run)
        add_marks(own, finals, course, last_event, run)
        _note_ongoing(own, course, last_event, run)


def _made_after_the_end(finals: list[Final], course: str, last_event: float, run: Run) -> list[Final]:
    """A total downloaded in mid-course does not become final when a later log reaches the end."""
    end = rows_so_far("courses", course, run.batch)["end"].max()
    fresh = [(matched, column) for matched, column in finals if not matched.predates(end - _QUIET_DAYS * DAY)]
    if finals and not fresh and last_event >= end:
        name = finals[0][0].sheet.name
        run.batch.notes.append(
            f"{name}: was downloaded well before the course's end; export it again to learn who passed"
        )
    return fresh


def _note_ongoing(sheets: list[Matched], course: str, last_event: float, run: Run) -> None:
    """A gradebook has a course total from the first mark on. It is not final while work is still to come."""
    latest = max((matched.sheet for matched in sheets), key=lambda sheet: sheet.downloaded or 0, default=None)
    if latest is None or not latest.downloaded:
        return
    unmarked = [column for column in latest.columns if column.module in ("assign", "quiz") and not column.has_numbers]
    has_end = rows_so_far("courses", course, run.batch)["end"].notna().any()
    ongoing = bool(unmarked) and not has_end and latest.downloaded - last_event < _QUIET_DAYS * DAY
    run.batch.add("courses", [{"course": course, "ongoing": ongoing}])
    if ongoing:
        run.batch.notes.append(
            f"{latest.name}: nobody has a mark for {unmarked[0].title!r} yet, so the course counts as running and its"
            " totals as not final; if it is over, put its end in course.toml"
        )


def _require_grade_column(sheets: list[Sheet], run: Run) -> None:
    wanted, sheets = run.options.grade_column, [sheet for sheet in sheets if sheet.columns]
    if wanted and sheets and not any(called(wanted, sheet.columns) for sheet in sheets):
        headings = ", ".join(repr(column.heading) for column in sheets[0].columns[:20])
        raise InputError(f"{sheets[0].name}: has no column {wanted!r}, which --grade-column names; there is {headings}")


def _course_of(sheet: Sheet, run: Run) -> str | None:
    """A sheet does not name its course, so it is that of the nearest log with the same people and activities."""
    directory = run.state(Directory)
    courses = directory.courses_near(sheet.folder, run.batch)
    has_grades = sheet.is_gradebook or any(column.finality for column in sheet.columns)
    if not courses and (has_grades or sheet.file.named or not run.batch.tallies):
        raise InputError(f"{sheet.name}: looks like a grade sheet, but no log of its course was given with it")
    fits = sorted(((fit, course) for course in courses if (fit := _fit(sheet, course, run))), reverse=True)
    if len(fits) > 1 and fits[0][0] == fits[1][0]:
        raise InputError(
            f"{sheet.name}: fits course {fits[0][1]} as well as {fits[1][1]}; give each course's files their own folder"
        )
    if fits:
        return fits[0][1]
    is_one_of_several = sheet.name != sheet.file.name and not has_grades
    if not sheet.rows:
        cause = "has no rows below its header"
    else:
        keys = ", ".join(repr(sheet.header[place]) for place in (*sheet.keys.name, *sheet.keys.codes))
        cause = f"too few of its rows match anyone in the log by {keys}"
        if any("@" in cells[place] for _, cells in sheet.rows[:20] for place in sheet.keys.codes):
            cause += "; a log has no e-mail addresses, so add Moodle's list of participants"
    if (has_grades or sheet.is_participants or sheet.file.named) and not is_one_of_several:
        raise InputError(f"{sheet.name}: {cause}")
    run.batch.notes.append(f"{sheet.name}: skipped; {cause}")
    return None


def _fit(sheet: Sheet, course: str, run: Run) -> tuple[float, float] | None:
    people = run.state(Directory).of(course, run.batch)
    matches = match_rows(sheet.keys, sheet.rows, people)
    found = len({learner for match in matches for learner in match.learners})
    if not found or found < min(len(matches), len(people.names)) / 4 or not (sheet.has_marks or sheet.keys.name):
        return None
    objects = objects_of(course, run.batch)
    activities = sum(activity_of(column, objects) is not None for column in sheet.columns) / (len(sheet.columns) or 1)
    name = rows_so_far("courses", course, run.batch)["name"].fillna("").max()
    file_name = plain(PurePosixPath(sheet.name).name)
    likeness = SequenceMatcher(None, file_name, plain(f"{course} {name}")).find_longest_match().size
    overlap = found / max(len(matches), found) + found / len(people.names) / 2
    return overlap + activities, likeness if likeness > 3 else 0


def _last_events(batch: Batch) -> dict[str, float]:
    last: dict[str, float] = {}
    for path in batch.event_files:
        latest = pq.read_table(path, columns=["course", "time"]).group_by("course").aggregate([("time", "max")])
        for course, time in zip(latest["course"].to_pylist(), latest["time_max"].to_pylist(), strict=True):
            last[course] = max(time, last.get(course, time))
    return last


READER = Reader("a grade sheet", Stage.SHEETS, each(_is_sheet), _read, read_sheets)
