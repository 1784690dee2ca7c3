import os
import signal
import subprocess
import threading
import time
from datetime import UTC, date, datetime, timedelta
from datetime import time as clock
from zoneinfo import ZoneInfo

import pytest

from studylens.jobs.schedule import Service
from studylens.jobs.schedule_times import Nightly
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results
from support.cli import COMMAND, studylens
from support.hosted_site import HostedSite


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("name", ["Europe/Madrid", "America/Santiago", "Australia/Lord_Howe", "UTC"])
@pytest.mark.parametrize("at", [clock(0, 0), clock(2, 15), clock(23, 30)])
def test_a_year_has_one_run_a_date_whatever_the_clocks_do(name, at):
    zone = ZoneInfo(name)
    trigger, runs = Nightly(at, zone), []
    due = datetime(2026, 1, 1, tzinfo=zone) - timedelta(seconds=1)
    for _ in range(365):
        due = trigger.get_next_fire_time(due, due)
        assert trigger.last_due(due.astimezone(zone)) == trigger.last_due(due + timedelta(hours=22)) == due
        runs.append(due.astimezone(zone))
    assert [run.date() for run in runs] == [date(2026, 1, 1) + timedelta(days=day) for day in range(365)]
    assert sum(run.time() != at for run in runs) <= 1


@pytest.fixture
def results(tmp_path):
    Workspace(tmp_path).claim("moodle:test")
    return Results.workspace(Workspace(tmp_path).results_path)


@pytest.mark.parametrize(
    ("status", "hours_ago", "as_of_hours_ago", "runs"),
    [("ok", 1, 1, 0), ("partial", 1, 1, 0), ("ok", 3, 3, 1), ("failed", 1, 1, 1), ("ok", 1, 99, 1), ("ok", -9, -9, 1)],
)
def test_only_a_missed_night_is_made_up(results, tmp_path, monkeypatch, status, hours_ago, as_of_hours_ago, runs):
    now = int(time.time())
    record = {"status": status, "timestarted": now - hours_ago * 3600, "asof": now - as_of_hours_ago * 3600}
    with results.engine.begin() as connection:
        connection.execute(results.tables["run"].insert().values(record))
    at = (datetime.now(UTC) - timedelta(hours=2)).time()
    service, started = Service(Settings(moodle="sqlite:///x", workspace=tmp_path, at=at, timezone="UTC")), []
    monkeypatch.setattr(service, "_records", lambda: [results.rows("run")])
    monkeypatch.setattr(service, "_run", lambda: started.append(1) or True)
    service.attempt()
    assert len(started) == runs


def test_it_runs_when_the_time_comes_and_retries_a_failure(results, tmp_path, monkeypatch):
    results.finish_run(results.start_run(None), "ok")
    at = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    service, started = Service(Settings(workspace=tmp_path, at=at.time(), timezone="UTC"), retries=[0.05] * 5), []
    monkeypatch.setattr(service, "_run", lambda: started.append(datetime.now(UTC)) or len(started) == 3)
    thread = threading.Thread(target=service.serve)
    thread.start()
    try:
        wait_for(lambda: len(started) == 3)
    finally:
        service.stopping.set()
        thread.join()
    assert started[0] >= at and len(started) == 3


def test_the_service_outlasts_a_database_that_is_down(mariadb, load_recorded_site, tmp_path):
    site = HostedSite(load_recorded_site("mariadb"), tmp_path / "workspace")
    site.night()
    local = Results.workspace(Workspace(site.settings.workspace).results_path)
    with local.engine.begin() as connection:
        connection.execute(local.tables["run"].update().values(timestarted=0))
    service = Service(site.settings, retries=[1] * 100)
    thread = threading.Thread(target=service.serve)
    mariadb.stop()
    thread.start()
    try:
        try:
            wait_for(lambda: local.rows("run")[-1]["status"] == "failed")
        finally:
            mariadb.start()
        wait_for(lambda: [run["status"] for run in site.results.rows("run")] == ["ok", "ok"])
    finally:
        service.stopping.set()
        thread.join()
        site.close()
    assert "Moodle's database" in local.rows("run")[1]["message"]


def test_sigterm_stops_a_run_and_leaves_it_on_record(load_recorded_site, tmp_path):
    # Not on SQLite, where an interrupted read can keep the file locked against the record of its own failure.
    site = HostedSite(load_recorded_site("mariadb"), tmp_path / "workspace")
    command = [*COMMAND, "schedule", "--moodle", site.url, "--workspace", site.settings.workspace]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as service:
        try:
            wait_for((site.settings.workspace / "store").exists)
        finally:
            os.killpg(service.pid, signal.SIGTERM)  # as systemd does
        log = service.communicate()[1]
    assert service.returncode == 0 and "Traceback" not in log
    assert [(run["status"], "stopped" in run["message"]) for run in site.results.rows("run")] == [("failed", True)]
    site.night()
    site.close()


@pytest.mark.parametrize("arguments", [[], ["--at", "25:00"], ["absent.csv"], ["--moodle", "nonsense"]])
def test_unusable_settings_stop_it_at_once(arguments):
    assert len(studylens("schedule", *arguments, expect=2).err.splitlines()) == 1


def test_status_lists_runs_and_can_be_monitored(results, tmp_path):
    status = ["status", "--workspace", tmp_path]
    assert studylens(*status, "--check", expect=1).out == "No run yet.\n"
    results.finish_run(results.start_run(1), "ok", summary={"courses": 2, "students": 1500})
    assert "1,500" in studylens(*status, "--check").out
    results.start_run(2)
    with Workspace(tmp_path).locked():
        assert "running" in studylens(*status, "--check").out
    assert "stopped before it finished" in studylens(*status, "--check", expect=1).out.splitlines()[1]
