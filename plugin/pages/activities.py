"""The Activities tab: who opened each activity, who handed in, how late, and with what marks."""

from studylens.plugin.pages import charts
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    concat,
    each,
    group_by,
    largest,
    let,
    link,
    moment,
    say,
    when,
)
from studylens.plugin.pages.frame import SEES_MARKS, STATE, VIEWER, empty, header
from studylens.plugin.pages.totals import OBJECTS, WHY_NOBODY, is_letter, number_of
from studylens.plugin.pages.words import clauses, out_of
from studylens.plugin.pages.work import DONE_LETTERS, MISSING_LETTERS, PIECES, UNDONE_LETTERS, title

_BANDS = range(5)


def _sums(**conditions: str) -> str:
    return ", ".join(f"{number_of(sql)} AS {name}" for name, sql in conditions.items())


_OPENED = Query(
    "openedby",
    f"""SELECT x.cmid, {_sums(did=is_letter("opened", "x.slot", "1"), didnot=is_letter("opened", "x.slot", "0"))}
          FROM {{object}} x, {{summary}} s WHERE x.courseid = :course AND {{shown}} GROUP BY x.cmid""",
    by="cmid",
    totals=True,
)
_STATE_SUMS = _sums(
    did=is_letter("states", "x.slot", *DONE_LETTERS),
    didnot=is_letter("states", "x.slot", *UNDONE_LETTERS),
    late=is_letter("states", "x.slot", "l"),
    missing=is_letter("states", "x.slot", *MISSING_LETTERS),
    unmarked=is_letter("states", "x.slot", "w"),
    **{f"band{i}": is_letter("markbands", "x.slot", str(i)) for i in _BANDS},
)
_HANDED_IN = Query(
    "handedinby",
    f"""SELECT x.piece, {_STATE_SUMS}
          FROM {{work}} x, {{summary}} s WHERE x.courseid = :course AND {{shown}} GROUP BY x.piece""",
    by="piece",
    totals=True,
)
_IDS = Named("objectids", each(OBJECTS, lambda row: row["cmid"]))


def _those(show: str, piece: Formula, name: Formula, number: Formula) -> Formula:
    """Links to the students who have not, and to writing to them."""
    which = {"group": VIEWER["group"], "show": show, "piece": piece}
    return number & {
        "label": say(f"those_{show}", number),
        "url": link("overview", **which),
        "messageurl": STATE.eq("running")
        & link("message", list=1, back=link("activities", group=VIEWER["group"]), **which),
        "messagelabel": say(f"messagethose_{show}", name),
    }


def _marks(sums: Formula) -> Formula:
    def band(number: Formula, i: Formula) -> Formula:
        return number & say("markband", low=20 * i, high=when(i.eq(4), 100, 20 * i + 19), number=number)

    def chart(counts: Formula) -> Formula:
        return largest(counts) & {
            "bars": each(counts, lambda number, i: charts.bar(number, i, len(_BANDS), largest(counts))),
            "description": clauses(each(counts, band)),
        }

    return SEES_MARKS & let([sums[f"band{i}"] for i in _BANDS], chart)


def _row(key: Formula, name: Formula, about: Formula) -> Value:
    opened, work = _OPENED[key], _HANDED_IN[key]
    due = each(PIECES, lambda piece: piece["piece"].eq(key) & piece["due"])[0]
    has_been_due = work["missing"] | work["late"]
    return {
        "title": name,
        "url": about["url"],
        "due": due & say("workdue", moment(due)),
        "opened": (opened["did"] | opened["didnot"]) & out_of(opened["did"], opened["did"] + opened["didnot"]),
        "notopened": _those("notopened", key, name, opened["didnot"]),
        "handedin": when(
            work["unmarked"],
            say("markedof", done=work["did"], total=work["did"] + work["unmarked"]),
            work & out_of(work["did"], work["did"] + work["didnot"]),
        ),
        "notdone": _those("notdone", key, name, work["didnot"]),
        "late": has_been_due & say("latecount", work["late"]),
        "marks": _marks(work),
    }


def _topic(rows: Formula) -> Value:
    shown = each(rows, lambda row: _row(row["cmid"], row["title"] | row["cmid"], row))
    return {"title": rows[0]["sectiontitle"], "rows": shown}


_CAN_BE_OPENED = each(OBJECTS, lambda row: ~row["module"].isin(["label", "subsection"]) & ~row["url"].eq("") & row)
_ELSEWHERE = each(PIECES, lambda piece: ~piece["piece"].isin(_IDS) & _row(piece["piece"], title(piece), piece))
_TOPICS = Named(
    "activitytopics",
    concat(
        each(group_by(_CAN_BE_OPENED, "section"), _topic),
        let(_ELSEWHERE, lambda rows: rows & [{"title": say("gradeitems"), "rows": rows}]),
    ),
)
# An earlier release published no slots.
_WHY_EMPTY = WHY_NOBODY | when(_TOPICS, (OBJECTS[0] | PIECES[0])["slot"].isna() & "outdated", "nomaterials")

PAGE = Page(
    "activities",
    {
        "header": header("activities", by_group=True),
        "empty": _WHY_EMPTY & empty(_WHY_EMPTY),
        "table": ~_WHY_EMPTY & {"topics": _TOPICS, "hasmarks": SEES_MARKS},
    },
)
