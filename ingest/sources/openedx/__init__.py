"""Open edX tracking logs."""

from pathlib import Path

from studylens.ingest.files.clicks import ClickLog
from studylens.ingest.files.clicks.click import distinct
from studylens.ingest.files.clicks.queries import json_clicks
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import Json, first_objects, part
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.tables import Shows

SOURCE = "open edx"
_RULES = [Path(__file__).with_name(f"{name}.sql") for name in ("lines", "clicks")]
_KINDS = {"about": "intro", "syllabus": "outline"}
_SHOWS = set(Shows) - {Shows.MESSAGES}


def _is_line(values: Json) -> bool:
    if "event_type" in values and ("event_source" in values or {"username", "event", "time"} <= values.keys()):
        return True
    named = "name" in values or "event_type" in values
    timed = "time" in values or "timestamp" in values
    return named and timed and not {"course_id", "org_id"}.isdisjoint(part(values, "context"))


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        ClickLog.of(ingestion, SOURCE).begin(file, folder, READER.what)


def _finish(ingestion: Ingestion) -> None:
    log = ClickLog.of(ingestion, SOURCE)
    for lines in json_clicks(log, _RULES):
        log.add(lines)
        # Lines that have only a username are joined to its id once every line has been seen.
        for id, username in distinct(lines, "user_id", "username"):
            if username:
                log.names[id], log.aliases[username] = username, id
    for (_, object), row in log.objects.items():
        if object in _KINDS:
            row["default_kinds"] = [_KINDS[object]]
    # A username that is a number must not take the clicks of the user with that id.
    log.aliases = {name: id for name, id in log.aliases.items() if name not in log.names}
    log.finish(lambda _: _SHOWS)


READER = Reader(
    "an Open edX tracking log", Stage.LOGS, each(lambda file: any(map(_is_line, first_objects(file)))), _read, _finish
)
