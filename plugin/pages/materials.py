"""The course's materials: each one's kind and fit, and the preferences that a topic leaves unserved."""

from studylens.models.materials.names import FILLS_GAP, SUITS
from studylens.models.names import DIMENSIONS, MATERIAL_POLES, POLES
from studylens.plugin.pages.formula import (
    Formula,
    Named,
    Page,
    Query,
    Value,
    count,
    each,
    floor,
    group_by,
    join,
    largest,
    let,
    link,
    merge,
    say,
    smallest,
    sort_by,
    total,
    when,
    whole,
)
from studylens.plugin.pages.frame import ASKED, NO_RESULTS, STATE, VIEWER, empty, header
from studylens.plugin.pages.totals import OBJECTS, TOTALS
from studylens.plugin.pages.words import in_figures, listed, percent, series

GAP_FROM = 0.2
"""The share of the class that must lean to a pole before a topic without it counts as a gap."""
OPEN_UP_TO = 15
"""With more activities than this, each topic is folded until it is asked for."""
FOLD_SIZE = 25
"""A longer topic is folded in several pieces."""

_OF_SHOWN = "JOIN {summary} s ON s.courseid = o.courseid AND s.userid = o.userid WHERE o.courseid = :course AND {shown}"
_OFFERS = Query(
    "offers",
    f"SELECT o.cmid, COUNT(*) AS times FROM {{suggestion}} o {_OF_SHOWN} GROUP BY o.cmid",
    by="cmid",
    totals=True,
)
# Openings go on all day, so totals that were kept hold only up to the latest.
_LATEST = Query("latestopening", "SELECT MAX(id) AS latest FROM {opened} WHERE courseid = :course")[0]["latest"] | 0
_OPENED = f"FROM {{opened}} o {_OF_SHOWN} AND o.id <= :latest"
_OPENINGS = Query(
    "openings", f"SELECT o.cmid, COUNT(*) AS times {_OPENED} GROUP BY o.cmid", by="cmid", totals=True, latest=_LATEST
)
_UPTAKE = Query(
    "uptake", f"SELECT COUNT(*) AS times, COUNT(DISTINCT o.userid) AS students {_OPENED}", totals=True, latest=_LATEST
)[0]
_AUDIENCES = Query(
    "audiencesizes",
    "SELECT s.audience, COUNT(*) AS students FROM {summary} s WHERE {shown} AND s.audience > 0 GROUP BY s.audience",
    by="audience",
    totals=True,
)
_COUNTED = VIEWER["countsopenings"]

_POLES = Named("materialpoles", MATERIAL_POLES)
_LEANING = Named(
    "leaning",
    {
        pole: {"some": TOTALS[f"{name}{step}"] + TOTALS[f"{name}{step + 1}"], "known": TOTALS[f"known{name}"]}
        for name in DIMENSIONS[:4]
        for pole, step in zip(POLES[name], (0, 3), strict=True)
    },
)
_SHARES = Named("leaningshares", {pole: _LEANING[pole]["some"] / _LEANING[pole]["known"] for pole in MATERIAL_POLES})
"""Of those with a score on the dimension."""


def _with_fits(row: Formula) -> Formula:
    """`suited` are the poles that it serves, and `meantfor` counts those who have it, unless everyone does."""
    suited = each(_POLES, lambda pole: (row[join(["fit", pole])] >= SUITS) & pole)
    students = total(each(row["audiences"], lambda audience: _AUDIENCES[audience]["students"]))
    meant_for = row["audiences"].notna() & let(students, lambda some: when(some < TOTALS["students"], some))
    return merge(row, {"section": row["section"] | 0, "suited": suited, "meantfor": meant_for})


_TOPICS = Named("topics", group_by(each(OBJECTS, _with_fits), "section"))


def _title(topic: Formula) -> Formula:
    section = topic[0]["section"]
    return topic[0]["sectiontitle"] | when(section, say("topicnumber", section), say("general"))


def _row(row: Formula) -> Value:
    def fit(pole: Formula) -> Value:
        share = row[join(["fit", pole])]
        return {"pole": say(["pole_", pole]), "share": percent(share), "order": 0 - share}

    return {
        "cmid": row["cmid"],
        "activity": row["title"] | row["cmid"],
        "url": row["url"],
        "module": say(["module_", row["module"]]) | row["module"],
        "unavailable": row["available"].eq(0),
        "meantfor": row["meantfor"].notna() & say("meantfor", some=row["meantfor"], total=TOTALS["students"]),
        "kinds": series(each(row["kinds"], lambda kind: say(["kind_", kind]))) | say("nokind"),
        "kindsource": say(["origin_", row["kindsource"]]),
        "fit": sort_by(each(row["suited"], fit), "order"),
        "fitsource": say(["origin_", row["fitsource"]]),
        "editurl": link("material", cmid=row["cmid"]),
        "suggested": in_figures(_OFFERS[row["cmid"]]["times"] | 0),
        "opened": _COUNTED & in_figures(_OPENINGS[row["cmid"]]["times"] | 0),
    }


def _folds(topic: Formula) -> Value:
    """The one with the activity that the address names is open, so that a teacher comes back to where they were."""

    def fold(rows: Formula) -> Value:
        first = rows[0]["fold"] * FOLD_SIZE
        some = say("range", first=first + 1, last=first + count(rows), total=count(topic))
        return {
            "topic": _title(topic),
            "size": when(count(topic) > FOLD_SIZE, some, say("activitycount", count(topic))),
            "open": (count(OBJECTS) <= OPEN_UP_TO) | ASKED["activity"].isin(each(rows, lambda row: row["cmid"])),
            "rows": each(rows, _row),
        }

    numbered = each(topic, lambda row, i: merge(row, {"fold": floor(i / FOLD_SIZE)}))
    return {"folds": each(group_by(numbered, "fold"), fold)}


def _map_row(topic: Formula) -> Formula:
    def cell(pole: Formula, number: Formula) -> Value:
        can_lack = pole.isin(list(FILLS_GAP))
        is_gap = ~number & can_lack & (_SHARES[pole] >= GAP_FROM)
        return {"number": number, "shade": smallest([number, 3]), "gap": is_gap, "ordered": ~number & ~can_lack}

    def reach(item: Formula) -> Formula:
        """So that ten copies of one task, each for one group, count as the one that a student has."""
        return when(item["meantfor"].isna(), 1, item["meantfor"] / TOTALS["students"])

    def row(served: Formula) -> Formula:
        def serving(pole: Formula) -> Formula:
            return whole(total(each(served, lambda item: pole.isin(item["suited"]) & reach(item))))

        cells = each(_POLES, lambda pole: let(serving(pole), lambda number: cell(pole, number)))
        # Section 0 is Moodle's noticeboard, not a topic.
        return served & (topic[0]["section"] | count(_TOPICS).eq(1)) & {"topic": _title(topic), "cells": cells}

    def on_offer(item: Formula) -> Formula:
        return ~item["available"].eq(0) & ~item["meantfor"].eq(0) & item["fitsource"] & item

    return let(each(topic, on_offer), row)


_MAP = Named("map", each(_TOPICS, _map_row))


def _gap(pole: Formula, i: Formula) -> Formula:
    def gap(topics: Formula) -> Formula:
        named = when(count(topics) <= 3, topics, [topics[0], topics[1], say("moretopics", count(topics) - 2)])
        sentence = say(
            [when(count(topics).eq(1), "gap_one", "gap")],
            pole=say(["lean_", pole]),
            some=_LEANING[pole]["some"],
            known=_LEANING[pole]["known"],
            topics=listed(named),  # last, or Moodle would fill in what looks like a placeholder in a teacher's title
        )
        return topics & {"sentence": sentence, "remedy": say(["remedy_", pole]), "order": 0 - _SHARES[pole]}

    return let(each(_MAP, lambda row: row["cells"][i]["gap"] & row["topic"]), gap)


_GAPS = Named("gaps", sort_by(each(_POLES, _gap), "order"))
_HASOBJECTS = ~STATE.eq("outdated") & OBJECTS

PAGE = Page(
    "materials",
    {
        "header": header("materials", by_group=True),
        "empty": ~_HASOBJECTS & empty(when(NO_RESULTS, STATE, "nomaterials")),
        "map": (_HASOBJECTS & _MAP)
        & {
            "poles": each(
                _LEANING,
                lambda of, pole: {
                    "pole": say(["pole_", pole]),
                    "share": when(of["known"], say("someof", some=of["some"], total=of["known"]), "–"),
                },
            ),
            "topics": _MAP,
            "gaps": _GAPS,
            "nogaps": ~_GAPS
            & when(largest(each(_SHARES, lambda share: share)).isna(), say("nogaps_unknown"), say("nogaps")),
        },
        "listing": _HASOBJECTS
        & {
            "sections": each(_TOPICS, _folds),
            "counted": _COUNTED,
            "editable": link("material"),
            "uptake": _COUNTED
            & say("uptake", times=_UPTAKE["times"], students=_UPTAKE["students"], total=TOTALS["students"]),
        },
    },
)
