import io
import json
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

from studylens.ingest.tables import DAY
from studylens.jobs.workspace import folder, risk_archive
from studylens.jobs.workspace.folder import Workspace
from studylens.jobs.workspace.migrations import FORMAT, MIGRATIONS
from studylens.plugin.results.database import Results
from support.cli import export, files_in, studylens
from support.plugin_upgrade import upgrade_plugin
from support.releases import LAST_NIGHT, add_unread_columns, unpack

ERASED = {"moodle": "15", "files": "11"}
RESET_COURSE = "2"
REDEFINED = [
    "work_missed",
    "work_missed_share",
    "work_behind",
    "days_overdue",
    "marks_earned",
    "marks_lost",
    "grade_settled",
    *("active_weeks", "active_day_share", "active_week_share", "longest_absence", "week_days", "recent_days"),
    *("month_days", "activity_trend", "recent_attendance", "irregularity", "week_clicks", "forum_recent_days"),
    *("current_material", "material_pace", "material_likeness"),
]
"""Features are worked out as they are exported, and these now go by each piece of work's state, or by teaching days."""


@pytest.fixture
def released(tmp_path):
    return unpack("0.1.0", tmp_path)


def rows_of(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


def history(workspace):
    queries = {
        "riskday": "courseid, userid, day, score, probability, band, model",
        "styleday": "courseid, userid, day, dimension, score, source",
        "track": "courseid, week, students, failed, warned, warnedfailed, model",
        "run": "timestarted, timefinished, asof, status, message, summary",
    }
    database = workspace / "results.sqlite"
    return {
        table: set(rows_of(database, f"SELECT {columns} FROM local_studylens_{table}"))
        for table, columns in queries.items()
    }


def next_night(released, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: LAST_NIGHT + DAY)
    url = f"sqlite:///{released / 'moodle.sqlite'}"
    upgrade_plugin(url)
    add_unread_columns(url)
    studylens("run", "--moodle", url, "--workspace", released / "moodle-workspace", "--quick")


@pytest.mark.parametrize("site", ERASED)
def test_exports_need_no_run_first(released, site):
    for path in (released / f"{site}-exports").iterdir():
        printed = studylens("export", path.stem, "--workspace", released / f"{site}-workspace").out
        before, now = pd.read_csv(path), pd.read_csv(io.StringIO(printed))
        before = before.drop(columns=REDEFINED, errors="ignore")
        if "reasons" in before:  # the same facts and figures, in today's words
            for table in (before, now):
                table["reasons"] = table["reasons"].str.replace(
                    r"(; most of the class,| \(class median:)\D*(\d+)[^|]*", r" \2", regex=True
                )
        pd.testing.assert_frame_equal(now[before.columns], before, check_dtype=False, atol=1e-4, obj=path.stem)
    assert json.loads((released / f"{site}-workspace/workspace.json").read_text())["format"] == FORMAT


def test_a_migrated_workspace_has_the_tables_of_a_new_one(released):
    Workspace.open(released / "files-workspace")
    Results.workspace(released / "new.sqlite")
    columns = "SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    for query in (columns, "SELECT name, sql FROM sqlite_master WHERE type = 'index'"):
        migrated, new = (rows_of(released / name, query) for name in ("files-workspace/results.sqlite", "new.sqlite"))
        assert set(migrated) == set(new)


def test_everything_survives_the_migration_and_the_next_night(released, monkeypatch):
    workspace = released / "moodle-workspace"
    before = history(workspace)
    assert all(before.values())
    next_night(released, monkeypatch)
    after, results = history(workspace), Results.workspace(workspace / "results.sqlite")
    assert results.rows("riskpast")  # the older days have been packed
    after["riskday"] = {tuple(row.values()) for row in results.rows("riskday")}
    assert all(before[table] <= after[table] for table in before) and len(after["run"]) == len(before["run"]) + 1
    events = pd.read_csv(released / "moodle-exports/events.csv", dtype=dict.fromkeys(["learner", "course"], "str"))
    key = ["course", "learner", "time", "action"]
    assert export("events", workspace)[key].equals(events[key])
    store = Workspace.open(workspace).store()
    assert ERASED["moodle"] not in {*store.frame("events")["learner"], *store.frame("enrolments")["learner"]}
    assert {"correction", "questionnaire"} <= set(export("styles", workspace)["source"])
    assert "teacher" in set(Results.workspace(workspace / "results.sqlite").frame("object")["kindsource"])


def test_an_erased_learner_does_not_come_back_with_the_files(released):
    studylens("run", released / "logs", "--workspace", released / "files-workspace", "--quick")
    assert ERASED["files"] not in set(export("events", released / "files-workspace")["learner"])


def test_training_rows_outlive_a_change_of_features(released, monkeypatch):
    training = released / "moodle-workspace/training"
    # As if the release had not known this feature.
    for path in (training / "risk").iterdir():
        risk_archive.pq.write_table(risk_archive.pq.read_table(path).drop_columns("week_days"), path)
    archive = risk_archive.Archive(training)
    before = archive.read([entry for entry in archive.entries if entry.course == RESET_COURSE])
    labelled = (pd.read_parquet(training / "styles.parquet")["course"] == RESET_COURSE).sum()
    next_night(released, monkeypatch)
    archive = risk_archive.Archive(training)
    rows = {entry.course: archive.read([entry]) for entry in archive.entries}
    assert set(rows) == {"2", "3", "4"} and len(before) > 0
    pd.testing.assert_frame_equal(rows.pop(RESET_COURSE), before)
    assert before["week_days"].isna().all() and all(kept["week_days"].notna().all() for kept in rows.values())
    assert (pd.read_parquet(training / "styles.parquet")["course"] == RESET_COURSE).sum() == labelled > 0


@pytest.mark.parametrize("killed_after", range(len(MIGRATIONS)))
def test_a_migration_that_was_cut_short_is_finished_by_the_next_command(released, monkeypatch, killed_after):
    workspace, steps = released / "moodle-workspace", list(MIGRATIONS)
    before = history(workspace)

    def die(path):
        MIGRATIONS[killed_after](path)
        raise KeyboardInterrupt

    steps[killed_after] = die
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folder, "MIGRATIONS", steps)
        Workspace.open(workspace)
    assert json.loads((workspace / "workspace.json").read_text())["format"] == FORMAT  # so 0.1.0 refuses it
    assert Workspace(workspace).needs_migration
    assert len(export("risk_history", workspace)) == len(before["riskday"])
    assert not Workspace(workspace).needs_migration and history(workspace) == before


def test_a_dry_run_migrates_nothing(released):
    workspace = released / "files-workspace"
    before = files_in(workspace)
    studylens("run", "--workspace", workspace, "--quick", "--dry-run")
    assert files_in(workspace) == before


def test_a_refused_run_migrates_nothing(released):
    workspace = released / "moodle-workspace"
    studylens("run", "--moodle", f"sqlite:///{released / 'moodle.sqlite'}", "--workspace", workspace, expect=2)
    assert Workspace(workspace).needs_migration and any((workspace / "training").iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write as another user")
def test_what_root_migrates_still_belongs_to_the_service(released):
    workspace = released / "moodle-workspace"
    for path in (workspace, *workspace.rglob("*")):
        os.chown(path, 4321, 4321)
    studylens("status", "--workspace", workspace)
    assert {path.stat().st_uid for path in workspace.rglob("*")} == {4321}


@pytest.mark.parametrize(("is_current", "results", "stands"), [(False, 38, False), (False, 10, True), (True, 38, True)])
def test_rows_judged_by_earlier_rules_give_way_unless_most_results_are_gone(is_current, results, stands):
    held = risk_archive.Entry("2", "biology", 0, 100, 100, 0, 44, 0, "", has_every_feature=is_current)
    assert held.knows_more_than(replace(held, results=results, has_every_feature=True)) == stands
