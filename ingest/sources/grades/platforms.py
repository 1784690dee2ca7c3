"""The gradebooks of Canvas, Blackboard, Sakai and Brightspace, whose headings say more than a title."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from studylens.ingest.files.sheets import Row, plain

_POINTS = r"\d[\d.,]*"
_BLACKBOARD = re.compile(rf"(.*?)\s*\[Total Pts:\s*(up to\s*)?({_POINTS})\s*([^\]]*)\]\s*(?:\|\s*\d+)?", re.I | re.S)
_SAKAI = re.compile(rf"#?\s*(.*?)\s*\[({_POINTS})\]")
_BRIGHTSPACE = re.compile(rf"(.*?) Points Grade <.*?MaxPoints:\s*({_POINTS}).*>", re.I)
_BRIGHTSPACE_FINALS = ("adjustedfinalgrade", "calculatedfinalgrade")
_FINAL_PERCENTAGE = "Calculated Grade"
_CANVAS_ITEM = re.compile(r"(.*?)\s*\(\d+\)")
_WHOLE_COURSE = {"weightedtotal", "overallgrade", "finalgrade", "coursetotal"}
_SAKAI_PERCENTAGES = {"calculatedgrade", "calculatedcoursegrade", "cumulative"}
_NO_MARKS = {"lastaccess", "availability", "childcourseid", "latesubmission", "endoflineindicator", "lastlogdate"}
_DIGEST = re.compile("[0-9a-f]{40}")
_STAND_IN = re.compile(r"student,? test|test,? student|.*_previewuser\b.*", re.I)


class Heading(NamedTuple):
    title: str
    maximum: float | None = None
    is_final: bool | None = None
    """Unknown where only the title can tell."""
    is_total: bool = False


NO_MARKS = Heading("")


def read_heading(heading: str, possible: str | None, best: float | None) -> Heading | None:
    """None for a heading in no platform's form. `possible` is the column's cell in Canvas's row of maxima."""
    term, heading = plain(heading), heading[:500]
    if term in _NO_MARKS or heading.startswith(("* ", "*/ ")) or re.match(r"#\s*Category\b", heading):
        return NO_MARKS
    if re.search("(subtotal|finalgrade)(numerator|denominator)$", term):
        return NO_MARKS
    if possible is not None:
        if item := _CANVAS_ITEM.fullmatch(heading):
            return Heading(item[1], _points(possible), is_final=False)
        if term.endswith(("currentscore", "finalscore")):
            return Heading(heading, 100, is_final=term == "finalscore", is_total=True)
    if found := _BLACKBOARD.fullmatch(heading):
        title, is_total, points, shown = found[1], bool(found[2]), _points(found[3]), plain(found[4])
        if is_total and not (points or best):  # a weighted total for which nobody has set weights
            return NO_MARKS
        if shown == "percentage" and (best or 0) <= 110 and (is_total or (best or 0) > (points or 0)):
            points = 100
        is_final = True if plain(title) in _WHOLE_COURSE else None if is_total or plain(title) == "total" else False
        return Heading(title, points, is_final, is_total)
    if found := _SAKAI.fullmatch(heading) or _BRIGHTSPACE.fullmatch(heading):
        return Heading(found[1], _points(found[2]))
    return Heading(heading.lstrip("# "), 100, is_final=True, is_total=True) if term in _SAKAI_PERCENTAGES else None


def with_final_percentage(header: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Brightspace gives a final grade as a numerator and a denominator, and a second pair for the teacher's own."""
    places = {plain(heading): place for place, heading in enumerate(header)}
    pairs = [(places.get(f"{name}numerator"), places.get(f"{name}denominator")) for name in _BRIGHTSPACE_FINALS]
    if not (found := [(top, bottom) for top, bottom in pairs if top is not None and bottom is not None]):
        return header, rows

    def percentage(cells: list[str]) -> str:
        given = ((_points(cells[top]) or 0, _points(cells[bottom])) for top, bottom in found if cells[top])
        return next((f"{100 * top / bottom:.4f}" for top, bottom in given if bottom), "")

    return [*header, _FINAL_PERCENTAGE], [(line, [*cells[: len(header)], percentage(cells)]) for line, cells in rows]


def points_possible(rows: Sequence[Row]) -> list[str] | None:
    return next((cells for _, cells in rows[:3] if "pointspossible" in map(plain, cells)), None)


def override_of(heading: str, header: list[str]) -> int | None:
    """The place of the column in which a teacher on Canvas replaces a student's final score."""
    headings = list(map(plain, header))
    return headings.index("overridescore") if plain(heading) == "finalscore" and "overridescore" in headings else None


def is_stand_in(name: str) -> bool:
    """The account with which a teacher sees the course as a student."""
    return bool(_STAND_IN.fullmatch(name))


def canvas_test_student(rows: Sequence[Row]) -> int | None:
    """Its line. Its name follows the site's language, but it comes last, and it alone has a digest for a login."""
    lines = [line for line, cells in rows if any(map(_DIGEST.fullmatch, cells))] if points_possible(rows) else []
    return lines[0] if len(lines) == 1 and lines[0] == rows[-1][0] else None


def _points(text: str) -> float | None:
    text = re.sub(r",(?=\d{3}(?!\d))|\.(?=\d{3},)", "", unicodedata.normalize("NFKC", text)).replace(",", ".")
    return float(text) or None if re.fullmatch(r"\d+(?:\.\d+)?(?:[eE]\+?0?\d)?", text) else None
