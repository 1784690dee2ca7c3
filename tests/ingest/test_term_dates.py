import numpy as np
import pandas as pd
import pytest

from studylens.ingest.course.dates import WEEK, terms_of
from support.cohorts import on

TERM = [40] * 10


def term(start, end, events, as_of, ongoing=False, reset=None):
    info = pd.DataFrame([{"start": start, "end": end, "as_of": as_of, "ongoing": ongoing, "reset": reset}], dtype=float)
    return terms_of(info, events.astype(int).assign(course=0)).iloc[0].astype(object).replace({np.nan: None})


def span(weekly, after_weeks=None, start=None, end=None, **options):
    """So many students come on the Wednesday of each week."""
    rows = [(on(7 * week + 2), student) for week, count in enumerate(weekly) for student in range(count)]
    as_of = on(0, 0) + (after_weeks or len(weekly)) * WEEK
    events = pd.DataFrame(rows, columns=["time", "student"]).query(f"time <= {as_of}")
    return term(start, end, events, as_of, **options)


def test_given_dates_stand():
    found = span(TERM, 30, start=on(-3), end=on(400))
    assert (found.start, found.end, found.finished) == (on(-3), on(400), False)
    assert span(TERM, end=on(20)).finished
    assert not span(TERM, end=on(20), ongoing=True).finished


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
