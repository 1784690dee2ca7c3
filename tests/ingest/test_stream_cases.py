"""The event streams among the file cases. Each folder's expected.txt gives the right result in words."""

import pandas as pd
import pytest

from support.reading import read


@pytest.fixture
def case(tmp_path, test_data):
    return lambda name: read(tmp_path, test_data / "file-cases" / name)


def days(reading):
    return sorted(set(pd.to_datetime(reading.events["time"], unit="s").dt.strftime("%F")))


def test_whoever_only_enrolled_others_is_no_student(case):
    assert list(case("admin-enrols").course().students.index) == ["11", "12"]


def test_open_edx_statements_of_one_problem(case):
    reading = case("aspects-problem")
    assert [click[1] for click in reading.clicks] == ["quiz_submit", "quiz_review"]
    assert len(reading.table("objects")) == reading.events["object"].nunique() == 1
    assert reading.events["clicks"].sum() == 2


def test_open_edx_statements_of_replies(case):
    expected = [("ilka", "thread_start"), ("tomas", "reply"), ("nadia", "reply")]
    assert [click[:2] for click in case("aspects-replies").clicks] == expected


def test_caliper(case):
    reading = case("caliper")
    assert reading.events["action"].tolist() == ["view"] * 4
    assert (len(reading.store.course_ids()), len(reading.course().students)) == (1, 2)
    assert days(reading) == ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"]


def test_one_account_name_on_two_sites(case):
    assert sorted(case("same-name-two-sites").table("enrolments")["name"]) == ["Ana", "Bo"]


def test_times_under_elasticsearchs_key(case):
    reading = case("xapi-at-timestamp")
    assert (len(reading.events), len(reading.course().students)) == (4, 2)
    assert days(reading) == ["2024-03-04", "2024-03-05"]
