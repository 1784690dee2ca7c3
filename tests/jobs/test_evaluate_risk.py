import io
import json

import numpy as np
import pandas as pd
import pytest

from support.cli import studylens
from support.cohorts import cohort, site


def evaluate(tmp_path, *arguments):
    outcome = studylens("evaluate", "risk", *arguments, "--format", "csv", "--report", tmp_path / "report.html")
    return pd.read_csv(io.StringIO(outcome.out)).set_index(["model", "metric"])


def refusal(*arguments):
    return studylens("evaluate", "risk", *arguments, expect=2).err


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    courses = [cohort(f"c{n}", 100 * (n // 2), seed=n) for n in range(3)]
    courses[2]["courses"]["end"] -= 86_400
    return site(tmp_path_factory.mktemp("site"), *courses).path


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    midterm = rng.integers(0, 20, 60)
    columns = {"Student ID": range(60), "Gender": ["F", "M"] * 30, "<b>mid$term$": midterm, "labs": rng.random(60)}
    pd.DataFrame(columns | {"Final mark": midterm + rng.integers(0, 2, 60)}).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_the_workspaces_latest_courses_are_the_test(workspace, tmp_path):
    rows = evaluate(tmp_path, "--workspace", workspace, "--day", 27, "--quick")
    assert set(rows["target"]) == {"day 27"}
    assert rows.loc[("best", "auc"), "n"] == 70
    assert rows.loc[("best", "auc"), "value"] > rows.loc[("active_days", "auc"), "value"] + 0.1
    assert {("best", "ece"), ("interval", "coverage"), ("paper_bp_no_l2", "f1_fail")} <= set(rows.index)
    assert (tmp_path / "report.html").read_text().count("<svg") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--test", "x*"], "matches no finished course"),
        (["--train", "c*", "--test", "C2"], "both --train and --test"),
        (["--train", "*"], "none to test on"),
        (["--day", 300], "no test course has students on day 300"),
    ],
)
def test_impossible_splits_are_refused(workspace, arguments, message):
    assert message in refusal("--workspace", workspace, *arguments)


def test_the_starter_can_be_refitted(workspace, tmp_path):
    studylens("evaluate", "risk", "--workspace", workspace, "--train", "c0,c1", "--refit-starter", tmp_path / "s.json")
    fitted = json.loads((tmp_path / "s.json").read_text())
    assert fitted["courses"] == ["c0", "c1"]
    assert fitted["weights"]["active_days"] < 0 and fitted["weights"]["mark_standing"] < -0.3


def test_error_rates_are_given_by_group_and_small_groups_are_hidden(workspace, tmp_path):
    campus = ["North"] * 30 + [" north"] * 5 + ["South"] * 31 + ["Island"] * 4
    groups = pd.DataFrame({"Student ID": [f"C2-{number:03}" for number in range(70)], "Campus": campus})
    groups.to_csv(tmp_path / "groups.csv", index=False, sep=";")
    rows = evaluate(tmp_path, "--workspace", workspace, "--day", 27, "--quick", "--groups", tmp_path / "groups.csv")
    rates = rows.loc[[("best", "false_negative_rate")]]
    assert dict(zip(rates["target"], rates["n"], strict=True)) == {
        "day 27, Campus North": 35,
        "day 27, Campus South": 31,
    }
    groups.rename(columns={"Student ID": "name"}).to_csv(tmp_path / "groups.csv", index=False)
    assert "needs a column `learner`" in refusal("--workspace", workspace, "--groups", tmp_path / "groups.csv")


def test_a_plain_table(table, tmp_path):
    rows = evaluate(tmp_path, table)
    assert rows.loc[("bp", "accuracy"), "value"] > rows.loc[("majority", "accuracy"), "value"] + 0.2
    report = (tmp_path / "report.html").read_text()
    assert "as labels: Student ID, Gender." in report
    assert "<b>" not in report


def test_a_tables_faults_are_named(table):
    assert "has no column 'exam'" in refusal(table, "--grade-column", "exam")
    assert "pass mark of 90" in refusal(table, "--pass-mark", 90)


def test_the_interval_covers_real_grades(test_data, tmp_path):
    rows = evaluate(tmp_path, test_data / "grades" / "student-mat.csv")
    assert 0.85 <= rows.loc[("interval", "coverage"), "value"] <= 0.95
