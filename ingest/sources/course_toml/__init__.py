"""Applies a course.toml to the course whose log lies beside it, whatever that log's source."""

from datetime import time
from typing import Any

import pandas as pd

from studylens.ingest.files.course_file import NAME, ActivitySettings, CourseSettings, course_file, settings_of
from studylens.ingest.files.directory import Directory, objects_of, titled
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.sources.course_toml.earlier_class import leave_out_earlier_class
from studylens.ingest.sources.grades import read_sheets


class _Applied(list[tuple[File, list[str], CourseSettings]]):
    pass


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    file, settings = files[0], settings_of(folder)
    directory = ingestion.state(Directory)
    courses = directory.courses_in(folder, lambda inner: course_file(inner) is course_file(folder))
    if not courses:
        if not len(ingestion.batch.arrow("courses")):
            raise file.error("describes a course, but no log of it was given")
        ingestion.batch.notes.append(f"{file.name}: not used, as no log lies beside it or below it")
        return
    if settings.id in courses:
        courses = [settings.id]
    elif len(courses) > 1 and (settings.id or settings.name):
        raise file.error(
            f"names one course, but lies beside {len(courses)}; set id to one of {', '.join(courses[:10])}"
        )
    unused = {place for place, _ in enumerate(settings.activity)}
    for course in courses:
        start, end = (
            settings.unix(settings.start, ingestion.options, time()),
            settings.unix(settings.end, ingestion.options),
        )
        row = {"course": course, "name": settings.name, "start": start, "end": end, "timezone": settings.timezone}
        row |= {"chosen_start": start, "chosen_end": end}
        ingestion.batch.add("courses", [row])
        directory.settings[course] = settings
        _set_roles(course, settings, ingestion)
        unused -= _describe_activities(course, settings, ingestion, may_add=len(courses) == 1)
    if unused:
        names = (str(settings.activity[place].title or settings.activity[place].id) for place in sorted(unused))
        ingestion.batch.notes.append(f"{file.name}: no activity in the log is {', '.join(map(repr, names))}")
    ingestion.state(_Applied).append((file, courses, settings))


def _set_roles(course: str, settings: CourseSettings, ingestion: Ingestion) -> set[str]:
    """Returns the entries that named someone."""
    people, found = ingestion.state(Directory).of(course, ingestion.batch), set()
    for role, entries in (("student", settings.students), ("staff", settings.staff)):
        for entry in entries:
            if len(learners := people.called(entry)) == 1:
                learner = learners.pop()
                name = people.names[learner] if role == "student" else None
                ingestion.batch.add("enrolments", [{"course": course, "learner": learner, "role": role, "name": name}])
                found.add(entry)
    return found


def _describe_activities(course: str, settings: CourseSettings, ingestion: Ingestion, may_add: bool) -> set[int]:
    objects = objects_of(course, ingestion.batch)
    found = {place: _objects(activity, objects, may_add) for place, activity in enumerate(settings.activity)}
    listed = {name for names in found.values() for name in names}
    is_complete = listed >= set(objects.index[objects["available"].ne(False)]) and objects["position"].isna().all()
    topics = list(dict.fromkeys(activity.topic for activity in settings.activity if isinstance(activity.topic, str)))
    rows: list[dict[str, Any]] = []
    for place, activity in enumerate(settings.activity):
        named_topic = isinstance(activity.topic, str)
        for name in found[place]:
            ingestion.state(Directory).described[course, name] = activity
            rows.append(
                {
                    "course": course,
                    "object": name,
                    "title": activity.title if activity.id else None,
                    "module": activity.module and activity.module.lower(),
                    "chosen_kinds": activity.kinds,
                    "section": topics.index(str(activity.topic)) + 1 if named_topic else activity.topic,
                    "section_title": activity.topic if named_topic else None,
                    "position": place if activity.order is None and is_complete else activity.order,
                    "created": 0,  # it is there whether or not anyone has opened it yet
                    "due": settings.unix(activity.deadline, ingestion.options),
                    "weight": activity.weight,
                    "graded": False
                    if "selfass" in (activity.kinds or ())
                    else bool(activity.weight or activity.max) or None,
                }
            )
    ingestion.batch.add("objects", rows)
    return {place for place, names in found.items() if names}


def _objects(activity: ActivitySettings, objects: pd.DataFrame, may_add: bool) -> list[str]:
    if activity.id and activity.id in objects.index:
        return [activity.id]
    same_title = titled(activity.title, objects) if activity.title else []
    if activity.module:
        same_title = [name for name in same_title if objects["module"][name] == activity.module.lower()] or same_title
    if not activity.id:
        return same_title
    without_id = [name for name in same_title if not name.isdecimal()]
    return without_id or ([activity.id] if activity.title and may_add else [])


def _finish(ingestion: Ingestion) -> None:
    """Sheets bring e-mail addresses and students who never came, so roles are set again once those are read."""
    read_sheets(ingestion)
    for file, courses, settings in ingestion.state(_Applied):
        strangers = {*settings.staff, *settings.students}
        for course in courses:
            strangers -= _set_roles(course, settings, ingestion)
            if start := settings.unix(settings.start, ingestion.options, time()):
                people = ingestion.state(Directory).of(course, ingestion.batch)
                named = {learner for entry in settings.students for learner in people.called(entry)}
                leave_out_earlier_class(course, start, named, file.name, ingestion)
        if strangers:
            names = ", ".join(map(repr, sorted(strangers)))
            ingestion.batch.notes.append(
                f"{file.name}: not exactly one person in the course is {names}; give their user id"
            )


READER = Reader("a course.toml", Stage.SHEETS, each(lambda file: file.basename == NAME), _read, _finish, NAME)
