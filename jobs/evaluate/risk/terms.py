"""Finished runs to evaluate on, and their division into training and test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from studylens.ingest.errors import InputError
from studylens.ingest.features.risk.snapshots import closed, describe_run
from studylens.ingest.store import Store
from studylens.jobs.pipeline.extract import head
from studylens.jobs.pipeline.extracts import Extracts, as_tables
from studylens.jobs.pipeline.steps.risk.joining import Snapshots
from studylens.jobs.workspace.risk_archive import Archive, Entry, as_training, training_runs


@dataclass(frozen=True)
class Finished:
    entry: Entry
    name: str
    training: pd.DataFrame
    """The rows that a nightly run would learn from."""
    snapshots: pd.DataFrame
    """The class on the days asked for."""

    def matches(self, globs: Sequence[str]) -> bool:
        names = self.entry.course.casefold(), self.name.casefold()
        return any(fnmatchcase(name, glob.casefold()) for name in names for glob in globs)


def finished_runs(
    store: Store, now: int, days: Sequence[int], archive: Archive | None, progress: Callable[[str], None]
) -> list[Finished]:
    """The store's runs that have results, and the archive's that are no longer in the store."""
    described, names = {}, {}
    for course_id in store.course_ids():
        progress(f"Working out features: {course_id}")
        course = store.course(course_id, now)
        if not course.span.finished and not np.isnan(course.outcomes["passed"]).all():
            course = closed(course) or course  # a log that stops when teaching does, with its grade sheet
        names[course_id] = course.info["name"] or course_id
        described[course_id] = as_tables(course_id, describe_run(course, days) | {"course": head(course)})
    if not described:
        return []
    extracts = Extracts(described)
    snapshots = Snapshots(extracts)
    asked = snapshots.where(extracts, pc.field("day").isin(days))
    runs = [
        Finished(entry, names[entry.course], training, asked[asked["run"] == entry.course])
        for entry, training in training_runs(snapshots, extracts)
    ]
    if archive is None:
        return runs
    for held in [entry for entry in archive.entries if entry.course in names]:
        same = [run for run in runs if held in archive.overlapping(run.entry.course, run.entry.start, run.entry.end)]
        if all(held.knows_more_than(run.entry) for run in same):
            kept = archive.read([held])
            runs = [run for run in runs if not any(run is other for other in same)]
            runs.append(Finished(held, names[held.course], kept, kept[kept["day"].isin(days)]))
    return runs


def divide(runs: list[Finished], train: Sequence[str], test: Sequence[str]) -> tuple[list[Finished], list[Finished]]:
    """Whichever side is not named is the rest. If neither is, the third that began last is the test."""
    for option, globs in (("--train", train), ("--test", test)):
        if unmatched := [glob for glob in globs if not any(run.matches([glob]) for run in runs)]:
            known = ", ".join(run.entry.course for run in runs[:20])
            raise InputError(f"{option} {unmatched[0]}: matches no finished course with results; there are {known}")
    if not train and not test:
        cut = sorted(run.entry.start for run in runs)[len(runs) * 2 // 3]
        return [run for run in runs if run.entry.start < cut], [run for run in runs if run.entry.start >= cut]
    if both := [run for run in runs if run.matches(train) and run.matches(test)]:
        raise InputError(f"{both[0].entry.course} matches both --train and --test")
    learnt = [run for run in runs if (run.matches(train) if train else not run.matches(test))]
    tested = [run for run in runs if (run.matches(test) if test else not run.matches(train))]
    return learnt, tested


def training_rows(runs: Sequence[Finished]) -> pd.DataFrame:
    return as_training([(run.entry, run.training) for run in runs])
