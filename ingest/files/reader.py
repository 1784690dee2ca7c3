"""The interface between the search for files and the module that reads each source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from studylens.ingest.batch import Batch, ReadOptions, Tally
from studylens.ingest.files.file import File

T = TypeVar("T")
ALREADY_READ = "already read from another file"
VOIDS, VOIDED = "voids another statement", "voided"
NO_FAULT = (ALREADY_READ, VOIDS, VOIDED)
"""The reasons for which a file may keep no row and still be no error."""


class Stage(IntEnum):
    """Every folder's files of one stage are read before any of the next."""

    LOGS = auto()
    SHEETS = auto()
    QUESTIONNAIRES = auto()
    METADATA = auto()


@dataclass(eq=False)
class _Shared:
    _state: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def state(self, make: Callable[[], T]) -> T:
        """What readers share here: the one instance of a class, made at its first use."""
        if make not in self._state:
            self._state[make] = make()
        return self._state[make]


@dataclass(eq=False)
class Folder(_Shared):
    """A directory, an archive, a directory in an archive, or those files of one directory that the user named."""

    name: str
    parent: "Folder | None" = None
    files: list[File] = field(default_factory=list)
    """While readers make their claims, only the files that none has claimed yet."""
    below: dict[str, File] = field(default_factory=dict)
    """Every file here or deeper, by relative POSIX path. Archives among them are still packed."""
    is_archive: bool = False
    courses: list[str] = field(default_factory=list)
    """Ids of the courses whose logs lie here. Readers of logs add to it, so that LOM records can find their course."""

    def lineage(self) -> "list[Folder]":
        """This folder, then those around it."""
        return [self, *(self.parent.lineage() if self.parent else [])]


@dataclass(eq=False)
class Ingestion(_Shared):
    """The reading of all the files that one run was given."""

    batch: Batch
    options: ReadOptions
    scratch: Path
    stored: Callable[[str], pd.DataFrame] | None = None
    """Gives a table as earlier runs have left it."""
    pardoned: list[Tally] = field(default_factory=list)
    """Files that may yield nothing so long as others do: one bad record among many, or a log's quiet hour."""


@dataclass(frozen=True)
class Reader:
    """A source's module holds one of these as `READER`."""

    what: str
    """With its article: "a Moodle log"."""
    stage: Stage
    claim: Callable[[Folder], list[File]]
    """Which of `folder.files` are this source's. A unit of many files may also claim from `folder.below`."""
    read: Callable[[list[File], Folder, Ingestion], None]
    """Read one folder's claimed files. Make a `batch.tally(file.name, ...)` for each file or unit."""
    finish: Callable[[Ingestion], None] = lambda _: None
    """Called after the stage, if the reader read anything. Then a tally that has kept nothing is an error."""
    settings_file: str | None = None
    """The name of a file that speaks for those beside it, and so is read even when only they are named."""


def each(recognises: Callable[[File], bool]) -> Callable[[Folder], list[File]]:
    """The claim of a source whose files are recognised one by one."""
    return lambda folder: [file for file in folder.files if recognises(file)]
