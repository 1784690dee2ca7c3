"""Grade sheets and lists of participants, as Moodle exports them or as a teacher keeps them."""

from collections import defaultdict
from functools import partial

from studylens.ingest.errors import InputError
from studylens.ingest.files.directory import Directory, objects_of, rows_so_far
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage
from studylens.ingest.files.sheets import tables
from studylens.ingest.sources.grades.course import course_of
from studylens.ingest.sources.grades.enrol import Matched, enrol, note_newcomers, settle_absentees
from studylens.ingest.sources.grades.marks import activity_of, add_marks
from studylens.ingest.sources.grades.matching import own_keys
from studylens.ingest.sources.grades.outcomes import Final, add_outcomes, called, final_columns
from studylens.ingest.sources.grades.recognising import is_header, is_sheet
from studylens.ingest.sources.grades.sheet import Sheet
from studylens.ingest.tables import DAY

_QUIET_DAYS = 14


class _Sheets(list[Sheet]):
    """Held until all are read, since one may tie the e-mail addresses of another to names."""


def _claim(folder: Folder) -> list[File]:
    return [file for file in folder.files if is_sheet(file, own_keys(folder))]


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        found = tables(file, partial(is_header, own=own_keys(folder)))
        ingestion.state(_Sheets).extend(Sheet.read(table, folder) for table in found)


def read_sheets(ingestion: Ingestion) -> None:
    sheets = sorted(ingestion.state(_Sheets), key=lambda sheet: (not sheet.keys.name, not sheet.is_participants))
    ingestion.state(_Sheets).clear()
    by_course = defaultdict(list)
    for sheet in sheets:
        if course := course_of(sheet, ingestion):
            by_course[course].append(enrol(sheet, course, ingestion))
    if not by_course:
        return
    note_newcomers(ingestion)
    _require_grade_column([matched.sheet for own in by_course.values() for matched in own], ingestion)
    last_events = ingestion.state(Directory).seen(ingestion.batch).groupby("course")["last"].max().to_dict()
    for course, own in by_course.items():
        last_event = last_events.get(course, max(last_events.values(), default=0))
        settle_absentees(own, course, last_event, ingestion)
        known_until = ingestion.state(Directory).known_until(course)
        own = [matched for matched in own if not matched.predates(known_until)]
        objects = objects_of(course, ingestion.batch)
        of_activities = {c.heading for matched in own for c in matched.sheet.columns if activity_of(c, objects)}
        finals = final_columns(own, course, of_activities, ingestion)
        add_outcomes(_made_after_the_end(finals, course, last_event, ingestion), course, ingestion)
        add_marks(own, finals, course, last_event, ingestion)
        _note_ongoing(own, course, last_event, ingestion)


def _made_after_the_end(finals: list[Final], course: str, last_event: float, ingestion: Ingestion) -> list[Final]:
    """A total downloaded in mid-course does not become final when a later log reaches the end."""
    end = rows_so_far("courses", course, ingestion.batch)["end"].max()
    fresh = [(matched, column) for matched, column in finals if not matched.predates(end - _QUIET_DAYS * DAY)]
    if finals and not fresh and last_event >= end:
        name = finals[0][0].sheet.name
        ingestion.batch.notes.append(
            f"{name}: was downloaded well before the course's end; export it again to learn who passed"
        )
    return fresh


def _note_ongoing(sheets: list[Matched], course: str, last_event: float, ingestion: Ingestion) -> None:
    """A gradebook has a course total from the first mark on. It is not final while work is still to come."""
    latest = max((matched.sheet for matched in sheets), key=lambda sheet: sheet.downloaded or 0, default=None)
    if latest is None or not latest.downloaded:
        return
    unmarked = [column for column in latest.columns if column.module in ("assign", "quiz") and not column.has_numbers]
    has_end = rows_so_far("courses", course, ingestion.batch)["end"].notna().any()
    ongoing = bool(unmarked) and not has_end and latest.downloaded - last_event < _QUIET_DAYS * DAY
    ingestion.batch.add("courses", [{"course": course, "ongoing": ongoing}])
    if ongoing:
        ingestion.batch.notes.append(
            f"{latest.name}: nobody has a mark for {unmarked[0].title!r} yet, so the course counts as running and its"
            " totals as not final; if it is over, put its end in course.toml"
        )


def _require_grade_column(sheets: list[Sheet], ingestion: Ingestion) -> None:
    wanted, sheets = ingestion.options.grade_column, [sheet for sheet in sheets if sheet.columns]
    if wanted and sheets and not any(called(wanted, sheet.columns) for sheet in sheets):
        headings = ", ".join(repr(column.heading) for column in sheets[0].columns[:20])
        raise InputError(f"{sheets[0].name}: has no column {wanted!r}, which --grade-column names; there is {headings}")


READER = Reader("a grade sheet", Stage.SHEETS, _claim, _read, read_sheets)
