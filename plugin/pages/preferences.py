"""How a class prefers to learn: its spread, what that rests on, and what a teacher can do with it."""

from studylens.models.names import DIMENSIONS, POLES
from studylens.models.styles.names import QUESTIONNAIRE
from studylens.plugin.pages import charts
from studylens.plugin.pages.formula import Formula, Page, Query, Value, case, each, let, link, present, say, when
from studylens.plugin.pages.frame import VIEWER, empty, header
from studylens.plugin.pages.preference_list import LISTING, TABLE
from studylens.plugin.pages.style_models import STYLE_MODELS, obstacle
from studylens.plugin.pages.totals import STEPS, TOTALS, WHY_NOBODY, number_of
from studylens.plugin.pages.words import MODERATE, in_figures, listed, offers_no_choice

SOURCE_KINDS = ("correction", "questionnaire", "model", "rules")

_FROM_SHEET = [f"s.source{name} = '{QUESTIONNAIRE}'" for name in DIMENSIONS]
_SCORED = Query(
    "answered",
    f"SELECT {number_of(' OR '.join(_FROM_SHEET))} AS students FROM {{summary}} s WHERE {{shown}}",
    totals=True,
)[0]
# Answers come in all day, so these are not kept. Without a sheet in Moodle, they came from a file.
_SHEETS = Query(
    "sheets",
    f"""SELECT COUNT(*) AS begun, {number_of("COALESCE(a.sheet, '') NOT LIKE '%-%'")} AS finished
          FROM {{summary}} s LEFT JOIN {{answer}} a ON a.userid = s.userid
         WHERE {{shown}} AND (a.sheet LIKE '%a%' OR a.sheet LIKE '%b%'
                              OR (a.id IS NULL AND {" AND ".join(_FROM_SHEET[:4])}))""",
)[0]
_LEANING = ", ".join(
    f"{number_of(f'{sign}s.score{name} >= {MODERATE}')} AS lean{pole}"
    for name, poles in POLES.items()
    for pole, sign in zip(poles, ("-", ""), strict=True)
)
_SIMILAR = Query(
    "similar",
    f"""SELECT s.cluster, COUNT(*) AS students, {_LEANING} FROM {{summary}} s
         WHERE {{shown}} AND s.cluster IS NOT NULL GROUP BY s.cluster ORDER BY COUNT(*) DESC, s.cluster""",
    totals=True,
)


def _list_of(show: str, **more: Value) -> Formula:
    return link("preferences", group=VIEWER["group"], show=show, **more)


def _spread(name: str) -> Value:
    """The bar is as long as the class, so that a few results look like a few."""
    counts, known = [TOTALS[f"{name}{i}"] for i in range(len(STEPS))], TOTALS[f"known{name}"]
    (below, above), unknown = POLES[name], TOTALS["students"] - known
    left, right = say(f"pole_{below}"), say(f"pole_{above}")
    parts = [
        (counts[0] + counts[1], left, below, "left"),
        (counts[2], say("strength0"), f"balanced_{name}", "middle"),
        (counts[3] + counts[4], right, above, "right"),
        (unknown, when(offers_no_choice(name), say("nochoice"), say("noevidence")), f"unknown_{name}", "unknown"),
    ]
    return {
        "dimension": say(f"dimension_{name}"),
        "basis": say("restson", known=known, students=say("students", TOTALS["students"])),
        "counts": [
            {"number": in_figures(number), "label": label, "tone": tone, "url": number & _list_of(show) | None}
            for number, label, show, tone in parts
        ],
        "segments": charts.segments(counts, TOTALS["students"]),
        "description": say("spreaddescription", left=left, right=right, **{f"n{i}": n for i, n in enumerate(counts)}),
        "obstacle": obstacle(name),
        "poles": [{"pole": say(f"pole_{pole}"), "advice": say(f"advice_{pole}")} for pole in POLES[name]],
    }


def _source(kind: str) -> Formula:
    return let(TOTALS[f"from{kind}"], lambda number: when(number, say(f"from_{kind}", number)))


def _similar_set(row: Formula) -> Value:
    poles = [pole for pair in POLES.values() for pole in pair]
    shared = present(*(when(2 * row[f"lean{pole}"] > row["students"], say(f"lean_{pole}")) for pole in poles))
    return {
        "label": let(shared, lambda words: when(words, say("similarlean", listed(words)), say("similarnolean"))),
        "size": say("students", row["students"]),
        "url": _list_of("similar", similar=row["cluster"]),
    }


_ANSWERED = case(
    (WHY_NOBODY, None),
    (
        VIEWER["hassheets"],
        say(
            "sheetcount",
            finished=_SHEETS["finished"],
            begun=_SHEETS["begun"] - _SHEETS["finished"],
            total=TOTALS["students"],
        ),
    ),
    otherwise=say("sheetresults", some=_SCORED["students"], total=TOTALS["students"]),
)
_INVITE, _MAKE_GROUPS = (link(page, group=VIEWER["group"]) for page in ("invite", "groups"))

PAGE = Page(
    "preferences",
    {
        "header": header("preferences", by_group=True),
        "empty": WHY_NOBODY & empty(WHY_NOBODY),
        # Both work from Moodle's own list of students, so they are offered before the first night too.
        "sheets": (_ANSWERED | _INVITE) & {"answered": _ANSWERED, "inviteurl": _INVITE},
        "groupsurl": _MAKE_GROUPS,
        "class": ~WHY_NOBODY
        & {
            "spread": [_spread(name) for name in DIMENSIONS],
            "sources": let(
                present(*map(_source, SOURCE_KINDS)), lambda kinds: kinds & say("spreadsources", listed(kinds))
            ),
            "table": TABLE,
            "similar": _SIMILAR & {"sets": each(_SIMILAR, _similar_set)},
        },
        "stylemodels": when(~WHY_NOBODY, STYLE_MODELS),
    },
    LISTING,
)
