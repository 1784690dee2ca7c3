"""1EdTech Caliper events, in envelopes or bare."""

from pathlib import Path

from studylens.ingest.files.clicks import ClickLog
from studylens.ingest.files.clicks.queries import json_clicks
from studylens.ingest.files.clicks.shows import shown_by
from studylens.ingest.files.file import File
from studylens.ingest.files.json_records import first_objects, unwrapped
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each

SOURCE = "caliper"
_RULES = [Path(__file__).with_name(f"{name}.sql") for name in ("events", "clicks")]
_WRAPPERS = ("data",)


def _recognises(file: File) -> bool:
    found = unwrapped(first_objects(file), _WRAPPERS)
    if any({"actor", "action", "eventTime"} <= values.keys() for values in found):
        return True
    # An envelope that is empty, cut short or full of descriptions is still ours to explain.
    head = file.head_text.lstrip()
    return head.startswith(("{", "[")) and "purl.imsglobal.org/ctx/caliper" in head.replace("\\/", "/")


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    for file in files:
        ClickLog.of(ingestion, SOURCE).begin(file, folder, READER.what)


def _finish(ingestion: Ingestion) -> None:
    log = ClickLog.of(ingestion, SOURCE)
    for lines in json_clicks(log, _RULES, _WRAPPERS):
        log.add(lines)
    # Each sensor sends what it likes, so only what has been seen is known to be sent.
    log.finish(lambda source: shown_by(source.actions))


READER = Reader("a file of Caliper events", Stage.LOGS, each(_recognises), _read, _finish)
