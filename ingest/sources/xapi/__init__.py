"""xAPI statements: a list, a result object or JSON Lines."""

import re
from zoneinfo import ZoneInfo

from studylens.ingest.batch import NO_TIME
from studylens.ingest.files.clicks import Click, ClickLog, Source
from studylens.ingest.files.clicks.click import NOT_JSON, unix_time
from studylens.ingest.files.clicks.shows import shown_by
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import Json, first_objects, objects, part, word
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.sources.xapi import moodle, verbs
from studylens.ingest.sources.xapi.statement import is_statement, last_word, person, statements_in
from studylens.ingest.tables import Action, Shows

SOURCE = "xapi"
_BEGINNING = re.compile(r'\s*(\{\s*"statements"\s*:\s*\[|\[?\s*\{\s*"actor"\s*:\s*\{)')


class _FromMoodle(set[str]):
    """The courses whose statements Moodle made."""


def _recognises(file: File) -> bool:
    found = (statement for values in first_objects(file) for statement in statements_in(values))
    # A list that is empty or cut short is still ours to explain.
    return any(map(is_statement, found)) or bool(_BEGINNING.match(file.head_text))


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    log, settings = ClickLog.of(ingestion, SOURCE), settings_of(folder)
    zone = ZoneInfo(settings.zone(ingestion.options))
    for file in files:
        tally = log.begin(file, folder, READER.what)
        for values in objects(file):
            if values is None:
                tally.drop(NOT_JSON)
            for statement in statements_in(values) if values is not None else []:
                if reason := _add(statement, settings.id or SOURCE, zone, log):
                    tally.drop(reason)


def _add(statement: Json, course: str, zone: ZoneInfo, log: ClickLog) -> str | None:
    """Add the statement's click, or say why it is none."""
    if not is_statement(statement):
        return "not a statement"
    verb, target = word(statement["verb"].get("id")), word(statement["object"].get("id"))
    if last_word(verb) == "voided":
        log.void(f"xapi {target.lower()}")
        return "voids another statement"
    if not (learner := person(statement["actor"])):
        return "by a group, or by nobody"
    if (time := unix_time(word(statement.get("timestamp") or statement.get("stored")), zone)) is None:
        return NO_TIME
    if name := word(statement["actor"].get("name")):
        log.names[learner] = name
    click = Click(course, learner, time, Action.OTHER)
    from_moodle = bool(moodle.event_name(statement))
    if reason := (moodle.read_moodle if from_moodle else verbs.read_any)(statement, click, log):
        return reason
    if from_moodle:
        log.ingestion.state(_FromMoodle).add(click.course)
    if (instructor := person(part(statement, "context", "instructor"))) and instructor != learner:
        log.staff.add((click.course, instructor))
    id = word(statement.get("id")).lower()
    log.add(click, f"xapi {id or (learner, time, verb, target)}", may_recur=not id)
    return None


def _finish(ingestion: Ingestion) -> None:
    def shows(source: Source) -> set[Shows]:
        # Each producer sends what it likes, so only what has been seen is known to be sent.
        seen = shown_by(source.actions)
        return (seen - {Shows.POSTS}) | moodle.SHOWS if source.course in ingestion.state(_FromMoodle) else seen

    ClickLog.of(ingestion, SOURCE).finish(shows, moodle.MoodleRules(ingestion.batch))


READER = Reader("a file of xAPI statements", Stage.LOGS, each(_recognises), _read, _finish)
