"""The table logstore_standard_log, as a database's tools save it to CSV, JSON or a spreadsheet."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.errors import InputError
from studylens.ingest.files import dates
from studylens.ingest.files.directory import tidy_code
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion
from studylens.ingest.files.sheet_columns import LongTable, long_tables
from studylens.ingest.files.sheets import has_header, plain
from studylens.ingest.sources.moodle.download import table
from studylens.ingest.sources.moodle.download.columns import json_table
from studylens.ingest.sources.moodle.download.condensed import NO_ID, Condensed, as_ids, mapped
from studylens.ingest.sources.moodle.download.frames import categorical, derived
from studylens.ingest.sources.moodle.download.rows import Download, Downloads, module_of, usable_rows
from studylens.ingest.tables import DAY

_MOODLES_ORDER = (
    *("id", "eventname", "component", "action", "target", "objecttable", "objectid", "crud", "edulevel", "contextid"),
    *("contextlevel", "contextinstanceid", "userid", "courseid", "relateduserid", "anonymous", "other", "timecreated"),
    *("origin", "ip", "realuserid"),
)
_NEEDED = ("userid", "courseid", "timecreated", "contextinstanceid")
_NAME_PARTS = ("component", "target", "action")
_WANTED = (*table.FIELDS, *_NEEDED[1:], "id", "objectid", "contextlevel", "origin", "other")
_NULLS = {"null", "\\n", "na", "nan", "none"}
_MODULE_LEVEL, _GUEST, _FRONT_PAGE = "70", "1", "1"
_DISCUSSION = r"discussionid\W+(?:i:|s:\d+:\W+)?(?P<id>\d+)"
"""In JSON, or as PHP serialised it before Moodle 3.7."""


def is_dump(file: File) -> bool:
    records = json_table(file)
    return _is_header(records.first_row) if records else has_header(file, _is_first_row)


def _is_first_row(cells: list[str]) -> bool:
    return _is_header(cells) or (len(cells) == len(_MOODLES_ORDER) and "\\event\\" in cells[1] and cells[0].isdecimal())


def _is_header(cells: list[str]) -> bool:
    headings = set(map(plain, cells))
    return {"userid", "timecreated"} <= headings and ("eventname" in headings or headings.issuperset(_NAME_PARTS))


def read_dump(file: File, folder: Folder, ingestion: Ingestion) -> None:
    for source in [records] if (records := json_table(file)) else long_tables(file, _is_first_row):
        tally = ingestion.batch.tally(source.name, "a dump of Moodle's log table")
        if (log := Condensed.gather(_pieces(source))) is None:
            continue
        if not (is_unix := log.rows["utc"]).all() and not is_unix.any():
            ingestion.batch.notes.append(f"{source.name}: timecreated holds local times, so check --timezone")
        usable_rows(log, "en", tally, folder, ingestion)
        by_guest = log.each_row(log.deeds["actor"] == _GUEST)
        tally.drop("by the guest account", by_guest.sum())
        log.leave_out(by_guest)
        if len(log.rows):
            log.keep(np.lexsort((log.rows.pop("id"), log.rows["time"])))
            ingestion.state(Downloads).append(Download(log, tally, folder, has_ids=True))


def _pieces(source: LongTable) -> Iterator[Condensed]:
    is_headed = _is_header(source.first_row)
    headings = list(map(plain, source.first_row)) if is_headed else list(_MOODLES_ORDER)
    if missing := [name for name in _NEEDED if name not in headings]:
        raise InputError(f"{source.name}: looks like a dump of Moodle's log table, but has no column {missing[0]}")
    names = [name for name in (*_WANTED, *(() if "eventname" in headings else _NAME_PARTS)) if name in headings]
    for piece in source.pieces([headings.index(name) for name in names], is_headed):
        blank = pa.repeat("", len(piece[0])).dictionary_encode()
        yield _piece(dict.fromkeys(_WANTED, blank) | dict(zip(names, piece, strict=True)))


def _piece(cells: dict[str, pa.DictionaryArray]) -> Condensed:
    numbers = {name: as_ids(_whole(cells.pop(name))) for name in ("id", "objectid")}
    other, times = cells.pop("other"), cells.pop("timecreated")
    rows = pd.DataFrame({name: categorical(mapped(column, _value)) for name, column in cells.items()})
    if "target" in rows:
        rows["eventname"] = derived(rows, " ".join(_NAME_PARTS), "\\{}\\event\\{}_{}".format)
    rows["eventname"] = derived(rows, "eventname", _event)
    rows["course"] = derived(rows, "courseid", lambda course: "" if course in ("0", _FRONT_PAGE) else course)
    rows["module"] = derived(rows, "eventname", lambda event: module_of(event.strip("\\").partition("\\")[0]))
    rows["activity"] = derived(rows, "course contextlevel module contextinstanceid", _activity)
    deeds = table.as_deeds({name: column.array for name, column in rows.items()})
    threads = pc.struct_field(pc.extract_regex(other.dictionary, _DISCUSSION), "id").fill_null("")
    return Condensed.of(
        deeds,
        id=numbers["id"],
        item=table.items(deeds, numbers["objectid"]),
        parent=as_ids(threads)[other.indices.to_numpy()],
        **_split_times(times),
    )


def _split_times(times: pa.DictionaryArray) -> dict[str, pd.Series]:
    """As Moodle has them, unless the query has made dates of them."""
    seconds = as_ids(_whole(times)).astype(np.int64)
    is_unix = (seconds >= 10**8) & (seconds < 10**10)
    if 2 * is_unix.sum() < len(seconds):
        return dict(dates.split_times(times.dictionary_decode()).items())
    days, clock = np.divmod(seconds, DAY)
    day = derived(
        pd.DataFrame({"day": np.where(is_unix, days, NO_ID)}), "day", lambda n: str(np.datetime64(n, "D")) * (n >= 0)
    )
    return {"day": pd.Series(day), "clock": pd.Series(clock, dtype=np.int32), "utc": pd.Series(is_unix)}


def _whole(cells: pa.DictionaryArray) -> pa.DictionaryArray:
    """A column of numbers with gaps comes back from pandas as `17.0`."""
    return pc.replace_substring_regex(cells.dictionary, r"\.0+$", "").dictionary_encode().take(cells.indices)


def _value(cell: str) -> str:
    return "" if cell.lower() in _NULLS else tidy_code(cell)


def _event(name: str) -> str:
    """MySQL's tools double every backslash."""
    return re.sub(r"\\+", r"\\", "\\" + name.lower()) if "\\event\\" in name.lower() else ""


def _activity(course: str, level: str, module: str, instance: str) -> str:
    return instance if course and (level == _MODULE_LEVEL or (module and not level)) else ""
