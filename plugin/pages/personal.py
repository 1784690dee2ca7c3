"""A person's stored rows in words, for a privacy export. The host gives each `row`, and names its columns."""

from studylens.models.names import DIMENSIONS
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Value,
    decimal,
    each,
    given,
    letter,
    moment,
    present,
    say,
    when,
)
from studylens.plugin.pages.totals import OWN_SOURCES
from studylens.plugin.pages.words import (
    UNIT_OF,
    amount,
    clauses,
    day_of_run,
    exact_percent,
    leaning,
    percent,
    risk_reason,
    series,
    suggestion_reason,
    unpacked,
)
from studylens.plugin.pages.work import STATE_OF_LETTER

_ROW = given("row")
_TITLES = given("titles")
"""The names of the course's activities and grade items, by id."""


_OBJECTS, _PIECES = given("objects"), given("pieces")
"""The course's rows of `object` and `work`."""


def _piece(piece: Formula) -> Formula:
    place, code = piece["slot"] - 1, letter(_ROW["states"], piece["slot"])
    due, handed_in, mark = (_ROW[name][place] for name in ("deadlines", "handins", "marks"))
    facts = present(
        when(code.eq("l"), say("workstate_late"), say(["workstate_", Named("states", STATE_OF_LETTER)[code]])),
        due & say("workdue", moment(due)),
        handed_in & say("handedinon", moment(handed_in)),
        mark.notna() & exact_percent(mark),
    )
    return ~code.eq("-") & say(
        "labelled", label=_TITLES[piece["piece"]] | say("privacy:activitygone"), value=clauses(facts)
    )


def _score(dimension: Value, score: Formula) -> Formula:
    return say("privacy:score", leaning=leaning(dimension, score), score=decimal(score))


def _source(source: Formula) -> Formula:
    named = say(["source_", when(source.isin(OWN_SOURCES), source, "model")])
    return when(source.eq("none"), say("privacy:noscore"), named)


def _feature(value: Formula, name: Formula) -> Formula:
    return value.notna() & say(
        "labelled",
        label=say(["feature_", name]) | say(["privacy:feature:", name]) | name,
        value=amount(UNIT_OF[name], value),
    )


def _evidence(item: Formula) -> Formula:
    label = say(["feature_", item["key"]]) | item["key"]
    value = when(abs(item["value"]) <= 1, percent(item["value"]), decimal(item["value"]))
    return item["value"].notna() & when(
        item["unit"].eq("choices"), say([item["key"]], value), say("labelled", label=label, value=value)
    )


_TIMES = ("lastseen", "completed", "timecreated", "timemodified", "timecontact", "timeuntil", "trialend", "needsince")
_WORDS: dict[str, Value] = {
    **{name: moment(_ROW[name]) for name in _TIMES},
    **{
        name: when(_ROW[name], say("flag_yes"), say("flag_no"))
        for name in ("active", "analysed", "awaited", "passed", "absent", "held", "inneed", "inperson")
    },
    **{name: percent(_ROW[name]) for name in ("probability", "confidence", "detectedconfidence")},
    **{name: exact_percent(_ROW[name]) for name in ("grade", "gradelow", "gradehigh")},
    **{f"score{name}": _score(name, _ROW[f"score{name}"]) for name in DIMENSIONS},
    **{name: _source(_ROW[name]) for name in ("source", "detectedsource", *(f"source{each}" for each in DIMENSIONS))},
    **{name: say("privacy:set", _ROW[name] + 1) for name in ("audience", "cluster")},
    "score": when(
        _ROW["dimension"], _score(_ROW["dimension"], _ROW["score"]), say("privacy:risk", decimal(_ROW["score"]))
    ),
    "detectedscore": _score(_ROW["dimension"], _ROW["detectedscore"]),
    "day": day_of_run(_ROW),
    "dimension": say(["dimension_", _ROW["dimension"]]),
    "band": say(["band_", _ROW["band"]]),
    "model": say(["modelname_", _ROW["model"]]),
    "cmid": _TITLES[_ROW["cmid"]] | say("privacy:activitygone"),
    "cameback": moment(_ROW["cameback"]),
    "handedin": moment(_ROW["handedin"]),
    "kind": say(["privacy:kind:", _ROW["kind"]]),
    "about": each(
        _ROW["about"],
        lambda what: when(what.eq("absence"), say("privacy:absence"), _TITLES[what] | say("privacy:activitygone")),
    ),
    "opened": each(_OBJECTS, lambda row: letter(_ROW["opened"], row["slot"]).eq("1") & _TITLES[row["cmid"]]),
    "states": each(_PIECES, _piece),
    **{name: day_of_run({"day": _ROW[name]}) for name in ("firstday", "lastday")},
    "runs": each(
        unpacked(_ROW["runs"]),
        lambda day: say(
            "labelled",
            label=day_of_run(day),
            value=when(
                day["band"], series([say(["band_", day["band"]]), percent(day["score"])]), decimal(day["score"])
            ),
        ),
    ),
    "weekly": each(_ROW["weekly"], lambda events, i: say("labelled", label=say("week", i + 1), value=events)),
    "features": each(_ROW["features"], _feature),
    "evidence": each(_ROW["evidence"], _evidence),
    # The class's medians are about other people.
    "reasons": each(_ROW["reasons"], lambda reason: risk_reason(reason, compared=False)),
    "reason": say(["wrong_", _ROW["reason"]])
    | suggestion_reason(_ROW["reason"], _ROW["details"], _TITLES[_ROW["details"]["after"]]),
}

PAGE = Page("personal", _WORDS)
"""By column. One that is not here holds a plain number or text."""
