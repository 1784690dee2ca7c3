"""The log that a teacher downloads from Reports > Logs, for a course or a whole site, or a dump of its table."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.batch import Tally
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.directory import Directory
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import ALREADY_READ, Folder, Ingestion, Reader, Stage, each
from studylens.ingest.files.sheets import plain
from studylens.ingest.memory import give_memory_back
from studylens.ingest.sources.moodle.download import courses, roster
from studylens.ingest.sources.moodle.download.columns import is_log, logs
from studylens.ingest.sources.moodle.download.condensed import NO_ID, Condensed
from studylens.ingest.sources.moodle.download.dump import is_dump, read_dump
from studylens.ingest.sources.moodle.download.frames import as_arrow, counted, derived, times_by, where
from studylens.ingest.sources.moodle.download.identity import UNKNOWN, identified
from studylens.ingest.sources.moodle.download.overlap import Overlap
from studylens.ingest.sources.moodle.download.rows import Download, Downloads, read_download
from studylens.ingest.sources.moodle.log import SCRIPT_ORIGINS, MoodleLog
from studylens.ingest.sources.moodle.terms import words
from studylens.ingest.tables import SITE

_OWN_TIME_MATTERS = (*roster.CHANGES, courses.RESET)
_OF_EVENTS = ["course", "event", "learner", "object", "origin", "impersonated", "anonymous"]
_DESCRIBING = ["event", "actor", "name", "learner", "subject", "related_name", "impersonated", "count"]
_DESCRIBING += ["course", "place", "title", "module", "activity", "object"]


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        if is_dump(file):
            read_dump(file, folder, ingestion)
        else:
            for log in logs(file):
                read_download(log, folder, ingestion)


def finish(ingestion: Ingestion) -> None:
    """Turn all the run's downloads, and the logs of its backups, into events and courses."""
    downloads = sorted(ingestion.state(Downloads), key=lambda d: (not d.has_ids, not d.has_seconds, -len(d.log.rows)))
    ingestion.state(Downloads).clear()
    if not downloads:
        return
    log = identified(downloads)
    give_memory_back()
    overlap, deeds = Overlap(log, downloads), log.deeds
    overlap.align_clocks(ingestion.batch)
    erased = {person for backup in ingestion.state(Directory).backups.values() for person in backup.erased}
    left_out = {
        "by the guest account": where(deeds, "name", lambda name: plain(name) in words("guest")),
        "in a course that the log does not name": (deeds["course"] == UNKNOWN).to_numpy(),
    }
    erased |= set(deeds.loc[deeds["event"] == r"\core\event\user_deleted", "subject"]) - set(roster.NOBODY)
    deeds["subject"] = derived(deeds, "subject", lambda person: "" if person in erased else person)
    left_out["by a deleted user or the guest account"] = deeds["learner"].isin(erased).to_numpy()
    _describe(log, ~np.any(list(left_out.values()), axis=0), downloads, ingestion)
    log.deeds = deeds = deeds[[*_OF_EVENTS, "download", "count"]]
    give_memory_back()
    events = MoodleLog(ingestion.batch, Tally("", ""))
    for rows in overlap.parts():
        reasons = {reason: which[rows["deed"]] for reason, which in left_out.items()}
        reasons[ALREADY_READ] = rows["repeat"].to_numpy()
        reasons["by one of several people with one name"] = (rows["learner"] == UNKNOWN).to_numpy()
        for place, own in _without(rows, reasons, downloads).groupby("download"):
            events.add(_as_log_rows(own, deeds), downloads[place].tally)
    del log, overlap, deeds
    for download in downloads:
        del download.log
    events.finish()


def _without(rows: pd.DataFrame, reasons: dict[str, np.ndarray], downloads: list[Download]) -> pd.DataFrame:
    keep = np.ones(len(rows), bool)
    for reason, which in reasons.items():
        for place, count in enumerate(np.bincount(rows["download"].to_numpy()[which & keep])):
            downloads[place].tally.drop(reason, count)
        keep &= ~which
    return rows[keep]


def _place_courses(deeds: pd.DataFrame, downloads: list[Download], ingestion: Ingestion) -> None:
    held = [(place, course) for place, course, _ in counted(deeds, "download course") if course not in (SITE, UNKNOWN)]
    sizes, ends = Counter(place for place, _ in held), times_by(deeds, "download", "last")
    for place, course in held:
        folder = downloads[place].folder
        ingestion.state(Directory).place(course, folder)
        row = {"course": course, "timezone": settings_of(folder).zone(ingestion.options)}
        ingestion.batch.add("courses", [row | {"log_until": ends[place] if sizes[place] > 1 else None}])


def _describe(log: Condensed, usable: np.ndarray, downloads: list[Download], ingestion: Ingestion) -> None:
    """A course is told by its deeds, each with its `first` and `last` time, in the order of the last."""
    deeds = log.deeds[[*_DESCRIBING, "download"]].assign(**log.spans(), item=np.int8(NO_ID))
    _place_courses(deeds, downloads, ingestion)
    is_single = deeds["event"].isin(_OWN_TIME_MATTERS).to_numpy()
    singles = log.in_full(is_single & usable)
    singles = singles.assign(first=singles["time"], last=singles["time"])[deeds.columns]
    directory, admins = ingestion.state(Directory), roster.administrators(deeds)
    places, single_places = (frame.groupby("course", observed=True).indices for frame in (deeds, singles))
    for course in sorted(places.keys() - {SITE, UNKNOWN}):
        own = deeds.take(places[course][(usable & ~is_single)[places[course]]])
        own = pd.concat([own, singles.take(single_places[course])]) if course in single_places else own
        if own.empty:
            continue
        own = own.sort_values("last", kind="stable", ignore_index=True)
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


def _as_log_rows(rows: pd.DataFrame, deeds: pd.DataFrame) -> pa.Table:
    own = deeds[_OF_EVENTS].take(rows["deed"])
    columns = {name: rows[name].to_numpy() for name in ("id", "time", "order")}
    columns |= {name: pa.array(rows[name].to_numpy(), mask=rows[name].array == NO_ID) for name in ("item", "parent")}
    columns |= {name: as_arrow(own[name].array) for name in ("event", "learner", "object")}
    columns |= {name: own[name].to_numpy() for name in ("impersonated", "anonymous")}
    columns["course"] = as_arrow(own["course"].array, unknown=None)
    return pa.table(columns | {"scripted": own["origin"].isin(SCRIPT_ORIGINS).to_numpy()})


READER = Reader("a Moodle log", Stage.LOGS, each(lambda file: is_log(file) or is_dump(file)), _read, finish)
