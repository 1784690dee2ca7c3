"""One learner's page, for their teacher."""

from studylens.plugin.pages import charts, risk, work
from studylens.plugin.pages.follow_up import FOLLOW_UP
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    case,
    concat,
    count,
    each,
    floor,
    join,
    largest,
    let,
    link,
    merge,
    say,
    sort_by,
    when,
    whole,
)
from studylens.plugin.pages.frame import (
    COURSE,
    FINISHED,
    IS_ON,
    MODE,
    SEES_MARKS,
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
from studylens.plugin.pages.words import (
    DAY,
    UNIT_OF,
    WEEK,
    amount,
    chance,
    day_of_run,
    in_figures,
    percent,
    suggestion_reason,
    unpacked,
)

SUGGESTIONS_SHOWN = 5
"""Work that is overdue, reopened or due within a week is shown even beyond these."""

_STUDENT = STUDENTS[0]
_BEHAVIOUR = work.THEIR_ROW
_COMPLETED = _BEHAVIOUR["completed"]
_SUGGESTED = of_student("suggestions", "suggestion", "sortorder")
"""Moodle leaves out what they have done or can no longer do, and gives each deadline as it is now."""
_ACTIVITIES = Query("activities", "SELECT * FROM {object} WHERE courseid = :course", by="cmid")
"""Moodle gives only those that the student can open, with their `title` and `url` as they are now."""

ACTIVITY_TOTALS = say("activitytotals", events=_BEHAVIOUR["events"] | 0, days=_BEHAVIOUR["activedays"] | 0)


def _suggestion(row: Formula) -> Formula:
    activity, key, details = _ACTIVITIES[row["cmid"]], row["reason"], row["details"]
    return activity & {
        "activity": activity["title"] | row["cmid"],
        "url": activity["url"],
        "reason": when(
            key.isin(["remedial", "marks"]) & ~SEES_MARKS & ~VIEWER["own"],
            say("suggestion_withheld"),
            suggestion_reason(key, details, _ACTIVITIES[details["after"]]["title"]),
        ),
        "pressing": key.isin(["overdue", "again"]) | (details["due"] <= COURSE["asof"] + WEEK),
    }


SUGGESTIONS = let(
    each(_SUGGESTED, _suggestion),
    lambda rows: rows & {"entries": each(rows, lambda row, i: ((i < SUGGESTIONS_SHOWN) | row["pressing"]) & row)},
)


def _risk_chart() -> Formula:
    """Only days of the latest kind: a place in the class and a probability do not share a scale."""
    loose, packed = of_student("riskdays", "riskday", "day, id"), of_student("riskpast", "riskpast")[0]
    history = Named("riskhistory", sort_by(concat(unpacked(packed["runs"]), loose), "day"))
    is_starter = history[count(history) - 1]["probability"].isna()
    days = Named("chartdays", each(history, lambda day: day["probability"].isna().eq(is_starter) & day))
    first, last, kind = days[0]["day"], days[count(days) - 1]["day"], when(is_starter, "starter", "bands")

    def weeks_ago(day: Formula) -> Formula:
        return floor(whole((last - day["day"]) / DAY) / 7)  # not every day has 24 hours

    def figure(day: Formula, i: Formula) -> Formula:
        ends_a_week = ~weeks_ago(day).eq(weeks_ago(days[i + 1]))
        value = when(is_starter, percent(day["score"]), chance(day["score"]))
        return ends_a_week & {"date": day_of_run(day), "value": value}

    points = each(days, lambda day: charts.point((day["day"] - first) / (last - first), day["score"]))
    return (count(days) > 1) & {
        "caption": say(["riskchart_", kind]),
        "top": say(["riskchart_", kind, "_top"]),
        "bottom": say(["riskchart_", kind, "_bottom"]),
        "points": join(points, " "),
        "first": day_of_run(days[0]),
        "last": day_of_run(days[count(days) - 1]),
        "figures": each(days, figure),
    }


def weekly_chart(*, compared: bool) -> Formula:
    """What came before the first week or after the last has a bar of its own, so that the bars add up to the total."""
    theirs, early, late = _BEHAVIOUR["weekly"], _BEHAVIOUR["early"], _BEHAVIOUR["late"]
    typical = Named("typicalweeks", each(theirs, lambda _, week: TYPICAL["weekly"][week] | 0) if compared else [])
    top = Named("busiestweek", largest([largest(theirs), largest(typical), early, late, 1]))
    first = when(early, 1, 0)
    slots = Named("slots", first + count(theirs) + when(late, 1, 0))
    return _BEHAVIOUR["events"] & {
        "top": in_figures(whole(top)),
        "bars": each(theirs, lambda number, i: charts.bar(number, first + i, slots, top)),
        "early": early & merge(charts.bar(early, 0, slots, top), {"theirs": in_figures(early)}),
        "late": late & merge(charts.bar(late, slots - 1, slots, top), {"theirs": in_figures(late)}),
        "points": charts.steps(typical, first, slots, top),
        "first": when(early, say("beforestart"), say("week", 1)),
        "last": case((late, say("afterend")), (theirs, say("week", count(theirs)))),
        "figures": each(
            theirs,
            lambda number, i: {"week": i + 1, "theirs": in_figures(number), "typical": in_figures(whole(typical[i]))},
        ),
    }


def _measured(value: Formula, feature: Formula) -> Formula:
    """Messages have no string, and so no row: their counts may include private ones."""
    label, unit = say(["feature_", feature]), UNIT_OF[feature]
    typical = let(TYPICAL["features"][feature], lambda median: median.notna() & amount(unit, median))
    is_allowed = SEES_MARKS | ~unit.isin(["share", "flag"])
    return label & value.notna() & is_allowed & {"label": label, "theirs": amount(unit, value), "typical": typical}


_RESULTS: Value = {
    "name": _STUDENT["name"],
    "identity": _STUDENT["identity"],
    "groups": _STUDENT["groups"],
    "former": _STUDENT["active"].eq(0),
    "messageurl": _STUDENT["active"]
    & link("message", user=_STUDENT["userid"], back=link("learner", user=_STUDENT["userid"])),
    "heading": say(["riskheading_", when(_COMPLETED, "finished", MODE)]),
    "about": when(_COMPLETED & ~FINISHED, say("about_completed"), risk.ABOUT),
    "passmark": risk.PASS_MARK,
    "place": risk.place(_STUDENT) & say("place", place=risk.place(_STUDENT), total=TOTALS["ranked"]),
    "risk": risk.standing(_STUDENT),
    "riskchart": ~_COMPLETED & IS_ON["risk"] & _risk_chart(),
    "activity": ACTIVITY_TOTALS,
    "others": case(
        (TYPICAL["sample"], say("typical_sample", TYPICAL["sample"])),
        (VIEWER["everyone"], say("typical_class")),
        otherwise=say("typical_groups"),
    ),
    "weekly": weekly_chart(compared=True),
    "on": IS_ON,
    "profile": IS_ON["styles"] & profile(own=False),
    "behaviour": let(each(_BEHAVIOUR["features"], _measured), lambda rows: rows & {"rows": rows}),
    "suggestions": SUGGESTIONS,
    "nosuggestions": when(STATE.eq("finished"), say("nosuggestions_finished"), say("nosuggestions")),
    "work": work.work_list(work.ALL),
    "followup": FOLLOW_UP,
}

PAGE = Page(
    "learner", merge({"header": header("learner")}, when(STATE.eq("outdated"), {"empty": empty(STATE)}, _RESULTS))
)
