"""One learner's page, for their teacher."""

from studylens.plugin.pages import charts, risk
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    case,
    count,
    date,
    each,
    floor,
    given,
    join,
    largest,
    let,
    link,
    merge,
    moment,
    part,
    say,
    when,
    whole,
)
from studylens.plugin.pages.frame import (
    MAY_MESSAGE,
    MODE,
    STATE,
    STUDENTS,
    TYPICAL,
    VIEWER,
    empty,
    header,
    of_student,
)
from studylens.plugin.pages.profile import profile
from studylens.plugin.pages.totals import TOTALS
from studylens.plugin.pages.words import UNIT_OF, WEEK, amount, chance, percent, suggestion_reason

SUGGESTIONS_SHOWN = 5

_STUDENT = STUDENTS[0]
_BEHAVIOUR = of_student("behaviour", "learner")[0]
_CONTACTS = given("contacts")
"""Who has messaged them, latest first, each with `time` and `sender`. Only a host that can message gives it."""
_SUGGESTED = of_student("suggestions", "suggestion", "sortorder")
"""Moodle leaves out what they have completed or handed in since the night."""
_ACTIVITIES = Query("activities", "SELECT * FROM {object} WHERE courseid = :course", by="cmid")
"""Moodle gives only those that the student can open, with their `title` and `url` as they are now."""

ACTIVITY_TOTALS = say("activitytotals", events=_BEHAVIOUR["events"] | 0, days=_BEHAVIOUR["activedays"] | 0)


def _suggestion(row: Formula) -> Formula:
    activity, details = _ACTIVITIES[row["cmid"]], row["details"]
    reason = suggestion_reason(row["reason"], details, _ACTIVITIES[details["after"]]["title"])
    return activity & {"activity": activity["title"] | row["cmid"], "url": activity["url"], "reason": reason}


SUGGESTIONS = let(each(_SUGGESTED, _suggestion), lambda rows: rows & {"entries": part(rows, 0, SUGGESTIONS_SHOWN)})


def _risk_chart() -> Formula:
    """Only days of the latest kind: a place in the class and a probability do not share a scale."""
    history = of_student("riskdays", "riskday", "day, id")
    is_starter = history[count(history) - 1]["probability"].isna()
    days = Named("chartdays", each(history, lambda day: day["probability"].isna().eq(is_starter) & day))
    first, last, kind = days[0]["day"], days[count(days) - 1]["day"], when(is_starter, "starter", "bands")

    def figure(day: Formula, i: Formula) -> Formula:
        ends_a_week = ~floor((last - day["day"]) / WEEK).eq(floor((last - days[i + 1]["day"]) / WEEK))
        value = when(is_starter, percent(day["score"]), chance(day["score"]))
        return ends_a_week & {"date": date(day["day"]), "value": value}

    points = each(days, lambda day: charts.point((day["day"] - first) / (last - first), day["score"]))
    return (count(days) > 1) & {
        "caption": say(["riskchart_", kind]),
        "top": say(["riskchart_", kind, "_top"]),
        "bottom": say(["riskchart_", kind, "_bottom"]),
        "points": join(points, " "),
        "first": date(first),
        "last": date(last),
        "figures": each(days, figure),
    }


def _weekly_chart() -> Formula:
    theirs = _BEHAVIOUR["weekly"]
    typical = Named("typicalweeks", each(theirs, lambda _, week: TYPICAL["weekly"][week] | 0))
    top = Named("busiestweek", largest([largest(theirs), largest(typical)]))
    return largest(theirs) & {
        "top": whole(top),
        "bars": charts.bars(theirs, top),
        "points": charts.steps(typical, top),
        "first": say("week", 1),
        "last": say("week", count(theirs)),
        "figures": each(theirs, lambda number, i: {"week": i + 1, "theirs": number, "typical": whole(typical[i])}),
    }


def _measured(value: Formula, feature: Formula) -> Formula:
    """Messages have no string, and so no row: their counts may include private ones."""
    label, unit = say(["feature_", feature]), UNIT_OF[feature]
    typical = let(TYPICAL["features"][feature], lambda median: median.notna() & amount(unit, median))
    return label & value.notna() & {"label": label, "theirs": amount(unit, value), "typical": typical}


def _contact(row: Formula) -> Formula:
    return say("contactby", date=moment(row["time"]), name=row["sender"])


_RESULTS: Value = {
    "name": _STUDENT["name"],
    "groups": _STUDENT["groups"],
    "messageurl": link("message", user=_STUDENT["userid"]),
    "heading": say(["riskheading_", MODE]),
    "about": say(["about_", MODE]),
    "place": risk.place(_STUDENT) & say("place", place=risk.place(_STUDENT), total=TOTALS["ranked"]),
    "risk": risk.standing(_STUDENT),
    "riskchart": _risk_chart(),
    "activity": ACTIVITY_TOTALS,
    "others": case(
        (TYPICAL["sample"], say("typical_sample", TYPICAL["sample"])),
        (VIEWER["everyone"], say("typical_class")),
        otherwise=say("typical_groups"),
    ),
    "weekly": _weekly_chart(),
    "profile": profile(own=False),
    "behaviour": let(each(_BEHAVIOUR["features"], _measured), lambda rows: rows & {"rows": rows}),
    "suggestions": SUGGESTIONS,
    "nosuggestions": when(MODE.eq("finished"), say("nosuggestions_finished"), say("nosuggestions")),
    "contacts": MAY_MESSAGE & {"entries": each(_CONTACTS, _contact)},
}

PAGE = Page(
    "learner", merge({"header": header("learner")}, when(STATE.eq("outdated"), {"empty": empty(STATE)}, _RESULTS))
)
