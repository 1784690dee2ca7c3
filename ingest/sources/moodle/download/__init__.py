"""The log that a teacher downloads from Reports > Logs, for a course or a whole site."""

from collections import Counter

import numpy as np
import pandas as pd

from studylens.ingest.batch import Tally
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.directory import Directory
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import ALREADY_READ, Folder, Ingestion, Reader, Stage, each
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.moodle.download import courses, roster
from studylens.ingest.sources.moodle.download.columns import is_log, logs
from studylens.ingest.sources.moodle.download.frames import counted, derived, where
from studylens.ingest.sources.moodle.download.identity import UNKNOWN, identified
from studylens.ingest.sources.moodle.download.overlap import mark_repeats
from studylens.ingest.sources.moodle.download.rows import Download, Downloads, read_download
from studylens.ingest.sources.moodle.log import SCRIPT_ORIGINS, MoodleLog
from studylens.ingest.sources.moodle.terms import words
from studylens.ingest.tables import SITE

_CHUNK_ROWS = 200_000


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        for log in logs(file):
            read_download(log, folder, ingestion)


def finish(ingestion: Ingestion) -> None:
    """Turn all the run's downloads, and the logs of its backups, into events and courses."""
    downloads = sorted(ingestion.state(Downloads), key=lambda d: (not d.from_backup, not d.has_seconds, -len(d.rows)))
    ingestion.state(Downloads).clear()
    if not downloads:
        return
    rows = mark_repeats(identified(downloads), downloads, ingestion.batch)
    _place_courses(rows, downloads, ingestion)
    guest = where(rows, "name", lambda name: plain(name) in words("guest"))
    rows = _without(rows, guest, "by the guest account", downloads)
    rows = _without(rows, (rows["course"] == UNKNOWN).to_numpy(), "in a course that the log does not name", downloads)
    erased = {person for backup in ingestion.state(Directory).backups.values() for person in backup.erased}
    erased |= set(rows.loc[rows["event"] == r"\core\event\user_deleted", "subject"]) - set(roster.NOBODY)
    rows = rows.assign(subject=derived(rows, "subject", lambda person: "" if person in erased else person))
    rows = _without(rows, rows["learner"].isin(erased).to_numpy(), "by a deleted user or the guest account", downloads)
    _describe(rows.sort_values("time", kind="stable"), ingestion)
    rows = _without(rows, rows["repeat"].to_numpy(), ALREADY_READ, downloads)
    rows = _without(rows, (rows["learner"] == UNKNOWN).to_numpy(), "by one of several people with one name", downloads)
    _add_events(rows, downloads, ingestion)


def _place_courses(rows: pd.DataFrame, downloads: list[Download], ingestion: Ingestion) -> None:
    held = [(place, course) for place, course, _ in counted(rows, "download course") if course not in (SITE, UNKNOWN)]
    sizes, ends = Counter(place for place, _ in held), rows["time"].groupby(rows["download"]).max()
    for place, course in held:
        folder = downloads[place].folder
        ingestion.state(Directory).place(course, folder)
        row = {"course": course, "timezone": settings_of(folder).zone(ingestion.options)}
        ingestion.batch.add("courses", [row | {"log_until": ends[place] if sizes[place] > 1 else None}])


def _without(rows: pd.DataFrame, which: np.ndarray, reason: str, downloads: list[Download]) -> pd.DataFrame:
    for place, count in enumerate(np.bincount(rows["download"].to_numpy()[which])):
        downloads[place].tally.drop(reason, count)
    return rows[~which] if which.any() else rows


def _describe(rows: pd.DataFrame, ingestion: Ingestion) -> None:
    directory, admins = ingestion.state(Directory), roster.administrators(rows)
    for course, own in rows[rows["course"] != SITE].groupby("course", observed=True):
        found = {
            "courses": [courses.course_row(own)],
            "enrolments": roster.enrolments(own, admins, directory.people[course]),
            "objects": courses.objects(own),
        }
        if course in directory.backups:
            found = courses.beyond_backup(found, own, course, ingestion)
        for table, records in found.items():
            ingestion.batch.add(table, [{"course": course, **record} for record in records])
        names = directory.people[course].names
        ingestion.batch.superseded.update((course, name) for name in names.values() if name and name not in names)
        directory.marked[course] = courses.marking_times(own)


def _add_events(rows: pd.DataFrame, downloads: list[Download], ingestion: Ingestion) -> None:
    log = MoodleLog(ingestion.batch, Tally("", ""))
    for place, own in rows.groupby("download"):
        for start in range(0, len(own), _CHUNK_ROWS):
            chunk = own.iloc[start : start + _CHUNK_ROWS]
            texts = {name: chunk[name].astype("str") for name in ("course", "event")}
            texts |= {
                name: chunk[name].astype("str").replace("", None) for name in ("learner", "object", "item", "parent")
            }
            texts["scripted"] = chunk["origin"].isin(SCRIPT_ORIGINS)
            log.add(chunk[["id", "time", "order", "impersonated", "anonymous"]].assign(**texts), downloads[place].tally)
    log.finish()


READER = Reader("a Moodle log", Stage.LOGS, each(is_log), _read, finish)
