"""Which course, activity and person each row is about. A download has no column for any of their ids."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from studylens.ingest.files.course_file import CourseFile, course_file
from studylens.ingest.sources.moodle.download.frames import categorical, counted, derived, joined, replaced, where
from studylens.ingest.sources.moodle.download.rows import ACTIVITY, COURSE, OUTSIDE, Download
from studylens.ingest.tables import SITE

UNKNOWN = "\0"
"""In place of a course or a learner that cannot be told."""
_VISIT_SECONDS = 1800


def identified(downloads: list[Download]) -> pd.DataFrame:
    """All rows, with `download` (a place in the list), `learner`, `subject` and `object`, and `course` settled."""
    named = {title: course for download in downloads for title, course in course_ids(download.rows).items()}
    for download in downloads:
        download.rows["event"] = _with_openings(download.rows)
        if not download.from_backup:
            download.rows["course"] = _courses(download, named)
    _rename(downloads)
    rows = joined([download.rows.assign(download=np.int16(place)) for place, download in enumerate(downloads)])
    rows["course"] = _by_company(rows)
    rows["object"] = _objects(rows)
    rows["learner"], rows["subject"] = _people(rows)
    return rows


def _with_openings(rows: pd.DataFrame) -> pd.Categorical:
    """Older Moodles log the opening of an assignment only as a view of its status."""
    if (rows["event"] == r"\mod_assign\event\course_module_viewed").any():
        return rows["event"].array
    opened = {r"\mod_assign\event\submission_status_viewed": r"\assignsubmission_status\event\course_module_viewed"}
    return replaced(rows, "event", opened)


def course_ids(rows: pd.DataFrame) -> dict[str, str]:
    """By the course's name."""
    found = counted(rows[rows["place"] == COURSE], "title course")
    return {title: course for title, course, _ in found if title and course}


def _courses(download: Download, named: dict[str, str]) -> pd.Categorical:
    named = named | course_ids(download.rows)

    def own(place: str, title: str, course: str, event: str) -> str:
        if place == OUTSIDE:
            return SITE
        # Two courses may share a name, and an event such as a restore may mention another course.
        if place == COURSE and title and not (course and event.endswith("_viewed")):
            return named.get(title, title)
        return course or UNKNOWN

    courses = derived(download.rows, "place title course event", own)
    if len(found := set(courses.unique()) - {SITE, UNKNOWN}) == 1:
        return replaced(pd.DataFrame({"course": courses}), "course", {UNKNOWN: found.pop()})
    return courses


def _rename(downloads: list[Download]) -> None:
    """Give a log that names no course that of its neighbours, and a course the id in its course.toml."""
    held = [set(download.rows["course"].unique()) - {SITE, UNKNOWN} for download in downloads]
    for download, own in zip(downloads, held, strict=True):
        beside = {
            course
            for other, some in zip(downloads, held, strict=True)
            if other.folder is download.folder
            for course in some
        }
        if not own and len(beside) < 2 and (download.rows["course"] == UNKNOWN).any():
            own.update(beside or [PurePosixPath(download.folder.name).name.lstrip(".") or "course"])
            _replace(download, {UNKNOWN: min(own)})
    governed: dict[CourseFile, set[str]] = defaultdict(set)
    for download, own in zip(downloads, held, strict=True):
        governed[course_file(download.folder)] |= own
    for download in downloads:
        file = course_file(download.folder)
        _replace(download, file.renamed(governed[file]))


def _replace(download: Download, courses: dict[str, str]) -> None:
    download.rows["course"] = replaced(download.rows, "course", courses)


def _by_company(rows: pd.DataFrame) -> pd.Categorical:
    """A site's log does not say which course an activity is in: it is the one that people most often came from."""
    if not (lost := (rows["course"] == UNKNOWN).to_numpy()).any():
        return rows["course"].array
    key = derived(
        rows, "activity module title", lambda activity, module, title: activity or (title and f"{module}:{title}")
    )
    rows = rows[["course", "time", "place"]].assign(
        key=key, who=derived(rows, "actor name", lambda actor, name: actor or name)
    )
    in_activity = (rows["place"] == ACTIVITY) & (rows["key"] != "")
    known = ~lost & (rows["course"] != SITE).to_numpy()
    certain = {key: course for key, course, _ in counted(rows[known & in_activity], "key course") if key.isdecimal()}
    line = rows.assign(seen=rows["course"].where(known), at=rows["time"].where(known)).sort_values(
        "time", kind="stable"
    )
    line[["seen", "at"]] = line.groupby("who", observed=True)[["seen", "at"]].ffill()
    line = line.sort_index()
    recent = line["time"] - line["at"] <= _VISIT_SECONDS
    voted: dict[str, str] = {}
    for votes in (line[lost & in_activity & line["seen"].notna()], line[lost & in_activity & recent]):
        voted |= {key: course for key, course, _ in counted(votes, "key seen")}
    line["seen"] = categorical(line["seen"].where(recent).astype(object).fillna("").to_numpy())

    def settle(course: str, key: str, seen: str) -> str:
        if course != UNKNOWN:
            return course
        # Without ids, activities of several courses can share a title, so only that visit tells.
        return certain.get(key) or (not key.isdecimal() and seen) or voted.get(key, UNKNOWN)

    return derived(line, "course key seen", settle)


def _objects(rows: pd.DataFrame) -> pd.Categorical:
    ids = defaultdict(set)
    for course, title, module, activity, _ in counted(rows[rows["place"] == ACTIVITY], "course title module activity"):
        if activity:
            ids[course, module, title].add(activity)

    def object_of(place: str, course: str, title: str, module: str, activity: str) -> str:
        if activity or not title or place != ACTIVITY:
            return activity
        found = ids.get((course, module, title), ())
        return min(found) if len(found) == 1 else f"{module}:{title}"

    return derived(rows, "place course title module activity", object_of)


def _people(rows: pd.DataFrame) -> tuple[pd.Categorical, pd.Categorical]:
    """A person is known by their id wherever any row ties their name to one, and else by their name."""
    ids = defaultdict(set)
    own = rows[~rows["impersonated"] & where(rows, "event", lambda event: "\\attempt_" not in event)]
    for course, id_, name, _ in counted(own, "course actor name") + counted(own, "course related related_name"):
        if name and id_ not in ("", "0", "-1"):
            ids[course, name].add(id_)
            ids[SITE, name].add(id_)

    def person(course: str, id_: str, name: str) -> str:
        if id_ in ("0", "-1"):  # Moodle itself
            return ""
        found = ids.get((course, name), [name])
        return id_ or (min(found) if len(found) == 1 else UNKNOWN)

    return derived(rows, "course actor name", person), derived(rows, "course related related_name", person)
