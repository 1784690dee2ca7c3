"""Which course a sheet belongs to."""

from difflib import SequenceMatcher
from pathlib import PurePosixPath

from studylens.ingest.errors import InputError
from studylens.ingest.files.directory import Directory, objects_of, rows_so_far
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.grades.marks import activity_of
from studylens.ingest.sources.grades.matching import match_rows
from studylens.ingest.sources.grades.sheet import Sheet


def course_of(sheet: Sheet, ingestion: Ingestion) -> str | None:
    """A sheet does not name its course, so it is that of the nearest log with the same people and activities."""
    directory = ingestion.state(Directory)
    courses = directory.courses_near(sheet.folder, ingestion.batch)
    has_grades = sheet.is_gradebook or any(column.finality for column in sheet.columns)
    if not courses and (has_grades or sheet.file.named or not ingestion.batch.tallies):
        raise InputError(f"{sheet.name}: looks like a grade sheet, but no log of its course was given with it")
    fits = sorted(((fit, course) for course in courses if (fit := _fit(sheet, course, ingestion))), reverse=True)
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
    ingestion.batch.notes.append(f"{sheet.name}: skipped; {cause}")
    return None


def _fit(sheet: Sheet, course: str, ingestion: Ingestion) -> tuple[float, float] | None:
    people = ingestion.state(Directory).of(course, ingestion.batch)
    matches = match_rows(sheet.keys, sheet.rows, people)
    found = len({learner for match in matches for learner in match.learners})
    if not found or found < min(len(matches), len(people.names)) / 4 or not (sheet.has_marks or sheet.keys.name):
        return None
    objects = objects_of(course, ingestion.batch)
    activities = sum(activity_of(column, objects) is not None for column in sheet.columns) / (len(sheet.columns) or 1)
    name = rows_so_far("courses", course, ingestion.batch)["name"].fillna("").max()
    file_name = plain(PurePosixPath(sheet.name).name)
    likeness = SequenceMatcher(None, file_name, plain(f"{course} {name}")).find_longest_match().size
    overlap = found / max(len(matches), found) + found / len(people.names) / 2
    return overlap + activities, likeness if likeness > 3 else 0
