"""The nightly service.

Each run is a process of its own, so its memory goes back to the server by day, and its death is not the service's.
"""

import logging
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy.exc import SQLAlchemyError

from studylens.ingest.errors import InputError
from studylens.jobs.failures import explain
from studylens.jobs.moodle.host_database import HostDatabase, check_rights
from studylens.jobs.pipeline.records import own_record
from studylens.jobs.schedule_times import Nightly
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace

RETRY_SECONDS = (60, 300, 900, 3600, 7200, 14_400)
_SECONDS_TO_STOP = 20
_DONE = ("ok", "partial")
log = logging.getLogger(__name__)


class Service:
    def __init__(
        self, settings: Settings, paths: Sequence[Path] = (), retries: Sequence[float] = RETRY_SECONDS
    ) -> None:
        self.settings, self.paths, self.retries = settings, paths, retries
        self.stopping = threading.Event()
        self.scheduler = BackgroundScheduler(
            timezone=settings.timezone,
            executors={"default": ThreadPoolExecutor(1)},
            # However late the machine wakes, the nights that it slept through are made up by one run.
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )
        self.nightly = Nightly(settings.at, self.scheduler.timezone)

    def serve(self) -> None:
        """Run until `stopping` is set."""
        log.info("Running every night at %s, %s time", f"{self.settings.at:%H:%M}", self.scheduler.timezone)
        self.scheduler.add_job(self.attempt, self.nightly)
        self.scheduler.add_job(self.attempt)  # at once, in case last night was missed
        self.scheduler.start()
        while not self.stopping.wait(30):
            # The scheduler sleeps by a timer that takes no notice of the clock being set, or of a suspended machine.
            self.scheduler.wakeup()
        # Waiting here would hold a lock that a failing attempt needs. Python waits for the attempt before it exits.
        self.scheduler.shutdown(wait=False)

    def attempt(self, failures: int = 0) -> None:
        """Do the last night's run, unless it has been done."""
        if self.stopping.is_set():
            return
        if self._done() or self._run():
            log.info("Up to date. The next run is at %s", f"{self._upcoming():%Y-%m-%d %H:%M %Z}")
        elif failures < len(self.retries) and not self.stopping.is_set():
            again = datetime.now(UTC) + timedelta(seconds=self.retries[failures])
            log.info("Trying again at %s", f"{again.astimezone(self.scheduler.timezone):%H:%M}")
            self.scheduler.add_job(
                self.attempt, "date", [failures + 1], run_date=again, id=f"retry {failures}", replace_existing=True
            )

    def _upcoming(self) -> datetime:
        return self.nightly.get_next_fire_time(None, datetime.now(UTC)).astimezone(self.scheduler.timezone)

    def _done(self) -> bool:
        now = datetime.now(UTC)
        # A run with --as-of publishes nothing in Moodle, and is told apart by that date.
        dated_by = ["timestarted", "asof"] if self.settings.moodle else ["timestarted"]
        due = self.nightly.last_due(now).timestamp()

        def has_the_night(runs: Sequence[dict[str, Any]]) -> bool:
            tonight = [
                run for run in runs if due <= run["timestarted"] <= now.timestamp() and run["status"] != "refused"
            ]
            return (
                bool(tonight)
                and tonight[-1]["status"] in _DONE
                and any(run["status"] in _DONE and all(due <= (run[key] or 0) for key in dated_by) for run in tonight)
            )

        try:
            return all(map(has_the_night, self._records()))
        except (OSError, SQLAlchemyError, InputError):  # the run will meet the same fault, and report it properly
            return False

    def _records(self) -> Iterator[Sequence[dict[str, Any]]]:
        """The runs that each place knows of. An upgraded workspace, or a reinstalled plugin, knows of none."""
        results = own_record(Workspace(self.settings.workspace))
        yield results.rows("run") if results else []
        if self.settings.moodle:
            host = HostDatabase(self.settings)
            try:
                if host.installed:
                    check_rights(host.engine, host.prefix)
                    yield host.results.rows("run")
            finally:
                host.engine.dispose()

    def _run(self) -> bool:
        log.info("Starting a run")
        arguments = self.settings, self.paths, int(self._upcoming().timestamp())
        child = multiprocessing.get_context("spawn").Process(target=_one_run, args=arguments)
        child.start()
        while child.is_alive() and not self.stopping.is_set():
            child.join(0.5)
        child.terminate()
        child.join(_SECONDS_TO_STOP)
        child.kill()
        child.join()
        if child.exitcode and child.exitcode < 0 and not self.stopping.is_set():
            log.error(
                "The run was killed by signal %s; if memory ran out, lower the memory_mb setting", -child.exitcode
            )
        return child.exitcode == 0


def _one_run(settings: Settings, paths: Sequence[Path], next_run: int) -> None:
    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends one, and the service another
        logging.disable()  # else a library that is interrupted logs it as a fault of its own
        raise SystemExit

    def stop_again(lost: "sys.UnraisableHookArgs") -> None:
        """A stop that lands in a callback of the garbage collector is dropped there, and the run would go on."""
        if lost.exc_type is SystemExit:
            signal.signal(signal.SIGALRM, stop)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        else:
            sys.__unraisablehook__(lost)

    sys.unraisablehook = stop_again
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the service too, which then stops us
    signal.signal(signal.SIGTERM, stop)
    started = time.monotonic()
    try:
        from studylens.jobs.pipeline.run import run

        summary = run(settings, paths, next_run=next_run)
    except BaseException as error:
        sys.exit(f"The run failed: {explain(error)}")
    counts = "courses: {courses:,}, students: {students:,}".format_map(summary.record)
    ended = f"The run ended {summary.status} after {time.monotonic() - started:.0f} s ({counts})"
    print(*summary.notes, *filter(None, [summary.message]), ended, sep="\n", flush=True)
    sys.exit(summary.status == "failed")
