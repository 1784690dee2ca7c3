"""Reading files, folders and archives. Each file is recognised by its content and read by its source's module."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pandas as pd

from studylens.ingest.batch import Batch, ReadOptions, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files.file import File
from studylens.ingest.files.finding import Claim, Finder, listed
from studylens.ingest.files.future import leave_out_future_events
from studylens.ingest.files.reader import NO_FAULT, Ingestion, Reader, Stage
from studylens.ingest.sources.moodle.download.assumptions import note_assumptions

_SOURCES = (
    "moodle.backup",
    "lom",
    "oulad",
    "course_toml",
    "mapped",
    "openedx",
    "xapi",
    "caliper",
    "moodle.download",
    "questionnaire",
    "grades",
)
"""In the order in which they may claim files: those surest of their own come first."""


def read_paths(
    paths: Iterable[Path], batch: Batch, options: ReadOptions, stored: Callable[[str], pd.DataFrame] | None = None
) -> None:
    """Read everything at `paths` into `batch`, or raise InputError.

    LOM records that come with no log are tied to the objects among the `stored` tables.
    """
    readers: list[Reader] = [import_module(f"{__package__}.{source}").READER for source in _SOURCES]
    with tempfile.TemporaryDirectory(dir=batch.folder, prefix=".unpacked-") as scratch, ExitStack() as opened:
        finder = Finder(readers, Path(scratch), opened)
        try:
            finder.search(map(Path, paths))
        except PermissionError as error:
            raise InputError(f"{error.filename}: you have no permission to read it") from None
        _report_unknown(finder.unknown, readers, batch)
        ingestion = Ingestion(batch, options, Path(scratch), stored)
        first_tally = len(batch.tallies)
        for stage in Stage:
            _read_stage([claim for claim in finder.claims if claim.reader.stage == stage], ingestion)
            if stage == Stage.LOGS:
                leave_out_future_events(batch, batch.tallies[first_tally:])
            pardoned = set(map(id, ingestion.pardoned))
            _require_rows(tally for tally in batch.tallies[first_tally:] if id(tally) not in pardoned)
        if not any(tally.kept for tally in batch.tallies[first_tally:]):
            _require_rows(ingestion.pardoned)
        note_assumptions(ingestion)


def _read_stage(claims: list[Claim], ingestion: Ingestion) -> None:
    for claim in claims:
        ingestion.batch.progress(f"Reading {claim.files[0].name if len(claim.files) == 1 else claim.folder.name}")
        claim.reader.read(claim.files, claim.folder, ingestion)
    for reader in dict.fromkeys(claim.reader for claim in claims):
        reader.finish(ingestion)


def _require_rows(tallies: Iterable[Tally]) -> None:
    tally = next((tally for tally in tallies if not (tally.kept or tally.left_out.keys() & NO_FAULT)), None)
    if tally is None:
        return
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in tally.left_out.most_common())
    cause = f"every row was left out ({reasons})" if reasons else "it has no rows"
    raise InputError(f"{tally.source}: read as {tally.what}, but {cause}")


def _report_unknown(files: list[File], readers: list[Reader], batch: Batch) -> None:
    for file in files:
        if file.named and not file.head_text.strip():
            raise file.error("is empty")
        if file.named:
            *sources, last = (reader.what for reader in readers)
            raise file.error(file.doubt or f"is not {', '.join(sources)} or {last}")
    if files:
        batch.notes.append(f"Skipped, as nothing that StudyLens reads: {listed(files)}")
