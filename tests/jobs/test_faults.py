"""Whatever goes wrong in a run, the last good results stay, and the next run ends as if nothing had."""

import os
import random
import re
import shutil
import signal
import subprocess
import threading
import time

import pytest
from sqlalchemy import text

from studylens.ingest.course.courses import Courses
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.pipeline import workers
from studylens.jobs.pipeline.run import run
from studylens.jobs.settings import load_settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.plugin.results.database import Results
from support.cli import COMMAND, studylens
from support.mirror import execute
from support.servers import AS_ROOT, MariaDB, PostgreSQL

KILLS = int(os.environ.get("STUDYLENS_TEST_KILLS", "6"))
SPEC = Spec(courses=4, enrolments=60, running=0, questionnaires=10, log_rows=12_000)
"""Its courses have all finished, so their results do not move with the clock."""
TABLES = ("learner", "style", "object")


class Night:
    def __init__(self, url, workspace):
        self.url, self.workspace = url, workspace
        self.arguments = ["run", "--moodle", url, "--workspace", str(workspace), "--quick"]
        self.settings = load_settings(moodle=url, workspace=workspace, quick=True)
        self.host = HostDatabase(self.settings)

    @property
    def targets(self):
        return Results.workspace(self.workspace / "results.sqlite"), self.host.results

    def run(self, expect=0):
        return studylens(*self.arguments, expect=expect)

    def shown(self):
        """What each of the two panels has for each course."""
        return {
            (place, head["course"]): [sorted(results.rows(table, head["course"]), key=str) for table in TABLES]
            for place, results in enumerate(self.targets)
            for head in results.rows("course")
        }

    def last_record(self):
        return self.targets[0].rows("run")[-1]

    def toggle(self):
        """Change something in every table of every course; doing it twice changes nothing."""
        execute(
            self.url,
            "UPDATE mdl_role_assignments SET roleid = 8 - roleid WHERE userid % 5 = 0 AND roleid IN (3, 5)",
            "UPDATE mdl_course_modules SET visible = 1 - visible WHERE id % 7 = 0",
        )


def first_night(url, workspace):
    write_database(Site(SPEC), url)
    night = Night(url, workspace)
    night.run()
    return night


@pytest.fixture
def night(mariadb_url, tmp_path):
    night = first_night(mariadb_url, tmp_path / "workspace")
    yield night
    night.host.engine.dispose()


def test_kill_9_at_any_moment(night):
    states = [night.shown()]
    night.toggle()
    moments = {}
    with subprocess.Popen(
        [*COMMAND, *night.arguments], stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as timed:
        for line in timed.stderr:
            moments.setdefault(line.split()[0].rstrip(":"), time.monotonic())
        timed.stdout.read()
        ended = time.monotonic()
    states.append(night.shown())
    assert all(states[0][key][table] != states[1][key][table] for key in states[0] for table in range(len(TABLES)))

    chance, killed = random.Random(0), 0
    for attempt in range(3 * KILLS):
        night.toggle()
        old, new = states[(attempt + 1) % 2], states[attempt % 2]
        # Every other kill is aimed at the write-back, which is too short a part of a run to be hit often by chance.
        cue = "Publishing" if killed % 2 else "Reading"
        with subprocess.Popen(
            [*COMMAND, *night.arguments], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
        ) as victim:
            next(line for line in victim.stderr if line.startswith(cue))
            time.sleep(chance.uniform(0, ended - moments[cue]))
            victim.kill()
        killed += victim.returncode == -signal.SIGKILL
        shown = night.shown()
        assert shown.keys() == old.keys()
        for key in shown:
            assert shown[key] == old[key] or shown[key] == new[key], (attempt, key)
        night.run()
        assert night.shown() == new
        assert all(row["status"] != "running" for results in night.targets for row in results.rows("run"))
        if killed == KILLS:
            break
    assert killed == KILLS


@pytest.mark.parametrize("kind", [MariaDB, PostgreSQL])
def test_the_database_goes_away_or_restarts_mid_run(kind, tmp_path):
    with kind() as server:
        night = first_night(server.new_database(), tmp_path / "workspace")
        before = night.shown()
        night.toggle()
        for cue, restarts in (("Reading the log", False), ("Publishing", True)):

            def trip(message, cue=cue, restarts=restarts):
                if message.startswith(cue) and server.process.poll() is None:
                    server.stop()
                    if restarts:
                        server.start()

            with pytest.raises(Exception, match=r"(?i)connect"):
                run(night.settings, progress=trip)
            assert night.last_record()["status"] == "failed" and "database" in night.last_record()["message"]
            if not restarts:
                assert "Moodle's database" in night.run(expect=1).err
                server.start()
            assert {key: rows for key, rows in night.shown().items() if key[0]} == {
                key: before[key] for key in before if key[0]
            }
        night.run()
        assert night.shown() != before
        assert [row["status"] for row in night.host.results.rows("run")] == ["ok", "failed", "failed", "ok"]
        night.host.engine.dispose()


def test_the_server_drops_our_connections_mid_run(night):
    def drop(message):
        if message.startswith("Storing"):
            with night.host.engine.connect() as connection:
                others = "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
                for (session,) in connection.execute(text(others)).all():
                    connection.execute(text(f"KILL {session}"))

    with pytest.raises(Exception, match="connection to Moodle's database was lost"):
        run(night.settings, progress=drop)
    assert [results.rows("run")[-1]["status"] for results in night.targets] == ["failed", "failed"]
    night.run()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if not AS_ROOT or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills(mariadb_url, small_disk):
    night = first_night(mariadb_url, small_disk / "workspace")
    before = night.shown()
    night.toggle()
    for room in (0, 60_000):
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
        assert "the disk is full" in night.run(expect=1).err
        (small_disk / "filler").unlink()
        assert night.shown() == before
        assert night.host.results.rows("run")[-1]["status"] == "failed"
    night.run()
    assert night.shown() != before


def test_two_runs_start_together(night, tmp_path):
    inside, finish = threading.Event(), threading.Event()

    def pause(_):
        inside.set()
        finish.wait(120)

    first = threading.Thread(target=run, args=(night.settings,), kwargs={"progress": pause})
    first.start()
    try:
        assert inside.wait(120)
        assert "another run is using this workspace" in night.run(expect=1).err
        assert "another run is working on this Moodle" in Night(night.url, tmp_path / "other-host").run(expect=1).err
    finally:
        finish.set()
        first.join()
    runs = Results.workspace(night.workspace / "results.sqlite").rows("run")
    assert [run["status"] for run in runs[-2:]] == ["ok", "refused"]


def test_files_cut_short_are_made_again(night):
    before = night.shown()
    files = sorted(path for path in night.workspace.rglob("*") if path.is_file() and path.parent != night.workspace)
    for chosen in (
        [path for path in files if path.suffix != ".json"][::3],
        [path for path in files if path.name == "index.json"],
    ):
        for path in chosen:
            path.write_bytes(path.read_bytes()[:-20])
        night.run()
        assert night.shown() == before


def test_files_with_a_changed_byte_are_made_again(night):
    before = night.shown()
    for path in [*night.workspace.glob("store/tables/*"), *night.workspace.glob("cache/*.arrow")]:
        content = bytearray(path.read_bytes())
        # The middle of the file of small tables may be unused, so each table in it is damaged instead.
        for place in [table.end() + 20 for table in re.finditer(b"ARZ1", content)] or [len(content) // 2]:
            content[place] ^= 1
        path.write_bytes(content)
    assert "damaged files" in night.run().out
    assert night.shown() == before


def test_a_manifest_cut_short_stops_the_run_with_its_name(night):
    before = night.shown()
    manifest = night.workspace / "store/manifest.json"
    manifest.write_bytes(manifest.read_bytes()[:-20])
    assert "manifest.json is damaged" in night.run(expect=1).err
    assert night.shown() == before and night.last_record()["status"] == "failed"


def test_one_courses_failure_costs_the_others_nothing(night, monkeypatch):
    before = night.shown()
    night.toggle()
    unlucky = night.targets[0].rows("course")[1]["course"]
    describe = workers.describe

    def stumble(*arguments):
        if unlucky in Courses.from_bundles(*arguments).info["id"].tolist():
            raise ValueError("odd data")
        return describe(*arguments)

    monkeypatch.setattr(workers, "describe", stumble)
    assert f"Course {unlucky} failed, and keeps its last results: ValueError: odd data" in night.run(expect=1).out
    assert {course for (place, course), rows in night.shown().items() if rows == before[place, course]} == {unlucky}
    assert [results.rows("run")[-1]["status"] for results in night.targets] == ["partial", "partial"]
