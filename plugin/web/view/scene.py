"""Everything about one course that its viewer may see, and what all its pages have in common."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from studylens.plugin.web.strings import say
from studylens.plugin.web.wording import unit

Row = dict[str, Any]
DAY = 86_400
WEEK = 7 * DAY


@dataclass
class Scene:
    course: Row | None
    learners: list[Row]
    """In order of name. Each is a learner row with `name`, `groups` (ids), `risk`, `styles` and `contacted`."""
    groups: list[Row]
    """Each with `id` and `name`."""
    pages: dict[str, str]
    """The address of each page that the viewer may open."""
    params: dict[str, str]
    """What every address carries."""
    query: dict[str, str] = field(default_factory=dict)
    """The viewer's choices of group, order, search and page."""
    everyone: bool = True
    """Whether the viewer may see every student."""
    figures: tuple[str, ...] = ("risk", "style")
    """The results beside which the viewer may see the whole class's median."""
    warning: str = ""
    """The key of a string, when the results are not as fresh as they should be."""
    timezone: str = "UTC"

    def link(self, page: str, /, **params: object) -> str:
        given = {name: value for name, value in params.items() if value != ""}
        return f"{self.pages[page]}?{urlencode(self.params | given)}" if page in self.pages else ""

    def hidden(self, **params: str) -> list[Row]:
        """The hidden fields of a form."""
        return [{"name": name, "value": value} for name, value in (self.params | params).items() if value != ""]

    def date(self, time: int) -> str:
        local = datetime.fromtimestamp(time, ZoneInfo(self.timezone))
        return f"{local.day} {local:%b %Y}"

    def moment(self, time: int) -> str:
        return f"{self.date(time)}, {datetime.fromtimestamp(time, ZoneInfo(self.timezone)):%H:%M}"

    @property
    def state(self) -> str:
        return self.course["state"] if self.course else "notrun"

    @property
    def as_of(self) -> int:
        return (self.course or {}).get("asof") or 0

    @property
    def group(self) -> str:
        chosen = self.query.get("group", "")
        return chosen if any(group["id"] == chosen for group in self.groups) else ""

    def shown(self) -> list[Row]:
        """The learners of the chosen group."""
        group = self.group
        return [learner for learner in self.learners if not group or group in learner["groups"]]

    def group_names(self, learner: Row) -> str:
        return ", ".join(group["name"] for group in self.groups if group["id"] in learner["groups"])

    def comparisons(self, result: str, items: list[Row] | None) -> list[Row]:
        """Reasons or evidence, without the class's figures if the viewer may not see them."""

        def shown(key: str) -> bool:
            # These exist only once work is handed in or marked, so their median can be one unseen student's own figure.
            of_work = key == "mean_mark" or unit(key) not in ("count", "stay")
            return result in self.figures and (self.everyone or not of_work)

        return [item if shown(item["key"]) else item | {"typical": None} for item in items or []]

    def freshness(self) -> Row:
        if not self.course:
            return {"updated": say("notupdated"), "warning": ""}
        updated = say("updated", updated=self.moment(self.course["timeupdated"]), asof=self.moment(self.as_of))
        return {"updated": updated, "warning": self.warning and say(self.warning)}

    def header(self, page: str) -> Row:
        tabs = [
            {"label": say(tab), "url": self.link(tab, group=self.group), "current": tab == page}
            for tab in ("overview", "materials")
        ]
        options = [group | {"selected": group["id"] == self.group} for group in self.groups]
        chooser = {
            "action": self.pages[page],
            "hidden": self.hidden(),
            "all": say("allgroups" if self.everyone else "allmygroups"),
            "options": options,
        }
        return {"tabs": tabs, "chooser": chooser if options and page != "learner" else None, **self.freshness()}

    def why_nobody(self) -> Row | None:
        """What to show in place of an empty class."""
        if self.state in ("notrun", "upcoming"):
            return empty(self.state)
        if self.shown():
            return None
        return empty("group" if self.group else "nostudents" if self.everyone else "nogroup")


def empty(cause: str) -> Row:
    return {"cause": say(f"empty_{cause}"), "advice": say(f"empty_{cause}_advice")}
