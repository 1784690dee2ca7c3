"""IEEE LOM records: loose, harvested or in packages."""

from functools import partial

import numpy as np

from studylens.ingest.files.file import File
from studylens.ingest.files.ids import Seen, event_ids
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage
from studylens.ingest.sources.lom.activities import Loose
from studylens.ingest.sources.lom.document import Document, holds_records, is_manifest, read_document
from studylens.ingest.sources.lom.links import LINKS_FILE, Found, link_records
from studylens.ingest.sources.lom.package import gather, read_package_lom
from studylens.ingest.sources.lom.record import Record, whole_package

__all__ = ["READER", "read_package_lom"]


def _by_path(folder: Folder) -> dict[str, File]:
    # Packages made on Windows point to their files in any letter case.
    return {path.casefold(): file for path, file in folder.below.items()}


def _claim(folder: Folder) -> list[File]:
    claimed = [file for file in folder.files if file.basename == LINKS_FILE or is_manifest(file) or holds_records(file)]
    for manifest in [file for file in claimed if is_manifest(file)]:
        document, by_path = read_document(manifest), _by_path(folder)
        paths = [*document.pointers, *sorted(document.contents)]
        claimed += [by_path[path.casefold()] for path in paths if path.casefold() in by_path]
    return list(dict.fromkeys(claimed))


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    by_path, pointed_to = _by_path(folder), set()

    def beside(manifest: File, path: str) -> File | None:
        file = by_path.get(path.casefold()) or _on_disk(manifest, path)
        pointed_to.add(file)
        return file

    for file in sorted(files, key=lambda file: not is_manifest(file)):
        if file.basename == LINKS_FILE:
            ingestion.state(Found).link_files.append((file, folder))
        elif file not in pointed_to and (is_manifest(file) or holds_records(file)):
            tally = ingestion.batch.tally(file.name, "LOM records")
            document, records = gather(file, partial(beside, file), ingestion.batch, tally)
            if not tally.read:
                tally.drop("it holds no LOM record")
            if not file.named:
                ingestion.pardoned.append(tally)
            _keep(document, records, file, folder, ingestion.state(Found))


def _keep(document: Document, records: list[Record], file: File, folder: Folder, found: Found) -> None:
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


READER = Reader("a LOM record or package", Stage.METADATA, _claim, _read, link_records, LINKS_FILE)
