"""One page of one course. Whoever has the token sees everyone, and nothing changes between runs but by erasure."""

from collections.abc import Iterator, Mapping
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import pandas as pd

from studylens.plugin.pages.compile import definition
from studylens.plugin.pages.evaluate import Evaluator
from studylens.plugin.pages.frame import TABS
from studylens.plugin.pages.published import class_medians
from studylens.plugin.pages.strings import Language
from studylens.plugin.web.selection import Listing, Row, Selection

PATHS = {name: f"/{name}" for name in (*TABS, "learner") if name != "reminders"} | {"overview": "/course"}
_SERVES = {"preferences": {"styles"}, "materials": {"styles", "suggestions"}}
_DOWNLOAD_ROWS = 500


class Report:
    chosen = form = None
    """Teachers make their choices in Moodle."""

    def __init__(
        self, name: str, selection: Selection, course: Row, asked: Mapping[str, str], token: str, language: Language
    ) -> None:
        self._language = language
        self._name, self._page, self._selection, self.course = name, definition(name), selection, course
        self._params, self._values = {"id": course["courseid"], "token": token}, dict[str, Any]()
        self.asked = {**asked, "search": asked.get("search", "").strip()}
        self._evaluate = self._evaluator()
        if name in TABS and {"id": asked.get("group"), "name": asked.get("group")} in self.groups:
            selection.group = asked["group"]

    def context(self) -> Row:
        return dict(self._evaluate(self._page["context"], {}))

    def download(self) -> Iterator[list[Any]]:
        """The headings, then every student found, on whichever page."""
        listing = self._page["listing"]
        yield self._evaluate(listing["headings"], {})
        ids = [] if self.named("state") == "outdated" else self._listing().ids()
        for start in range(0, len(ids), _DOWNLOAD_ROWS):
            part = copy(self)
            part._values, part._listed, part._evaluate = {}, ids[start : start + _DOWNLOAD_ROWS], part._evaluator()
            yield from part._evaluate(listing["cells"], {})

    @property
    def has_listing(self) -> bool:
        return "listing" in self._page

    def _evaluator(self) -> Evaluator:
        zone, language = self.course["timezone"], self._language
        return Evaluator(
            self.named,
            say=language.say_if_known,
            decimal=language.decimal,
            date=lambda time: language.date(local(time, zone)),
            moment=lambda time: language.moment(local(time, zone)),
            isodate=lambda time: f"{local(time, zone):%Y-%m-%d}",
            link=self._link,
            live=lambda work: work,
        )

    def named(self, name: str) -> Any:
        """A formula's, a query's, or that of the property that gives what `pages/frame.py` lists."""
        if name not in self._values:
            if name in self._page["named"]:
                self._values[name] = self._evaluate(self._page["named"][name], {})
            else:
                self._values[name] = self._query(name) if name in self._page["queries"] else getattr(self, name)
        return self._values[name]

    def _query(self, name: str) -> Any:
        query = self._page["queries"][name]
        sql, by, params = query["sql"], query["by"], self._evaluate(query["params"], {})

        def read() -> Any:
            listed = self._listed if "{listed}" in sql else ()
            rows = self._selection.rows(sql, params | {"student": self.asked.get("user")}, listed)
            return {str(row[by]): row for row in rows} if by else rows

        return self._selection.cached((sql, *params.values()), read) if query["totals"] else read()

    def _link(self, page: str, params: Row) -> str:
        given = {name: value for name, value in params.items() if value not in ("", None)}
        return f"{PATHS[page]}?{urlencode(self._params | given)}" if offers(self.course, page) else ""

    def _listing(self) -> Listing:
        listing = self._page["listing"]
        return Listing(self._selection, listing, *(self._evaluate(listing[key], {}) for key in ("choices", "params")))

    @cached_property
    def _listed(self) -> list[str]:
        if "listed" in self._page["named"]:
            return list(self.named("listed"))
        return self.named("found")["ids"] if self.has_listing else [self.asked.get("user", "")]

    @property
    def viewer(self) -> Row:
        return {
            "everyone": True,
            "marks": True,
            "seesformer": True,
            "group": self._selection.group,
            "warning": "warning_failed" if last_run_failed(self._selection) else "",
            "action": PATHS.get(self._name),
            "coursename": course_name(self.course),
            "now": self.course["asof"],
            "params": self._params,
        }

    @property
    def groups(self) -> list[Row]:
        sql = """SELECT DISTINCT g.value AS id, g.value AS name
                   FROM local_studylens_summary s, json_each(s.groups) g WHERE s.courseid = :course ORDER BY 1"""
        return self._selection.totals(sql, {})

    @property
    def students(self) -> list[Row]:
        sql = """SELECT s.userid, s.name, s.groups, s.active
                   FROM local_studylens_learner s WHERE s.courseid = :course AND {listed}"""
        rows = {row["userid"]: row for row in self._selection.rows(sql, {}, self._listed)}
        return [
            row
            | {
                "identity": row["name"] and row["name"] != each and each,
                "name": row["name"] or self._language.say("unnamed", each),
                "groups": self._language.say("betweenitems").join(sorted(set(row["groups"] or ()))),
            }
            for each in self._listed
            if (row := rows.get(each))
        ]

    @property
    def found(self) -> Row:
        return self._listing().page()

    @property
    def maycompare(self) -> Row:
        return {"risk": True, "style": True}

    @property
    def typical(self) -> Row:
        def since_an_erasure() -> Row:
            sql = "SELECT courseid AS course, weekly, features FROM local_studylens_learner WHERE courseid = :course"
            return class_medians(pd.DataFrame(self._selection.rows(sql, {})))[self._selection.course]

        return self.course["typical"] or self._selection.cached("typical", since_an_erasure)


def offers(course: Row, page: str) -> bool:
    """As in Moodle, a tab goes when all that it serves is switched off."""
    return page in PATHS and not (page in _SERVES and _SERVES[page].issubset(course["switchedoff"] or ()))


def course_name(course: Row) -> str:
    return str(course["name"] or course["courseid"])


def last_run_failed(selection: Selection) -> bool:
    latest = (
        "SELECT status FROM local_studylens_run WHERE status NOT IN ('running', 'refused') ORDER BY id DESC LIMIT 1"
    )
    return selection.rows(latest, {}) == [{"status": "failed"}]


def local(time: int, zone: str | None) -> datetime:
    return datetime.fromtimestamp(time, ZoneInfo(zone or "UTC"))
