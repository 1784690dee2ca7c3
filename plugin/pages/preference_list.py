"""The table of students by dimension: filtered, searched, sorted and paged, and its download."""

from studylens.models.names import DIMENSIONS, POLES
from studylens.plugin.pages.formula import (
    Formula,
    Listing,
    Named,
    Value,
    case,
    concat,
    digits,
    each,
    link,
    merge,
    present,
    say,
    when,
)
from studylens.plugin.pages.frame import ASKED, STUDENTS, VIEWER, hidden_fields, of_listed
from studylens.plugin.pages.roster import PAGE_SIZES, headings, paging
from studylens.plugin.pages.totals import OWN_SOURCES, STEPS
from studylens.plugin.pages.words import MODERATE, leaning, offers_no_choice


def _parts(name: str) -> dict[str, tuple[str, Formula]]:
    """The condition and the label of each part of a dimension's spread."""
    score, (below, above), dimension = f"s.score{name}", POLES[name], say(f"dimension_{name}")
    unknown = when(offers_no_choice(name), say("nochoice"), say("noevidence"))
    parts = {
        below: (f"{score} <= -{MODERATE}", say(f"pole_{below}")),
        f"balanced_{name}": (STEPS[2].format(score), say("strength0")),
        above: (f"{score} >= {MODERATE}", say(f"pole_{above}")),
        f"unknown_{name}": (f"{score} IS NULL", unknown),
    }
    return {show: (sql, say("labelled", label=dimension, value=label)) for show, (sql, label) in parts.items()}


_PARTS = {show: part for name in DIMENSIONS for show, part in _parts(name).items()}
_FILTERS = {show: sql for show, (sql, _) in _PARTS.items()} | {"similar": "s.cluster = :similar"}
_SORTS = {"name": "s.nameorder"} | {name: f"s.score{name}" for name in DIMENSIONS}
_SUMMARIES = of_listed("summaries", "summary")
_CHOICES = Named(
    "choices",
    {
        "group": VIEWER["group"],
        "show": ASKED["show"].isin(list(_FILTERS)) & ASKED["show"],
        "similar": ASKED["show"].eq("similar") & digits(ASKED["similar"]),
        "search": ASKED["search"],
        "sort": when(ASKED["sort"].isin(list(_SORTS)), ASKED["sort"], "name"),
        "reverse": ASKED["reverse"].eq("1") & "1",
        "long": ASKED["long"].eq("1") & "1",
    },
)


def _link(**changes: Value) -> Formula:
    return link("preferences", _CHOICES, **changes)


def _column(name: str) -> Value:
    current = _CHOICES["sort"].eq(name)
    return {
        "label": say("column_name" if name == "name" else f"dimension_{name}"),
        "url": _link(sort=name, reverse=current & ~_CHOICES["reverse"] & "1"),
        "order": current & when(_CHOICES["reverse"], "descending", "ascending"),
    }


def _cell(student: Formula, name: str) -> dict[str, Formula]:
    score, source = (_SUMMARIES[student["userid"]][f"{column}{name}"] for column in ("score", "source"))
    return {
        "label": say(f"dimension_{name}"),
        "leaning": leaning(name, score),
        "source": score.notna() & say(["origin_", when(source.isin(OWN_SOURCES), source, "model")]),
        "tone": case((score.isna(), "unknown"), (score <= -MODERATE, "left"), (score >= MODERATE, "right")) | "middle",
    }


def _row(student: Formula) -> Formula:
    cells = [_cell(student, name) for name in DIMENSIONS]
    return merge(student, {"url": link("learner", user=student["userid"]), "cells": cells})


def _downloaded(student: Formula) -> Value:
    cells = [_cell(student, name)[field] for name in DIMENSIONS for field in ("leaning", "source")]
    return concat([student["userid"], student["name"]], student["details"], [student["groups"], *cells])


LISTING = Listing(
    filters=_FILTERS,
    sorts=_SORTS,
    params={"similar": _CHOICES["similar"]},
    choices={
        "filter": _CHOICES["show"],
        "search": _CHOICES["search"],
        "sort": _CHOICES["sort"],
        "descending": _CHOICES["reverse"],
        "size": when(_CHOICES["long"], PAGE_SIZES[1], PAGE_SIZES[0]),
        "page": digits(ASKED["page"]),
    },
    headings=headings(
        say("column_groups"),
        *(
            heading
            for name in DIMENSIONS
            for heading in (say(f"dimension_{name}"), say("column_source", say(f"dimension_{name}")))
        ),
    ),
    cells=each(STUDENTS, _downloaded),
)

TABLE = {
    "action": VIEWER["action"],
    "hidden": hidden_fields(merge(_CHOICES, {"search": None, "show": None})),
    "search": _CHOICES["search"],
    "filters": present(
        _CHOICES["show"].eq("similar") & {"value": "similar", "label": say("show_similar"), "selected": True},
        *(
            {"value": show, "label": label, "selected": _CHOICES["show"].eq(show)}
            for show, (_, label) in _PARTS.items()
        ),
    ),
    "clearurl": (_CHOICES["show"] | _CHOICES["search"]) & _link(search=None, show=None, similar=None),
    "downloadurl": _link(download=1),
    "columns": [_column(name) for name in _SORTS],
    "rows": each(STUDENTS, _row),
    **paging("preferences", _CHOICES),
}
