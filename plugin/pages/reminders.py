"""The Reminders tab, in Moodle: whether they are on, and what a trial of them found."""

from studylens.plugin.pages.formula import Formula, Page, Query, Value, case, date, given, present, say, when, whole
from studylens.plugin.pages.frame import COURSE, VIEWER, header
from studylens.plugin.pages.words import out_of

TRIAL_WEEKS = (3, 4, 6, 8)

_CHOSEN = given("reminding")
"""`mode` is off, on or trial, which has an `end`. Whoever may change it also gets an `action` and a `sesskey`."""
_SENT = Query(
    "remindersent",
    """SELECT COUNT(*) AS sent, COUNT(DISTINCT r.userid) AS students FROM {reminder} r
         JOIN {summary} s ON s.courseid = r.courseid AND s.userid = r.userid WHERE {shown} AND r.held = 0""",
)[0]
_TRIAL = COURSE["trial"]
_IS_UNDER_WAY = _CHOSEN["mode"].eq("trial") | _TRIAL["state"].eq("early")


def _outcome(name: str) -> Value:
    found = _TRIAL[name]
    points = {key: whole(100 * found[key]) for key in ("difference", "low", "high")}
    return {
        "label": say(f"trial_{name}"),
        "reminded": out_of(found["reminded"], _TRIAL["reminded"]),
        "held": out_of(found["held"], _TRIAL["held"]),
        "difference": say("trial_difference", **points),
        "verdict": say(
            ["trial_", case((found["low"] > 0, "helped"), (found["high"] < 0, "harmed"), otherwise="unclear")]
        ),
    }


def _trial() -> Formula:
    return case(
        (_IS_UNDER_WAY, {"note": say("trial_early", date(_CHOSEN["end"] | _TRIAL["end"]))}),
        (
            _TRIAL["state"].eq("done"),
            {
                "note": say("trial_done", date(_TRIAL["end"])),
                "table": {"outcomes": present(_outcome("cameback"), _outcome("handedin"))},
            },
        ),
        (_TRIAL | _CHOSEN["end"], {"note": say("trial_few")}),
    )


PAGE = Page(
    "reminders",
    {
        "header": header("reminders"),
        "status": say(["reminders_are_", _CHOSEN["mode"]], _CHOSEN["end"] & date(_CHOSEN["end"])),
        "sent": _SENT["sent"] & say("reminders_sent", sent=_SENT["sent"], students=_SENT["students"]),
        "form": _CHOSEN["action"]
        & {
            "action": _CHOSEN["action"],
            "sesskey": _CHOSEN["sesskey"],
            "modes": [
                {"value": mode, "label": say(f"reminders_{mode}"), "checked": _CHOSEN["mode"].eq(mode)}
                for mode in ("off", "on", "trial")
            ],
            "weeks": ~_CHOSEN["mode"].eq("trial")
            & {"options": [{"value": n, "label": say("numberofweeks", n), "selected": n == 4} for n in TRIAL_WEEKS]},
        },
        "trial": when(VIEWER["everyone"], _trial()),
    },
)
