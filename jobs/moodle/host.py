"""A Moodle database as the host of a run."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import Engine

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.reader import site_of
from studylens.jobs.moodle.host_database import HostDatabase, check_rights
from studylens.jobs.moodle.mirror import check_site, check_supplied, mirror_moodle
from studylens.jobs.pipeline.records import SiteError, record_failure
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results


class MoodleHost:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.results: list[Results] = []

    def admit(self, workspace: Workspace, has_files: bool) -> None:
        """Only the database can say whose the workspace must be."""

    @contextmanager
    def connect(self, workspace: Workspace, files: Batch, summary: Summary) -> Iterator[str]:
        check_supplied(files)
        settings, writes_back = self.settings, not summary.dry_run and self.settings.as_of is None
        assert settings.moodle
        with ExitStack() as held:
            engine = engine_for((settings.replica or settings.moodle).get_secret_value())
            held.callback(engine.dispose)
            self._source = Database(engine, settings.prefix)
            site = site_of(self._source)
            workspace.check(site)
            primary = HostDatabase(settings)
            held.callback(primary.engine.dispose)
            if settings.replica and site_of(Database(primary.engine, settings.prefix)) != site:
                raise InputError("setting replica: it is not a copy of the database that `moodle` names")
            if writes_back:
                held.enter_context(primary.lock())
            self._read_choices(primary, engine, writes_back)
            if writes_back and primary.installed:
                self.results.append(primary.results)
                summary.written_to_moodle = True
            elif writes_back:
                summary.notes.append(
                    "The plugin is not installed in this Moodle, so the results stay in the workspace."
                )
            yield site

    def ingest(self, workspace: Workspace, files: Batch, summary: Summary) -> int:
        now = int(time.time())
        mirror_moodle(self._source, self._choices, workspace, files, self.settings, now, summary)
        return now

    def _read_choices(self, primary: HostDatabase, source: Engine, writes_back: bool) -> None:
        try:
            check_site(self._source, self.settings)
            self._choices = primary.choices()
            check_rights(source, self.settings.prefix)
        except Exception as error:
            if writes_back:  # so that the site's status check turns red
                record_failure(primary.results, error)
            if isinstance(error, InputError):
                raise SiteError(str(error)) from None
            raise
        chosen = {
            "private_messages": self.settings.private_messages or self._choices.private_messages,
            "pass_share": self._choices.pass_share or self.settings.pass_share,
        }
        self.settings = self.settings.model_copy(update=chosen)
