"""The course's overview: who may need help, and how the class prefers to learn."""

from studylens.models.names import DIMENSIONS, POLES
from studylens.plugin.pages import charts, risk
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    case,
    count,
    each,
    let,
    link,
    present,
    say,
    when,
)
from studylens.plugin.pages.frame import COURSE, GROUPS, MODE, NO_RESULTS, STATE, VIEWER, empty, header
from studylens.plugin.pages.roster import LISTING, ROSTER
from studylens.plugin.pages.totals import STEPS, TOTALS
from studylens.plugin.pages.words import listed, percent, pole

TILES = {
    "bands": ("high", "medium", "away", "never", "missed", "completed"),
    "starter": ("never", "away", "missed", "completed"),
    "none": ("never", "away", "missed", "completed"),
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
SOURCE_KINDS = ("correction", "questionnaire", "model", "rules", "none")
SHARED_FROM = 2
"""The mean score from which a group of similar learners is said to share a leaning."""

_MEANS = ", ".join(f"AVG(s.score{name}) AS mean{name}" for name in DIMENSIONS)
_SIMILAR = Query(
    "similar",
    f"""SELECT s.cluster, COUNT(*) AS students, {_MEANS} FROM {{summary}} s
         WHERE {{shown}} AND s.cluster IS NOT NULL GROUP BY s.cluster ORDER BY COUNT(*) DESC, s.cluster""",
    totals=True,
)
_WHY_NOBODY = Named(
    "whynobody",
    case(
        (NO_RESULTS, STATE),
        (TOTALS["students"], None),
        (STATE.eq("finished") & ~VIEWER["seesformer"] & (VIEWER["everyone"] | GROUPS), "former"),
        (VIEWER["group"], "group"),
        (VIEWER["everyone"], "nostudents"),
        otherwise="nogroup",
    ),
)


def _tile(show: str) -> Formula:
    tile = {
        "tone": show,
        "number": TOTALS[f"show{show}"],
        "label": say(f"show_{show}"),
        "url": link("overview", group=VIEWER["group"], show=show),
    }
    return when(_ONLY_IF.get(show, True), tile)


def _spread(dimension: str) -> Value:
    counts, known = [TOTALS[f"{dimension}{i}"] for i in range(len(STEPS))], TOTALS[f"known{dimension}"]
    left, right = (say(f"pole_{name}") for name in POLES[dimension])
    return {
        "dimension": say(f"dimension_{dimension}"),
        "left": left,
        "right": right,
        "leftcount": counts[0] + counts[1],
        "rightcount": counts[3] + counts[4],
        "middle": when(known, say("balancedcount", counts[2]), say("noevidence")),
        "segments": charts.segments(counts, known),
        "description": say("spreaddescription", left=left, right=right, **{f"n{i}": n for i, n in enumerate(counts)}),
    }


def _source(kind: str) -> Formula:
    number = TOTALS[f"from{kind}"]
    return when(number, say(f"from_{kind}", percent(number / (len(DIMENSIONS) * TOTALS["students"]))))


def _similar_set(row: Formula) -> Value:
    def shared(dimension: str) -> Formula:
        mean = row[f"mean{dimension}"]
        return when(abs(mean) >= SHARED_FROM, say(["lean_", pole(dimension, mean > 0)]))

    return {
        "label": let(
            present(*map(shared, DIMENSIONS)),
            lambda poles: when(poles, say("similarlean", listed(poles)), say("similarnolean")),
        ),
        "size": say("students", row["students"]),
        "url": link("overview", group=VIEWER["group"], show="similar", similar=row["cluster"]),
    }


_CLASS = {
    "size": say("students", TOTALS["students"]),
    "about": risk.ABOUT,
    "passmark": risk.PASS_MARK,
    "tiles": case(*((MODE.eq(mode), present(*map(_tile, shows))) for mode, shows in TILES.items())),
    "spread": [_spread(dimension) for dimension in DIMENSIONS],
    "sources": say("spreadsources", listed(present(*map(_source, SOURCE_KINDS)))),
    "roster": ROSTER,
    "similar": when(count(_SIMILAR) > 1, {"sets": each(_SIMILAR, _similar_set)}),
}

PAGE = Page(
    "overview",
    {
        "header": header("overview", by_group=True),
        "empty": _WHY_NOBODY & empty(_WHY_NOBODY),
        "class": ~_WHY_NOBODY & _CLASS,
        "track": ~NO_RESULTS & risk.TRACK_RECORD,
        "replay": risk.REPLAY,
        "models": ~_WHY_NOBODY & risk.MODELS,
    },
    LISTING,
)
