"""The student's own page, in Moodle. It reads nothing of risk, and no other student's row."""

from studylens.plugin.pages import work
from studylens.plugin.pages.formula import Formula, Page, Value, case, each, given, join, part, say
from studylens.plugin.pages.frame import FRESHNESS, IS_ON, STATE
from studylens.plugin.pages.learner import ACTIVITY_TOTALS, SUGGESTIONS, weekly_chart
from studylens.plugin.pages.profile import profile
from studylens.plugin.pages.words import POLES_OF, leaning

CORRECTIONS = (-10, -6, 0, 6, 10)
"""The scores that a student can choose: strong, moderate and balanced."""

_DEADLINES_SHOWN = 5
_CHOSEN = given("corrections")
"""Their scores, by dimension."""
_CURRENT = ~STATE.eq("outdated")


def _menu(poles: Formula, name: Formula) -> Value:
    def option(score: Formula) -> Value:
        words = leaning(name, score)
        return {"value": score, "leaning": words, "selected": words.eq(leaning(name, _CHOSEN[name]))}

    label = say(["dimension_", name])
    return {"name": name, "label": label, "seen": join([_CHOSEN[name]]), "options": each(CORRECTIONS, option)}


def _progress() -> Formula:
    def those(*states: str) -> Formula:
        return each(work.ALL, lambda entry: entry["state"].isin(list(states)) & entry)

    to_come = part(work.by_deadline(those("open", "draft", "not_open_yet")), 0, _DEADLINES_SHOWN)
    return work.ALL & {
        "overdue": work.work_list(those("overdue")),
        "upcoming": STATE.eq("running") & work.work_list(to_come),
        "done": work.work_list(those("handed_in")),
        "closed": work.work_list(those("closed")),
    }


PAGE = Page(
    "own",
    {
        **FRESHNESS,
        "work": _CURRENT & _progress(),
        "weekly": _CURRENT & weekly_chart(compared=False),
        "suggestions": _CURRENT & SUGGESTIONS,
        "nosuggestions": case(
            (~_CURRENT, say("empty_outdated")),
            (STATE.eq("finished"), say("nosuggestions_finished")),
            otherwise=say("own_nosuggestions"),
        ),
        "on": IS_ON,
        "profile": IS_ON["styles"] & profile(own=True),
        "corrections": each(POLES_OF, _menu),
        "activity": _CURRENT & ACTIVITY_TOTALS,
    },
)
