"""A resit that many sit, with no restriction to say whom it is for."""

import pytest

from studylens.ingest.features.work_list import work_list
from support.tiny_moodle import HIGHEST, MEAN, TinyMoodle, day

MARKS = [20, 30, 35, 45, 25, 60, 70, 80, 90, 65]


def course(tmp_path, sat, earlier=(MARKS,), name="Part B", category=None, item=(), **dates):
    site = TinyMoodle(tmp_path, students=10, **dates)
    place = {"categoryid": site.category(**category)} if category else {}
    for marks in earlier:
        exam = site.activity("assign", 100, duedate=day(-30), item=place | dict(item))
        for student, mark in enumerate(marks, 1):
            if mark is not None:
                site.hand_in(exam, student, when=-31)
                site.mark(site.items[exam], student, mark, when=-28)
    resit = site.activity("assign", 100, duedate=day(-10), item=place)
    site.change("assign", resit, name=name)
    for student in sat:
        site.hand_in(resit, student)
        site.mark(site.items[resit], student, 80)
    return site, resit


def missing(site, resit):
    return sorted(site.read().work.query(f"object == '{resit}' and state == 'overdue'")["learner"].astype(int))


@pytest.mark.parametrize(
    ("sat", "settings", "still_owe"),
    [
        ((1, 2, 3, 4, 5), {}, []),
        ((1, 2, 3, 4), {}, [5]),
        ((1, 2, 3, 4), {"earlier": [[None, None, 35, 45, 75, *MARKS[5:]]]}, []),
        ((1, 2, 3, 4, 5, 6), {"item": {"gradepass": 62}}, []),
        ((1, 2, 3, 4), {"earlier": [[10, 60, 10, 60, 40, *[70] * 5], [60, 10, 60, 10, 90, *[70] * 5]]}, []),
        ((1, 2, 3, 4, 5), {"earlier": [[80, 20] * 5, MARKS]}, []),
        ((1, 2, 4, 7, 8), {"name": "Exam (resit)"}, [3, 5]),
        ((1, 2, 4, 7, 8), {"category": {"aggregation": HIGHEST}}, [3, 5]),
        ((1, 2, 4, 7, 8), {"category": {"aggregation": MEAN, "droplow": 1}}, [3, 5]),
    ],
)
def test_only_those_who_had_not_passed_owe_a_resit(tmp_path, sat, settings, still_owe):
    assert missing(*course(tmp_path, sat, **settings)) == still_owe


@pytest.mark.parametrize(
    ("sat", "settings"),
    [
        ((6, 7, 8, 9, 10), {}),
        ((1, 2, 4, 7, 8), {}),
        ((1, 2, 3, 4, 5, 6, 7, 8), {}),
        ((1, 2, 3, 4), {"earlier": [[70, 70, 75, 75, *[90] * 6]]}),
        ((1, 2, 3, 6, 7, 8, 9), {"category": {"aggregation": HIGHEST}}),
        ((1, 2, 3, 6, 7, 8, 9), {"name": "Supplementary reading"}),
    ],
)
def test_ordinary_work_is_owed_by_everyone(tmp_path, sat, settings):
    assert missing(*course(tmp_path, sat, **settings)) == sorted(set(range(1, 11)) - set(sat))


def test_a_resit_that_most_sit_is_no_zero_for_those_who_had_passed(tmp_path):
    site, _ = course(tmp_path, range(1, 8), [[30] * 7 + [60] * 3], start=-100, end=-8, taught_until=-8)
    assert site.passed() == [1] * 10


def test_the_teacher_is_told_why_and_has_the_last_word(tmp_path):
    courses = course(tmp_path, (1, 2, 3, 4))[0].read().courses
    assert work_list(courses).iloc[1][["why", "expected", "done", "could"]].tolist() == ["resit", True, 4, 5]
    stored = courses.stored | {"objects": courses.stored["objects"].assign(optional=0.0)}
    assert (type(courses)(stored, day(0)).work_now["state"] == "overdue").sum() == 6
