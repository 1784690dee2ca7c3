"""Inviting a class to the questionnaire and making groups, in a real Moodle."""

import random
from statistics import mean, pstdev

import pytest
from playwright.sync_api import expect

from support.page_checks import PHONE, assert_accessible, downloaded_rows, listed_names
from support.panel_course import PanelCourse, refusal
from support.panel_rows import NAMES

INVITED = "return array_map('intval', $DB->get_fieldset_select('notifications', 'useridto', $where, [$teacher]));"
MADE = """
    $grouping = groups_get_grouping_by_name($course, $name);
    $members = fn($group) => [$group->name, array_keys(groups_get_members($group->id, 'u.id', 'u.id'))];
    return $grouping ? array_values(array_map($members, groups_get_all_groups($course, 0, $grouping))) : [];"""


@pytest.fixture
def course(moodle):
    return PanelCourse(moodle, size=9)


def invited_by(moodle, user):
    return sorted(moodle.php(INVITED, where="useridfrom = ? AND eventtype = 'invitation'", teacher=user["id"]))


def ids(users):
    return [user["id"] for user in users]


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def test_the_table_filters_and_downloads_for_a_tutors_own_students(course, log_in):
    page = log_in(course.tutor)
    page.goto(course.url(tab="preferences"))
    assert sorted(listed_names(page)) == sorted(NAMES[:9:3])
    expect(page.locator(".sl-dimension").first).to_contain_text("Rests on 2 of 3 students")
    page.get_by_label("Filter by preference").select_option(label="Taking things in: Not enough evidence")
    press(page, "Search")
    assert listed_names(page) == [row["Student"] for row in downloaded_rows(page)] == [NAMES[3]]


def test_an_invitation_goes_once_to_those_who_have_not_finished(moodle, course, log_in):
    finished, begun, suspended, *rest = course.students
    sheets = ((finished, "a" * 55), (begun, "b" + "-" * 54))
    moodle.insert("answer", [{"userid": user["id"], "sheet": sheet, "timemodified": 1} for user, sheet in sheets])
    moodle.php("$DB->set_field('user', 'suspended', 1, ['id' => $id]);", id=suspended["id"])
    moodle.enrol(new := moodle.user(), course.id)
    tutor, teacher = log_in(course.tutor), log_in(course.teacher)
    assert "no such group" in refusal(tutor, course.url("invite", group=course.groups["Blue"]))
    tutor.goto(course.url("invite"))
    press(tutor, "Invite 2 students")
    assert invited_by(moodle, course.tutor) == ids(course.students[3::3])

    teacher.goto(course.url(tab="preferences"))
    expect(teacher.locator(".local-studylens")).to_contain_text("Finished: 1 of 8. Begun and not finished: 1.")
    teacher.get_by_role("link", name="Invite students to answer").click()
    press(teacher, "Invite 6 students")
    assert invited_by(moodle, course.teacher) == sorted({*ids([begun, *rest, new])} - {*ids(course.students[3::3])})
    teacher.goto(course.url("invite"))
    expect(teacher.get_by_role("button", name="Invite")).to_have_count(0)
    student = log_in(begun)
    for script in ("invite", "groups"):
        refusal(student, course.url(script))


def test_a_large_class_is_invited_by_cron(moodle, course, log_in):
    with course.crowded(210) as everyone:
        moodle.php("$DB->set_field_select('user', 'confirmed', 1, 'id >= ?', [$id]);", id=everyone[9])
        page = log_in(course.teacher)
        page.goto(course.url("invite"))
        press(page, "Invite 210 students")
        assert not invited_by(moodle, course.teacher)
        moodle.cli("adhoc_task.php", r"--classname=\local_studylens\task\invite", "--force")
        assert invited_by(moodle, course.teacher) == sorted(everyone)


def test_groups_are_previewed_and_then_made_as_shown(moodle, course, log_in):
    assert "managegroups" in refusal(log_in(course.tutor), course.url("groups")).lower().replace(" ", "")
    page = log_in(course.teacher, viewport=PHONE)
    page.goto(course.url(tab="preferences"))
    page.get_by_role("link", name="Make groups").click()
    page.get_by_label("Kind of group").select_option("alike")
    page.get_by_label("Students in a group").fill("1")
    press(page, "Preview")
    expect(page.locator(".local-studylens")).to_contain_text("from 2 to 200")
    page.get_by_label("Students in a group").fill("4")
    page.get_by_role("checkbox", name="Keep each new group").uncheck()
    press(page, "Preview")
    expect(page.locator(".local-studylens")).to_contain_text("This course uses separate groups")
    moodle.enrol(new := moodle.user("New", "Comer"), course.id)
    press(page, "Make these groups")
    expect(page.locator(".sl-warning")).to_contain_text("Nothing was made")
    assert moodle.php(MADE, course=course.id, name="Team") == []

    assert_accessible(page)
    id_of = dict(zip([*course.names, "New Comer"], ids([*course.students, new]), strict=True))
    shown = [
        [card.locator("strong").inner_text(), card.locator("li").all_inner_texts()]
        for card in page.locator(".sl-teams .sl-card").all()
    ]
    press(page, "Make these groups")
    made = moodle.php(MADE, course=course.id, name="Team")
    assert made == [[name, sorted(id_of[text.split("\n")[0].strip()] for text in texts)] for name, texts in shown]
    assert [name for name, _ in made] == ["Team 1", "Team 2", "Team 3"]
    assert sorted(member for _, members in made for member in members) == sorted(id_of.values())
    page.goto(course.url("groups"))
    press(page, "Preview")
    expect(page.locator(".local-studylens")).to_contain_text("already has a grouping")


def test_separate_groups_stay_apart_by_default(moodle, course, log_in):
    page = log_in(course.teacher)
    page.goto(course.url("groups"))
    press(page, "Preview")
    press(page, "Make these groups")
    made = sorted(members for _, members in moodle.php(MADE, course=course.id, name="Team"))
    assert made == [ids(course.students[first::3]) for first in range(3)]


def test_under_separate_groups_only_ones_own_students_are_grouped(moodle, course, log_in):
    moodle.php(
        """$role = $DB->get_field('role', 'id', ['shortname' => 'teacher']);
        assign_capability('moodle/course:managegroups', CAP_ALLOW, $role, context_course::instance($course));""",
        course=course.id,
    )
    page = log_in(course.tutor)
    page.goto(course.url("groups"))
    press(page, "Preview")
    press(page, "Make these groups")
    assert moodle.php(MADE, course=course.id, name="Team") == [["Team 1", ids(course.students[::3])]]


def test_groups_are_even_and_really_mixed_or_alike(moodle):
    rng = random.Random(0)

    def scores(students, dimensions, known):
        return {
            str(student): [rng.uniform(-11, 11) if is_known else None for _ in range(dimensions)]
            for student in range(1, students + 1)
            for is_known in [rng.random() < known]
        }

    cases = [(scores(n, d, k), size) for n in (2, 3, 7, 23) for d in (1, 5) for k in (0, 0.2, 1) for size in (2, 5)]
    cases += [(scores(80, dimensions, 1), 4) for dimensions in (1, 5)]
    found = moodle.php(
        r"""$both = fn($case) => array_map(fn($alike) => local_studylens\allocation::groups(...[...$case, $alike, 's']),
            [false, true]);
        return array_map($both, $cases);""",
        cases=cases,
    )
    for (theirs, size), both in zip(cases, found, strict=True):
        for groups in both:
            sizes = sorted(map(len, groups))
            assert sorted(member for group in groups for member in group) == list(map(int, theirs))
            assert 2 <= sizes[0] <= sizes[-1] <= min(sizes[0] + 1, max(size, 3))

    def apart(theirs, groups):
        """The spread of the groups' means, which is 3.2 for random groups of four."""
        means = [map(mean, zip(*(theirs[str(member)] for member in group), strict=True)) for group in groups]
        return mean(map(pstdev, zip(*means, strict=True)))

    for (theirs, _), (mixed, alike) in zip(cases[-2:], found[-2:], strict=True):
        assert apart(theirs, mixed) < 2 and apart(theirs, alike) > 4.5
    firsts = [cases[-2][0][str(group[0])] for group in found[-2][1]]
    assert firsts not in (sorted(firsts), sorted(firsts, reverse=True))


@pytest.mark.parametrize("size", [{"width": 1366, "height": 800}, PHONE], ids=["desk", "phone"])
def test_pages_are_accessible(course, log_in, size):
    course.rows["course"][0]["nochoice"] = {"input": {"why": "nothing", "pole": "visual"}}
    course.publish_rows()
    page = log_in(course.teacher, viewport=size)
    for url in (course.url(tab="preferences"), course.url("invite"), course.url("groups"), course.url("materials")):
        page.goto(url)
        assert_accessible(page)
    assert page.locator(".sl-scroll").evaluate("map => map.scrollWidth <= map.clientWidth")
    student = log_in(course.students[3], viewport=size)
    student.goto(course.url("own"))
    expect(student.locator(".sl-dimension").nth(2)).to_contain_text("This course offers no choice")
    expect(student.locator(".sl-dimension").first).to_contain_text("Not enough evidence")
