"""Which course, activity and person each row is about. A download has no column for any of their ids."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from studylens.ingest.files.course_file import CourseFile, course_file
from studylens.ingest.sources.moodle.download.condensed import Condensed
from studylens.ingest.sources.moodle.download.frames import counted, derived, grouped, joined, replaced, where
from studylens.ingest.sources.moodle.download.rows import ACTIVITY, COURSE, OUTSIDE, Download
from studylens.ingest.tables import SITE

UNKNOWN = "\0"
"""In place of a course or a learner that cannot be told."""
_VISIT_SECONDS = 1800


def identified(downloads: list[Download]) -> Condensed:
    """Takes all their rows. Deeds gain `download` (a place in the list), `learner`, `subject` and `object`."""
    named = {title: course for download in downloads for title, course in course_ids(download.deeds).items()}
    for download in downloads:
        download.deeds["event"] = _with_openings(download.deeds)
        if not download.has_ids:
            download.deeds["course"] = _courses(download, named)
    _rename(downloads)
    for place, download in enumerate(downloads):
        download.deeds["download"] = np.int16(place)
    log = Condensed.gather((download.log for download in downloads), merge=False) or downloads[0].log
    _settle_by_company(log)
    log.deeds["object"] = _objects(log.deeds)
    log.deeds["learner"], log.deeds["subject"] = _people(log.deeds)
    return log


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
    named = named | course_ids(download.deeds)

    def own(place: str, title: str, course: str, event: str) -> str:
        if place == OUTSIDE:
            return SITE
        # Two courses may share a name, and an event such as a restore may mention another course.
        if place == COURSE and title and not (course and event.endswith("_viewed")):
            return named.get(title, title)
        return course or UNKNOWN

    courses = derived(download.deeds, "place title course event", own)
    if len(found := set(courses.unique()) - {SITE, UNKNOWN}) == 1:
        return replaced(pd.DataFrame({"course": courses}), "course", {UNKNOWN: found.pop()})
    return courses


def _rename(downloads: list[Download]) -> None:
    """Give a log that names no course that of its neighbours, and a course the id in its course.toml."""
    held = [set(download.deeds["course"].unique()) - {SITE, UNKNOWN} for download in downloads]
    for download, own in zip(downloads, held, strict=True):
        beside = {
            course
            for other, some in zip(downloads, held, strict=True)
            if other.folder is download.folder
            for course in some
        }
        if not own and len(beside) < 2 and (download.deeds["course"] == UNKNOWN).any():
            own.update(beside or [PurePosixPath(download.folder.name).name.lstrip(".") or "course"])
            _replace(download, {UNKNOWN: min(own)})
    governed: dict[CourseFile, set[str]] = defaultdict(set)
    for download, own in zip(downloads, held, strict=True):
        governed[course_file(download.folder)] |= own
    for download in downloads:
        file = course_file(download.folder)
        _replace(download, file.renamed(governed[file]))


def _replace(download: Download, courses: dict[str, str]) -> None:
    download.deeds["course"] = replaced(download.deeds, "course", courses)


def _settle_by_company(log: Condensed) -> None:
    """A site's log does not say which course an activity is in: it is the one that people most often came from."""
    if not (log.deeds["course"] == UNKNOWN).any():
        return
    _tell_apart_by_last_course(log)
    deeds = log.deeds[["course", "place", "count"]].assign(seen=log.deeds.pop("seen"), recent=log.deeds.pop("recent"))
    deeds["key"] = derived(
        log.deeds, "activity module title", lambda activity, module, title: activity or (title and f"{module}:{title}")
    )
    in_activity, lost = (deeds["place"] == ACTIVITY) & (deeds["key"] != ""), deeds["course"] == UNKNOWN
    known = counted(deeds[~lost & (deeds["course"] != SITE) & in_activity], "key course")
    certain = {key: course for key, course, _ in known if key.isdecimal()}
    voted: dict[str, str] = {}
    for votes in (deeds["seen"] != UNKNOWN, deeds["recent"]):
        voted |= {key: course for key, course, _ in counted(deeds[lost & in_activity & votes], "key seen")}

    def settle(course: str, key: str, seen: str, recent: bool) -> str:
        if course != UNKNOWN:
            return course
        # Without ids, activities of several courses can share a title, so only that visit tells.
        return certain.get(key) or (seen if recent and not key.isdecimal() else voted.get(key, UNKNOWN))

    log.deeds["course"] = derived(deeds, "course key seen recent", settle)


def _tell_apart_by_last_course(log: Condensed) -> None:
    """Split each deed of an UNKNOWN course by where its person was last `seen`, and whether that is `recent`."""
    course, who = log.deeds["course"].array, derived(log.deeds, "actor name", lambda actor, name: actor or name)
    is_lost, is_known = np.asarray(course == UNKNOWN), ~course.isin([UNKNOWN, SITE])
    parts, deed, times = log.parts(who), log.rows.pop("deed").to_numpy(copy=True), log.rows["time"].to_numpy()
    nowhere, certain = course.categories.get_loc(UNKNOWN), np.flatnonzero(~is_lost).astype(np.int32)
    types = {"deed": np.int32, "seen": course.codes.dtype, "recent": bool}
    found = [pd.DataFrame({"deed": certain, "seen": nowhere, "recent": False}).astype(types)]
    renumbered, size = np.cumsum(~is_lost, dtype=np.int32) - 1, len(certain)
    for places in parts:
        places = places[np.argsort(times[places], kind="stable")]
        own = deed[places]
        line = pd.DataFrame({"seen": course.codes[own], "at": times[places]}).where(pd.Series(is_known[own]), axis=0)
        line = line.groupby(who.codes[own]).ffill()
        lost = pd.DataFrame({"deed": own, "seen": line["seen"].fillna(nowhere)})
        lost = lost.assign(recent=times[places] - line["at"] <= _VISIT_SECONDS)[is_lost[own]].astype(types)
        groups, first = grouped(lost, list(lost))
        deed[places] = renumbered[own]
        deed[places[is_lost[own]]] = size + groups
        found.append(lost.take(first))
        size += len(first)
    split = joined(found)
    columns = {name: log.deeds.pop(name).array[split["deed"].to_numpy()] for name in list(log.deeds)}
    columns |= {"seen": pd.Categorical.from_codes(split["seen"], course.categories), "recent": split["recent"]}
    log.deeds, log.rows["deed"] = pd.DataFrame(columns, copy=False), pd.Series(deed, copy=False)
    log.recounted()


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
    telling = ~rows["impersonated"] & where(rows, "event", lambda event: "\\attempt_" not in event)
    own = rows.loc[telling, ["course", "actor", "name", "related", "related_name", "count"]]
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
