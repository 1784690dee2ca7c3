"""The course's materials: each one's kind and fit, and the preferences that a topic leaves unserved."""

from studylens.models.materials.names import FILLS_GAP, SUITS
from studylens.models.names import DIMENSIONS, MATERIAL_POLES, POLES
from studylens.plugin.web.strings import known, say
from studylens.plugin.web.view.overview import scores
from studylens.plugin.web.view.scene import Row, Scene, empty
from studylens.plugin.web.wording import listed, percent, step

GAP_FROM = 0.2
"""The share of the class that must lean to a pole before a topic without it counts as a gap."""


def materials(scene: Scene, objects: list[Row], suggested: list[Row], opened: list[Row] | None) -> Row:
    """`objects` are in course order. The other two are (learner, object) rows; `opened` is None where not counted."""
    topics: dict[int, list[Row]] = {}
    for row in objects:
        topics.setdefault(row["section"] or 0, []).append(row)
    shown = {learner["learner"] for learner in scene.shown()}
    offers, openings = _by_object(suggested, shown), _by_object(opened or [], shown)
    sections = [
        {
            "topic": rows[0]["sectiontitle"],
            "rows": [
                _object(scene, row)
                | {"suggested": len(offers.get(row["object"], [])), "opened": len(openings.get(row["object"], []))}
                for row in rows
            ],
        }
        for rows in topics.values()
    ]
    clicks = [learner for learners in openings.values() for learner in learners]
    listing = {
        "sections": sections,
        "counted": opened is not None,
        "editable": "material" in scene.pages,
        "uptake": say("uptake", times=len(clicks), students=len(set(clicks)), total=len(shown)),
    }
    return {
        "header": scene.header("materials"),
        "empty": None if objects else empty(scene.state if scene.state in ("notrun", "upcoming") else "nomaterials"),
        "map": _map(scene, topics),
        "listing": listing if objects else None,
    }


def suited(row: Row) -> list[str]:
    """The poles that an object serves, best first."""
    return sorted((pole for pole in MATERIAL_POLES if (row[pole] or 0) >= SUITS), key=lambda pole: -row[pole])


def _by_object(rows: list[Row], shown: set[str]) -> dict[str, list[str]]:
    learners: dict[str, list[str]] = {}
    for row in rows:
        if row["learner"] in shown:
            learners.setdefault(row["object"], []).append(row["learner"])
    return learners


def _object(scene: Scene, row: Row) -> Row:
    kinds = [say(f"kind_{kind}") for kind in sorted(row["kinds"] or []) if known(f"kind_{kind}")]
    return {
        "activity": row["title"],
        "url": row["url"],
        "module": row["module"] or "",
        "unavailable": row["available"] == 0,
        "kinds": ", ".join(kinds) or say("nokind"),
        "kindsource": _origin(row["kindsource"]),
        "fit": [{"pole": say(f"pole_{pole}"), "share": percent(row[pole])} for pole in suited(row)],
        "fitsource": _origin(row["fitsource"]),
        "editurl": scene.link("material", cmid=row["object"]),
    }


def _origin(source: str | None) -> str:
    return say(f"origin_{source}") if known(f"origin_{source}") else ""


def _map(scene: Scene, topics: dict[int, list[Row]]) -> Row | None:
    shares = _leaning_shares(scene.shown())
    gaps: dict[str, list[str]] = {}
    rows = []
    for section, objects in topics.items():
        served = [suited(row) for row in objects if row["available"] != 0 and row["fitsource"]]
        # Section 0 is Moodle's noticeboard, not a topic.
        if not served or (section == 0 and len(topics) > 1):
            continue
        cells = []
        for pole in MATERIAL_POLES:
            number = sum(pole in poles for poles in served)
            ordered = number == 0 and pole not in FILLS_GAP
            is_gap = number == 0 and not ordered and shares.get(pole, 0) >= GAP_FROM
            cells.append({"number": number, "shade": min(number, 3), "gap": is_gap, "ordered": ordered})
            if is_gap:
                gaps.setdefault(pole, []).append(objects[0]["sectiontitle"])
        rows.append({"topic": objects[0]["sectiontitle"], "cells": cells})
    if not rows:
        return None
    return {
        "poles": [
            {"pole": say(f"pole_{pole}"), "share": percent(shares[pole]) if pole in shares else "–"}
            for pole in MATERIAL_POLES
        ],
        "topics": rows,
        "gaps": [_gap(scene, pole, gaps[pole], shares[pole]) for pole in sorted(gaps, key=lambda pole: -shares[pole])],
        "nogaps": "" if gaps else say("nogaps" if shares else "nogaps_unknown"),
    }


def _leaning_shares(learners: list[Row]) -> dict[str, float]:
    """Of those with a score on the dimension."""
    shares = {}
    for dimension in DIMENSIONS[:4]:
        if steps := [step(score) for score in scores(learners, dimension)]:
            shares[POLES[dimension][0]] = sum(position < 0 for position in steps) / len(steps)
            shares[POLES[dimension][1]] = sum(position > 0 for position in steps) / len(steps)
    return shares


def _gap(scene: Scene, pole: str, topics: list[str], share: float) -> Row:
    named = topics if len(topics) <= 3 else [*topics[:2], say("moretopics", len(topics) - 2)]
    sentence = say(
        "gap_one" if len(topics) == 1 else "gap",
        topics=listed(named),
        pole=say(f"lean_{pole}"),
        share=percent(share),
        whom=say("gapclass" if scene.everyone and not scene.group else "gapgroup"),
    )
    return {"sentence": sentence, "remedy": say(f"remedy_{pole}")}
