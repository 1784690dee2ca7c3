"""Moodle's course backups (.mbz), which have the ids, roles, structure and dated marks that downloads lack."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from studylens.ingest.batch import Batch, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files.course_file import course_file, settings_of
from studylens.ingest.files.directory import Backup, Directory, People
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage
from studylens.ingest.sources.lom import read_package_lom
from studylens.ingest.sources.moodle.backup.history import last_new_term, logged_facts, rows_to_restore
from studylens.ingest.sources.moodle.backup.log import add_names, log_rows
from studylens.ingest.sources.moodle.backup.records import first, records
from studylens.ingest.sources.moodle.backup.restore import restored
from studylens.ingest.sources.moodle.database.activities import content_files
from studylens.ingest.sources.moodle.database.courses import read_courses
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.download import finish as finish_downloads
from studylens.ingest.sources.moodle.download.identity import course_ids
from studylens.ingest.sources.moodle.download.rows import Download, Downloads
from studylens.ingest.tables import TABLES, Shows

_INDEX = "moodle_backup.xml"
_NEVER_SHOWN = (Shows.BUTTONS, Shows.PLAYBACK, Shows.MESSAGES)


class _Backups(list[Folder]):
    pass


def _claim(folder: Folder) -> list[File]:
    return list(folder.below.values()) if _INDEX in folder.below else []


def _finish(ingestion: Ingestion) -> None:
    without_log = {}
    # Oldest first, so that a later backup of a course has the last word.
    for folder in sorted(ingestion.state(_Backups), key=_made):
        try:
            course, has_log = _read_backup(folder, ingestion)
        except (KeyError, ValueError, TypeError, OverflowError, IntegrityError) as error:
            raise InputError(
                f"{folder.name}: is not a backup as Moodle writes them; it may be damaged ({type(error).__name__})"
            ) from None
        if not has_log:
            without_log[course] = folder
    finish_downloads(ingestion)
    for course, folder in without_log.items():
        if course not in ingestion.state(Directory).marked:
            raise InputError(
                f'{folder.name}: has no log. Back the course up again with "Include enrolled users" and "Include course'
                ' logs", or put its log download beside it'
            )


def _made(folder: Folder) -> int:
    made = first(folder.below[_INDEX], "moodle_backup/information").get("backup_date") or ""
    return int(made) if made.isdecimal() else 0


def _read_backup(folder: Folder, ingestion: Ingestion) -> tuple[str, bool]:
    files, directory = folder.below, ingestion.state(Directory)
    info = first(files.get("course/course.xml"), "/course")
    if not info:
        raise InputError(f"{folder.name}: is a backup of an activity or a section; back up the whole course")
    # The files beside an archive are about its course, so it counts as lying among them.
    home = folder.parent or folder
    ingestion.batch.progress(f"Reading {folder.name}")
    log, scratch = log_rows(files, info["id"]), Path(mkdtemp(dir=ingestion.scratch), "backup.db")
    db = Database(restored(files, info, rows_to_restore(log), scratch), "mdl_")
    own, moodle_id = Batch(ingestion.scratch), int(info["id"])
    read_courses(db, [moodle_id], logged_facts(db, moodle_id), own, _made(folder))
    enrolled = set(own.arrow("enrolments")["learner"].to_pylist())
    present = set(own.arrow("objects")["object"].to_pylist())
    titles = {row.fields["moduleid"]: row.fields["title"] for row in records(files[_INDEX], ["activities/activity"])}
    own.add("objects", [{"object": name, "title": titles[name]} for name in sorted(present & titles.keys())])
    packages = Tally(folder.name, "LOM records of a backup's packages")
    _read_packages(db, moodle_id, files, own, packages)
    if packages.read:
        ingestion.batch.tallies.append(packages)
        ingestion.pardoned.append(packages)
    ingestion.batch.notes += own.notes

    course = _course_id(info["id"], home, ingestion)
    erased = _note_people(files, enrolled, directory.people[course])
    reset = last_new_term(db, own.frame("enrolments")) if enrolled else None
    own.add("courses", [{"course": "", "pass_share": ingestion.options.pass_share, "reset": reset}])
    _apply_pass_mark(own, folder, settings_of(home).pass_mark, ingestion.options.pass_mark)
    _copy(own, ingestion.batch, course, erased)
    timezone = settings_of(home).zone(ingestion.options)
    ingestion.batch.add("courses", [_course_row(course, info, bool(enrolled), timezone)])
    directory.place(course, home)
    item = db["grade_items"].c
    pass_mark = db.value(select(item.gradepass).where(item.itemtype == "course")) or None
    directory.backups[course] = Backup(_made(folder), bool(enrolled), pass_mark, erased)

    tally = ingestion.batch.tally(folder.name, "a Moodle backup")
    if log is None:
        tally.what, tally.kept = "a Moodle backup's activities", len(present)
    else:
        add_names(log, titles | {"": info["fullname"]}, directory.people[course].names)
        ingestion.state(Downloads).append(Download(log, tally, home, has_ids=True))
    return course, log is not None


def _apply_pass_mark(own: Batch, folder: Folder, *given: float | None) -> None:
    """The user's pass mark overrides Moodle's, as it does for a sheet."""
    if (mark := next((mark for mark in given if mark is not None), None)) is None:
        return
    rows = own.frame("outcomes")
    if mark > (most := rows["grade_max"].max()):
        raise InputError(f"{folder.name}: the course total is out of {most:g}, so the pass mark cannot be {mark:g}")
    own.add("courses", [{"course": "", "pass_mark": mark}])


def _copy(own: Batch, batch: Batch, course: str, erased: set[str]) -> None:
    for table in sorted(TABLES.keys() - {"events", "answers", "voided"}):
        for part in own.parts(table):
            rows = part.to_pandas().assign(course=course)
            for column in {"learner", "replied_to"}.intersection(rows):
                rows[column] = rows[column].mask(rows[column].isin(erased))
            # A deleted user's post still is a reply that someone received.
            batch.add(table, rows.dropna(subset="learner") if "learner" in rows and table != "posts" else rows)


def _course_id(moodle_id: str, home: Folder, ingestion: Ingestion) -> str:
    """That in course.toml, unless it speaks for other courses too."""
    file = course_file(home)
    if not settings_of(home).id:
        return moodle_id
    backups = (other for other in ingestion.state(_Backups) if course_file(other) is file)
    ids = {first(other.below.get("course/course.xml"), "/course").get("id", moodle_id) for other in backups}
    for download in (other for other in ingestion.state(Downloads) if course_file(other.folder) is file):
        ids.update(course_ids(download.deeds).values())
    return file.renamed(ids).get(moodle_id, moodle_id)


def _course_row(course: str, info: dict[str, Any], has_users: bool, timezone: str) -> dict[str, Any]:
    row = {"course": course, "name": info["fullname"], "timezone": timezone}
    row |= {"start": int(info.get("startdate") or 0) or None, "end": int(info.get("enddate") or 0) or None}
    shows = [what.value for what in Shows if what not in _NEVER_SHOWN]
    return row | ({"source": "moodle", "shows": shows} if has_users else {})


def _note_people(files: Mapping[str, File], enrolled: set[str], people: People) -> set[str]:
    """Let sheets find the course's people. Returns those of whom nothing may be kept."""
    erased = set()
    for user in (record.fields for record in records(files.get("users.xml"), ["users/user"])):
        if user.get("deleted") == "1" or user.get("username") == "guest":
            erased.add(user["id"])
        elif user["id"] in enrolled:
            people.add(user["id"], f"{user.get('firstname') or ''} {user.get('lastname') or ''}".strip())
            for alias in filter(None, map(user.get, ("email", "username", "idnumber"))):
                people.add_alias({user["id"]}, alias)
    return erased


def _read_packages(db: Database, course: int, files: Mapping[str, File], batch: Batch, tally: Tally) -> None:
    def content(hashes: dict[str, str], name: str) -> bytes | None:
        file = files.get(f"files/{hashes.get(name, '')[:2]}/{hashes.get(name)}")
        return file.whole() if file else None

    stored = sorted(content_files(db, [course], "mod_scorm", "mod_imscp"), key=lambda file: file.module)
    for module, own in groupby(stored, key=lambda file: file.module):
        hashes = {(file.filepath + file.filename).lstrip("/"): file.contenthash for file in reversed(list(own))}
        read_package_lom(partial(content, hashes), str(course), str(module), batch, tally)


READER = Reader(
    "a Moodle backup",
    Stage.LOGS,
    _claim,
    lambda _, folder, ingestion: ingestion.state(_Backups).append(folder),
    _finish,
)
