"""Each course's activities, in the order in which students see them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import case, func, select

from studylens.ingest.sources.moodle.database.database import MODULE_LEVEL, Database
from studylens.ingest.sources.moodle.database.schema import MODULES_WITH_NAMES, OPEN_BETWEEN
from studylens.ingest.sources.moodle.media import media_in

Activities = dict[tuple[str, int], dict[str, Any]]
"""Rows for `objects`, with `conditions` and `completion`, by module name and instance id as Moodle has them."""
NEVER_OPENED = ("label", "subsection", "qbank")
_SETUP, _SUBMISSION, ASSESSMENT = 10, 20, 30
"""A workshop's first phases."""
_AUTOMATIC, _ANONYMOUS = 2, 1


class Completion(NamedTuple):
    """What an activity's completion settings ask of students."""

    is_automatic: bool
    expected: int | None


class Conditions(NamedTuple):
    """What "Restrict access" says of an activity and of the sections around it."""

    trees: list[tuple[str, int]]
    """Each as Moodle's JSON, with the activity that "the previous activity" is counted back from."""
    grouping: int | None


def activities(db: Database, courses: Sequence[int], now: int) -> Activities:
    cm, module, section = db["course_modules"], db["modules"].c, db["course_sections"]
    course = db["course"].c
    query = select(cm, module.name.label("type"), course.startdate)
    query = query.where(module.id == cm.c.module, course.id == cm.c.course, cm.c.course.in_(courses))
    modules = {row.id: row for row in db.many_rows(query)}
    found: Activities = {
        (row.type, row.instance): {
            "course": str(row.course),
            "object": str(row.id),
            "module": row.type,
            "takes_hand_ins": False,
            "available": False,
            "deleted": True,
        }
        for row in modules.values()
        if row.type not in NEVER_OPENED
    }
    sections = db.rows(
        select(section).where(section.c.course.in_(courses)).order_by(section.c.course, section.c.section)
    )
    subsections = {row.itemid: row for row in sections if row.component == "mod_subsection"}
    places: dict[int, int] = defaultdict(int)
    for topic in (row for row in sections if not row.component):
        for row, visible, conditions in _in_order(topic, modules, subsections):
            found[row.type, row.instance] |= {
                "section": topic.section,
                "section_title": topic.name or None,
                "position": places[topic.course],
                "available": visible,
                "deleted": False,
                "conditions": Conditions(conditions, row.groupingid),
                "required": bool(row.completion),
                "completion": _completion(row),
                "created": row.added or None,
            }
            places[topic.course] += 1
    _describe(db, courses, found)
    _close_workshops(db, courses, found, now)
    return found


def _completion(row: Any) -> Completion | None:
    """A date from before the course's start was left over from an earlier term."""
    expected = row.completionexpected if (row.completionexpected or 0) > (row.startdate or 0) else None
    return Completion(row.completion == _AUTOMATIC, expected) if row.completion else None


def _in_order(
    section: Any, modules: Mapping[int, Any], subsections: dict[int, Any]
) -> Iterator[tuple[Any, bool, list[tuple[str, int]]]]:
    for row in (rows := _modules_of(section, modules)):
        visible = bool(section.visible and row.visible)
        trees = ((section.availability, rows[0].id), (row.availability, row.id))
        conditions = [(tree, place) for tree, place in trees if '"type"' in (tree or "")]
        if row.type == "subsection" and row.instance in subsections:
            subsection = subsections.pop(row.instance)
            for inner, inner_visible, inner_conditions in _in_order(subsection, modules, subsections):
                yield inner, visible and inner_visible, conditions + inner_conditions
        elif row.type not in NEVER_OPENED:
            yield row, visible, conditions


def _modules_of(section: Any, modules: Mapping[int, Any]) -> list[Any]:
    listed = (modules.get(int(entry)) for entry in (section.sequence or "").split(",") if entry.strip().isdecimal())
    return [row for row in listed if row is not None and not row.deletioninprogress]


def _describe(db: Database, courses: Sequence[int], found: Activities) -> None:
    for name in sorted({name for name, _ in found}.intersection(MODULES_WITH_NAMES)):
        if db.has(name):
            for row in db.many_rows(select(db[name]).where(db[name].c.course.in_(courses))):
                found.get((name, row.id), {}).update(title=row.name, **_particulars(name, row))
    by_id = {int(activity["object"]): activity for activity in found.values()}
    cm, tag, tagged = db["course_modules"].c, db["tag"].c, db["tag_instance"].c
    for module, word in db.rows(
        select(cm.id, tag.name)
        .where(
            tagged.itemtype == "course_modules", tagged.itemid == cm.id, tag.id == tagged.tagid, cm.course.in_(courses)
        )
        .order_by(tagged.id)
    ):
        by_id.get(module, {}).setdefault("tags", []).append(word.lower())
    for file in content_files(db, courses, "mod_resource"):
        by_id.get(file.module, {}).setdefault("mime", file.mimetype)


def _particulars(module: str, row: Any) -> dict[str, Any]:
    match module:
        case "page":
            return {"media": media_in(row.content)}
        case "url":
            return {"media": media_in(row.externalurl)}
        case "forum":
            return _dates(0, row.duedate, row.cutoffdate)
        case "feedback" if row.anonymous == _ANONYMOUS:  # nothing may say who answered it, or when
            return {"completion": None, **_dates(row.timeopen, 0, row.timeclose)}
        case "quiz":
            dates = _dates(row.timeopen, row.timeclose, row.timeclose)
            return {"graded": bool(row.grade), "takes_hand_ins": True, **dates}
        case "assign":
            dates = _dates(row.allowsubmissionsfromdate, row.duedate, row.cutoffdate)
            return {"takes_hand_ins": not row.nosubmissions, **dates}
        case "workshop":
            opens = np.inf if row.phase == _SETUP else row.submissionstart
            dates = _dates(opens, row.submissionend, 0 if row.latesubmissions else row.submissionend)
            return {"takes_hand_ins": True, **dates}
    opens, closes = (getattr(row, column) for column in OPEN_BETWEEN[module]) if module in OPEN_BETWEEN else (0, 0)
    return _dates(opens, 0, closes)


def _close_workshops(db: Database, courses: Sequence[int], found: Activities, now: int) -> None:
    """A later phase ends hand-ins whatever the dates say. Moodle keeps no time for that, so the last hand-in serves."""
    if not any(module == "workshop" for module, _ in found):
        return
    workshop, handed = db["workshop"].c, db["workshop_submissions"].c
    last_hand_in = select(func.max(handed.timecreated)).where(handed.workshopid == workshop.id).scalar_subquery()
    has_moved_on = workshop.phase > case((workshop.latesubmissions == 1, ASSESSMENT), else_=_SUBMISSION)
    query = select(workshop.id, workshop.submissionend, last_hand_in).where(workshop.course.in_(courses), has_moved_on)
    for instance, deadline, last in db.rows(query):
        activity = found.get(("workshop", instance), {})
        passed_deadline = deadline if deadline and deadline <= now else 0
        if not (passed_deadline and activity.get("closes")):
            activity["closes"] = max(passed_deadline, last or activity.get("created") or 1)


def _dates(opens: float | None, due: int | None, closes: int | None) -> dict[str, float | None]:
    return {"opens": opens or None, "due": due or None, "closes": closes or None}


def content_files(db: Database, courses: Sequence[int], *components: str) -> Sequence[Any]:
    """Activities' files, each activity's main file and latest revision first."""
    cm, context, files = db["course_modules"].c, db["context"].c, db["files"].c
    return db.many_rows(
        select(cm.course, cm.id.label("module"), files.filepath, files.filename, files.mimetype, files.contenthash)
        .where(context.contextlevel == MODULE_LEVEL, context.instanceid == cm.id, files.contextid == context.id)
        .where(
            files.component.in_(components), files.filearea == "content", files.filename != ".", cm.course.in_(courses)
        )
        .order_by(files.sortorder.desc(), files.itemid.desc(), files.id)
    )


def object_ids(found: Activities, module: str) -> dict[int, str]:
    return {instance: activity["object"] for (name, instance), activity in found.items() if name == module}
