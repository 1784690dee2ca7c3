"""Tells what a person has deleted from what a database has merely lost, as in a failed import or a partial restore."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from studylens.ingest.sources.moodle.database.log import RESETS, ROLE_UNASSIGNED
from studylens.ingest.tables import DAY

HIDDEN_DAYS = 90
"""What is stored of a course that takes no part is deleted after this long."""
_FEWEST_ROWS, _FEWEST_COURSES = 5, 3
_UNENROLLED, _COURSE_DELETED = r"\core\event\user_enrolment_deleted", r"\core\event\course_deleted"
Deletions = Counter[tuple[str, str]]


class Size(NamedTuple):
    students: int
    activities: int
    grades: int
    hand_ins: int


def unexplained(before: Mapping[str, Size], now: Mapping[str, Size], deletions: Deletions) -> dict[str, str]:
    """By course: what it has lost most of, where the log does not say that anyone deleted it."""
    with_deletions = {course for course, _ in deletions}
    found: dict[str, str] = {}
    for course in before.keys() & now.keys():
        if any(deletions[course, name] for name in RESETS):
            continue
        left = max(deletions[course, ROLE_UNASSIGNED], deletions[course, _UNENROLLED])
        for what, had, has in zip(Size._fields, before[course], now[course], strict=True):
            is_explained = 2 * (has + left) >= had if what == "students" else course in with_deletions
            if had >= _FEWEST_ROWS and 2 * has < had and not is_explained:
                found.setdefault(course, f"{has:,} {what.replace('_', '-')} where there were {had:,}")
    return found


def vanished(before: Collection[str], now: Collection[str], deletions: Deletions) -> list[str]:
    """The courses that are gone without a word in the log, if they are most of the site."""
    gone = [course for course in before if course not in now and not deletions[course, _COURSE_DELETED]]
    return gone if len(gone) >= _FEWEST_COURSES and 2 * len(gone) > len(before) else []


def hidden_since(
    before: Mapping[str, int | None], courses: Collection[str], now: int, trusted: int
) -> dict[str, int | None]:
    """For each of the courses that take no part: since when, or None if that is too long ago to keep anything."""
    times = {course: (since := before.get(course, now)) and min(since, now) for course in courses}
    return {
        course: since if since and trusted - since <= HIDDEN_DAYS * DAY else None for course, since in times.items()
    }
