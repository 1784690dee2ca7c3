"""Choosing what to evaluate on: plain tables, files of courses, or the workspace."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.sources.oulad import read_demographics
from studylens.ingest.store import Store
from studylens.jobs.evaluate.risk.courses import evaluate_courses
from studylens.jobs.evaluate.risk.findings import Findings
from studylens.jobs.evaluate.risk.groups import read_groups
from studylens.jobs.evaluate.risk.tables import evaluate_table, plain_tables
from studylens.jobs.evaluate.risk.terms import Finished, divide, finished_terms, training_rows
from studylens.jobs.evaluate.scratch import ingested
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import FILES, Workspace
from studylens.jobs.workspace.risk_archive import Archive
from studylens.models.risk.starter import fit_starter

USUAL_DAYS = (13, 27, 55, 130)
_OULAD_CREDIT = (
    "Fitted on the Open University Learning Analytics Dataset: Kuzilek, Hlosta and Zdrahal (2017), "
    "Scientific Data 4, 170171, CC BY 4.0."
)


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    train: Sequence[str]
    test: Sequence[str]
    days: Sequence[int]
    ignore: Sequence[str]
    refit_starter: Path | None
    groups: Path | None


def evaluate(request: Request, settings: Settings, progress: Callable[[str], None]) -> Findings:
    findings = Findings()
    if tables := plain_tables(request.paths):
        if request.train or request.test or request.days or request.refit_starter or request.groups:
            raise InputError("--train, --test, --day, --groups and --refit-starter are for courses, not for a table")
        for path, table in tables.items():
            progress(f"Evaluating {path.name}")
            evaluate_table(path, table, settings, request.ignore, findings, named=len(tables) > 1)
        return findings
    if request.ignore:
        raise InputError("--ignore names columns of a plain table, and none was given")
    days = sorted(set(request.days or USUAL_DAYS))
    groups = read_groups(request.groups) if request.groups else None
    terms, demographics = _read(request.paths, days, settings, progress)
    if not terms:
        lack = "no finished course has results for most of its students, so there is nothing to evaluate"
        if request.paths:
            raise InputError(f"{request.paths[0]}: {lack}")
        findings.say(f"Too little data: {lack}.")
        return findings
    train, test = divide(terms, request.train, request.test)
    if request.refit_starter:
        _refit_starter(
            train if request.train or request.test else terms, request.refit_starter, demographics is not None
        )
        findings.say(f"The starter ranking's weights are in {request.refit_starter}")
    else:
        evaluate_courses(train, test, days, demographics if groups is None else groups, settings, findings, progress)
    return findings


def _read(
    paths: Sequence[Path], days: Sequence[int], settings: Settings, progress: Callable[[str], None]
) -> tuple[list[Finished], pd.DataFrame | None]:
    if not paths:
        workspace = Workspace.open(settings.workspace)
        with workspace.locked():
            store = workspace.store()
            now = _end_of_files(store) if workspace.site == FILES else int(time.time())
            return finished_terms(store, now, days, Archive(workspace.training_dir), progress), None
    progress("Reading")
    with ingested(paths, settings) as store:
        terms = finished_terms(store, _end_of_files(store), days, None, progress)
        is_oulad = store.frame("courses")["source"].eq("oulad").any()
    return terms, read_demographics(paths) if is_oulad else None


def _end_of_files(store: Store) -> int:
    """OULAD says itself which results are final, even where its clicks stop short of the end."""
    ends = store.frame("courses").query("source == 'oulad'")["end"].dropna()
    return int(max([store.last_event or 0, *ends]))


def _refit_starter(terms: Sequence[Finished], path: Path, from_oulad: bool) -> None:
    if not terms:
        raise InputError("--test matches every finished course, which leaves none to fit on")
    content = {
        **({"credit": _OULAD_CREDIT} if from_oulad else {}),
        "courses": sorted(term.entry.course for term in terms),
        "weights": fit_starter(training_rows(terms)),
    }
    try:
        path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
