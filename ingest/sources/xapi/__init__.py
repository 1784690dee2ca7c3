"""xAPI statements: a list, a result object or JSON Lines."""

import re
from pathlib import Path

from studylens.ingest.batch import Tally
from studylens.ingest.files.clicks import ClickLog, Source
from studylens.ingest.files.clicks.click import distinct
from studylens.ingest.files.clicks.queries import json_clicks
from studylens.ingest.files.clicks.shows import shown_by
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import first_objects, part, unwrapped
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.sources.moodle.log import MoodleLog
from studylens.ingest.sources.xapi import moodle
from studylens.ingest.tables import Shows

SOURCE = "xapi"
_RULES = [Path(__file__).with_name(f"{name}.sql") for name in ("statements", "verbs", "openedx", "moodle", "clicks")]
_WRAPPERS = ("statements", "statement", "hits", "_source", "edges", "node", "payload")
"""Record stores wrap a statement in their own record when they export it, or several in a result."""
_BEGINNING = re.compile(r'\s*(\{\s*"statements"\s*:\s*\[|\[?\s*\{\s*"actor"\s*:\s*\{)')


def _recognises(file: File) -> bool:
    found = unwrapped(first_objects(file), _WRAPPERS)
    if any(all(part(values, key) for key in ("actor", "verb", "object")) for values in found):
        return True
    # A list that is empty or cut short is still ours to explain.
    return bool(_BEGINNING.match(file.head_text)) and '"eventTime"' not in file.head_text


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        ClickLog.of(ingestion, SOURCE).begin(file, folder, READER.what)


def _finish(ingestion: Ingestion) -> None:
    log, from_moodle = ClickLog.of(ingestion, SOURCE), set()
    for lines in json_clicks(log, _RULES, _WRAPPERS):
        log.add(moodle.with_meanings(lines))
        from_moodle |= {course for (course,) in distinct(lines, "moodle_course")}

    def shows(source: Source) -> set[Shows]:
        # Each producer sends what it likes, so only what has been seen is known to be sent.
        seen = shown_by(source.actions)
        return (seen - {Shows.POSTS}) | moodle.SHOWS if source.logged_as & from_moodle else seen

    # Clicks that carry the name of a Moodle event are folded by Moodle's rules, so they agree with its other logs.
    log.finish(shows, MoodleLog(ingestion.batch, Tally("", "")))


READER = Reader("a file of xAPI statements", Stage.LOGS, each(_recognises), _read, _finish)
