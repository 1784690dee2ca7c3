"""The student's pages in a real Moodle."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.page_checks import PHONE, assert_accessible
from support.panel_course import PanelCourse, refusal
from support.panel_rows import TITLES


@pytest.fixture(scope="module")
def course(moodle):
    return PanelCourse(moodle, size=9)


def visual_or_verbal(page):
    return page.locator(".sl-dimension", has_text="Taking things in")


def test_a_student_sees_their_profile_and_no_risk_marks_or_classmates(course, log_in):
    page = log_in(course.students[0])
    page.goto(f"/course/view.php?id={course.id}")
    menu = page.locator(".secondary-navigation")
    expect(menu.get_by_text("StudyLens")).to_have_count(0)
    if not menu.get_by_text("My learning").is_visible():
        menu.get_by_text("More").click()
    menu.get_by_text("My learning").click()
    expect(visual_or_verbal(page)).to_contain_text("You like video, diagrams and pictures")
    expect(page.get_by_role("region", name="What this is made from")).to_contain_text("What you open in this course")
    html = page.locator(".local-studylens").inner_html()
    assert not re.search(r"(?i)risk|95%|expected|right answers|Young|Student \d", html)


def test_a_correction_shows_at_once_and_can_be_taken_back(moodle, course, log_in):
    student = course.students[1]
    page, teacher = log_in(student), log_in(course.teacher)
    page.goto(course.url("own"))
    page.get_by_label("Taking things in").select_option(label="Strongly verbal")
    page.get_by_role("button", name="Save my choices").click()
    expect(visual_or_verbal(page)).to_contain_text(re.compile("Strongly verbal.*Set by you", re.S))
    teacher.goto(course.url("learner", user=student["id"]))
    expect(visual_or_verbal(teacher)).to_contain_text(re.compile("Strongly verbal.*Set by the student", re.S))

    page.request.post(course.url("own"), form={"score[input]": "-10", "sesskey": "stale"})
    page.request.post(course.url("own"), form={"score[input]": "99", "sesskey": page.evaluate("M.cfg.sesskey")})
    assert [(row["dimension"], row["score"]) for row in moodle.rows("correction", userid=student["id"])] == [
        ("input", "10")
    ]

    moodle.php(  # what the night's run would do
        """$DB->execute("UPDATE {local_studylens_style} SET score = 10, source = 'correction'
            WHERE userid = ? AND dimension = 'input'", [$id]);""",
        id=student["id"],
    )
    page.get_by_label("Taking things in").select_option(index=0)
    page.get_by_role("button", name="Save my choices").click()
    expect(visual_or_verbal(page).locator("strong")).to_have_text("Strongly visual")


def test_a_stale_page_does_not_undo_a_newer_correction(moodle, course, log_in):
    student = course.students[2]
    old, new = log_in(student), log_in(student)

    def choose(page, **labels):
        for name, label in labels.items():
            page.locator(f"#sl-{name}").select_option(label=label)
        with page.expect_navigation():
            page.get_by_role("button", name="Save my choices").click()
        return {row["dimension"]: row["score"] for row in moodle.rows("correction", userid=student["id"])}

    for page in (old, new):
        page.goto(course.url("own"))
    choose(new, input="Strongly verbal", social="Balanced")
    saved = choose(old, processing="Moderately active", social="Strongly social")
    assert saved == {"input": "10", "social": "0", "processing": "-6"}
    expect(old.locator("#user-notifications")).to_contain_text("in another window")


def test_suggestions_are_checked_when_shown_and_counted_when_opened(moodle, log_in):
    course = PanelCourse(moodle, size=2)
    first, completed, hidden, restricted, other_group, last = course.activities
    page = log_in(course.students[0])
    page.goto(course.url("own"))
    assert page.locator(".sl-next a").all_inner_texts() == TITLES[:5]
    rules = {
        restricted: {"type": "date", "d": ">=", "t": 2**31 - 1},
        other_group: {"type": "group", "id": course.groups["Blue"]},
    }
    moodle.php(
        """$DB->set_field('course_modules', 'visible', 0, ['id' => $hidden]);
        foreach ($rules as $id => $rule) $DB->set_field('course_modules', 'availability', $rule, ['id' => $id]);
        rebuild_course_cache($course, true);
        $cm = get_fast_modinfo($course)->get_cm($completed);
        (new completion_info($cm->get_course()))->update_state($cm, COMPLETION_COMPLETE, $student);""",
        rules={cmid: json.dumps({"op": "&", "c": [rule], "showc": [True]}) for cmid, rule in rules.items()},
        hidden=hidden,
        completed=completed,
        course=course.id,
        student=course.students[0]["id"],
    )
    page.reload()
    assert page.locator(".sl-next a").all_inner_texts() == [TITLES[0], TITLES[5]]
    expect(page.locator(".sl-next")).not_to_contain_text("Practice quiz")  # the first one's reason had named it
    assert "not available" in refusal(page, course.url("open", cmid=restricted))
    for _ in range(2):
        page.goto(course.url("own"))
        page.get_by_role("link", name=TITLES[0]).last.click()
        page.wait_for_url(f"**/mod/page/view.php?id={first}")
    page.goto(course.url("open", cmid=last))
    teacher = log_in(course.teacher)
    teacher.goto(course.url("materials"))
    expect(teacher.locator(".local-studylens")).to_contain_text("opened so far: 1, by 1 of 2 students")


def test_work_handed_in_since_the_night_is_not_suggested(moodle, log_in):
    course = PanelCourse(moodle, size=2)
    student, other = (user["id"] for user in course.students)
    modules = {"Own": "assign", "Team": "assign", "Draft": "assign", "Done": "quiz", "Begun": "quiz"}
    work = [
        moodle.activity(course.id, module, name=name, teamsubmission=int(name in ("Team", "Draft")))
        for name, module in modules.items()
    ]
    moodle.php("$DB->delete_records('local_studylens_suggestion', ['courseid' => $course]);", course=course.id)
    suggested = {"courseid": course.id, "userid": student, "reason": "required", "details": {}}
    moodle.insert("suggestion", [suggested | {"cmid": cmid, "sortorder": rank} for rank, cmid in enumerate(work, 1)])
    page = log_in(course.students[0])
    page.goto(course.url("own"))
    assert page.locator(".sl-next a").all_inner_texts() == list(modules)
    moodle.php(
        """$instance = fn($cmid) => get_coursemodule_from_id('', $cmid)->instance;
        foreach ($submissions as [$cmid, $userid, $groupid, $status]) {
            $assignment = $instance($cmid);
            $DB->insert_record('assign_submission', compact('assignment', 'userid', 'groupid', 'status'));
        }
        foreach ($attempts as [$cmid, $userid, $state]) {
            $usage = ['contextid' => context_module::instance($cmid)->id, 'component' => 'mod_quiz'];
            $row = ['quiz' => $instance($cmid), 'uniqueid' => $DB->insert_record('question_usages', $usage)];
            $DB->insert_record('quiz_attempts', $row + compact('userid', 'state') + ['layout' => '']);
        }""",
        submissions=[
            [work[0], student, 0, "submitted"],
            [work[1], 0, course.groups["Red"], "submitted"],
            [work[2], student, 0, "draft"],
            [work[2], 0, course.groups["Blue"], "submitted"],
        ],
        attempts=[[work[3], student, "finished"], [work[4], student, "inprogress"], [work[4], other, "finished"]],
    )
    page.reload()
    assert page.locator(".sl-next a").all_inner_texts() == ["Draft", "Begun"]


@pytest.mark.parametrize("size", [{"width": 1366, "height": 800}, PHONE], ids=["desk", "phone"])
def test_pages_are_accessible(course, log_in, size):
    page = log_in(course.students[0], viewport=size)
    for script in ("own", "questionnaire"):
        page.goto(course.url(script))
        assert_accessible(page)
