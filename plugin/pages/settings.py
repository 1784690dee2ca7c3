"""What was taken for a course's dates, its pass mark and its expected work, why, and the teacher's word on each."""

from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Value,
    case,
    date,
    each,
    given,
    moment,
    present,
    say,
    when,
)
from studylens.plugin.pages.frame import COURSE, STATE, VIEWER, empty, header
from studylens.plugin.pages.words import exact_percent, paragraph
from studylens.plugin.pages.work import PIECES

_CHOSEN = given("chosen")
"""What teachers have chosen by now, in a host that keeps that: `start`, `end` and `pass`; `work`, which is 1 for
expected and 0 for optional, by key; and `setaside`, the dates that the engine found to be an earlier term's."""
_FORM = given("form")
"""If the viewer may change them: `action`, `sesskey`, and the `values` and `errors` of the same fields, as text."""
_HAS_RESULTS = ~STATE.isin(["notrun", "outdated"])


def _waiting(chosen: Formula, in_words: Formula, in_use: Formula) -> Formula:
    """`in_use` is the teacher's word that the last run went by, if it went by one."""
    differs = _CHOSEN & ~chosen.eq(in_use)
    return differs & when(chosen.isna(), say("waiting_automatic"), say("waiting", in_words))


def _fact(name: str, column: str) -> Value:
    value, chosen, source = COURSE[column], _CHOSEN[name], _HAS_RESULTS & COURSE[f"{name}source"]
    in_words = exact_percent if name == "pass" else date
    field = {
        "label": say(f"choose_{name}"),
        "isdate": name != "pass",
        "typed": _FORM["values"][name],
        "error": _FORM["errors"][name],
        "undo": chosen.notna() & say(f"automatic_{name}"),
    }
    lacking = say("fact_sheet" if name == "pass" else "fact_none")
    return {
        "name": name,
        "heading": say(f"fact_{name}"),
        "value": case((~source, say("fact_unknown")), (value.isna(), lacking), otherwise=in_words(value)),
        "why": source & say([f"why_{name}_", source], value.notna() & in_words(value)),
        "waiting": _waiting(chosen, in_words(chosen), source.eq("teacher") & value),
        "setaside": _CHOSEN["setaside"][name] & say("setaside", in_words(_CHOSEN["setaside"][name])),
        "field": _FORM & field,
    }


def _piece(row: Formula) -> Value:
    chosen, typed = _CHOSEN["work"][row["key"]], _FORM["values"]["work"][row["key"]]
    sentences = present(
        say(["why_work_", row["why"]]),
        VIEWER["everyone"] & row["could"] & say("workdone", done=row["done"], could=row["could"]),
        case((COURSE["awaited"] & row["awaited"], say("workawaited")), (row["counts"], say("workcounts"))),
    )
    return {
        "activity": row["title"] | row["piece"],
        "url": row["url"],
        "due": row["due"] & say("workdue", moment(row["due"])),
        "standing": _standing(row["expected"]),
        "expected": row["expected"],
        "why": paragraph(sentences),
        "waiting": _waiting(chosen, _standing(chosen), row["why"].eq("teacher") & row["expected"]),
        "field": _FORM & {"key": row["key"], "expected": typed.eq("expected"), "optional": typed.eq("optional")},
    }


def _standing(expected: Formula) -> Formula:
    return when(expected, say("work_expected"), say("work_optional"))


_FACTS = Named("facts", [_fact("start", "timestart"), _fact("end", "timeend"), _fact("pass", "passpercent")])
_WORK = Named("work", _HAS_RESULTS & each(PIECES, _piece))

PAGE = Page(
    "settings",
    {
        "header": header("settings"),
        "empty": ~_HAS_RESULTS & empty(STATE),
        "about": case(
            (_FORM, say("settings_about")), (_CHOSEN, say("settings_notyours")), otherwise=say("settings_readonly")
        ),
        "state": _HAS_RESULTS & say(["state_", when(COURSE["awaited"], "awaited", STATE)]),
        "anywaiting": (each(_FACTS, lambda fact: fact["waiting"]) | each(_WORK, lambda piece: piece["waiting"])) & True,
        "form": _FORM & {name: _FORM[name] for name in ("action", "sesskey")},
        "unsaved": _FORM["errors"] & say("settings_unsaved"),
        "switches": _CHOSEN & given("switches"),
        "facts": _FACTS,
        "work": _WORK & {"pieces": _WORK},
    },
)
