"""Turns the rows of one folder's logs into clicks, as their mapping says."""

import re
from collections.abc import Iterator
from dataclasses import replace
from ipaddress import ip_address
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from studylens.ingest.batch import NO_TIME
from studylens.ingest.course.kinds import kind_named
from studylens.ingest.files.clicks import ClickLog, Player
from studylens.ingest.files.clicks.click import distinct
from studylens.ingest.files.clicks.queries import connect, script
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.dates import UnclearDatesError, split_times, unix_times
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import plain
from studylens.ingest.files.text_columns import each, gathered
from studylens.ingest.sources.mapped.layouts import IS_BROKEN, Layout
from studylens.ingest.sources.mapped.mapping import ACTIONS, FIELDS, Mapping
from studylens.ingest.tables import Action

_RULES = Path(__file__).with_name("clicks.sql")
_ROW_NUMBERS = {"", "no", "row", "rownumber", "unnamed0"}
_NOBODY = {"", "-", "null", "none", "nan", "n/a", "anonymous", "guest"}
_STAFF = re.compile("teacher|instructor|staff|admin|tutor|assistant|manager|moderator|^ta$")
_MODULES = {"homework": "assign", "textbook": "book", "selfass": "quiz", "exercise": "scorm"}
_MODULES |= {kind: kind for kind in ("video", "quiz", "forum", "wiki")}
_KIND_OF_ACTION: dict[str, str] = {
    **dict.fromkeys([Action.VIDEO_PLAY, Player.PAUSE, Player.SEEK], "video"),
    **dict.fromkeys([Action.THREAD_START, Action.THREAD_READ, Action.REPLY], "forum"),
    **dict.fromkeys([Action.THREAD_DELETE, Action.POST_DELETE, Action.POST_EDIT], "forum"),
    **dict.fromkeys([Action.QUIZ_START, Action.QUIZ_ANSWER, Action.QUIZ_SUBMIT, Action.QUIZ_REVIEW], "quiz"),
    **dict.fromkeys([Action.SUBMIT, Action.DRAFT], "homework"),
    Action.WIKI_EDIT: "wiki",
}


class FolderReading:
    def __init__(self, mapping: Mapping, folder: Folder, log: ClickLog) -> None:
        self._mapping, self._log = mapping, log
        settings, options = settings_of(folder), log.ingestion.options
        calendar = settings.calendar(options)
        self._calendar = replace(
            calendar, timezone=mapping.timezone or calendar.timezone, order=mapping.date_order or calendar.order
        )
        self._settings = {"course": mapping.course or settings.id or "", "zone": self._calendar.timezone}
        self._counts_private = mapping.private_messages or options.private_messages
        self._spelt_times: dict[int, np.ndarray] = {}
        self.with_private_messages: set[int] = set()
        self.has_clock = False

    def read(self, layouts: dict[int, Layout]) -> None:
        """The layouts are by `part`."""
        with connect(self._log.ingestion.scratch) as self._db:
            for _, parts in groupby(layouts, lambda part: layouts[part].is_access_log):
                alike = {part: layouts[part] for part in parts}
                self._check(next(iter(alike.values())))
                for rows in gathered(_numbered(alike)):
                    self._add(rows, alike)

    def _check(self, layout: Layout) -> None:
        def is_given(field: str) -> bool:
            return field in layout.fields or any(rule.gives(field) for rule in self._mapping.rules)

        if not (self._settings["course"] or is_given("course")):
            raise self._mapping.file.error('names no course; add course = "an-id", or the course\'s column to [fields]')
        if not is_given("learner"):
            raise self._mapping.file.error("[fields] does not say which column holds the learner")

    def _add(self, rows: pa.Table, layouts: dict[int, Layout]) -> None:
        layout = layouts[rows["_part"][-1].as_py()]
        self._log.ingestion.batch.progress(f"Reading {layout.file.name}")
        given = self._given(rows, layout)
        lines = self._judged(given)
        timeless = lines["part"].filter(pc.equal(lines["action"], NO_TIME))
        if parts := set(pc.unique(timeless).to_pylist()) - self._spelt_times.keys():
            self._spelt_times |= {part: self._read_spelt_times(layouts[part]) for part in parts}
            lines = self._judged(given)
        self._spelt_times = {part: times for part, times in self._spelt_times.items() if layouts[part] is layout}
        self._log.add(lines)
        self._learn_from(lines.filter(lines["is_click"]), layouts)

    def _given(self, rows: pa.Table, layout: Layout) -> pa.Table:
        """Every field, from the rule that fits or else from its columns, and what clicks.sql needs besides."""
        cells = pa.table({name: rows[name].fill_null("") for name in rows.column_names if not name.startswith("_")})
        given = dict.fromkeys(FIELDS, pa.nulls(len(rows), pa.string()))
        given |= {field: _joined(rows, names) for field, names in layout.fields.items()}
        for field, values in self._mapping.apply(cells.to_pandas().reindex(range(len(rows)))).items():
            given[field] = pc.coalesce(pa.array(values, pa.string()), given[field])
        given["action"] = each(given["action"], lambda name: ACTIONS.get(plain(name)))
        given["learner"] = each(given["learner"], lambda id: None if id.lower() in _NOBODY or _is_address(id) else id)
        given["is_staff"] = each(given["role"], lambda role: bool(_STAFF.search(role.lower())), pa.bool_())
        given["kind"] = each(given["kind"], lambda words: ",".join(filter(None, map(kind_named, words.split(",")))))
        given["implied"] = each(given["action"], _KIND_OF_ACTION.get)
        given |= {name: _joined(rows, [name] if layout.is_access_log else []) for name in ("status", "method")}
        given |= {"content": _content(cells, layout.fields.get("time", []), len(rows))}
        return pa.table(given | {"part": rows["_part"], "row": rows["_row"], "is_broken": rows[IS_BROKEN]})

    def _judged(self, given: pa.Table) -> pa.Table:
        spelt, parts = np.zeros(len(given)), given["part"].to_numpy()
        for part, times in self._spelt_times.items():
            spelt[parts == part] = times[given["row"].to_numpy()[parts == part]]
        self._db.register("given", given.append_column("spelt_time", [spelt]))
        return self._db.sql(script(_RULES), params=self._settings | {"private": self._counts_private}).to_arrow_table()

    def _read_spelt_times(self, layout: Layout) -> np.ndarray:
        """Dates in a locale's spelling take a pass of their own: only together do they show which part is the day."""
        found = [split_times(_joined(rows, layout.fields["time"]).combine_chunks()) for rows in layout.pieces()]
        days = pd.Series(union_categoricals([split["day"] for split in found]))
        clock, in_utc = (np.concatenate([split[name] for split in found]) for name in ("clock", "utc"))
        try:
            return unix_times(days, clock, in_utc, self._calendar)
        except UnclearDatesError as error:
            raise layout.file.error(str(error)) from None

    def _learn_from(self, clicks: pa.Table, layouts: dict[int, Layout]) -> None:
        for score, part in distinct(clicks, "unscaled_score", "part"):
            raise self._mapping.file.error(
                f"{layouts[part].file.name} has a score of {score:g}; say out of what with max_score"
            )
        self.with_private_messages.update(pc.unique(clicks["part"].filter(clicks["is_private"])).to_pylist())
        if not self.has_clock:
            clock = pd.to_datetime(pc.unique(clicks["time"]).to_numpy(), unit="s", utc=True)
            clock = clock.tz_convert(self._calendar.timezone).tz_localize(None)
            self.has_clock = bool((clock != clock.normalize()).any())
        for object, course, kinds, implied, title, due in distinct(
            clicks, "object", "course", "kind", "implied", "object_title", "due"
        ):
            self._describe(course, object, kinds.split(",") if kinds else [], implied)
            self._log.describe(course, object, title=title, due=due)

    def _describe(self, course: str, object: str, kinds: list[str], implied: str | None) -> None:
        known = self._log.objects[course, object].get("default_kinds", [])
        if kinds and known and set(known).isdisjoint(kinds):
            raise self._mapping.file.error(
                f"object {object!r} is both {known[0]} and {kinds[0]};"
                f' tell them apart in the rule, as in object = "{kinds[0]}-{{object}}"'
            )
        kind = kinds[0] if kinds else None if known else implied
        module = kind and _MODULES.get(kind, "page")
        self._log.describe(course, object, module=module, default_kinds=sorted({*known, *kinds}) or None)


def _numbered(layouts: dict[int, Layout]) -> Iterator[pa.Table]:
    for part, layout in layouts.items():
        count = 0
        for rows in layout.pieces():
            rows = rows.append_column("_part", [np.full(len(rows), part, np.int32)])
            yield rows.append_column("_row", [np.arange(count, count := count + len(rows))])


def _joined(rows: pa.Table, names: list[str]) -> pa.ChunkedArray:
    columns = [rows[name].fill_null("") for name in names if name in rows.column_names]
    if len(columns) > 1:
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*columns, " "))
    return columns[0] if columns else pa.chunked_array([pa.repeat("", len(rows))])


def _content(cells: pa.Table, time_columns: list[str], rows: int) -> pa.ChunkedArray:
    """What makes two rows the same whatever the mapping's rules say, so that mending a rule counts nothing twice."""
    parts = [pa.chunked_array([pa.repeat("", rows)])]
    for name in sorted(set(cells.column_names) - _ROW_NUMBERS - set(time_columns)):
        parts += [pc.if_else(pc.equal(cells[name], ""), "", f"\x1f{name}="), cells[name]]
    text = pc.binary_replace_slice(pc.binary_join_element_wise(*parts, ""), 0, 1, "")
    is_other = pc.invert(pc.string_is_ascii(text))  # Arrow has no casefold
    others, text = each(text.filter(is_other), str.casefold), pc.ascii_lower(text)
    return pc.replace_with_mask(text, is_other.combine_chunks(), others) if len(others) else text


def _is_address(learner: str) -> bool:
    if learner.count(".") != 3 and learner.count(":") < 2:
        return False
    try:
        return bool(ip_address(learner))
    except ValueError:
        return False
