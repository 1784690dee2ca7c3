"""Mentors, heads of categories and students on a real Moodle."""

import re

from playwright.sync_api import expect

from support.moodle_site import unique
from support.page_checks import assert_fit_for_use


def is_refused(page, address):
    return "fatalerror" in page.request.get(address).text()


def test_a_mentor_sees_their_advisee_across_courses_and_nobody_else(moodle, needy, log_in):
    biology, physics, mentor = needy(), needy(fullname="Physics"), moodle.user("Mia")
    moodle.enrol(biology.ben, physics.id, start=physics.at(-60))
    biology.item("Oral", [None, 17.25, 55, 55, 58, 100])
    moodle.php(
        """$role = create_role($name, $name, '');
        foreach (['local/studylens:viewmentee', 'moodle/user:viewdetails'] as $right) {
            assign_capability($right, CAP_ALLOW, $role, context_system::instance());
        }
        role_assign($role, $mentor, context_user::instance($student));""",
        name=unique("mentor"),
        mentor=mentor["id"],
        student=biology.ben["id"],
    )
    biology.night(physics)
    page = log_in(mentor)
    page.goto(f"/user/profile.php?id={biology.ben['id']}")
    page.get_by_role("link", name="Progress across courses").click()
    for words in ("Biology", "Physics", "Last seen 16 days ago", "Essay one & more"):
        expect(page.get_by_role("main")).to_contain_text(words)
    assert not re.search("17.25|Marks average|median", page.get_by_role("main").inner_text())
    page.locator(".primary-navigation").get_by_text("My advisees").click()
    expect(page.get_by_role("main").get_by_role("heading", level=2)).to_have_text([re.compile("Ben Vega")])
    assert_fit_for_use(page, "mentees")
    assert is_refused(page, f"/local/studylens/mentee.php?user={biology.ana['id']}")
    assert is_refused(log_in(biology.teacher), f"/local/studylens/mentee.php?user={biology.ben['id']}")


def test_a_manager_sees_their_categorys_courses_with_small_groups_hidden(moodle, needy, log_in):
    ours, theirs = (moodle.php("return (int) $generator->create_category()->id;") for _ in range(2))
    large, small, other = (
        needy(category=c, fullname=n) for c, n in ((ours, "Large"), (ours, "Small"), (theirs, "Other"))
    )
    for student in small.students[4:]:
        small.php(
            "enrol_get_plugin('manual')->unenrol_user(current(enrol_get_instances($course, true)), $user);",
            user=student["id"],
        )
    large.night(small, other)
    head = moodle.user("Max")
    moodle.php(
        "$generator->role_assign('manager', $user, context_coursecat::instance($id)->id);",
        user=head["id"],
        id=ours,
    )
    page = log_in(head)
    page.goto(f"/course/index.php?categoryid={ours}")
    page.goto(page.locator("a[href*='studylens/category.php?id']").first.get_attribute("href"))
    expect(page.get_by_role("row", name="Large")).to_contain_text(re.compile(r"3 of 6 \(50%\)\s*Too few to show"))
    expect(page.get_by_role("row", name="Small")).to_contain_text("fewer than 5 students")
    assert not re.search("Other|Vega|of 4", page.get_by_role("main").inner_text())
    assert_fit_for_use(page, "programme")
    small.php(
        """$DB->set_field('course', 'visible', 0, ['id' => $course]);
        $role = $DB->get_field('role', 'id', ['shortname' => 'manager']);
        assign_capability('moodle/course:viewhiddencourses', CAP_PROHIBIT, $role, context_course::instance($course));"""
    )
    page.reload()
    expect(page.get_by_role("rowheader")).to_have_text(["Large"])
    assert is_refused(page, f"/local/studylens/category.php?id={theirs}")
    assert is_refused(log_in(large.teacher), "/local/studylens/category.php")


def test_a_student_goes_from_the_course_page_to_their_progress(needy, log_in):
    term = needy()
    oral = term.item("Oral", [None, None, 61.5, 55, 58, 100])
    term.night()
    page = log_in(term.cai)
    page.goto(f"/course/view.php?id={term.id}")
    expect(page.get_by_role("region", name="My learning")).to_contain_text("1 piece of work is overdue")
    assert_fit_for_use(page, "card")
    page.get_by_role("link", name="See my progress").click()
    page.wait_for_url("**/own.php*")
    headings = page.locator(".local-studylens h3").all_inner_texts()
    assert headings[:5] == [
        "Overdue, and still accepted",
        "Due next",
        "What you have done",
        "Your weekly rhythm",
        "Next for you",
    ]
    expect(page.get_by_role("region", name="Due next")).to_contain_text("Lab report")
    expect(page.get_by_role("region", name="What you have done")).to_contain_text("61.5%")
    assert not re.search(r"(?i)\brisk|median|No\. \d|most of the class", page.locator(".local-studylens").inner_text())
    assert_fit_for_use(page, "own")

    term.hand_in(term.essay, [term.cai])
    term.php("$DB->set_field('grade_grades', 'hidden', 1, ['itemid' => $item]);", item=oral)
    page.reload()
    expect(page.get_by_role("region", name="Overdue")).to_have_count(0)
    expect(page.get_by_role("region", name="What you have done")).to_contain_text("Essay")
    assert "61.5" not in page.content() and "Ana Vega" not in page.request.get("/local/studylens/week.php").text()
