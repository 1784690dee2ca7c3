"""Open edX tracking logs."""

from studylens.ingest.batch import NO_TIME
from studylens.ingest.files.clicks import Click, ClickLog
from studylens.ingest.files.clicks.click import NO_COURSE, NOBODY, NOT_JSON, unix_time
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import first_objects, objects, word
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.sources.openedx.events import ABOUT_A_LEARNER, read_event
from studylens.ingest.sources.openedx.line import Line, is_line, parse_line
from studylens.ingest.sources.openedx.requests import read_request
from studylens.ingest.tables import Action, Shows

_SHOWS = set(Shows) - {Shows.MESSAGES}


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    log = ClickLog.of(ingestion, "open edx")
    for file in files:
        tally = log.begin(file, folder, READER.what)
        for values in objects(file):
            if reason := NOT_JSON if values is None else _add(parse_line(values), log):
                tally.drop(reason)


def _add(line: Line, log: ClickLog) -> str | None:
    """Add the line's click, or say why it is none."""
    learner = _learner(line, log)
    if not learner:
        return NOBODY
    if (time := unix_time(line.time)) is None:
        return NO_TIME
    click = Click(line.course, learner, time, Action.OTHER)
    if reason := (read_request if line.name.startswith("/") else read_event)(line, click, log):
        return reason
    if not line.course and click.action not in (Action.OTHER, Action.LOGIN, Action.LOGOUT):
        return NO_COURSE
    content = f"edx {click.course} {learner} {time!r} {line.name} {click.object} {click.item}"
    # Two clicks never share a microsecond.
    log.add(click, content, may_recur=time.is_integer())
    return None


def _learner(line: Line, log: ClickLog) -> str:
    """Their id. Lines that have only a username are joined to it once every line has been seen."""
    if line.user_id and line.username:
        log.names[line.user_id] = line.username
        log.aliases[line.username] = line.user_id
    if line.name in ABOUT_A_LEARNER and (named := word(line.data.get("user_id")) or word(line.data.get("username"))):
        return named
    return line.user_id or line.username


def _finish(ingestion: Ingestion) -> None:
    log = ClickLog.of(ingestion, "open edx")
    # A username that is a number must not take the clicks of the user with that id.
    log.aliases = {name: id for name, id in log.aliases.items() if name not in log.names}
    log.finish(lambda _: _SHOWS)


READER = Reader(
    "an Open edX tracking log", Stage.LOGS, each(lambda file: any(map(is_line, first_objects(file)))), _read, _finish
)
