"""The pages over what the engine itself wrote into a real Moodle."""

import re
import time

from playwright.sync_api import expect

from support.page_checks import listed_names
from support.panel_course import PanelCourse
from support.panel_rows import DAY, NAMES


def test_a_night_fills_every_page(moodle, log_in, tmp_path):
    course, now = PanelCourse(moodle, size=3), int(time.time())
    course.started(now - 20 * DAY)
    moodle.views(course.students[0], course.activities[0], [now - days * DAY for days in range(1, 19)])
    moodle.views(course.students[1], course.activities[0], [now - 16 * DAY])
    choice = {"courseid": course.id, "cmid": course.activities[2], "timemodified": now, "poles": ["visual"]}
    moodle.insert("material", [choice])
    correction = {"userid": course.students[0]["id"], "dimension": "input", "score": -10, "timemodified": now}
    moodle.insert("correction", [correction])
    moodle.run_engine(tmp_path / "workspace", "--quick")

    teacher = log_in(course.teacher)
    teacher.goto(course.url())
    assert listed_names(teacher) == [NAMES[2], NAMES[1], NAMES[0]]
    expect(teacher.get_by_role("row", name=NAMES[2])).to_contain_text("Has not opened the course yet")
    # Which of them depends on how many finished courses other tests have left on the site.
    expect(teacher.locator(".local-studylens")).to_contain_text(re.compile("No model is trained yet|Uses a blend"))
    teacher.goto(course.url("learner", user=course.students[0]["id"]))
    expect(teacher.locator(".local-studylens")).to_contain_text("Actions so far: 18")
    teacher.goto(course.url("materials"))
    expect(teacher.get_by_role("row", name="Reading")).to_contain_text("From its type and content")
    student = log_in(course.students[0])
    student.goto(course.url("own"))
    expect(student.locator(".sl-next li", has_text="Practice quiz")).to_contain_text("pictures and video")
