"""Puts a backup into a scratch database of Moodle's shape, so that it is read by the same rules as a live site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, NullPool, create_engine

from studylens.ingest.files.file import File
from studylens.ingest.sources.moodle.backup.records import first, records
from studylens.ingest.sources.moodle.database.database import COURSE_LEVEL, MODULE_LEVEL
from studylens.ingest.sources.moodle.database.schema import MODULES_WITH_NAMES, moodle_tables

Row = tuple[str, dict[str, Any]]
Plan = Mapping[str, str]
"""By a record's path: its table, then `column=tag` for each id that comes from an element around it."""

_GRADES = {
    "grade_categories/grade_category": "grade_categories",
    "grade_items/grade_item": "grade_items",
    "grade_grades/grade_grade": "grade_grades itemid=grade_item",
}
_HISTORY = {"grade_grades/grade_grade": "grade_grades_history"}
_COURSE_FILES: dict[str, Plan] = {
    "course/roles.xml": {"role_assignments/assignment": "role_assignments"},
    "course/enrolments.xml": {"enrols/enrol": "enrol", "user_enrolments/enrolment": "user_enrolments enrolid=enrol"},
    "roles.xml": {"roles_definition/role": "role"},
    "users.xml": {"users/user": "user", "custom_fields/custom_field": "user_info_data userid=user"},
    "groups.xml": {
        "groups/group": "groups",
        "group_members/group_member": "groups_members groupid=group",
        "grouping_groups/grouping_group": "groupings_groups groupingid=grouping",
    },
    "completion.xml": {"course_completion/course_completions": "course_completions"},
    "gradebook.xml": _GRADES,
    "grade_history.xml": _HISTORY,
    "files.xml": {"files/file": "files"},
    "questions.xml": {"questions/question": "question", "tags/tag": "tag itemid=question"},
}
_ACTIVITY_FILES: dict[str, Plan] = {
    "module.xml": {"tags/tag": "tag itemid=module"},
    "grades.xml": _GRADES,
    "grade_history.xml": _HISTORY,
    "completion.xml": {"completions/completion": "course_modules_completion"},
}
_WORK: dict[str, Plan] = {
    "assign": {
        "submissions/submission": "assign_submission assignment=assign",
        "userflags/userflag": "assign_user_flags assignment=assign",
        "overrides/override": "assign_overrides assignid=assign",
        "plugin_configs/plugin_config": "plugin_config",
    },
    "data": {"records/record": "data_records dataid=data"},
    "glossary": {"entries/entry": "glossary_entries glossaryid=glossary"},
    "forum": {
        "discussions/discussion": "forum_discussions forum=forum",
        "posts/post": "forum_posts discussion=discussion",
    },
    "lesson": {"overrides/override": "lesson_overrides lessonid=lesson"},
    "workshop": {
        "submissions/submission": "workshop_submissions workshopid=workshop",
        "assessments/assessment": "workshop_assessments submissionid=submission",
    },
    "quiz": {
        "overrides/override": "quiz_overrides quiz=quiz",
        "attempts/attempt": "quiz_attempts quiz=quiz",
        "question_attempts/question_attempt": "question_attempts questionusageid=question_usage",
        "steps/step": "question_attempt_steps questionattemptid=question_attempt",
    },
}
_LEFT_OUT_AS_ZERO = (
    "deleted",
    "suspended",
    "deletioninprogress",
    "timecreated",
    "excluded",
    "hidden",
    "category",
    "example",
)
_RENAMED = {"section": "number", "availability": "availabilityjson"}
_CHUNK_ROWS = 20_000


def restored(files: Mapping[str, File], course: dict[str, Any], log: Iterable[Row], path: Path) -> Engine:
    engine, tables = create_engine(f"sqlite:///{path}", poolclass=NullPool), moodle_tables()
    tables["course"].metadata.create_all(engine)
    defaults = dict.fromkeys(_LEFT_OUT_AS_ZERO, 0) | {"course": course["id"], "courseid": course["id"]}
    waiting: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    columns = {name: table.columns.keys() for name, table in tables.items()}
    with engine.begin() as connection:

        def write(name: str) -> None:
            # SQLite turns the backup's text into numbers by each column's type.
            marks = ", ".join("?" * len(columns[name]))
            connection.exec_driver_sql(
                f"INSERT OR REPLACE INTO {tables[name].name} VALUES ({marks})", waiting.pop(name)
            )

        for place, (name, fields) in enumerate(chain(_rows(files, course), log)):
            row = defaults | {"id": place} | fields
            waiting[name].append(tuple(row.get(column) if row.get(column) != "" else None for column in columns[name]))
            if len(waiting[name]) == _CHUNK_ROWS:
                write(name)
        for name in list(waiting):
            write(name)
    return engine


def _rows(files: Mapping[str, File], course: dict[str, Any]) -> Iterator[Row]:
    yield "course", course
    yield "context", {"id": course["contextid"], "contextlevel": COURSE_LEVEL, "instanceid": course["id"]}
    yield from _course_rows(files, course)
    types: dict[str, int] = defaultdict(count(1).__next__)
    for name, file in files.items():
        folder, _, base = name.rpartition("/")
        if folder.startswith("sections/") and base == "section.xml":
            section = first(file, "/section")
            yield "course_sections", section | {column: section.get(field) for column, field in _RENAMED.items()}
        elif folder.startswith("activities/") and base == "module.xml":
            yield from _activity(files, folder, types)
    for name, number in types.items():
        yield "modules", {"id": number, "name": name}


def _course_rows(files: Mapping[str, File], course: dict[str, Any]) -> Iterator[Row]:
    profile_fields: dict[str, int] = defaultdict(count(1).__next__)
    role_given: dict[str, int] = {}
    for name, plan in _COURSE_FILES.items():
        for table, fields in _planned(
            files.get(name), plan, {"contextid": course["contextid"], "itemtype": "question"}
        ):
            if table == "role_assignments":
                time = int(fields.get("timemodified") or 0)
                role_given[fields["userid"]] = min(time, role_given.get(fields["userid"], time))
            elif table == "user_enrolments":  # a backup does not say when one was made, but its role came with it
                fields["timecreated"] = role_given.get(fields["userid"], 0)
            elif table == "user_info_data":
                fields |= {"fieldid": profile_fields[fields["field_name"]], "data": fields["field_data"]}
                del fields["id"]  # that of the field
            yield table, fields
    for name, number in profile_fields.items():
        yield "user_info_field", {"id": number, "shortname": name}


def _activity(files: Mapping[str, File], folder: str, types: dict[str, int]) -> Iterator[Row]:
    module = first(files[f"{folder}/module.xml"], "/module")
    kind = module["modulename"]
    plan = {"/activity": "activity", f"activity/{kind}": "instance", **_WORK.get(kind, {})}
    takes_work = []
    for table, fields in _planned(files.get(f"{folder}/{kind}.xml"), plan, {}):
        if table == "activity":
            yield "context", {"id": fields["contextid"], "contextlevel": MODULE_LEVEL, "instanceid": module["id"]}
            place = {"module": types[kind], "instance": fields["id"], "section": module["sectionid"]}
            yield "course_modules", module | place
        elif table == "plugin_config":
            is_switch = (fields["subtype"], fields["name"]) == ("assignsubmission", "enabled")
            if is_switch and fields["plugin"] != "comments":
                takes_work.append(fields["value"] == "1")
        elif table != "instance":
            yield table, fields
        elif kind in MODULES_WITH_NAMES:
            yield kind, fields | {"nosubmissions": int(bool(takes_work) and not any(takes_work))}
    for name, own_plan in _ACTIVITY_FILES.items():
        given = {"coursemoduleid": module["id"], "itemtype": "course_modules"}
        yield from _planned(files.get(f"{folder}/{name}"), own_plan, given)


def _planned(file: File | None, plan: Plan, given: dict[str, Any]) -> Iterator[Row]:
    for record in records(file, plan):
        table, *links = plan[record.path].split()
        fields = given | record.fields
        fields |= {column: record.around.get(tag) for column, _, tag in (link.partition("=") for link in links)}
        yield table, fields
        if table == "tag":
            yield "tag_instance", {"tagid": fields["id"], "itemtype": fields["itemtype"], "itemid": fields["itemid"]}
