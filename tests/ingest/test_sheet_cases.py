"""The third-party cases of spreadsheets and Moodle's files. Each folder's expected.txt gives the right result."""

from datetime import UTC, datetime

import pytest

from studylens.ingest.errors import InputError
from support.reading import read


@pytest.fixture
def case(tmp_path, test_data):
    return lambda name, **options: read(tmp_path, test_data / "file-cases" / name, **options)


def days(reading):
    return [f"{datetime.fromtimestamp(time, UTC):%F}" for time in reading.events["time"].iloc[[0, -1]]]


def students(reading):
    return sorted(reading.course().students.query("active").index)


@pytest.mark.parametrize(
    ("name", "passed"),
    [
        ("canvas-gradebook", {"11": 1, "12": 0, "13": 1, "14": 0}),
        ("resit-sheets", {"11": 1, "12": 1, "13": 1, "14": 0}),
        ("own-key", {"P1": 1, "P2": 0, "P3": 1}),
    ],
)
def test_who_passed(case, name, passed):
    reading = case(name, pass_mark=50)
    assert reading.table("outcomes").set_index("learner")["passed"].to_dict() == passed
    assert students(reading) == sorted(passed)


@pytest.mark.parametrize(
    ("name", "events", "last_day", "named"),
    [
        ("future-row", 36, "2024-03-29", "2036-05-28"),
        ("impossible-date", 11, "2018-04-28", "29/02/18"),
        ("r-resaved", 32, "2024-03-25", ""),
        ("logstore-dump", 12, "2024-03-04", ""),
    ],
)
def test_events_and_their_days(case, name, events, last_day, named):
    reading = case(name)
    assert (len(reading.events), days(reading)[1], days(reading)[0][:4]) == (events, last_day, last_day[:4])
    assert named in reading.notes


def test_a_dump_s_courses_and_students(case):
    reading = case("logstore-dump")
    assert (reading.store.course_ids(), reading.table("enrolments")["learner"].nunique()) == (["7", "8"], 4)


def test_last_year_s_students_are_not_this_year_s(case):
    reading = case("reused-course")
    assert students(reading) == ["11", "12", "13", "14"]
    assert "Pia Landor, Remo Sitt" in reading.notes


@pytest.mark.parametrize(("name", "cause"), [("ils-full-text", "answers.csv, line 2"), ("stray-cell", "CA1048576")])
def test_refusals(case, name, cause):
    with pytest.raises(InputError, match=cause):
        case(name)
