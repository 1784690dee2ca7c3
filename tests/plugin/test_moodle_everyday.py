"""What a teacher meets in an everyday course, in a real Moodle and through real nights."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import lxml.html
import pytest
from playwright.sync_api import expect

from support.page_checks import PHONE, assert_accessible, downloaded_rows, listed_names
from support.panel_course import PanelCourse, refusal
from support.panel_rows import NAMES
from support.panel_term import listed_rows, tiles

ROLES = """
    $role = fn($name) => $DB->get_field('role', 'id', ['shortname' => $name]);
    [$here, $site] = [context_course::instance($course), context_system::instance()];
    $above = context_coursecat::instance(get_course($course)->category)->get_parent_context();
"""


def rows_of(term, page, **query):
    return listed_rows(page.request.get(term.url(**query)).text())


def test_a_change_of_role_at_any_level_shows_at_once_and_the_night_agrees(moodle, new_term, log_in):
    category = moodle.php("return $generator->create_category(['parent' => $generator->create_category()->id])->id;")
    term = new_term(category=category)
    term.night()
    page, ids = log_in(term.teacher), [student["id"] for student in term.students]
    assert len(rows_of(term, page)) == 6
    term.php(
        ROLES
        + """role_assign($role('teacher'), $ids[0], $here);
        role_assign($role('editingteacher'), $ids[1], $above);
        role_assign($role('teacher'), $ids[2], $site);
        role_unassign($role('student'), $ids[3], $here->id);
        role_unassign($role('student'), $ids[4], $here->id);
        role_assign($role('student'), $ids[4], $above);
        role_assign($role('teacher'), $ids[4], context_coursecat::instance($generator->create_category()->id));
        role_assign($role('manager'), $ids[5], $above);""",
        ids=ids,
    )
    promoted, manager = log_in(term.students[1]), log_in(term.students[5])
    for _ in ("at once", "after the night"):
        assert sorted(rows_of(term, page)) == sorted(rows_of(term, promoted)) == ["Eva", "Fay"]
        assert sorted(rows_of(term, manager)) == ["Eva"]
        for viewer, user in ((promoted, ids[1]), (manager, ids[5]), (page, ids[3])):
            assert "no such student" in refusal(viewer, term.url("learner", user=user))
        term.night()
    assert [int(row["userid"]) for row in moodle.rows("summary", courseid=term.id)] == ids[4:]


def test_activity_before_the_start_or_after_the_end_has_one_account(new_term, log_in):
    term = new_term(start=-20, absent=(0, 1, 2))
    term.visit(term.students[:1], [-25, -24])
    term.visit(term.students[1:2], [-70])
    term.visit(term.students[3:4], [-23])
    term.night()
    page = log_in(term.teacher)

    def account(index):
        page.goto(term.url("learner", user=term.students[index]["id"]))
        card = lxml.html.fromstring(page.content()).xpath("//*[@aria-labelledby='sl-weekly']")[0]
        figures = {row[0].text: int(row[1].text) for row in card.xpath(".//tbody/tr")}
        assert sum(figures.values()) == int(re.search(r"Actions so far: (\d+)", card.text_content())[1])
        assert len(card.xpath(".//rect")) == len(figures)
        return figures

    assert [account(index)["Before the start"] for index in (3, 0, 1)] == [1, 2, 1]
    expect(page.locator(".local-studylens")).to_contain_text("Has not opened the course since it began")
    expect(page.locator(".local-studylens")).not_to_contain_text(re.compile("done nothing|course yet|Never"))
    assert list(rows_of(term, page, show="never")) == ["Cai"]
    assert sorted(rows_of(term, page, show="away")) == ["Ana", "Ben"]
    term.moodle.insert(
        "setting", [{"courseid": term.id, "timeend": term.at(-8), "timechosen": term.now, "coursestart": term.at(-20)}]
    )
    term.night()
    assert account(4)["After the end"] == 3


@pytest.mark.parametrize("size", [{"width": 1366, "height": 800}, PHONE], ids=["desk", "phone"])
def test_a_finished_course_shows_results_however_its_enrolments_ended(new_term, log_in, size):
    term = new_term(start=-90, end=-10, taught_until=-11)
    term.item("Exam", [30, 10, 25, 39, 28, 33], most=40)
    term.php(
        ROLES
        + """[$expired, $suspended, $roleless, $barred, $unenrolled, $current] = $ids;
        $instance = $DB->get_record('enrol', ['courseid' => $course, 'enrol' => 'manual']);
        $manual = enrol_get_plugin('manual');
        $manual->update_user_enrol($instance, $expired, timeend: time() - 9 * DAYSECS);
        $manual->update_user_enrol($instance, $suspended, ENROL_USER_SUSPENDED);
        $manual->update_user_enrol($instance, $roleless, ENROL_USER_SUSPENDED, timeend: time() - 9 * DAYSECS);
        role_unassign($role('student'), $roleless, $here->id);
        $DB->set_field('user', 'suspended', 1, ['id' => $barred]);
        $manual->unenrol_user($instance, $unenrolled);""",
        ids=(ids := [student["id"] for student in term.students]),
    )
    term.night()
    page, tutor = log_in(term.teacher, viewport=size), log_in(term.tutor)
    page.goto(term.url())
    assert {name: (row["Result"], row["Final grade"]) for name, row in listed_rows(page.content()).items()} == {
        "Ana": ("Passed", "30 of 40 (75%)"),
        "Ben": ("Did not pass", "10 of 40 (25%)"),
        "Cai": ("Passed", "25 of 40 (62.5%)"),
        "Dev": ("Passed", "39 of 40 (97.5%)"),
        "Fay": ("Passed", "33 of 40 (82.5%)"),
    }
    assert (
        tiles(page.content()) == {"Passed": 4, "Did not pass": 1, "Never came": 0} and len(downloaded_rows(page)) == 5
    )
    expect(page.locator("[name='users[]']")).to_have_count(1)
    assert_accessible(page)
    page.goto(term.url("learner", user=ids[0]))
    expect(page.locator(".local-studylens")).to_contain_text("Final grade: 30 of 40 (75%)")
    assert_accessible(page)
    assert "could not be messaged" in page.request.get(term.url("message", user=ids[0])).text()

    assert list(rows_of(term, tutor)) == ["Fay"]  # as in the gradebook
    term.php(ROLES + "foreach ($ids as $id) role_unassign($role('student'), $id, $here->id);", ids=ids[::5])
    assert sorted(rows_of(term, page)) == ["Ben", "Cai", "Dev"]
    assert "only to those who may view suspended users" in tutor.request.get(term.url()).text()


def test_results_that_wait_for_marks_say_so(new_term, log_in):
    term = new_term(start=-90, end=-2, taught_until=-3)
    term.item("Coursework", [30] * 6, most=40)
    term.item("Exam", [], most=60)
    term.night()
    page = log_in(term.teacher)
    page.goto(term.url())
    assert {row["Result"] for row in listed_rows(page.content()).values()} == {"Result awaited"}
    assert tiles(page.content()) == {"Result awaited": 6, "Never came": 0}
    page.get_by_role("link", name="See the settings").click()
    expect(page.get_by_role("row", name="Exam")).to_contain_text("Results are waiting for its marks")


def test_one_students_result_waits_for_their_own_mark(new_term, log_in):
    term = new_term(start=-90, end=-2, taught_until=-3)
    term.item("Coursework", [10] * 6, most=40)
    essay = term.activity("assign", "Essay", duedate=term.at(-9))
    term.hand_in(essay, term.students, -10)
    marking = "foreach ($users as $user) $assign->get_grade_item()->update_final_grade($user, 90);"
    term.assign(essay, marking, users=[student["id"] for student in term.students[1:]])
    term.night()
    page = log_in(term.teacher)
    assert [(name, row["Result"]) for name, row in rows_of(term, page, show="awaited").items()] == [
        ("Ana", "Result awaited")
    ]
    assert tiles(page.request.get(term.url()).text()) == {
        "Result awaited": 1,
        "Passed": 5,
        "Did not pass": 0,
        "Never came": 0,
    }


def test_who_completed_gets_no_warning_and_who_joined_late_owes_nothing_from_before(moodle, new_term, log_in):
    term = new_term(absent=(0, 1))
    term.visit(term.students[:1], [-39, -35])
    for day in (-30, -20):
        term.hand_in(term.activity("assign", "Essay", duedate=term.at(day)), term.students[2:5], day - 1)
    term.php(
        """$DB->insert_record('course_completions', ['userid' => $done, 'course' => $course, 'timecompleted' => $at]);
        $DB->execute('UPDATE {user_enrolments} SET timestart = ?, timecreated = ? WHERE userid = ?',
            [$on, $on, $late]);""",
        done=term.students[0]["id"],
        at=term.at(-35),
        late=term.students[1]["id"],
        on=term.at(-8),
    )
    term.visit(term.students[1:2], range(-7, 0))
    term.night()
    page = log_in(term.teacher)
    page.goto(term.url())
    rows = listed_rows(page.content())
    assert (rows["Ana"]["Least engaged"], rows["Ana"]["Why"], rows["Ana"]["Missing work"]) == ("Completed", "", "")
    assert (rows["Ben"]["Why"], rows["Ben"]["Missing work"]) == ("", "0") and next(iter(rows)) == "Fay"
    assert tiles(page.content()) == {
        "Never came": 0,
        "Away a week or more": 0,
        "Missing work": 1,
        "Completed the course": 1,
    }
    page.goto(term.url("learner", user=term.students[0]["id"]))
    expect(page.locator(".local-studylens")).to_contain_text("has completed the course, and so gets no warning")


def test_a_tutor_gets_the_students_of_the_participants_page(moodle, log_in):
    course = PanelCourse(moodle, size=6)
    ids, page = [student["id"] for student in course.students], log_in(course.tutor)

    def seen():
        participants = lxml.html.fromstring(page.request.get(f"/user/index.php?id={course.id}").text())
        boxes = participants.xpath("//input[contains(@class, 'usercheckbox')]/@name")
        page.goto(course.url())
        assert listed_names(page) == [name for name, user in zip(NAMES, ids, strict=False) if f"user{user}" in boxes]
        return len(listed_names(page))

    def change(code):
        moodle.php(
            code + "; purge_caches(['muc' => true]);", course=course.id, tutor=course.tutor["id"], **course.groups
        )

    change("$DB->set_field('groups', 'participation', 0, ['id' => $Red])")
    assert seen() == 2
    change("""$grouping = $generator->create_grouping(['courseid' => $course])->id;
        groups_assign_grouping($grouping, $Blue);
        $DB->set_field('course', 'defaultgroupingid', $grouping, ['id' => $course])""")
    assert seen() == 2
    change("""$generator->create_group_member(['groupid' => $Blue, 'userid' => $tutor]);
        $DB->set_field('groups', 'visibility', GROUPS_VISIBILITY_NONE, ['id' => $Red])""")
    assert seen() == 4
    change(ROLES + "assign_capability('moodle/course:viewhiddengroups', CAP_PREVENT, $role('teacher'), $here->id)")
    for visibility, students in {"NONE": 2, "OWN": 2, "MEMBERS": 4}.items():
        change(f"$DB->set_field('groups', 'visibility', GROUPS_VISIBILITY_{visibility}, ['id' => $Red])")
        assert seen() == students


def test_days_are_the_courses_own_for_every_viewer(moodle, new_term, log_in):
    term = new_term(absent=(0, 1))
    zone = ZoneInfo(term.php("return core_date::get_server_timezone();"))
    midnight = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=6)
    for student, seconds in zip(term.students, (-60, 60), strict=False):
        term.visit([student], [(midnight.timestamp() + seconds - term.now) / 86_400])
    term.night()
    [today] = moodle.rows("riskday", userid=term.students[0]["id"])
    moodle.insert("riskday", [today | {"day": int(midnight.timestamp())}])
    shown = []
    for viewers_zone in ("Pacific/Honolulu", "Pacific/Auckland"):
        viewer = moodle.user(timezone=viewers_zone)
        moodle.enrol(viewer, term.id, "editingteacher")
        page = log_in(viewer)
        page.goto(term.url(show="away"))
        away = listed_rows(page.content())
        assert tiles(page.content())["Away a week or more"] == len(away) == 1
        assert "Last seen 7 days ago" in away["Ana"]["Why"]
        page.goto(term.url("learner", user=term.students[0]["id"]))
        shown.append(
            [away["Ana"]["Last seen"], *page.locator("[aria-labelledby=sl-risk] .sl-x span").all_inner_texts()]
        )
    days = [midnight + timedelta(days=offset) for offset in (-1, 0, 6)]
    assert shown == [[f"{day.day} {day:%b %Y}" for day in days]] * 2
