"""Pages as JSON, for both hosts. `python -m studylens.plugin.pages.compile` writes the Moodle plugin's copy."""

import json
import re
from functools import cache
from typing import Any

from sqlalchemy import String

from studylens.models.materials.names import SUITS
from studylens.models.names import DIMENSIONS, MATERIAL_POLES, POLES
from studylens.models.styles.names import STRENGTHS
from studylens.plugin.package import SOURCE
from studylens.plugin.pages.catalogue import PAGES
from studylens.plugin.pages.follow_up import WRONG_BECAUSE
from studylens.plugin.pages.formula import Formula, Named, Page, Query, Value
from studylens.plugin.pages.frame import ASKED, TABS
from studylens.plugin.pages.own import CORRECTIONS
from studylens.plugin.pages.published import PAGE_VERSION
from studylens.plugin.pages.reminders import TRIAL_WEEKS
from studylens.plugin.pages.roster import PAGE_SIZES
from studylens.plugin.pages.week import RECENT, SET_ASIDE
from studylens.plugin.results.rows import ID_KEYS
from studylens.plugin.results.tables import input_tables, result_tables

FOLDER = SOURCE / "pages"
_TABLES = result_tables() | input_tables()
_TABLE_NAME = re.compile(rf"\{{({'|'.join(_TABLES)})\}}")


class Compiler:
    """Gathers the named formulas and queries that it meets."""

    def __init__(self) -> None:
        self.named: dict[str, Any] = {}
        self.queries: dict[str, Any] = {}
        self.asks: set[str] = set()
        """The parameters of the address that they read."""
        self._met: dict[str, Formula] = {}

    def __call__(self, value: Value) -> Any:
        if isinstance(value, Named | Query):
            self._define(value)
        if isinstance(value, Formula):
            if value.operation == "at" and value.arguments[0] is ASKED:
                self.asks.add(value.arguments[1])
            return [value.operation, *map(self, value.arguments)]
        if isinstance(value, dict):
            return {name: self(item) for name, item in value.items()}
        return ["list", *map(self, value)] if isinstance(value, list | tuple) else value

    def _define(self, value: Named | Query) -> None:
        if value.name in self._met:
            if self._met[value.name] is not value:
                raise ValueError(f"two things on one page are named {value.name!r}")
            return
        self._met[value.name] = value
        if isinstance(value, Named):
            self.named[value.name] = self(value.formula)
        else:
            how = {"by": value.by, "totals": value.totals, "params": self(value.params)}
            self.queries[value.name] = {"sql": _with_tables(value.sql), **how}


def _with_tables(sql: str) -> str:
    return _TABLE_NAME.sub(lambda found: f"{{{_TABLES[found[1]].name}}}", sql)


def compiled(page: Page) -> dict[str, Any]:
    as_json = Compiler()
    parts = {"context": as_json(page.context)}
    if page.listed is not None:
        as_json.named["listed"] = as_json(page.listed)
    if listing := page.listing:
        parts["listing"] = {
            **{
                part: {name: _with_tables(sql) for name, sql in getattr(listing, part).items()}
                for part in ("filters", "sorts", "joins")
            },
            **{name: as_json(getattr(listing, name)) for name in ("params", "choices", "headings", "cells")},
        }
    return parts | {"asks": sorted({"group", *as_json.asks}), "named": as_json.named, "queries": as_json.queries}


@cache
def definition(name: str) -> dict[str, Any]:
    return compiled(PAGES[name])


@cache
def shared() -> dict[str, Any]:
    """What a host needs to know beside the pages."""
    columns = [column for table in _TABLES.values() for column in table.c]
    lists = {column.name for column in columns if column.info.get("json")}
    texts = {column.name for column in columns if isinstance(column.type, String) or column.key in ID_KEYS}
    return {
        "version": PAGE_VERSION,
        "tabs": TABS,
        "jsoncolumns": sorted(lists),
        "textcolumns": sorted(texts - lists),
        "dimensions": DIMENSIONS,
        "poles": POLES,
        "strengths": list(STRENGTHS.values()),
        "materialpoles": MATERIAL_POLES,
        "suits": SUITS,
        "corrections": CORRECTIONS,
        "wrongbecause": WRONG_BECAUSE,
        "setaside": _with_tables(SET_ASIDE),
        "recent": RECENT,
        "trialweeks": TRIAL_WEEKS,
        "longestpage": max(PAGE_SIZES),
    }


def files() -> dict[str, str]:
    """The text of each file in `FOLDER`."""
    contents = {name: definition(name) for name in PAGES} | {"shared": shared()}
    notice = {"notice": "Written by `python -m studylens.plugin.pages.compile`; edit plugin/pages instead"}
    return {f"{name}.json": _lines(notice | content) + "\n" for name, content in contents.items()}


def _lines(value: Any, depth: int = 2) -> str:
    """A line for each entry of the outer records, so that a change shows in a diff."""
    if not (depth and isinstance(value, dict) and value):
        return json.dumps(value, separators=(",", ":"))
    return "{\n" + ",\n".join(f"{json.dumps(key)}:{_lines(item, depth - 1)}" for key, item in value.items()) + "\n}"


if __name__ == "__main__":
    for stale in FOLDER.glob("*.json"):
        stale.unlink()
    for file_name, text in files().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
