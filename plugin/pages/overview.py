"""The course's overview: who may need help."""

from studylens.plugin.pages import risk
from studylens.plugin.pages.formula import Formula, Page, case, given, link, present, say, when
from studylens.plugin.pages.frame import COURSE, IS_ON, MODE, NO_RESULTS, VIEWER, empty, header
from studylens.plugin.pages.roster import LISTING, ROSTER
from studylens.plugin.pages.totals import TOTALS, WHY_NOBODY
from studylens.plugin.pages.words import in_figures

TILES = {
    "bands": ("high", "medium", "away", "never", "missed", "completed"),
    "starter": ("never", "away", "missed", "completed"),
    "none": ("never", "away", "missed", "completed"),
    "off": ("never", "away", "missed", "completed"),
    "withheld": ("never", "completed"),
    "finished": ("awaited", "passed", "failed", "never"),
}
_ONLY_IF = {
    "missed": TOTALS["knownmissing"],
    "completed": TOTALS["showcompleted"],
    "awaited": TOTALS["showawaited"],
    **{show: TOTALS[f"show{show}"] | ~COURSE["awaited"] for show in ("passed", "failed")},
}
"""A count that cannot be known is left out, since it would read as 0."""


def _tile(show: str) -> Formula:
    tile = {
        "tone": show,
        "number": in_figures(TOTALS[f"show{show}"]),
        "any": TOTALS[f"show{show}"] > 0,
        "label": say(f"show_{show}"),
        "url": link("overview", group=VIEWER["group"], show=show),
    }
    return when(_ONLY_IF.get(show, True), tile)


_CLASS = {
    "size": say("students", TOTALS["students"]),
    "about": risk.ABOUT,
    "passmark": risk.PASS_MARK,
    "tiles": case(*((MODE.eq(mode), present(*map(_tile, shows))) for mode, shows in TILES.items())),
    "roster": ROSTER,
}

PAGE = Page(
    "overview",
    {
        "header": header("overview", by_group=True),
        "empty": WHY_NOBODY & empty(WHY_NOBODY),
        "class": ~WHY_NOBODY & _CLASS,
        "notanalysed": VIEWER["hasstances"] & given("notanalysed"),
        "track": ~NO_RESULTS & IS_ON["risk"] & risk.TRACK_RECORD,
        "replay": IS_ON["risk"] & risk.REPLAY,
        "models": ~WHY_NOBODY & IS_ON["risk"] & risk.MODELS,
    },
    LISTING,
)
