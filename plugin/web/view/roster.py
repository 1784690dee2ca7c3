"""The overview's list of students: filtered, searched, sorted and paged."""

import math
import unicodedata
from collections.abc import Callable
from typing import Any

from studylens.models.names import DIMENSIONS, POLES
from studylens.plugin.web.strings import say
from studylens.plugin.web.view import risk
from studylens.plugin.web.view.scene import WEEK, Row, Scene, empty
from studylens.plugin.web.wording import leaning

PAGE_SIZES = (25, 200)
FILTERS = ("high", "medium", "away", "never", "missed", "passed", "failed", "similar")


def matches(scene: Scene, learner: Row, show: str) -> bool:
    warning, last_seen = learner["risk"] or {}, learner["lastseen"]
    match show:
        case "high" | "medium":
            return warning.get("band") == show
        case "away":
            return bool(last_seen) and scene.as_of - last_seen >= WEEK
        case "never":
            return not last_seen
        case "missed":
            return any(reason["key"] == "work_missed" for reason in warning.get("reasons") or [])
        case "passed" | "failed":
            return bool(learner["passed"] == int(show == "passed"))
        case "similar":
            return cluster(learner) == scene.query.get("similar")
    return True


def cluster(learner: Row) -> str | None:
    return next((str(row["cluster"]) for row in learner["styles"].values() if row["cluster"] is not None), None)


class Roster:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.mode = scene, risk.mode(scene)
        self.places = risk.places(scene.shown()) if self.mode == "starter" else {}
        self.columns = {
            "finished": ["name", "risk", "lastseen"],
            "none": ["name", "lastseen"],
        }.get(self.mode, ["name", "risk", "reasons", "trend", "lastseen"]) + ["contacted"] * ("message" in scene.pages)
        query = scene.query
        sort = query.get("sort", "")
        self.sort = sort if sort in self.columns and sort != "reasons" else self.columns[1]
        self.reverse = query.get("reverse") == "1"
        self.size = PAGE_SIZES[query.get("long") == "1"]
        self.show = query["show"] if query.get("show") in FILTERS else ""
        self.search = query.get("search", "").strip()
        self.learners = self._found()

    def context(self) -> Row:
        scene, total = self.scene, len(self.learners)
        pages = max(1, math.ceil(total / self.size))
        asked = scene.query.get("page", "")
        page = min(max(int(asked), 1), pages) if asked.isascii() and asked.isdigit() and len(asked) < 9 else 1
        first = (page - 1) * self.size
        rows = [self._row(learner) for learner in self.learners[first : first + self.size]]
        return {
            "intro": say(f"roster_{self.mode}"),
            "action": scene.pages["overview"],
            "hidden": scene.hidden(**self._choices(search="")),
            "search": self.search,
            "filter": say(f"show_{self.show}") if self.show else "",
            "clearurl": self._link(search="", show="", similar="") if self.show or self.search else "",
            "downloadurl": self._link(download="1"),
            "messageurl": scene.link("message"),
            "columns": [self._column(name) for name in self.columns],
            "hasrisk": "risk" in self.columns,
            "hasreasons": "reasons" in self.columns,
            "rows": rows,
            "nomatch": None if rows else empty("nomatch"),
            "range": say("range", first=first + 1, last=first + len(rows), total=total),
            "previousurl": self._link(page=str(page - 1)) if page > 1 else "",
            "nexturl": self._link(page=str(page + 1)) if page < pages else "",
            "longurl": self._link(long="1") if pages > 1 and self.size == PAGE_SIZES[0] else "",
        }

    def download(self) -> list[list[str]]:
        """A header, then every student found, on whichever page."""
        headings = ["id", "name", "groups", "risk", "chance", "reasons", "trend", "grade", "lastseen", "contacted"]
        table = [[self._heading(name) for name in headings] + [say(f"dimension_{name}") for name in DIMENSIONS]]
        for learner in self.learners:
            row = self._row(learner)
            status = row["band"] or row["outcome"] or {}
            cells: list[Any] = [
                row["id"],
                row["name"],
                row["groups"],
                status.get("label", row["place"]),
                status.get("chance", ""),
            ]
            cells += [". ".join(row["reasons"]), (row["trend"] or {}).get("label", ""), row["grade"]]
            cells += [row["lastseen"], row["contacted"]]
            cells += [leaning(POLES[name], learner["styles"].get(name, {}).get("score")) for name in DIMENSIONS]
            table.append([_as_text(cell) for cell in cells])
        return table

    def _found(self) -> list[Row]:
        words = _folded(self.search).split()
        found = [
            learner
            for learner in self.scene.shown()
            if matches(self.scene, learner, self.show) and all(word in _folded(learner["name"]) for word in words)
        ]
        if self.sort == "name":
            return found[::-1] if self.reverse else found
        key = self._sort_key()
        known = sorted((learner for learner in found if key(learner) is not None), key=key, reverse=self.descending)
        return known + [learner for learner in found if key(learner) is None]

    def _sort_key(self) -> Callable[[Row], Any]:
        if self.sort in ("lastseen", "contacted"):
            return lambda learner: learner[self.sort] or 0
        if self.mode == "finished":
            return lambda learner: learner["passed"]
        return lambda learner: (learner["risk"] or {}).get("score" if self.sort == "risk" else "trend")

    @property
    def descending(self) -> bool:
        """Unless reversed, a column starts with those who may need help most."""
        return (self.sort in ("risk", "trend") and self.mode != "finished") != self.reverse

    def _row(self, learner: Row) -> Row:
        scene = self.scene
        return risk.summary(scene, learner) | {
            "id": learner["learner"],
            "name": learner["name"],
            "url": scene.link("learner", user=learner["learner"]),
            "groups": scene.group_names(learner),
            "place": str(self.places.get(learner["learner"], "")),
            "contacted": scene.date(learner["contacted"]) if learner["contacted"] else "",
        }

    def _column(self, name: str) -> Row:
        current = name == self.sort
        return {
            "label": self._heading(name),
            "url": "" if name == "reasons" else self._link(sort=name, reverse="1" * (current and not self.reverse)),
            "order": ("descending" if self.descending else "ascending") if current else "",
        }

    def _heading(self, name: str) -> str:
        return say(f"column_{self.mode if name == 'risk' and self.mode in ('starter', 'finished') else name}")

    def _choices(self, **changes: str) -> dict[str, str]:
        return {
            "group": self.scene.group,
            "show": self.show,
            "similar": self.scene.query.get("similar", "") if self.show == "similar" else "",
            "search": self.search,
            "sort": self.sort,
            "reverse": "1" * self.reverse,
            "long": "1" * (self.size != PAGE_SIZES[0]),
        } | changes

    def _link(self, **changes: str) -> str:
        return self.scene.link("overview", **self._choices(**changes))


def _folded(text: str) -> str:
    """Without case or accents, so that "jose" finds José."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
