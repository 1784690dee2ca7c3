import numpy as np
import pandas as pd
import pytest

from studylens.ingest.course.dates import WEEK
from support.cohorts import on
from support.courses import make_course

TERM = [40] * 10


def term(start, end, events, as_of, ongoing=False, reset=None, info=(), **tables):
    course = make_course(
        students=[str(student) for student in events["student"].unique()],
        events=[(str(row.student), row.time, "course_view") for row in events.itertuples()],
        info={"start": start, "end": end, "ongoing": ongoing, "reset": reset, **dict(info)},
        as_of=as_of,
        **tables,
    )
    return course.term.astype(object).replace({np.nan: None})


def span(weekly, after_weeks=None, start=None, end=None, **options):
    """So many students come on the Wednesday of each week."""
    rows = [(on(7 * week + 2), student) for week, count in enumerate(weekly) for student in range(count)]
    as_of = on(0, 0) + (after_weeks or len(weekly)) * WEEK
    events = pd.DataFrame(rows, columns=["time", "student"]).query(f"time <= {as_of}")
    return term(start, end, events, as_of, **options)


def test_given_dates_stand_unless_the_class_contradicts_them():
    found = span(TERM, 30, start=on(-3), end=on(400))
    assert (found.start, found.end, found.finished) == (on(-3), on(400), False)
    assert span(TERM, 12, end=on(70)).finished
    assert not span(TERM, 12, end=on(70), ongoing=True).finished


@pytest.mark.parametrize("tail", [[0] * 6, [5, 3, 6, 2] * 20, [2] * 12 + [18, 3]], ids=["silence", "trickle", "resits"])
def test_a_term_ends_with_its_teaching(tail):
    found = span(TERM + tail)
    assert (found.end, found.finished) == (on(7 * 9 + 2), True)


def test_a_holiday_is_no_end():
    weekly = TERM + [1] * 4 + TERM
    assert not any(span(weekly, weeks).finished for weeks in range(1, len(weekly) + 1))


def test_a_class_that_comes_back_reopens_the_term():
    weekly = TERM + [0] * 8 + TERM
    assert span(weekly, 17).finished
    assert span(weekly, 19).end is None


def test_early_visitors_do_not_start_the_term():
    assert span([1, 0, 2, 1] * 8 + TERM).start == on(7 * 32 + 2)


def test_without_events_nothing_is_known():
    found = span([0], 20)
    assert (found.start, found.end, found.started, found.finished) == (None, None, False, False)


def test_a_start_date_left_over_from_before_a_reset_is_ignored():
    assert span(TERM, start=on(-365), reset=on(-3)).start == on(2)
    assert span(TERM, start=on(-5), reset=on(-3)).start == on(-5)


def test_an_end_date_left_over_from_before_a_reset_is_ignored():
    found = span(TERM, start=on(-365), end=on(-200), reset=on(-3))
    assert (found.start, found.end, found.finished) == (on(2), None, False)


@pytest.mark.parametrize("opening", [[100], [100, 90]])
def test_a_crowded_opening_does_not_make_the_other_weeks_a_lull(opening):
    assert not span(opening + [25] * 8).finished
    assert span(opening + [3] * 8).finished


def test_a_new_class_in_an_undated_course_begins_a_new_term():
    rows = [(on(365 * year + 7 * week), 40 * year + n) for year in (0, 1) for week in range(10) for n in range(40)]
    found = term(on(0, 0), None, pd.DataFrame(rows, columns=["time", "student"]), on(365 + 64))
    assert (found.start, found.finished) == (on(365), False)


def exam(marked, **facts):
    """A gradebook with a marked essay, and an exam that so many of the 40 have a mark for."""
    objects = [
        {"object": "essay", "module": "grade_item", "weight": 0.4, "takes_hand_ins": False},
        {"object": "exam", "module": "grade_item", "weight": 0.6, "takes_hand_ins": False} | facts,
    ]
    marks = [{"object": "essay", "learner": str(n), "time": on(30), "score": 0.7} for n in range(40)]
    marks += [{"object": "exam", "learner": str(n), "time": on(69), "score": 0.7} for n in range(marked)]
    return {"objects": objects, "marks": marks}


def test_a_class_that_still_comes_is_running_whatever_the_end_date():
    for weeks in (5, 7, 10):
        found = span(TERM, weeks, start=on(0), end=on(28))
        assert (found.end, found.finished, found.end_source) == (None, False, "class_comes")


def test_a_term_that_outlived_its_end_date_ends_with_its_teaching_and_not_in_a_holiday():
    assert not span(TERM, 13, start=on(0), end=on(28)).finished
    found = span(TERM, 20, start=on(0), end=on(28))
    assert (found.end, found.finished) == (on(65), True)


def test_looking_in_for_a_grade_does_not_reopen_a_term():
    daily = [(on(day), student) for day in range(0, 70, 2) for student in range(20)]
    for day in (74, 90, 120):
        events = pd.DataFrame([*daily, *((on(day - n % 3), n) for n in range(20))], columns=["time", "student"])
        assert term(on(0), on(70), events, on(day + 1)).finished, day


def test_a_class_that_has_gone_is_finished_once_its_marks_are_in():
    found = span(TERM, 20, start=on(0), end=on(365), **exam(marked=36))
    assert (found.end, found.finished, found.end_source) == (on(65), True, "class_gone")


@pytest.mark.parametrize("end", [None, on(365)])
@pytest.mark.parametrize(
    "still_to_come", [exam(marked=0), exam(marked=0, module="assign", takes_hand_ins=True, due=on(200), weight=0)]
)
def test_with_marks_or_a_deadline_to_come_a_silence_is_a_break(end, still_to_come):
    assert not span(TERM, 20, start=on(0), end=end, **still_to_come).finished


def test_a_course_whose_last_marks_never_come_is_given_up_after_half_a_year():
    assert span(TERM, 40, start=on(0), **exam(marked=0)).finished


def test_the_teachers_word_overrides_the_dates_and_the_class():
    found = span(TERM, start=on(0), end=on(365), info={"chosen_start": on(7), "chosen_end": on(28)})
    assert (found.start, found.end, found.finished, found.end_source) == (on(7), on(28), True, "teacher")
    assert not span(TERM, 30, start=on(0), info={"chosen_end": on(300)}, **exam(marked=40)).finished


@pytest.mark.parametrize(("still_coming", "finished"), [(1, True), (3, False)])
def test_one_student_who_revises_daily_is_not_a_class(still_coming, finished):
    rows = [(on(day), student) for student in range(5) for day in range(student, 70, 4)]
    rows += [(on(day), student) for student in range(still_coming) for day in range(71, 90)]
    assert term(on(0), on(70), pd.DataFrame(rows, columns=["time", "student"]), on(90)).finished == finished


@pytest.mark.parametrize(
    ("end", "joined", "last_came", "finished"),
    [(None, 0, 139, False), (on(365), 120, 139, False), (on(365), 0, 139, True), (None, 0, 90, True)],
)
def test_a_self_paced_course_runs_while_its_last_student_comes(end, joined, last_came, finished):
    rows = [(on(7 * week), student) for week in range(10) for student in range(40)]
    enrolments = [{"learner": str(student), "start": on(0), "completed": on(69)} for student in range(40)]
    enrolments += [{"learner": "40", "start": on(joined)}]
    events = pd.DataFrame([*rows, (on(last_came), 40)], columns=["time", "student"])
    assert term(on(0), end, events, on(140), enrolments=enrolments, **exam(marked=40)).finished == finished


@pytest.mark.parametrize(("comes_until", "finished"), [(100, False), (80, True)])
def test_a_class_that_comes_less_often_than_it_did_still_comes(comes_until, finished):
    days = [*range(28), *range(28, comes_until, 7)]
    events = pd.DataFrame([(on(day), student) for day in days for student in range(8)], columns=["time", "student"])
    assert term(on(0), on(28), events, on(100)).finished == finished
