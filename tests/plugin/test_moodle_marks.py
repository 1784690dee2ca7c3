"""Marks, and whatever quotes them, need Moodle's own right to see them."""

import pytest

from support.panel_term import listed_rows, tiles

WITHOUT = """assign_capability($right, CAP_PROHIBIT, $DB->get_field('role', 'id', ['shortname' => 'teacher']),
    context_course::instance($course));"""


def everything_shown(term, page):
    addresses = [
        term.url(),
        term.url(download=1),
        term.url(show="failed"),
        term.url("learner", user=term.students[0]["id"]),
    ]
    return [page.request.get(address).text() for address in addresses]


@pytest.mark.parametrize("right", ["moodle/grade:viewall", "moodle/grade:viewhidden"])
def test_a_finished_courses_results(new_term, log_in, right):
    term = new_term(start=-120, end=-30, taught_until=-31)
    item = term.item("Exam", [17.25, 60, 70, 80, 90, 95], day=-32)
    term.night()
    term.php("$DB->set_field('grade_items', 'hidden', 1, ['id' => $item]);" + WITHOUT, item=item, right=right)
    overview, download, failed, learner = everything_shown(term, log_in(term.teacher))
    assert all("17.25" in text for text in (overview, download, learner)) and list(listed_rows(failed)) == ["Ana"]

    overview, download, failed, learner = shown = everything_shown(term, log_in(term.tutor))
    assert not any("17.25" in text or "Passed" in text for text in shown) and "Did not pass" not in download + learner
    assert len(listed_rows(overview)) == 6 and not listed_rows(failed) and "only to those who may see" in overview
    assert not {"passed", "did not pass"} & {label.lower() for label in tiles(overview)}


def test_a_running_courses_reasons_and_expected_grade(moodle, new_term, log_in):
    term = new_term()
    term.night()
    term.php(
        """$theirs = ['courseid' => $course, 'userid' => $user];
        foreach ($values as $column => $value) $DB->set_field('local_studylens_risk', $column, $value, $theirs);
        $DB->set_field('local_studylens_learner', 'features', '{"ques_facts_correct": 0.23}', $theirs);"""
        + WITHOUT,
        user=term.students[0]["id"],
        values={
            "reasons": '[{"key": "mean_mark", "value": 17, "typical": 70}]',
            "grade": 31,
            "gradelow": 22,
            "gradehigh": 44,
        },
        right="moodle/grade:viewall",
    )
    quoted = ("Marks average 17%", "between 22% and 44%", "Right answers about facts")
    assert [words in "".join(everything_shown(term, log_in(term.teacher))) for words in quoted] == [True] * 3
    assert [words in "".join(everything_shown(term, log_in(term.tutor))) for words in quoted] == [False] * 3


def test_the_replay_is_shown_to_the_teacher_and_the_administrator(moodle, new_term, log_in):
    term = new_term(start=-120, end=-30, taught_until=-31, absent=[0])
    term.visit(term.students[:1], [-119])
    term.item("Exam", [0, 60, 70, 80, 90, 95], day=-32)
    term.night()
    for user, address in ((term.teacher, term.url()), (moodle.administrator(), "/local/studylens/admin.php")):
        page = log_in(user)
        page.goto(address)
        row = page.get_by_role("region", name="Would it have worked here?").get_by_role("row", name="Week 4")
        assert row.inner_text().count("1 of 1 (100%)") == 2
