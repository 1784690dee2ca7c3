"""Finished terms to evaluate on, and their division into training and test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd
import pyarrow.compute as pc

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.fates import closed
from studylens.ingest.errors import InputError
from studylens.ingest.features.risk.snapshots import describe_terms
from studylens.ingest.store import Store
from studylens.jobs.pipeline.extract import heads
from studylens.jobs.pipeline.extracts import Described, Extracts, as_tables
from studylens.jobs.pipeline.steps.risk.joining import Snapshots, training_terms
from studylens.jobs.pipeline.workers import parts_of
from studylens.jobs.workspace.risk_archive import Archive, Entry, as_training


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


def finished_terms(
    store: Store, now: int, days: Sequence[int], archive: Archive | None, progress: Callable[[str], None]
) -> list[Finished]:
    """The store's terms that have results, and the archive's that are no longer in the store."""
    described = []
    for part in parts_of(store, store.course_ids()):
        progress(f"Working out features: {part[0]}")
        courses = Courses.from_store(store, part, now)
        # A log that stops when teaching does, with its grade sheet.
        courses = closed(courses, courses.per_course(courses.students, courses.outcomes.students["passed"].notna()) > 0)
        described.append(
            Described(
                part,
                as_tables(courses, describe_terms(courses.taking_part_in("risk"), days) | {"course": heads(courses)}),
            )
        )
    if not described:
        return []
    extracts = Extracts(store.course_ids(), described)
    names = extracts.frame("course").set_index("course")["name"].to_dict()
    snapshots = Snapshots(extracts)
    asked = snapshots.where(extracts, pc.field("day").isin(days))
    terms = [
        Finished(entry, names[entry.course], pd.DataFrame(training), asked[asked["term"] == entry.course])
        for entry, training in training_terms(snapshots, extracts)
    ]
    if archive is None:
        return terms
    for held in [entry for entry in archive.entries if entry.course in names]:
        same = [
            term for term in terms if held in archive.overlapping(term.entry.course, term.entry.start, term.entry.end)
        ]
        if all(held.knows_more_than(term.entry) for term in same):
            kept = archive.read([held])
            terms = [term for term in terms if not any(term is other for other in same)]
            terms.append(Finished(held, names[held.course], kept, kept[kept["day"].isin(days)]))
    return terms


def divide(terms: list[Finished], train: Sequence[str], test: Sequence[str]) -> tuple[list[Finished], list[Finished]]:
    """Whichever side is not named is the rest. If neither is, the third that began last is the test."""
    for option, globs in (("--train", train), ("--test", test)):
        if unmatched := [glob for glob in globs if not any(term.matches([glob]) for term in terms)]:
            known = ", ".join(term.entry.course for term in terms[:20])
            raise InputError(f"{option} {unmatched[0]}: matches no finished course with results; there are {known}")
    if not train and not test:
        cut = sorted(term.entry.start for term in terms)[len(terms) * 2 // 3]
        return [term for term in terms if term.entry.start < cut], [term for term in terms if term.entry.start >= cut]
    if both := [term for term in terms if term.matches(train) and term.matches(test)]:
        raise InputError(f"{both[0].entry.course} matches both --train and --test")
    learnt = [term for term in terms if (term.matches(train) if train else not term.matches(test))]
    tested = [term for term in terms if (term.matches(test) if test else not term.matches(train))]
    return learnt, tested


def training_rows(terms: Sequence[Finished]) -> pd.DataFrame:
    return as_training([(term.entry, term.training) for term in terms])
