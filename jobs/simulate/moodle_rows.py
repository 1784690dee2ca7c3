"""A simulated site as rows of Moodle's tables. An activity's instance has the id of its course module."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from studylens.jobs.simulate.course import Played
from studylens.jobs.simulate.events import COURSE, MODULE, MODULE_LABELS
from studylens.jobs.simulate.materials import MATERIALS, QUESTION_TAGS, QUESTIONS_PER_QUIZ
from studylens.jobs.simulate.plans import ANSWERS, question_tags
from studylens.jobs.simulate.site import Site
from studylens.jobs.simulate.syllabus import PASS_MARK, TOPICS

TableParts = Iterator[tuple[str, dict[str, Any]]]
"""A table's name and some of its columns, each an array or one value. A missing `id` is numbered for it."""
_MODULE_IDS = {name: number + 1 for number, name in enumerate(MODULE_LABELS)}
_TAGS = [*QUESTION_TAGS, *(material.tag for material in MATERIALS.values() if material.tag)]
_TAG_IDS = {name: number + 1 for number, name in enumerate(_TAGS)}
_TEACHER_ROLE, _STUDENT_ROLE = 3, 5
_NATURAL_AGGREGATION = 13
_GROUP_SIZE = 25


def context_id(level: Any, instance: Any) -> Any:
    return 2 * instance + (level == MODULE)


def site_rows(site: Site) -> TableParts:
    config = {
        "siteidentifier": f"simulated-{site.spec.seed}-{site.spec.courses}-{site.spec.enrolments}-{site.spec.today}",
        "siteguest": "1",
        "gradebookroles": str(_STUDENT_ROLE),
        "timezone": "UTC",
    }
    yield "config", {"name": list(config), "value": list(config.values())}
    yield "config_plugins", {"plugin": ["tool_log"], "name": "enabled_stores", "value": "logstore_standard"}
    yield "course", {"id": [1], "fullname": "Simulated site", "format": "site"}
    yield "modules", {"id": list(_MODULE_IDS.values()), "name": list(_MODULE_IDS)}
    yield "tag", {"id": list(_TAG_IDS.values()), "name": _TAGS}
    yield "role", {"id": [_TEACHER_ROLE, _STUDENT_ROLE], "archetype": ["editingteacher", "student"]}
    yield "user", {"id": [1, 2], "firstname": ["Guest", "Admin"], "lastname": "User"}
    yield "user", {"id": site.users.index, **site.users}


def course_rows(played: Played) -> TableParts:
    for part in (_layout, _activities, _people, _talk, _work, _quizzes, _gradebook):
        yield from part(played)


def _cmids(played: Played, rows: pd.DataFrame) -> np.ndarray:
    return played.syllabus.objects["cmid"].to_numpy()[rows["object"]]


def _layout(played: Played) -> TableParts:
    syllabus, objects = played.syllabus, played.syllabus.objects
    course = {"id": [syllabus.id], "category": 1, "fullname": syllabus.name, "format": "topics"}
    yield (
        "course",
        course | {"startdate": syllabus.start, "enddate": syllabus.end, "timecreated": played.log["time"][0]},
    )
    numbers = np.arange(TOPICS + 1)
    sequences = objects.groupby("section")["cmid"].agg(lambda cmids: ",".join(map(str, cmids)))
    sections = {"id": syllabus.section_id(numbers), "section": numbers, "name": [None, *syllabus.topics]}
    yield "course_sections", sections | {"course": syllabus.id, "sequence": sequences.to_numpy(), "visible": 1}
    for level, instances in ((COURSE, np.array([syllabus.id])), (MODULE, objects["cmid"])):
        yield "context", {"id": context_id(level, instances), "contextlevel": level, "instanceid": instances}
    modules = [_MODULE_IDS[MATERIALS[name].module] for name in objects["material"]]
    placed = {"course": syllabus.id, "section": syllabus.section_id(objects["section"]), "visible": 1}
    added = played.did("create")["time"].to_numpy()
    yield (
        "course_modules",
        placed | {"id": objects["cmid"], "instance": objects["cmid"], "module": modules, "added": added},
    )


def _activities(played: Played) -> TableParts:
    for name, rows in played.syllabus.objects.groupby("material"):
        material, cmids = MATERIALS[name], rows["cmid"]
        own = {"assign": {"duedate": rows["due"]}, "quiz": {"grade": rows["max"]}, "page": {"content": "<p>Text</p>"}}
        named = {"id": cmids, "course": played.syllabus.id, "name": rows["title"]}
        yield material.module, named | own.get(material.module, {})
        if material.tag:
            yield "tag_instance", {"tagid": _TAG_IDS[material.tag], "itemtype": "course_modules", "itemid": cmids}
        if material.module == "resource":
            file = {"filepath": "/", "filename": name, "mimetype": material.mime, "sortorder": 1}
            place = {"contextid": context_id(MODULE, cmids), "component": "mod_resource", "filearea": "content"}
            yield "files", file | place


def _people(played: Played) -> TableParts:
    course, start, students = played.syllabus.id, played.syllabus.start, played.students
    everyone = np.append(students, played.teacher)
    yield "enrol", {"id": [course], "courseid": course}
    joined = dict.fromkeys(["timestart", "timecreated", "timemodified"], start)
    yield "user_enrolments", {"enrolid": course, "userid": everyone, **joined}
    roles = np.where(everyone == played.teacher, _TEACHER_ROLE, _STUDENT_ROLE)
    yield "role_assignments", {"roleid": roles, "contextid": context_id(COURSE, course), "userid": everyone}
    own = _group_of(played, students)
    groups = np.unique(own)
    yield (
        "groups",
        {"id": groups, "courseid": course, "participation": 1, "name": [f"Group {n + 1}" for n in range(len(groups))]},
    )
    yield "groups_members", {"groupid": own, "userid": students}
    chats = {"id": groups, "type": 2, "component": "core_group", "itemtype": "groups", "itemid": groups}
    yield "message_conversations", chats
    yield "message_conversation_members", {"conversationid": own, "userid": students, "timecreated": start}


def _group_of(played: Played, users: np.ndarray) -> np.ndarray:
    groups = max(1, len(played.students) // _GROUP_SIZE)
    return played.syllabus.id * 1000 + played.students.searchsorted(users) % groups


def _talk(played: Played) -> TableParts:
    threads, posts, sent = (
        played.did(*s) for s in (["thread", "announce"], ["thread", "announce", "reply"], ["message"])
    )
    yield "forum_discussions", {"id": threads["item"], "course": played.syllabus.id, "forum": _cmids(played, threads)}
    parents = posts["thread"].where(posts["thread"] != posts["item"], 0)
    written = {"id": posts["item"], "userid": posts["user"], "created": posts["time"]}
    yield "forum_posts", written | {"discussion": posts["thread"], "parent": parents}
    chat = {"conversationid": _group_of(played, sent["user"].to_numpy())}
    yield "messages", chat | {"id": sent["item"], "useridfrom": sent["user"], "timecreated": sent["time"]}


def _work(played: Played) -> TableParts:
    rows = played.did("hand_in")
    handed = {"id": rows["item"], "assignment": _cmids(played, rows), "userid": rows["user"]}
    yield "assign_submission", handed | {"status": "submitted", "latest": 1, "timemodified": rows["time"]}


def _quizzes(played: Played) -> TableParts:
    objects, slots = played.syllabus.objects, np.arange(QUESTIONS_PER_QUIZ)
    quizzes = objects[objects["material"].isin(["practice", "test"])]
    questions = (quizzes["cmid"].to_numpy()[:, None] * QUESTIONS_PER_QUIZ + slots).ravel()
    tags = [tag for quiz in quizzes.index for tag in question_tags(quiz)]
    texts = ['<p><img src="@@PLUGINFILE@@/a.png"></p>' if tag == "graphics" else "<p>Text</p>" for tag in tags]
    yield "question", {"id": questions, "questiontext": texts}
    yield "tag_instance", {"tagid": [_TAG_IDS[tag] for tag in tags], "itemtype": "question", "itemid": questions}

    attempts = played.did("practice", "test")
    ids, cmids = attempts["item"].to_numpy(), _cmids(played, attempts)
    layout = ",".join(f"{slot + 1},0" for slot in slots)
    # An attempt's clicks: open the quiz, start, leave each page, submit.
    times = played.clicks.loc[played.clicks["task"].isin(attempts.index), "time"].to_numpy()
    times = times.reshape(len(attempts), QUESTIONS_PER_QUIZ + 3)
    whose = {"id": ids, "quiz": cmids, "userid": attempts["user"], "uniqueid": ids}
    result = {"layout": layout, "state": "finished", "sumgrades": attempts[ANSWERS].sum(axis=1)}
    yield "quiz_attempts", whose | result | dict.fromkeys(("timefinish", "timemodified"), times[:, -1])
    asked = (ids[:, None] * QUESTIONS_PER_QUIZ + slots).ravel()
    yield (
        "question_attempts",
        {
            "id": asked,
            "questionusageid": ids.repeat(QUESTIONS_PER_QUIZ),
            "slot": np.tile(slots + 1, len(ids)),
            "questionid": (cmids[:, None] * QUESTIONS_PER_QUIZ + slots).ravel(),
        },
    )
    fractions = attempts[ANSWERS].to_numpy().ravel()
    graded = np.array(["gradedwrong", "gradedpartial", "gradedright"])[(2 * fractions).astype(int)]
    steps = [
        {"state": "todo", "timecreated": times[:, 1:-2].ravel()},
        {"state": "complete", "timecreated": times[:, 2:-1].ravel()},
        {"state": graded, "timecreated": times[:, -1].repeat(QUESTIONS_PER_QUIZ), "fraction": fractions},
    ]
    for number, step in enumerate(steps):
        place = {"id": asked * len(steps) + number, "questionattemptid": asked, "sequencenumber": number}
        yield "question_attempt_steps", place | step


def _gradebook(played: Played) -> TableParts:
    course, objects = played.syllabus.id, played.syllabus.objects
    marked, total, full = objects[objects["max"] > 0], objects["cmid"].max() + 1, objects["max"].sum()
    yield "grade_categories", {"id": [course], "courseid": course, "aggregation": _NATURAL_AGGREGATION}
    item = {"courseid": course, "gradetype": 1, "timecreated": played.log["time"][0]}
    whole = {"id": [total], "itemtype": "course", "iteminstance": course, "grademax": full, "gradepass": PASS_MARK}
    yield "grade_items", item | whole
    modules = [MATERIALS[name].module for name in marked["material"]]
    activity = {
        "id": marked["cmid"],
        "iteminstance": marked["cmid"],
        "itemname": marked["title"],
        "itemmodule": modules,
    }
    scale = {"grademax": marked["max"], "gradepass": marked["max"] / 2, "aggregationcoef2": marked["max"] / full}
    yield "grade_items", item | activity | scale | {"itemtype": "mod", "categoryid": course}

    def graded(rows: pd.DataFrame) -> dict[str, Any]:
        return {"userid": rows["related"], "finalgrade": rows["points"], "timemodified": rows["time"]}

    marks, final = played.marks(), played.final_marks()
    yield "grade_grades_history", graded(marks) | {"itemid": _cmids(played, marks), "action": 2}
    final = final.assign(max=objects["max"].to_numpy()[final["object"]])
    yield "grade_grades", graded(final) | {"itemid": _cmids(played, final), "rawgrademax": final["max"]}
    totals = final.groupby("related", as_index=False).agg({"points": "sum", "time": "max", "max": "sum"}).round(2)
    yield "grade_grades", graded(totals) | {"itemid": total, "rawgrademax": totals["max"]}
