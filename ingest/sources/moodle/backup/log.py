"""A backup's log, in the form that log downloads have, so that the two can overlap."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from lxml import etree

from studylens.ingest.files.file import File
from studylens.ingest.sources.moodle.backup.records import NULL, malformed
from studylens.ingest.sources.moodle.download import table
from studylens.ingest.sources.moodle.download.condensed import NO_ID, Condensed, as_ids, mapped
from studylens.ingest.sources.moodle.download.frames import categorical, derived

_STORES = {f"subplugin_logstore_{store}_logstore": f"logstore_{store}_log" for store in ("standard", "database")}
_FIELDS = (*table.FIELDS, "objectid", "timecreated")
_BYTES_AT_ONCE, _ROWS_AT_ONCE = 2**17, 100_000

Columns = dict[str, list[str]]


def log_rows(files: Mapping[str, File], course: str) -> Condensed | None:
    if log := Condensed.gather(map(_piece, _columns(files, course))):
        log.keep(np.lexsort((log.rows.pop("id"), log.rows["time"])))
    return log


def add_names(log: Condensed, titles: Mapping[str, str], names: Mapping[str, str | None]) -> None:
    """`titles` are by activity, with the course's under "". Titles and names give ids to a download that has none."""
    log.deeds["title"] = derived(log.deeds, "activity", lambda activity: titles.get(activity, ""))
    log.deeds["name"] = derived(log.deeds, "actor", lambda actor: names.get(actor) or "")


def _piece(columns: Columns) -> Condensed:
    texts = {name: pa.array(values, pa.string()) for name, values in columns.items()}
    ids, times, objects = (as_ids(texts.pop(name)) for name in ("id", "timecreated", "objectid"))
    if (times == NO_ID).any():
        raise ValueError("a row of the log has no time")
    deeds = table.as_deeds(
        {name: categorical(mapped(column, lambda text: text.replace(NULL, ""))) for name, column in texts.items()}
    )
    parents = np.full(len(deeds), NO_ID, np.int8)
    return Condensed.of(deeds, id=ids, time=times.astype(np.int64), item=table.items(deeds, objects), parent=parents)


def _columns(files: Mapping[str, File], course: str) -> Iterator[Columns]:
    held: Columns = {}
    for name, file in files.items():
        folder, _, base = name.rpartition("/")
        if base != "logstores.xml":
            continue
        module, _, activity = folder.removeprefix("activities/").rpartition("_") if folder != "course" else ("", "", "")
        for found in _fields(file):
            place = {"course": course, "module": module, "activity": activity}
            for column, values in (found | {key: [value] * len(found["id"]) for key, value in place.items()}).items():
                held.setdefault(column, []).extend(values)
            if len(held["id"]) >= _ROWS_AT_ONCE:
                yield held
                held = {}
    if held:
        yield held


def _fields(file: File) -> Iterator[Columns]:
    """Of a few hundred rows at a time, which then leave the tree. No entity is expanded and nothing is fetched."""
    options: dict[str, Any] = {"resolve_entities": False, "no_network": True, "remove_blank_text": True}
    parser = etree.XMLPullParser(["start"], tag=list(_STORES), **options)
    stores: list[Any] = []
    try:
        with file.open() as stream:
            while block := stream.read(_BYTES_AT_ONCE):
                parser.feed(block)
                stores += [element for _, element in parser.read_events()]
                for store in stores:
                    yield from _take_rows(store, "[position() < last()]")  # the last may be only half read
                    del store[:-1]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise malformed(file, error) from None
    for store in stores:
        yield from _take_rows(store, "")


def _take_rows(store: Any, which: str) -> Iterator[Columns]:
    rows = f"*{which}[self::{_STORES[store.tag]}]"
    if not (ids := store.xpath(f"{rows}/@id", smart_strings=False)):
        return
    found = {"id": ids}
    for name in _FIELDS:
        found[name] = store.xpath(f"{rows}/{name}/text()", smart_strings=False)
        if len(found[name]) != len(ids):  # some are empty
            found[name] = [row.findtext(name, "") for row in store.xpath(f"{rows}[@id]")]
    yield found
