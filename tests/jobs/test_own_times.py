import json
import sqlite3

import pytest

from support.cli import export, studylens
from support.downloads import row, write_log, write_table

DAY = 86_400


def _weeks(course, first_day=0, days=21):
    return [row((first_day + day) * DAY + user, user, "course", course) for day in range(days) for user in (11, 12, 13)]


def _run(folder, workspace, *options):
    said = studylens("run", folder, "--no-train", "--workspace", workspace, *options).out
    with sqlite3.connect(workspace / "results.sqlite") as db:
        courses = db.execute("SELECT courseid, state, asof, awaybefore FROM local_studylens_course").fetchall()
    return said, {str(course): facts for course, *facts in courses}


def test_a_newer_course_changes_nothing_in_an_older_one(tmp_path):
    write_log(tmp_path / "in/old/log.csv", _weeks(7))
    _, alone = _run(tmp_path / "in", tmp_path / "alone")
    write_log(tmp_path / "in/new/log.csv", _weeks(8, 30))
    _, both = _run(tmp_path / "in", tmp_path / "both")
    assert both["7"] == alone["7"]
    assert both["8"][1] == both["7"][1] + 30 * DAY
    for table in ("risk", "risk_history"):
        rows = export(table, tmp_path / "both").query("course == '7'")
        assert rows.to_csv(index=False) == export(table, tmp_path / "alone").to_csv(index=False)


def test_last_year_s_course_with_its_grades_is_finished_beside_this_year_s(tmp_path):
    write_log(tmp_path / "in/old/log.csv", _weeks(7))
    write_table(tmp_path / "in/old/grades.csv", [["User ID", "Final"], [11, 80], [12, 30], [13, 60]])
    write_log(tmp_path / "in/new/log.csv", _weeks(8, 120))
    _, courses = _run(tmp_path / "in", tmp_path / "w", "--pass-mark", 50)
    assert (courses["7"][0], courses["8"][0]) == ("finished", "running")


def test_a_site_s_log_shows_that_a_course_has_gone_quiet(tmp_path):
    write_log(tmp_path / "in/log.csv", _weeks(7) + _weeks(8, 30))
    _, courses = _run(tmp_path / "in", tmp_path / "w")
    assert courses["7"][1] == courses["8"][1]


@pytest.mark.parametrize("source", ["moodle", "xapi"])
def test_a_row_from_the_future_is_left_out_and_named(tmp_path, source):
    if source == "moodle":
        write_log(tmp_path / "in/log.csv", [*_weeks(7), row(50 * 365 * DAY, 11)])
    else:
        statements = (
            {
                "actor": {"mbox": f"mailto:{who}@example.org"},
                "verb": {"id": "http://id.tincanapi.com/verb/viewed"},
                "object": {"id": "https://example.org/page"},
                "timestamp": f"{day}T10:00:00Z",
            }
            for who, day in [("a", "2024-03-01"), ("b", "2024-03-02"), ("a", "2024-03-03"), ("b", "2076-03-03")]
        )
        (tmp_path / "in").mkdir()
        (tmp_path / "in/log.jsonl").write_text("\n".join(map(json.dumps, statements)))
    said, courses = _run(tmp_path / "in", tmp_path / "w")
    assert [state for state, *_ in courses.values()] == ["running"]
    assert "left out 1 row dated in the future, such as that of 207" in said
