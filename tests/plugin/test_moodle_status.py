"""Moodle's status check, and an engine with the least rights, on a real Moodle."""

import json
import os
import subprocess
import time

import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.sources.moodle.database.config import WANTED, read_config
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.schedule import Service
from studylens.jobs.settings import Settings
from support.cli import studylens
from support.moodle_site import unique

HOUR = 3600


def run_script(url, script):
    """With the server's own client, as an administrator would."""
    url = make_url(url)
    port, database = str(url.port), url.database
    client = (
        ["psql", "-q", "-v", "ON_ERROR_STOP=1", "-h", url.host, "-p", port, "-U", url.username, database]
        if url.get_backend_name() == "postgresql"
        else ["mariadb", "--no-defaults", "-h", url.host, "-P", port, "-u", url.username, database]
    )
    secret = dict.fromkeys(["PGPASSWORD", "MYSQL_PWD"], url.password or "")
    subprocess.run(client, input=script, text=True, check=True, env=os.environ | secret)


def status(moodle):
    return moodle.php(
        """$ours = fn($check) => $check->get_component() === 'local_studylens';
        $result = current(array_filter(core\\check\\manager::get_status_checks(), $ours))->get_result();
        return [$result->get_status(), $result->get_summary()];"""
    )


@pytest.fixture(autouse=True)
def no_runs(moodle):
    moodle.php("$DB->delete_records('local_studylens_run');")


@pytest.mark.parametrize(
    ("runs", "level", "words"),
    [
        ([], "error", "doctor --sql"),
        ([("running", 1)], "warning", "under way"),
        ([("failed", 25), ("ok", 1)], "ok", "succeeded"),
        ([("ok", 25), ("running", 1)], "ok", "succeeded"),
        ([("ok", 25), ("failed", 1, "the disk is full")], "error", "the disk is full"),
        ([("ok", 30), ("running", 13)], "error", "stopped before it finished"),
        ([("ok", 40)], "error", "No run has finished since"),
        ([("ok", 26, "", {"next": 2})], "error", "No run has finished since"),
        ([("partial", 1, "course 7 keeps its last results")], "error", "course 7"),
        ([("ok", 1, "the log has been emptied")], "warning", "the log has been emptied"),
        ([("ok", 1, "", {"courses": 0})], "error", "no course that takes part"),
        ([("ok", 2), ("refused", 1)], "ok", "succeeded"),
        ([("ok", 26, "", {"next": 2}), ("refused", 2, "another run is working")], "error", "another run is working"),
    ],
)
def test_the_status_check(moodle, runs, level, words):
    def row(outcome, hours, message="", summary=None):
        at, summary = int(time.time()) - hours * HOUR, dict(summary or {})
        summary |= {"next": time.time() - summary["next"] * HOUR} if "next" in summary else {}
        ended = None if outcome == "running" else at
        return {"status": outcome, "timestarted": at, "timefinished": ended, "message": message, "summary": summary}

    moodle.insert("run", [row(*run) for run in runs])
    found = status(moodle)
    assert found[0] == level and words in found[1]


def test_a_run_that_has_lost_its_lock_is_dead_at_once_and_one_that_is_refused_is_on_record(moodle, tmp_path):
    host = HostDatabase(Settings(moodle=moodle.database_url, prefix=moodle.prefix))
    with host.lock():
        host.results.start_run(None, {"lock": host.site_lock.key})
        studylens("run", "--workspace", tmp_path / "workspace", "--moodle", moodle.database_url, expect=1)
        assert [row["status"] for row in moodle.rows("run")] == ["running", "refused"]
        assert status(moodle)[0] == "warning"
    assert status(moodle)[0] == "error"
    assert "stopped before it finished" in studylens("status", "--moodle", moodle.database_url).out


def test_the_plugin_copies_the_settings_that_the_engine_reads_and_no_secret(moodle):
    assert moodle.php("return local_studylens\\engine_config::WANTED;") == json.loads(json.dumps(WANTED))
    moodle.cli("cfg.php", "--component=logstore_standard", "--name=loglifetime", "--set=1000")
    copied = {row["name"]: row["value"] for row in moodle.rows("config") if row["value"]}
    own = read_config(engine_for(moodle.database_url), moodle.prefix)
    moodle.cli("cfg.php", "--component=logstore_standard", "--name=loglifetime", "--set=0")
    assert copied == own and copied["loglifetime"] == "1000"
    assert moodle.php("return $CFG->siteidentifier;") not in copied.values()


@pytest.mark.parametrize(
    "loss",
    [
        "$DB->set_field('local_studylens_course', 'pageversion', null);",
        "$DB->delete_records('local_studylens_course');",
    ],
    ids=["upgraded", "emptied"],
)
def test_a_good_run_whose_results_cannot_be_shown_is_red(moodle, new_term, loss):
    term = new_term()
    term.night()
    moodle.php(loss)
    level, words = status(moodle)
    assert level == "error" and "no course has results" in words
    term.night()
    assert status(moodle)[0] == "ok"


@pytest.fixture
def least(moodle, tmp_path):
    """Settings for an account that had the released plugin's right to Moodle's settings, and then today's rights."""
    url, name = make_url(moodle.database_url), unique("sl")
    is_postgresql = url.get_backend_name() == "postgresql"
    account = name if is_postgresql else f"{name}@'127.0.0.1'"
    own = url.set(username=name, password="secret").render_as_string(hide_password=False)
    run_script(
        moodle.database_url,
        f"""CREATE USER {account} {"PASSWORD" if is_postgresql else "IDENTIFIED BY"} 'secret';
        GRANT SELECT (id, name, value) ON {moodle.prefix}config TO {account};""",
    )
    grant = lambda: run_script(moodle.database_url, studylens("doctor", "--sql", "--moodle", own).out)  # noqa: E731
    grant()
    yield Settings(moodle=own, workspace=tmp_path / "workspace", quick=True, train=False), account, grant
    run_script(moodle.database_url, (f"DROP OWNED BY {name};" if is_postgresql else "") + f"DROP USER {account};")


def test_a_revoked_right_and_a_reinstalled_plugin_turn_it_red_until_the_next_run(moodle, least, new_term):
    (settings, account, grant), term = least, new_term()
    url, service = settings.moodle.get_secret_value(), Service(settings)
    with pytest.raises(DBAPIError), engine_for(url).connect() as connection:
        connection.execute(text(f"SELECT value FROM {moodle.prefix}config"))

    def night(**expected):
        moodle.php("local_studylens\\engine_config::copy();")
        return studylens("run", "--moodle", url, "--workspace", settings.workspace, "--no-train", **expected)

    with term.alone():
        night()
        history = len(moodle.rows("riskday", courseid=term.id))
        assert history and status(moodle)[0] == "ok" and service._done()

        run_script(moodle.database_url, f"REVOKE SELECT ON {moodle.prefix}local_studylens_answer FROM {account};")
        assert not service._done()
        night(expect=2)
        level, words = status(moodle)
        assert level == "error" and "local_studylens_answer" in words and "doctor --sql" in words

    moodle.php("uninstall_plugin('local', 'studylens');")
    moodle.install_plugin()
    assert status(moodle)[0] == "error" and not service._done()
    grant()
    with term.alone():
        night()
    assert status(moodle)[0] == "ok" and len(moodle.rows("riskday", courseid=term.id)) == history
