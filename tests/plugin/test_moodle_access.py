"""Who sees what in a real Moodle: separate groups, inactive students and small groups."""

import re

from playwright.sync_api import expect

from support.page_checks import downloaded_rows, listed_names
from support.panel_course import PanelCourse, refusal
from support.panel_rows import NAMES


def message_to(page, course, students, sesskey=None):
    """Submit the message form as if these students had been selected."""
    form = {
        "recipients": ",".join(f"{course.id}-{student['id']}" for student in students),
        "text[all]": "Hello",
        "sesskey": sesskey or page.evaluate("M.cfg.sesskey"),
        "author": page.evaluate("M.cfg.userId"),
        "action": "send",
    }
    page.request.post(course.url("message"), form=form)
    return [int(row["userid"]) for row in course.moodle.rows("contact", courseid=course.id)]


def test_a_tutor_sees_only_their_own_group(moodle, log_in):
    course = PanelCourse(moodle, size=12)
    red, others = NAMES[:12:3], course.students[1:3]
    opening = {"courseid": course.id, "cmid": course.activities[0], "timecreated": 1}
    moodle.insert("opened", [opening | {"userid": student["id"]} for student in course.students[:3]])
    page = log_in(course.tutor)
    for query in ({}, {"group": course.groups["Blue"]}, {"group": 0}):
        page.goto(course.url(**query))
        assert listed_names(page) == red
        assert page.locator("#sl-group option").all_inner_texts() == ["All my groups", "Red"]
        expect(page.get_by_role("heading", name="4 students")).to_be_visible()
        expect(page.get_by_role("link", name="2 High risk")).to_be_visible()
        assert [row["Student"].lstrip("'") for row in downloaded_rows(page)] == red
    for student in others:
        assert "no such student" in refusal(page, course.url("learner", user=student["id"]))
        assert not re.search("Young|Álvarez", page.request.get(course.url("message", user=student["id"])).text())
    assert message_to(page, course, course.students[:3], sesskey="stale") == []
    assert message_to(page, course, course.students[:3]) == [course.students[0]["id"]]

    page.goto(course.url("materials"))
    expect(page.locator(".local-studylens")).to_contain_text("opened so far: 1, by 1 of 4 students")
    expect(page.locator("[data-label='Suggested to']").first).to_have_text("4")
    expect(page.get_by_role("link", name="Change")).to_have_count(0)
    assert "permission" in refusal(page, course.url("material", cmid=course.activities[0]))

    course.publish("finished")
    page.goto(course.url())
    expect(page.locator("#sl-track")).to_have_count(0)
    moodle.php("$DB->delete_records('groups_members', ['userid' => $user]);", user=course.tutor["id"])
    page.goto(course.url())
    expect(page.locator(".sl-empty")).to_contain_text("add you to a group")
    assert listed_names(page) == []


def test_only_the_active_student_is_flagged_or_messaged_though_the_change_came_today(moodle, log_in):
    course = PanelCourse(moodle, size=6)
    page = log_in(course.teacher)
    page.goto(course.url())
    assert listed_names(page) == NAMES[:6]
    moodle.php(
        """[, $suspended, $expired, $future, $deleted, $barred] = $ids;
        $DB->set_field('user_enrolments', 'status', ENROL_USER_SUSPENDED, ['userid' => $suspended]);
        $DB->set_field('user_enrolments', 'timeend', time() - 1, ['userid' => $expired]);
        $DB->set_field('user_enrolments', 'timestart', time() + DAYSECS, ['userid' => $future]);
        $DB->set_field('user', 'deleted', 1, ['id' => $deleted]);
        $DB->set_field('user', 'suspended', 1, ['id' => $barred]);""",
        ids=[student["id"] for student in course.students],
    )
    page.reload()
    assert listed_names(page) == NAMES[:1]
    expect(page.get_by_role("link", name="1 High risk")).to_be_visible()
    assert len(downloaded_rows(page)) == 1
    for student in course.students[1:]:
        assert "no such student" in refusal(page, course.url("learner", user=student["id"]))
    assert message_to(page, course, course.students) == [course.students[0]["id"]]


def test_class_figures_are_withheld_when_fewer_than_five_are_unseen(moodle, log_in):
    course = PanelCourse(moodle, size=9)
    ids = [student["id"] for student in course.students]
    teacher, tutor, student = log_in(course.teacher), log_in(course.tutor), log_in(course.students[0])

    def compares(page, script, **params):
        text = page.request.get(course.url(script, user=ids[0], **params)).text()
        assert "Last seen 16 days ago" in text or "Opening videos: 12 for every 100" in text
        return "(class median: " in text

    # Red is every third student. With seven in the class the tutor cannot see four, and with eight, five.
    for size, shown in ((7, False), (8, True)):
        course.publish(learners=ids[:size])
        assert compares(teacher, "index") and compares(teacher, "learner")
        assert [compares(tutor, "index"), compares(tutor, "index", download=1), compares(tutor, "learner")] == [
            shown
        ] * 3
    # One classmate has no profile, so is no part of its medians.
    for size, shown in ((6, False), (7, True)):
        course.publish(learners=ids[:size])
        assert compares(student, "own") == shown


def test_a_tutor_gets_no_median_of_marks_since_few_may_have_one(moodle, log_in):
    course = PanelCourse(moodle, size=12)
    student = course.students[0]["id"]
    moodle.php(
        "$DB->set_field('local_studylens_risk', 'reasons', json_encode($reasons), ['userid' => $student]);",
        reasons=[{"key": "mean_mark", "value": 40, "typical": 65}, {"key": "days_absent", "value": 16, "typical": 2}],
        student=student,
    )
    for user, shown in ((course.teacher, True), (course.tutor, False)):
        session = log_in(user).request
        for url in (course.url(), course.url(download=1), course.url("learner", user=student)):
            text = session.get(url).text()
            assert "Marks average 40%" in text and "16 days ago (class median: 2)" in text
            assert ("40% (class median: 65%)" in text) == shown
        assert "90%" in text and ("90% (class median: 60%)" in text) == shown  # right answers


def test_a_student_cannot_open_the_teachers_pages(moodle, log_in):
    course = PanelCourse(moodle, size=2)
    page = log_in(course.students[0])
    for script in ("index", "learner", "materials", "material", "message"):
        url = course.url(script, user=course.students[0]["id"], cmid=course.activities[0], download=1)
        assert "permission" in refusal(page, url)
    outsider = log_in(moodle.user())
    for script in ("index", "own", "questionnaire"):
        assert "/enrol/" in outsider.request.get(course.url(script)).url
