"""IEEE LOM records: loose, harvested or in packages."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from studylens.ingest.files.file import File
from studylens.ingest.files.ids import Seen, event_ids
from studylens.ingest.files.reader import Folder, Reader, Run, Stage
from studylens.ingest.sources.lom.activities import Activities, Activity, Evidence, Loose, teachers_ties
from studylens.ingest.sources.lom.document import Document, holds_records, is_manifest, read_document
from studylens.ingest.sources.lom.package import gather, read_package_lom
from studylens.ingest.sources.lom.record import Record, whole_package

__all__ = ["READER", "read_package_lom"]
_TIES = "lom.toml"
_NO_COURSE = "lom"


@dataclass
class _Found:
    records: dict[Loose, str | None] = field(default_factory=dict)
    """With the id that each is stored under while it is tied to no activity; a package as a whole has none."""
    tie_files: list[tuple[File, Folder]] = field(default_factory=list)


def _by_path(folder: Folder) -> dict[str, File]:
    # Packages made on Windows point to their files in any letter case.
    return {path.casefold(): file for path, file in folder.below.items()}


def _claim(folder: Folder) -> list[File]:
    claimed = [file for file in folder.files if file.basename == _TIES or is_manifest(file) or holds_records(file)]
    for manifest in [file for file in claimed if is_manifest(file)]:
        document, by_path = read_document(manifest), _by_path(folder)
        paths = [*document.pointers, *sorted(document.contents)]
        claimed += [by_path[path.casefold()] for path in paths if path.casefold() in by_path]
    return list(dict.fromkeys(claimed))


def _read(files: list[File], folder: Folder, run: Run) -> None:
    by_path, pointed_to = _by_path(folder), set()

    def beside(manifest: File, path: str) -> File | None:
        file = by_path.get(path.casefold()) or _on_disk(manifest, path)
        pointed_to.add(file)
        return file

    for file in sorted(files, key=lambda file: not is_manifest(file)):
        if file.basename == _TIES:
            run.state(_Found).tie_files.append((file, folder))
        elif file not in pointed_to and (is_manifest(file) or holds_records(file)):
            tally = run.batch.tally(file.name, "LOM records")
            document, records = gather(file, partial(beside, file), run.batch, tally)
            if not tally.read:
                tally.drop("it holds no LOM record")
            if not file.named:
                run.pardoned.append(tally)
            _keep(document, records, file, folder, run.state(_Found))


def _keep(document: Document, records: list[Record], file: File, folder: Folder, found: _Found) -> None:
    package = None
    if document.is_manifest and records:
        package = Loose(whole_package(records), folder, file.name, tuple(document.titles))
        found.records[package] = None
    fingerprints = np.array([record.fingerprint for record in records], np.int64)
    for record, id in zip(records, event_ids(fingerprints, Seen().add(fingerprints)), strict=True):
        found.records[Loose(record, folder, file.name if len(records) == 1 else None, package=package)] = f"lom-{id:x}"


def _on_disk(manifest: File, path: str) -> File | None:
    """A manifest named on its own still has its package around it."""
    if not (manifest.named and manifest.path):
        return None
    root = manifest.path.parent
    target = root / path
    if "\0" in path or not target.is_file() or not target.resolve().is_relative_to(root.resolve()):
        return None
    return File.on_disk(str(target), target, manifest.scratch)


def _tie(run: Run) -> None:
    found, activities = run.state(_Found), Activities(run.batch.frame("objects"))
    if not activities and run.stored_objects:
        stored = run.stored_objects()
        activities = Activities(stored[stored["course"] != _NO_COURSE], whole_site=True)
    best: dict[Activity, tuple[Evidence, Loose]] = {}
    for loose in found.records:
        evidence, described = activities.described_by(loose)
        for activity in described:
            if activity not in best or evidence > best[activity][0]:
                best[activity] = evidence, loose
    asked = []
    for file, folder in found.tie_files:
        ties = teachers_ties(file, folder, list(found.records), activities)
        run.batch.tally(file.name, "ties of LOM records").kept = len(ties)
        asked += ties
    moved = {loose.record.fingerprint for loose, _ in asked}
    best = {activity: tie for activity, tie in best.items() if tie[1].record.fingerprint not in moved}
    best |= {activity: (Evidence.TEACHER, loose) for loose, activity in asked}
    run.batch.add("lom", [loose.record.activity_row(*activity) for activity, (_, loose) in best.items()])
    tied = {loose.record.fingerprint for _, loose in best.values()}
    untied = {
        id: loose
        for loose, id in found.records.items()
        if id
        and loose.record.fingerprint not in tied
        and not (loose.package and loose.package.record.fingerprint in tied)
    }
    if untied:
        _set_apart(untied, run)
        example = next(iter(untied.values()))
        name = example.path or next(iter(example.record.titles), example.folder.name)
        run.batch.notes.append(
            f"LOM records that match no activity: {len(untied):,}, such as {name}. A {_TIES} can tie them"
        )


def _set_apart(untied: dict[str, Loose], run: Run) -> None:
    """In a course of their own, they are classified like any material."""
    rows = [loose.record.row(_NO_COURSE, id, id) for id, loose in untied.items()]
    run.batch.add("courses", [{"course": _NO_COURSE, "name": "LOM records of no course", "source": "lom"}])
    run.batch.add(
        "objects",
        [{name: row[name] for name in ("course", "object", "title")} | {"module": "resource"} for row in rows],
    )
    run.batch.add("lom", rows)


READER = Reader("a LOM record or package", Stage.METADATA, _claim, _read, _tie, _TIES)
