"""A SCORM, IMS or Common Cartridge package's records, in its manifest or in files that it points to."""

import io
from collections.abc import Callable
from dataclasses import replace

from studylens.ingest.batch import Batch, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files.file import File
from studylens.ingest.sources.lom.document import Document, read_document
from studylens.ingest.sources.lom.record import Record, whole_package

MANIFEST = "imsmanifest.xml"


def gather(
    file: File, beside: Callable[[str], File | None], batch: Batch, tally: Tally
) -> tuple[Document, list[Record]]:
    """A file's document, and its records together with those that it points to."""
    document = _counted(file, batch, tally)
    records = list(document.records)
    for path, scope in document.pointers.items():
        if (other := None if path.startswith(("/", "../")) else beside(path)) is None:
            tally.drop("in a file that the package lacks")
            batch.notes.append(f"{file.name} points to {path}, which is not in the package")
        else:
            records += [replace(record, scope=scope) for record in _counted(other, batch, tally).records]
    return document, records


def _counted(file: File, batch: Batch, tally: Tally) -> Document:
    document = read_document(file)
    if document.faults and file.named and not document.records:
        line, cause = document.faults[0]
        raise file.error(f"is not well-formed XML: {cause}", line)
    for line, cause in document.faults:
        batch.notes.append(f"{file.name}, line {line}: left out a record that is not well-formed XML: {cause}")
        tally.drop(f"not well-formed XML at line {line}" if len(document.faults) == 1 else "not well-formed XML")
    if document.damage:
        line, cause = document.damage
        batch.notes.append(
            f"{file.name}, line {line}: not well-formed XML, so only the records in it were read: {cause}"
        )
    tally.kept += len(document.records)
    tally.drop("deleted from the repository", document.withdrawn)
    return document


def read_package_lom(
    open_file: Callable[[str], bytes | None], course: str, object: str, batch: Batch, tally: Tally
) -> None:
    """Give an activity the record of its package. `open_file` takes a path inside the package, with no leading slash.

    A teacher's broken package must not stop a site's run, so every fault is counted and noted, never raised.
    """

    def member(path: str) -> File | None:
        content = open_file(path)
        name = f"{path} of activity {object} in course {course}"
        return None if content is None else File(name, lambda: io.BytesIO(content), batch.folder)

    try:
        manifest = member(MANIFEST)
        if manifest is None:
            tally.drop("the package's manifest is missing")
            return
        before = tally.read
        _, records = gather(manifest, member, batch, tally)
    except InputError as error:
        tally.drop("past a limit")
        batch.notes.append(str(error))
        return
    if records:
        batch.add("lom", [whole_package(records).activity_row(course, object)])
    elif tally.read == before:
        tally.drop("the package has no LOM record")
