"""A backup gives the states that the database does, also where only its log or its users' file can tell."""

import json
from html import escape

import pytest

from support.reading import read_files
from support.tiny_moodle import TEACHER, day

STUDENTS = (1, 2, 3, 4)


def xml(tag, *inner, id=None, **fields):
    content = "".join([*(f"<{name}>{value}</{name}>" for name, value in fields.items()), *inner])
    return f'<{tag} id="{id}">{content}</{tag}>' if id else f"<{tag}>{content}</{tag}>"


def each(tag, rows, **common):
    return [xml(tag, **{"id": number} | common | row) for number, row in enumerate(rows, 1)]


def logged(event, user, when, **more):
    return {"eventname": event, "userid": user, "timecreated": day(when), **more}


def log(rows):
    return xml("logstores", xml("subplugin_logstore_standard_logstore", *each("logstore_standard_log", rows)))


def backup(course_log=(), essay_log=(), statuses=(), joined=(), restrict=None):
    """Student 4 has not handed in the one essay. The others have, and it is marked."""
    joined = dict.fromkeys(STUDENTS, -50) | dict(joined)
    statuses = dict.fromkeys(STUDENTS[:3], "submitted") | dict(statuses)
    statuses = {student: status for student, status in statuses.items() if status}
    visits = [logged(r"\core\event\course_viewed", who, when) for who in STUDENTS for when in range(joined[who], 0, 3)]
    hand_ins = [logged(r"\mod_assign\event\assessable_submitted", student, -15) for student in STUDENTS[:3]]
    track = xml("custom_fields", xml("custom_field", id=1, field_name="track", field_data="Honours"))
    users = [xml("user", *[track] * (who != 3), id=who, firstname=f"S{who}", lastname="X") for who in STUDENTS]
    enrolled = each("enrolment", [{"userid": who} for who in STUDENTS], status=0, timestart=0, timeend=0)
    roles = each("assignment", [{"userid": who, "timemodified": day(joined[who])} for who in STUDENTS], roleid=5)
    handed = [{"userid": who, "status": status} for who, status in statuses.items()]
    handed = each("submission", handed, groupid=0, attemptnumber=0, latest=1, timemodified=day(-15))
    essay = xml("assign", xml("submissions", *handed), id=1, name="Essay", duedate=day(-10), attemptreopenmethod="none")
    marks = each("grade_grade", [{"userid": who} for who in statuses], finalgrade=60, timemodified=day(-12))
    item = {
        "itemtype": "mod",
        "itemmodule": "assign",
        "iteminstance": 1,
        "gradetype": 1,
        "grademin": 0,
        "grademax": 100,
    }
    module = {"modulename": "assign", "sectionid": 1, "visible": 1}
    files = {
        "moodle_backup": xml("moodle_backup", xml("information", backup_date=day(0))),
        "users": xml("users", *users),
        "roles": xml("roles_definition", xml("role", id=5, archetype="student")),
        "course/course": xml("course", id=2, contextid=1, fullname="Tiny", startdate=day(-50), enddate=day(50)),
        "course/enrolments": xml("enrols", xml("enrol", xml("user_enrolments", *enrolled), id=1, status=0)),
        "course/roles": xml("roles", xml("role_assignments", *roles)),
        "course/logstores": log([*visits, *course_log]),
        "sections/section_1/section": xml("section", id=1, number=1, visible=1, sequence=7),
        "activities/assign_7/module": xml("module", id=7, availability=escape(json.dumps(restrict)), **module),
        "activities/assign_7/assign": xml("activity", essay, id=1, contextid=2),
        "activities/assign_7/grades": xml("grade_items", xml("grade_item", xml("grade_grades", *marks), id=1, **item)),
        "activities/assign_7/logstores": log([*hand_ins, *essay_log]),
    }
    return {f"{name}.xml": text for name, text in files.items()}


@pytest.fixture
def course(tmp_path):
    return lambda **changes: read_files(tmp_path, backup(**changes)).course()


def test_work_that_was_reverted_after_marking_is_owed_again(course):
    reverted = logged(r"\mod_assign\event\submission_status_updated", TEACHER, -5, objectid=1)
    states = course(statuses={1: "draft"}, essay_log=[reverted]).work["state"]
    assert states.tolist() == ["overdue", "marked", "marked", "overdue"]


def test_an_enrolment_with_no_start_began_when_its_role_was_given(course):
    assert course(joined={4: -7}).work["state"].tolist()[3] == "excused"


def test_a_condition_on_a_custom_profile_field_is_read(course):
    restrict = {"op": "&", "c": [{"type": "profile", "cf": "track", "op": "isequalto", "v": "Honours"}]}
    states = course(restrict=restrict).work["state"]
    assert states.tolist()[3] == "overdue"


@pytest.mark.parametrize(("statuses", "first_day"), [({}, -50), (dict.fromkeys(STUDENTS), -2)])
def test_only_a_reset_that_took_the_work_begins_a_term(course, statuses, first_day):
    reset = [logged(rf"\core\event\course_reset_{step}", TEACHER, -4) for step in ("started", "ended")]
    assert course(course_log=reset, statuses=statuses).events["time"].min() == day(first_day)


def with_activity(module, *inner, item=None, expected=0, **settings):
    """The same backup with one more activity, whose id is 8."""
    files, folder = backup(), f"activities/{module}_8"
    place = {"modulename": module, "sectionid": 1, "visible": 1, "completion": 1, "completionexpected": expected}
    grading = {"itemtype": "mod", "itemmodule": module, "iteminstance": 1, "gradetype": 1, "grademin": 0, "grademax": 9}
    return files | {
        "sections/section_1/section.xml": xml("section", id=1, number=1, visible=1, sequence="7,8"),
        f"{folder}/module.xml": xml("module", id=8, **place),
        f"{folder}/{module}.xml": xml("activity", xml(module, *inner, id=1, name="W", **settings), id=1, contextid=3),
        f"{folder}/grades.xml": xml("grade_items", xml("grade_item", id=2, itemnumber=item or 0, **grading)),
    }


def by_three(tag, whose="userid", **common):
    return each(tag, [{whose: who} for who in STUDENTS[:3]], **common)


POSTS = xml("discussion", xml("posts", *by_three("post", parent=0, created=day(-15))), id=1)
REVIEWS = [{"reviewerid": who, "grade": 50 if who < 4 else "$@NULL@$"} for who in STUDENTS]
REVIEWS = xml("assessments", *each("assessment", REVIEWS, timecreated=day(-20), timemodified=day(-15)))


@pytest.mark.parametrize(
    ("module", "inner", "settings", "last"),
    [
        ("forum", xml("discussions", POSTS), {"item": 1, "duedate": day(-10)}, "overdue"),
        ("glossary", xml("entries", *by_three("entry", timecreated=day(-15))), {"expected": day(-10)}, "overdue"),
        ("data", xml("records", *by_three("record", timecreated=day(-15))), {"timeavailableto": day(-10)}, "closed"),
        (
            "workshop",
            xml("submissions", xml("submission", REVIEWS, id=1, authorid=1, timecreated=day(-25))),
            {"item": 1, "phase": 30, "assessmentend": day(-10)},
            "closed",
        ),
    ],
    ids=["forum", "glossary", "data", "workshop"],
)
def test_other_modules_deadlines_and_hand_ins_are_read(tmp_path, module, inner, settings, last):
    work = read_files(tmp_path, with_activity(module, inner, **settings)).course().work
    piece = "item:2" if module == "workshop" else "8"
    assert work["state"][work["object"] == piece].tolist() == ["handed_in"] * 3 + [last]
