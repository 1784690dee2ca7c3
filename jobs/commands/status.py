"""`studylens status`."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

from typer import Exit, Option

from studylens.jobs.commands.options import MoodleOption, PrefixOption, WorkspaceOption

if TYPE_CHECKING:
    from studylens.jobs.settings import Settings

STALE_HOURS = 36


def command(
    workspace: WorkspaceOption = None,
    moodle: MoodleOption = None,
    prefix: PrefixOption = None,
    limit: Annotated[int, Option(min=1, help="How many runs to show")] = 10,
    check: Annotated[
        bool, Option("--check", help=f"Exit 1 unless the last run was ok, within {STALE_HOURS} hours")
    ] = False,
) -> None:
    """Show the recent runs, newest first."""
    from studylens.jobs.settings import load_settings

    settings = load_settings(workspace=workspace, moodle=moodle, prefix=prefix)
    runs = _runs(settings, from_moodle=moodle is not None)[::-1]
    zone = ZoneInfo(settings.timezone) if settings.timezone else None
    print(f"{'started':<23}{'status':<9}{'took':>9}{'courses':>9}{'students':>10}  message" if runs else "No run yet.")
    for run in runs[:limit]:
        started = f"{datetime.fromtimestamp(run['timestarted']).astimezone(zone):%Y-%m-%d %H:%M %Z}"
        took = f"{run['timefinished'] - run['timestarted']:,} s" if run["timefinished"] else ""
        counts = run["summary"] or {}
        courses, students = (f"{counts[key]:,}" if key in counts else "" for key in ("courses", "students"))
        print(f"{started:<23}{run['status']:<9}{took:>9}{courses:>9}{students:>10}  {run['message'] or ''}".rstrip())
    last = next((run for run in runs if run["status"] not in ("running", "refused")), None)
    if check and not (last and last["status"] == "ok" and last["timefinished"] > time.time() - STALE_HOURS * 3600):
        raise Exit(1)


def _runs(settings: "Settings", from_moodle: bool) -> list[dict[str, Any]]:
    """The workspace's record is the fuller one: it also has the nights when the database was down."""
    from filelock import FileLock

    from studylens.jobs.moodle.host_database import HostDatabase
    from studylens.jobs.workspace.folder import Workspace
    from studylens.plugin.results.database import Results

    if settings.moodle and (from_moodle or Workspace(settings.workspace).site is None):
        host = HostDatabase(settings)
        if host.installed:
            return _with_the_dead(host.results.rows, host.lock)
    workspace = Workspace.open(settings.workspace)
    lock = FileLock(workspace.path / "lock", timeout=0)
    return _with_the_dead(Results.workspace(workspace.results_path).rows, lambda: lock)


def _with_the_dead(
    rows: Callable[[str], list[dict[str, Any]]], lock: Callable[[], AbstractContextManager[Any]]
) -> list[dict[str, Any]]:
    """A run that is marked as running while nobody holds the lock was killed."""
    from filelock import Timeout

    from studylens.jobs.workspace.folder import BusyError
    from studylens.plugin.results.database import STOPPED

    runs = rows("run")
    if any(run["status"] == "running" for run in runs):
        with suppress(BusyError, Timeout, OSError), lock():  # a read-only workspace cannot be asked
            return [run | STOPPED if run["status"] == "running" else run for run in rows("run")]
    return runs
