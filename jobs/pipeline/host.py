"""The place that a run works for: where its data comes from, and where its results go beside the workspace."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.files.repeats import refuse_repeats
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import FILES, Workspace
from studylens.plugin.results.database import Results


class Consent(NamedTuple):
    """What a person has allowed this one run to do. None of it is a setting, since it must not be left on."""

    site_moved: bool = False
    accept_losses: bool = False


class Host(Protocol):
    settings: Settings
    """Once connected, they include what the site's administrator has chosen there."""
    is_live: bool
    """Whether it has a present, and people who see each night's results. Files only have a last event."""
    lock_key: str | None
    """Once connected: the name of the lock that it holds in its database, by which the site can tell a dead run."""

    @property
    def results(self) -> Sequence[Results]:
        """The host's own result tables, which get what the workspace gets."""

    def record(self) -> Results | None:
        """Where the site learns of a run that could not begin."""

    def admit(self, workspace: Workspace, has_files: bool) -> None:
        """Raise InputError for whatever can be refused before anything is read."""

    def connect(self, workspace: Workspace, files: Batch, summary: Summary) -> AbstractContextManager[str]:
        """Check that the input is usable, hold the site for the run, and give the site's name. Nothing is changed."""

    def ingest(self, workspace: Workspace, files: Batch, summary: Summary) -> int:
        """Bring the store up to date, and return the time that it now stands at."""


class FilesHost:
    """Files have no tables of their own to write to, and no clock but their last event."""

    is_live = False
    lock_key: str | None = None
    results: Sequence[Results] = ()

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def record(self) -> None:
        return None

    def admit(self, workspace: Workspace, has_files: bool) -> None:
        if not has_files and workspace.site is None:
            raise InputError("nothing to read: name files or folders, or a database with --moodle URL")
        workspace.check(FILES)

    @contextmanager
    def connect(self, workspace: Workspace, files: Batch, summary: Summary) -> Iterator[str]:
        refuse_repeats(files, workspace.store())
        yield FILES

    def ingest(self, workspace: Workspace, files: Batch, summary: Summary) -> int:
        files.progress("Storing")
        store = workspace.store()
        store.commit(files)
        summary.erased_events = files.erased_events
        return store.last_event or int(time.time())
