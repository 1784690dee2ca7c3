"""Warnings in words: those of the students on a page, how the course's were made, and how they turned out."""

from studylens.models.risk.names import NEVER_CAME
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Query,
    Value,
    case,
    date,
    decimal,
    each,
    group_by,
    let,
    link,
    say,
    when,
    whole,
)
from studylens.plugin.pages.frame import COURSE, FINISHED, MAY_COMPARE, MODE, SEES_MARKS, VIEWER, WHOLE_CLASS, of_listed
from studylens.plugin.pages.words import chance, exact_percent, out_of, risk_reason, series
from studylens.plugin.pages.work import missing_titles

STEADY_WITHIN = 0.05

SUMMARIES = of_listed("summaries", "summary")
RISKS = of_listed("risks", "risk")
GRADES = of_listed("grades", "learner", "s.userid, s.finalgrade, s.finalgrademax")
# A count for each score, and the engine's scores have four decimals.
_PLACES = Query(
    "places",
    """SELECT s.place, SUM(COUNT(*)) OVER (ORDER BY s.place) - COUNT(*) + 1 AS amongshown
         FROM {summary} s WHERE {shown} AND s.place IS NOT NULL GROUP BY s.place""",
    by="place",
    totals=True,
)


def place(student: Formula) -> Formula:
    """Among those shown, from the least engaged, who is 1. Ties share a place."""
    return MODE.eq("starter") & _PLACES[SUMMARIES[student["userid"]]["place"]]["amongshown"]


def standing(student: Formula) -> Formula:
    """What the templates `status` and `trend` show of a student, with the reasons and when they were last seen."""
    theirs = student["userid"]
    return let(SUMMARIES[theirs], lambda summary: let(RISKS[theirs], lambda risk: _standing(summary, risk)))


def _standing(summary: Formula, risk: Formula) -> Value:
    band, trend, completed = summary["band"], summary["trend"], summary["completed"]
    way = case((abs(trend) < STEADY_WITHIN, "steady"), (trend > 0, "worse"), otherwise="better")
    grade = say("gradeexpected", grade=whole(risk["grade"]), low=whole(risk["gradelow"]), high=whole(risk["gradehigh"]))

    def in_words(reason: Formula) -> Formula:
        # Few students may have a mark yet, so the median of marks can be one unseen student's own.
        compared = (VIEWER["everyone"] | ~reason["key"].eq("mean_mark")) & MAY_COMPARE["risk"]
        # The engine leaves out a visit long before the start, which the page does show.
        came_only_before = reason["key"].eq(NEVER_CAME) & summary["lastseen"]
        return case(
            (came_only_before, say("reason_came_before")),
            (reason["key"].eq("mean_mark") & ~SEES_MARKS, say("reason_withheld")),
            otherwise=risk_reason(reason, compared),
        )

    return {
        "band": when(band, {"tone": band, "label": say(["band_", band]), "chance": chance(risk["probability"])}),
        "outcome": let(_outcome(summary), lambda key: key & {"tone": key, "label": say(["outcome_", key])}),
        "finalgrade": FINISHED & ~summary["awaited"] & let(GRADES[summary["userid"]], _final_grade),
        "completed": completed & date(completed),
        "reasons": each(risk["reasons"], in_words),
        "missing": ~completed & summary["missing"],
        "missingnames": ~completed & ~FINISHED & missing_titles(summary),
        "trend": when(trend.notna(), {"way": way, "label": say(["trend_", way])}),
        "grade": when(SEES_MARKS & (risk["grade"] + risk["gradelow"] + risk["gradehigh"]).notna(), grade),
        "lastseen": when(summary["lastseen"], date(summary["lastseen"]), say("never")),
    }


def _outcome(summary: Formula) -> Formula:
    return case(
        (~FINISHED, summary["completed"] & "completed"),
        (summary["passed"].notna(), when(summary["passed"], "passed", "failed")),
        (summary["awaited"], "awaited"),
        (GRADES[summary["userid"]]["finalgrade"].notna(), "graded"),
        (summary["completed"], "completed"),
        otherwise="nograde",
    )


def _final_grade(row: Formula) -> Formula:
    grade, most = row["finalgrade"], row["finalgrademax"]
    out_of = say("gradeoutof", grade=decimal(grade), most=decimal(most), percent=exact_percent(100 * grade / most))
    return case((grade.isna(), None), (most.eq(100), exact_percent(grade)), (most, out_of), otherwise=decimal(grade))


ABOUT = when(COURSE["awaited"] & FINISHED, say("about_awaited"), say(["about_", MODE]))
PASS_MARK = (FINISHED & COURSE["passpercent"].notna()) & {
    "text": say(["passnote_", COURSE["passsource"]], exact_percent(COURSE["passpercent"])),
    "url": link("settings", group=VIEWER["group"]),
}
"""For the template `passmark`, which goes with every result."""


def _model_note(candidates: Formula) -> Formula:
    used, lacking, beaten = (_with_status(candidates, status)[0] for status in ("used", "toolittledata", "beaten"))
    lack = lacking["details"]
    what = say(["lacks_", lack["of"]])
    return case(
        (used, say("note_used", say(["modelname_", used["model"]]) | used["model"])),
        (lacking, when(what, say("note_lacks", have=lack["have"], need=lack["need"], of=what), say("note_toolittle"))),
        (beaten, say("note_beaten")),
        otherwise=say("note_noskill"),
    )


def _with_status(models: Formula, status: str) -> Formula:
    return each(models, lambda model: when(model["status"].eq(status), model))


def _target_note(candidates: Formula) -> Formula:
    target = say(["target_", candidates[0]["target"]])
    return when(target, {"target": target, "note": _model_note(candidates)})


_TRAINED = Query(
    "trained", "SELECT * FROM {model} WHERE task <> 'styles' AND model NOT IN ('starter', 'majority') ORDER BY id"
)
_NOTES = Named(
    "modelnotes",
    each(
        group_by(each(group_by(_TRAINED, "target"), _target_note), "note"),
        lambda same: {"targets": series(each(same, lambda row: row["target"])), "note": same[0]["note"]},
    ),
)
MODELS = Named("models", when(_NOTES, {"notes": _NOTES}))
"""For each thing that is predicted: the model in use, or what is lacking."""


def _week(row: Formula) -> Value:
    return {
        "week": row["week"],
        "by": when(row["model"].eq("starter"), say("track_starter"), say("track_bands")),
        "warned": out_of(row["warned"], row["students"]),
        "right": out_of(row["warnedfailed"], row["warned"]),
        "caught": out_of(row["warnedfailed"], row["failed"]),
    }


TRACKED = Query("trackweeks", "SELECT * FROM {track} WHERE courseid = :course ORDER BY week")
TRACK_RECORD = when(WHOLE_CLASS & SEES_MARKS & TRACKED, {"weeks": each(TRACKED, _week)})
"""These are totals of the whole class, so they are for those who may see all of it."""


def _replayed_week(row: Formula) -> Value:
    return {
        "week": row["week"],
        "by": when(row["model"].eq("starter"), say("track_starter"), say("track_bands")),
        "caught": out_of(row["warnedfailed"], row["failed"]),
        "wrong": out_of(row["warned"] - row["warnedfailed"], row["warned"]),
        "awaycaught": out_of(row["awayfailed"], row["failed"]),
        "awaywrong": out_of(row["away"] - row["awayfailed"], row["away"]),
    }


REPLAYED = Query("replayedweeks", "SELECT * FROM {replay} WHERE courseid = :course ORDER BY week")
_TERM = {"start": date(REPLAYED[0]["timestart"]), "end": date(REPLAYED[0]["timeend"])}
REPLAY = (WHOLE_CLASS & SEES_MARKS & REPLAYED) & {
    "about": when(REPLAYED[0]["own"], say("replay_own", **_TERM), say("replay_other", **_TERM)),
    "weeks": each(REPLAYED, _replayed_week),
}
"""What the warnings would have been in the course's last term."""
