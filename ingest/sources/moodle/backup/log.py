"""A backup's log, in the form that log downloads have, so that the two can overlap."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import pandas as pd

from studylens.ingest.files.file import File
from studylens.ingest.sources.moodle.backup.records import records
from studylens.ingest.sources.moodle.download.frames import categorical, derived, joined
from studylens.ingest.sources.moodle.download.rows import ACTIVITY, COURSE, TEXT_COLUMNS
from studylens.ingest.sources.moodle.events import as_participation

_LOG_ROWS = [f"subplugin_logstore_{store}_logstore/logstore_{store}_log" for store in ("standard", "database")]
_CHUNK_ROWS = 50_000


def log_rows(files: Mapping[str, File], course: str) -> pd.DataFrame | None:
    found, chunks = _rows(files, course), []
    while rows := list(islice(found, _CHUNK_ROWS)):
        chunk = {name: categorical([row.get(name) or "" for row in rows]) for name in TEXT_COLUMNS}
        numbers = {name: np.array([int(row[name] or 0) for row in rows]) for name in ("id", "time")}
        flags = {name: [row[name] not in (None, "", "0") for row in rows] for name in ("impersonated", "anonymous")}
        chunks.append(pd.DataFrame(chunk | numbers | flags))
    if not chunks:
        return None
    return joined(chunks).sort_values(["time", "id"], ignore_index=True).drop(columns="id")


def with_names(log: pd.DataFrame, titles: Mapping[str, str], names: Mapping[str, str | None]) -> pd.DataFrame:
    """`titles` are by activity, with the course's under "". Titles and names give ids to a download that has none."""
    return log.assign(
        title=derived(log, "activity", lambda activity: titles.get(activity, "")),
        name=derived(log, "actor", lambda actor: names.get(actor) or ""),
    )


def _rows(files: Mapping[str, File], course: str) -> Iterator[dict[str, str | None]]:
    for name, file in files.items():
        folder, _, base = name.rpartition("/")
        if base != "logstores.xml":
            continue
        module, _, activity = folder.removeprefix("activities/").rpartition("_") if folder != "course" else ("", "", "")
        for record in records(file, _LOG_ROWS):
            row = record.fields
            is_role = row["eventname"].startswith(r"\core\event\role_")
            yield {
                "id": row["id"],
                "time": row["timecreated"],
                "event": as_participation(row["eventname"], row.get("crud"), row.get("edulevel")),
                "actor": row["userid"],
                "related": row.get("relateduserid"),
                "course": course,
                "place": ACTIVITY if activity else COURSE,
                "module": module,
                "activity": activity,
                "item": row.get("objectid") if activity or is_role else None,
                "impersonated": row.get("realuserid"),
                "anonymous": row.get("anonymous"),
            }
