"""LOM records inside the SCORM and IMS packages of a Moodle, whose bytes are in its data directory."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from studylens.ingest.batch import Batch, Tally
from studylens.ingest.sources.lom import read_package_lom
from studylens.ingest.sources.moodle.database.activities import content_files
from studylens.ingest.sources.moodle.database.database import Database


def read_packages(db: Database, courses: Sequence[int], data: Path, batch: Batch, tally: Tally) -> None:
    files = sorted(content_files(db, courses, "mod_scorm", "mod_imscp"), key=lambda file: file.module)
    for (course, module), own in groupby(files, key=lambda file: (file.course, file.module)):
        hashes = {(file.filepath + file.filename).lstrip("/"): file.contenthash for file in reversed(list(own))}
        read_package_lom(partial(_content, data, hashes), str(course), str(module), batch, tally)


def _content(data: Path, hashes: dict[str, str], name: str) -> bytes | None:
    digest = hashes.get(name, "")
    path = data / "filedir" / digest[:2] / digest[2:4] / digest
    return path.read_bytes() if digest.isalnum() and path.is_file() else None
