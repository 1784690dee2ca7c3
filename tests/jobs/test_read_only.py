"""A workspace that cannot be written to, and settings as people type them."""

import gc
import shutil
import subprocess

import pytest

from studylens.jobs.failures import explain
from studylens.jobs.settings import load_settings
from studylens.jobs.simulate import Site, Spec, write_database
from support.cli import studylens
from support.servers import AS_ROOT


@pytest.fixture
def disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if not AS_ROOT or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("state", ["read-only", "full"])
def test_every_command_works_or_says_why_not(disk, tmp_path, state):
    url = f"sqlite:///{tmp_path / 'moodle.db'}"
    write_database(Site(Spec(courses=1, enrolments=8)), url)
    workspace = ["--workspace", disk / "workspace"]
    site = ["--moodle", url, *workspace]
    studylens("run", "--quick", *site)

    def spoil():
        if state == "full":
            with (disk / "filler").open("ab") as filler:
                filler.write(bytes(shutil.disk_usage(disk).free))
        else:
            gc.collect()  # commands run in this process here, and a file left open would keep the disk busy
            subprocess.run(["mount", "-o", "remount,ro", disk], check=True)

    shutil.rmtree(disk / "workspace/cache")  # or a command could make room by deleting it
    spoil()
    assert " ok " in studylens("status", *workspace).out
    assert len(studylens("export", "features", *workspace).out.splitlines()) > 1
    for command in (
        ["run", *site],
        ["run", "--dry-run", *site],
        ["run", "--moodle", url, "--workspace", disk / "new"],
        ["forget", "5", *workspace],
        ["doctor", *site],
        ["export", "lom", "--output", disk / "lom", *workspace],
        ["simulate", disk / "simulated", "--courses", "1", "--enrolments", "8"],
    ):
        spoil()
        outcome = studylens(*command, expect=2 if command[0] == "simulate" else 1)
        said = outcome.out + outcome.err
        assert f"is {state}" in said and "Errno" not in said and "Error" not in said, command


def test_a_file_of_another_user_is_named_without_an_errno():
    said = explain(PermissionError(13, "Permission denied", "w/workspace.json"))
    assert said == "w/workspace.json: this user has no permission; run the command as the file's owner"


@pytest.mark.parametrize(("typed", "zone"), [("utc", "UTC"), ("Utc", "UTC"), ("AMERICA/new york", "America/New_York")])
def test_a_time_zone_in_any_letter_case(typed, zone):
    assert load_settings(timezone=typed).timezone == zone
