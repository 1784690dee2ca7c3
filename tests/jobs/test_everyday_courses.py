"""A real Moodle with 23 small courses, each set up in one ordinary way."""

import pandas as pd
import pytest

import studylens
from studylens.jobs.workspace.risk_archive import Archive
from support.servers import sqlite_from


@pytest.fixture(scope="module")
def site(test_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everyday")
    url = sqlite_from(test_data / "everyday-courses/moodle45.sqlite.sql.gz", folder / "moodle.db")
    workspace = studylens.run(moodle=url, workspace=folder / "w", as_of="2027-01-01", quick=True)
    tables = {name: workspace.table(name) for name in ("outcomes", "features", "risk", "recommendations", "work")}
    return tables | {
        "folder": workspace.path,
        "expected": pd.read_csv(test_data / "everyday-courses/expected.csv", dtype="str"),
    }


def holds(site, course, learner, check, value):
    def theirs(table, column):
        rows = site[table]
        return rows.loc[(rows["course"] == course) & (rows["learner"] == learner), column].dropna().tolist()

    match check:
        case "passed":
            return theirs("outcomes", "passed") == ([] if pd.isna(value) else [float(value)])
        case "not_passed":
            return theirs("outcomes", "passed") != [1]
        case "work_missed":
            return sum(theirs("features", "work_missed")) == float(value)
        case "scored":
            return len(theirs("risk", "score")) == int(value)
        case "first":
            others = site["risk"].query("course == @course and learner != @learner")["score"].max()
            return (theirs("risk", "score")[0] > others) == (value == "1")
    return (value in theirs("recommendations", "object")) == (check == "suggested")


def test_every_expected_answer_holds(site):
    expected = site["expected"]
    wrong = [row for row in expected.itertuples() if not holds(site, row.course, row.learner, row.check, row.value)]
    assert len(expected) > 200 and [(row.case, row.student, row.check) for row in wrong] == []


@pytest.mark.parametrize(
    ("case", "student", "states"),
    [
        ("OPTIONAL", "S1", {"marked": 1, "optional": 5}),
        ("EXCUSED", "S0", {"marked": 1, "excused": 1}),
        ("DATED", "S0", {"overdue": 3}),
        ("RESIT", "S1", {"marked": 1, "optional": 1}),
        ("EXCUSED2", "S0", {"excused": 1}),
        ("EXCUSED2", "S1", {"excused": 1}),
        ("SCALE", "S0", {"marked": 1}),
        ("LTI", "S0", {"no_mark_yet": 1}),
        ("RELATIVE", "S0", {"open": 1}),
        ("WORKFLOW", "S0", {"handed_in": 1}),
        ("REMOVED", "S0", {"overdue": 1}),
        ("CUTOFF", "S0", {"closed": 1, "not_open_yet": 1}),
        ("LABS", "S0", {"open": 1, "not_theirs": 9}),
    ],
)
def test_each_piece_of_work_has_its_state(site, case, student, states):
    course = site["expected"].query("case == @case")["course"].iloc[0]
    learner = str(3 + int(student[1]))
    rows = site["work"]
    assert rows["state"][(rows["course"] == course) & (rows["learner"] == learner)].value_counts().to_dict() == states


def test_a_fail_on_a_scale_is_a_failed_mark(site):
    features = site["features"].set_index(["course", "learner"]).loc["12"]
    assert features["marks_failed"].to_dict() == {str(learner): learner == 3 for learner in range(3, 13)}


def test_a_term_whose_enrolment_method_was_switched_off_still_trains(site):
    archive = Archive(site["folder"] / "training")
    for course in ("6", "7"):
        students = archive.read([entry for entry in archive.entries if entry.course == course]).groupby("seat")
        assert sorted(students["failed"].first()) == [0] * 7 + [1] * 3
        assert students.size().nunique() == 1
