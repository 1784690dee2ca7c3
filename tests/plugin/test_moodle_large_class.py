"""In a large class a real Moodle keeps totals between visits. They must still follow every change at once."""

import csv
import io
import re
import time
from statistics import median

import lxml.html
import pytest

from support.panel_course import PanelCourse
from support.panel_rows import name_of

SIZE = 1800


@pytest.fixture
def course(moodle):
    course = PanelCourse(moodle, size=3)
    with course.crowded(SIZE, "starter") as ids:
        course.ids = ids
        yield course


class Viewer:
    def __init__(self, course, page):
        self.course, self.request = course, page.request

    def page(self, script="index", **query):
        answer = self.request.get(self.course.url(script, **query))
        assert answer.ok and "debuggingmessage" not in answer.text()
        return lxml.html.fromstring(answer.text())

    def text(self, script="index", **query):
        return " ".join(self.page(script, **query).find_class("local-studylens")[0].text_content().split())

    def ids(self, **query):
        return list(map(int, self.page(**query).xpath("//input[@name='users[]']/@value")))

    def download(self, **query):
        text = self.request.get(self.course.url(download=1, **query)).text()
        return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))

    def size(self):
        """Having checked that each count is the length of its list."""
        page = self.page()
        for tile in page.find_class("sl-tile"):
            listed = re.search(r"1 to \d+ of ([\d,]+)", self.request.get(tile.get("href")).text())
            assert tile.text_content().split()[0] == (listed[1] if listed else "0")
        return int(page.get_element_by_id("sl-glance").text.split()[0].replace(",", ""))


def test_counts_and_places_follow_moodle(moodle, course, log_in):
    teacher, tutor = (Viewer(course, log_in(user)) for user in (course.teacher, course.tutor))
    red = course.ids[::3]
    assert (teacher.size(), tutor.size()) == (SIZE, len(red))
    changes = [
        "$DB->set_field('user', 'suspended', 1, ['id' => $id]);",
        "$DB->set_field('user_enrolments', 'timeend', time() - 1, ['userid' => $id]);",
        "$DB->delete_records('user_enrolments', ['userid' => $id]);",
        r"local_studylens\cleanup::erase_user($id, $course);",
    ]
    for gone, change in enumerate(changes, 1):
        moodle.php(change, id=red[gone], course=course.id)
        assert (teacher.size(), tutor.size()) == (SIZE - gone, len(red) - gone)
    role = "$DB->get_field('role', 'id', ['shortname' => '%s']), $id, context_course::instance($course)->id"
    for change, name, gone in (
        ("role_unassign", "student", 5),
        ("role_assign", "student", 4),
        ("role_assign", "teacher", 5),
        ("role_unassign", "teacher", 4),
    ):
        moodle.php(f"{change}({role % name});", id=red[9], course=course.id)
        assert (teacher.size(), tutor.size()) == (SIZE - gone, len(red) - gone)
    moodle.php("$DB->delete_records('groups_members', ['userid' => $id]);", id=red[5])
    assert (teacher.size(), tutor.size()) == (SIZE - 4, len(red) - 5)
    assert tutor.ids()[:2] == [red[0], red[6]]
    assert f"Number 2 of {len(red) - 5}," in tutor.text("learner", user=red[6])
    assert f"Number 15 of {SIZE - 4:,}," in teacher.text("learner", user=red[6])
    assert [int(row["Least engaged"]) for row in teacher.download()] == list(range(1, SIZE - 3))

    for times in (1, 2):
        moodle.insert(
            "opened", [{"courseid": course.id, "userid": red[0], "cmid": course.activities[0], "timecreated": 1}]
        )
        assert f"opened so far: {times}, by 1 of {SIZE - 4:,} students" in teacher.text("materials")
    moodle.php(
        "$DB->set_field_select('user', 'suspended', 1, 'id BETWEEN ? AND ?', $ends);", ends=course.ids[100::1200]
    )
    assert teacher.size() == SIZE - 4 - 1201


def test_sorting_searching_and_paging(course, log_in):
    teacher = Viewer(course, log_in(course.teacher))
    assert teacher.ids(page=72) == teacher.ids(page=999) == course.ids[-25:]
    assert teacher.ids(page=6, long=1) == course.ids[1000:1200]
    found = [each for i, each in enumerate(course.ids) if "mé" in name_of(i).lower()]
    assert teacher.ids(search="ME", page=2) == found[25:50]
    assert teacher.ids(search="ME", page=999) == found[(len(found) - 1) // 25 * 25 :]
    assert f"26 to 50 of {len(found):,}" in teacher.text(search="ME", page=2)
    by_name = course.moodle.php(
        "return array_keys($DB->get_records_list('user', 'id', $ids, 'lastname, firstname, id', 'id'));", ids=course.ids
    )
    assert [int(row["ID"]) for row in teacher.download(sort="name")] == by_name
    contact = {"courseid": course.id, "senderid": course.teacher["id"], "timecreated": int(time.time())}
    course.moodle.insert("contact", [contact | {"userid": by_name[0]}])
    assert teacher.ids(sort="contacted") == by_name[1:26]
    assert teacher.ids(sort="contacted", reverse=1)[0] == by_name[0]


def test_a_tutors_medians_are_of_their_own_students(moodle, course, log_in):
    tutor, student = Viewer(course, log_in(course.tutor)), course.ids[0]
    cells = tutor.page("learner", user=student).xpath("//*[@aria-labelledby='sl-weekly']//tbody/tr/td[2]/text()")
    weeks = zip(*(row["weekly"] for row in course.rows["learner"][::3]), strict=True)
    assert list(map(int, cells)) == [int(median(week) + 0.5) for week in weeks]
    assert "Median of your groups" in tutor.text("learner", user=student)
    moodle.php(
        "$generator->create_group_member($row);", row={"groupid": course.groups["Blue"], "userid": course.tutor["id"]}
    )
    assert "Median of 1,000 of your students, picked at random" in tutor.text("learner", user=student)


def test_answers_and_corrections_reach_the_totals_at_once_even_if_given_during_a_run(moodle, course, log_in):
    teacher, (first, second, third) = Viewer(course, log_in(course.teacher)), course.ids[:3]

    def verbal():
        return int(re.search(r"([\d,]+) Verbal", teacher.text(tab="preferences"))[1].replace(",", ""))

    before = verbal()  # the first three lean visual
    moodle.php(r"local_studylens\preferences::correct($id, 'input', 10);", id=first)
    assert verbal() == before + 1
    moodle.php(r"local_studylens\questionnaire::answer($id, array_fill(1, 55, 'b'));", id=second)
    assert verbal() == before + 2

    # A run that read Moodle before either spoke, and before the third took a correction back.
    for style in course.rows["style"]:
        if (style["learner"], style["dimension"]) == (str(third), "input"):
            style |= {"score": 10, "source": "correction"}
    course.publish_rows()
    assert verbal() == before + 2
    moodle.php(r"local_studylens\preferences::correct($id, 'input', null);", id=first)
    assert verbal() == before + 1


def test_the_number_of_queries_does_not_depend_on_the_page(moodle, course):
    count = r"""
        \core\session\manager::set_user(core_user::get_user($teacher));
        $access = new local_studylens\access($course, 'view');
        return array_map(function ($asked) use ($DB, $access) {
            $before = $DB->perf_get_queries();
            (new local_studylens\report($access, 'overview', $asked))->context();
            return $DB->perf_get_queries() - $before;
        }, [[], [], ['long' => '1']]);"""
    _, short, long = moodle.php(count, teacher=course.teacher["id"], course=course.id)
    assert short == long


def test_activities_and_the_week_count_everyone_and_too_many_to_write_to_are_listed(course, log_in):
    teacher = Viewer(course, log_in(course.teacher))
    unopened = sum(row["opened"][0] == "0" for row in course.rows["learner"])
    page = teacher.page(tab="activities")
    listed, message = page.find_class("sl-those")[0].findall("a")
    assert listed.text == f"{unopened} have not"
    refused = teacher.request.get(message.get("href")).text()
    assert "at most 200 students" in refused and f"1 to 200 of {unopened}" in refused
    week = teacher.page("week")
    totals = [int(badge.text) for badge in week.xpath("//h2/*[@class='sl-badge']")]
    assert sum(totals) == sum(bool(row["needsince"]) for row in course.rows["risk"])
    assert len(week.xpath("//input[@name='to[]']")) == 20
