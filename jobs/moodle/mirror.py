"""Brings a workspace's store up to date from a Moodle database."""

import logging
import shutil
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from zoneinfo import ZoneInfo

import pyarrow as pa

from studylens.ingest.batch import Batch
from studylens.ingest.course.courses import Courses
from studylens.ingest.memory import give_memory_back
from studylens.ingest.sources.moodle.database.courses import WORK_TABLES
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.people import deleted_users
from studylens.ingest.sources.moodle.database.reader import read_moodle, site_timezone
from studylens.ingest.store import DamagedStoreError, Store
from studylens.ingest.store.erasures import Erasure
from studylens.ingest.store.rows import merge
from studylens.ingest.tables import DAY
from studylens.jobs.moodle.choices import Choices
from studylens.jobs.pipeline.steps.risk.resets import keep_before_reset
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results

log = logging.getLogger(__name__)


def mirror_moodle(
    db: Database,
    choices: Choices,
    workspace: Workspace,
    files: Batch,
    settings: Settings,
    now: int,
    summary: Summary,
    accept_losses: bool,
) -> None:
    store, batch = workspace.store(), Batch(Path(mkdtemp(dir=files.folder)), files.progress, on_disk=WORK_TABLES)
    if damaged := store.drop_damaged():
        summary.notes.append(f"The store had damaged files of {len(damaged)} course(s), and was read again in full.")
    erase(workspace, store, [*choices.erasures, *deleted_users(db)])
    last_night = store.state.get("read_at", 0)
    erased = {course for _, course, until in choices.erasures if (until or 0) >= last_night}
    options = replace(settings.read_options(), timezone=settings.timezone or site_timezone(db))
    mirror = read_moodle(db, store, batch, options, now, choices.courses, lambda each: accept_losses or each in erased)
    choices.add_to(batch)
    _keep_terms_that_were_reset(store, batch.arrow("courses"), workspace, settings)
    batch.progress("Storing")
    give_memory_back()
    not_in_log = store.commit_mirror(batch, mirror, supplied=files)
    shutil.rmtree(batch.folder)
    summary.tallies += batch.tallies
    summary.notes += batch.notes
    summary.erased_events, summary.doubts = batch.erased_events, dict(mirror.doubts)
    lifetime = int(db.config.get("loglifetime", 0)) * DAY
    if len(lost := not_in_log[not_in_log > (now - lifetime if lifetime else 0)]):
        last = datetime.fromtimestamp(lost.max(), ZoneInfo(options.timezone))
        summary.warnings.append(
            f"Moodle's log has been emptied or cut: it no longer has {len(lost):,} clicks that it had, the last from"
            f" {last:%Y-%m-%d}. StudyLens keeps its own copy of them, and goes on reading."
        )


def erase(workspace: Workspace, store: Store, requests: Iterable[Erasure]) -> None:
    """Results go first: were the run killed in between, the store would still show the request as new."""
    if new := store.unerased(requests):
        shutil.rmtree(workspace.cache_dir, ignore_errors=True)
        results = Results.workspace(workspace.results_path)
        known = {*store.arrow("enrolments")["learner"].to_pylist(), *results.learners()}
        for learner, course, _ in new:
            if learner is None and course is not None:
                results.remove_course(course)
            elif learner is not None and learner in known:
                results.erase(learner, course)
        store.erase_all(new)


def _keep_terms_that_were_reset(store: Store, courses: pa.Table, workspace: Workspace, settings: Settings) -> None:
    """A reset wipes grades and enrolments in Moodle, so last term can be learnt from only as it was stored."""
    before = {row["course"]: row["reset"] for row in store.arrow("courses").to_pylist()}
    for row in merge("courses", courses).to_pylist():
        if row["reset"] and row["course"] in before and row["reset"] > (before[row["course"]] or 0):
            try:
                old_term = Courses.from_store(store, [row["course"]], row["reset"] - 1, settings.visit_gap * 60)
                keep_before_reset(old_term, workspace)
            except (DamagedStoreError, ValueError, KeyError):
                log.warning("The term of course %s before its reset could not be kept for training", row["course"])
