"""`studylens run` and `export`, as an administrator meets them."""

import json
import sqlite3
import stat
from contextlib import closing

import pandas as pd
import pytest

from studylens.jobs.export.csv_text import csv_text
from studylens.jobs.settings import load_settings
from studylens.jobs.workspace.migrations import FORMAT
from studylens.plugin.results.database import Results
from support.cli import export, files_in, studylens
from support.mirror import execute
from support.servers import free_port

AS_OF = ("--as-of", "2026-12-18")
TABLES = ("events", "features", "outcomes", "styles", "risk", "objects", "recommendations", "evaluations")


@pytest.fixture(scope="module")
def site(load_recorded_site):
    return load_recorded_site("sqlite")


@pytest.fixture
def workspace(site, tmp_path):
    studylens("run", "--moodle", site, "--workspace", tmp_path / "workspace", *AS_OF)
    return tmp_path / "workspace"


def test_the_recorded_site_end_to_end(recorded_site, test_data, tmp_path):
    said = studylens("run", "--moodle", recorded_site, "--workspace", tmp_path / "w", *AS_OF).out
    assert "1,908 rows read" in said and "Active students: 20" in said

    expected = pd.read_csv(test_data / "moodle-site/expected_features.csv", dtype={"course": "str", "learner": "str"})
    found = export("features", tmp_path / "w").merge(
        export("outcomes", tmp_path / "w"), on=["course", "learner"], how="left"
    )
    found = found[expected.columns].sort_values(["course", "learner"], key=pd.to_numeric, ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)

    styles = export("styles", tmp_path / "w")
    assert len(styles) == 100 and "leaning" not in set(styles["finding"])  # a few dozen clicks each show no habit
    risk = export("risk", tmp_path / "w")
    assert set(risk["course"]) == {"3"} and len(risk) == 10 and risk["probability"].isna().all()
    assert export("events", tmp_path / "w")["time"].iloc[0] == "2026-09-15T07:05:48Z"


def test_the_same_input_gives_the_same_output(site, workspace, tmp_path):
    first = {table: studylens("export", table, "--workspace", workspace).out for table in TABLES}
    for again in (workspace, tmp_path / "fresh"):
        studylens("run", "--moodle", site, "--workspace", again, *AS_OF)
        assert {table: studylens("export", table, "--workspace", again).out for table in TABLES} == first


def test_any_table_prefix_from_the_settings_file(load_recorded_site, workspace, tmp_path, monkeypatch):
    url = load_recorded_site("sqlite")
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'mdl%'").fetchall()
        views = "".join(f"CREATE TABLE x{name[4:]} AS SELECT * FROM {name}; DROP TABLE {name};" for (name,) in tables)
        database.executescript(f"BEGIN; {views} COMMIT")
    assert "try --prefix 'x'" in studylens("run", "--moodle", url, "--workspace", tmp_path / "x", expect=2).err

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STUDYLENS_CONFIG")
    (tmp_path / "studylens.toml").write_text(f"moodle = '{url}'\nprefix = 'x'\n")
    studylens("run", *AS_OF)
    assert export("features", "studylens-workspace").equals(export("features", workspace))


def test_the_workspace_is_private_and_keeps_no_text_or_address(workspace):
    assert stat.S_IMODE(workspace.stat().st_mode) == 0o700
    everything = b"".join(files_in(workspace).values())
    assert b"127.0.0.1" not in everything and b"@example" not in everything


def test_a_dry_run_saves_nothing(site, workspace, tmp_path):
    before = files_in(workspace)
    for target in (workspace, tmp_path / "new"):
        assert "Active students" in studylens("run", "--moodle", site, "--workspace", target, "--dry-run").out
    assert files_in(workspace) == before and not (tmp_path / "new").exists()


def test_a_workspace_of_another_site_or_a_newer_format_is_refused_untouched(
    load_recorded_site, site, workspace, test_data
):
    other = load_recorded_site("sqlite")
    execute(other, "INSERT INTO mdl_config (id, name, value) VALUES (99999, 'siteidentifier', 'another')")
    before = files_in(workspace)
    assert "another Moodle site" in studylens("run", "--moodle", other, "--workspace", workspace, expect=2).err
    log = test_data / "moodle-site/exports/running_logs.csv"
    assert "a Moodle database" in studylens("run", log, "--workspace", workspace, expect=2).err
    assert files_in(workspace) == before

    marker = workspace / "workspace.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format": FORMAT + 1}))
    before = files_in(workspace)
    for command in (["run", "--moodle", site], ["export", "risk"], ["serve"], ["status"], ["forget", "5"]):
        assert "newer StudyLens" in studylens(*command, "--workspace", workspace, expect=2).err
    assert files_in(workspace) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to read"),
        (["missing.csv"], "missing.csv"),
        (["notes.txt"], "notes.txt"),
        (["--moodle", "oracle://a:secret@localhost/db"], "must look like"),
        (["mysql://a:secret@localhost/db"], "goes after --moodle"),
        (["--moodle", "sqlite:///missing.db"], "no such file"),
        (["--moodle", "sqlite:///notes.txt"], "not a SQLite database"),
        (["notes.txt", "--as-of", "last week"], "as_of"),
        (["notes.txt", "--timezone", "Mars/Olympus"], "not a time zone"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Remember the milk. " * 50)
    outcome = studylens("run", *arguments, expect=2)
    assert cause in outcome.err and len(outcome.err.splitlines()) == 1 and "secret" not in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_folder_of_other_files_is_not_taken_for_a_workspace(site, tmp_path):
    (tmp_path / "thesis.txt").write_text("Chapter 1")
    assert "not a workspace" in studylens("run", "--moodle", site, "--workspace", tmp_path, expect=2).err


@pytest.mark.parametrize("url", ["mysql://me:{}@127.0.0.1:{}/db", "postgresql://me:{}@127.0.0.1:{}/db"])
@pytest.mark.parametrize("password", ["hunter2", "p@hunter2", "p/hunter2#?"])
def test_the_password_is_never_printed(url, password, tmp_path, monkeypatch):
    monkeypatch.setenv("STUDYLENS_MOODLE", url.format(password, free_port()))
    outcome = studylens("run", "--workspace", tmp_path / "w", expect=1)
    assert "127.0.0.1" in outcome.err and "hunter2" not in outcome.err + outcome.out


def test_flags_come_before_variables_and_those_before_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("seed = 1\nyear = 2001\nvisit_gap = 1")
    monkeypatch.setenv("STUDYLENS_CONFIG", str(tmp_path / "settings.toml"))
    monkeypatch.setenv("STUDYLENS_SEED", "2")
    monkeypatch.setenv("STUDYLENS_YEAR", "2002")
    settings = load_settings(seed=3, year=None)
    assert (settings.seed, settings.year, settings.visit_gap) == (3, 2002, 1)


def test_text_stays_text_in_a_spreadsheet():
    rows = pd.DataFrame({"name": ["=1+1 Vega", " @x", "Ana", None], "score": [-1.5, 2, None, 1797634799]})
    assert csv_text(rows).splitlines() == ["name,score", "'=1+1 Vega,-1.5", "' @x,2", "Ana,", ",1797634799"]


def test_a_look_at_the_past_keeps_the_history(site, workspace):
    results = Results.workspace(workspace / "results.sqlite")
    before = results.rows("riskday"), results.rows("styleday")
    studylens("run", "--moodle", site, "--workspace", workspace, "--as-of", "2026-08-15")
    assert all(before) and (results.rows("riskday"), results.rows("styleday")) == before


def test_a_log_that_is_off_and_a_wrong_data_folder_are_refused(load_recorded_site, tmp_path):
    url = load_recorded_site("sqlite")
    arguments = ("run", "--moodle", url, "--workspace", tmp_path / "w")
    assert "no filedir" in studylens(*arguments, "--moodle-data", tmp_path, expect=2).err
    execute(url, "UPDATE mdl_config_plugins SET value = '' WHERE name = 'enabled_stores'")
    assert "standard log is off" in studylens(*arguments, expect=2).err
    assert not (tmp_path / "w").exists()


def test_a_graded_course_that_counts_as_running_says_how_to_finish_it(test_data, tmp_path):
    arguments = ("run", test_data / "moodle-exports/lorraine", "--pass-mark", 10, "--workspace", tmp_path, "--no-train")
    assert "give --as-of a day after its end" in " ".join(studylens(*arguments).out.split())
    assert "1 finished" in studylens(*arguments, "--as-of", "2024-02-15").out
