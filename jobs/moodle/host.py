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
from studylens.jobs.moodle.checks import check_clock, check_replica, check_site, check_supplied
from studylens.jobs.moodle.history import drop_future_days, drop_withdrawn_answers, repair_history
from studylens.jobs.moodle.host_database import HostDatabase, check_rights
from studylens.jobs.moodle.mirror import mirror_moodle
from studylens.jobs.moodle.place import check_place, remember_place
from studylens.jobs.pipeline.host import Consent
from studylens.jobs.pipeline.records import SiteError
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results


class MoodleHost:
    is_live = True
    lock_key: str | None = None

    def __init__(self, settings: Settings, consent: Consent) -> None:
        self.settings, self._consent = settings, consent
        self.results: list[Results] = []

    def admit(self, workspace: Workspace, has_files: bool) -> None:
        """Only the database can say whose the workspace must be."""

    def record(self) -> Results | None:
        return HostDatabase(self.settings).results if self.settings.as_of is None else None

    @contextmanager
    def connect(self, workspace: Workspace, files: Batch, summary: Summary) -> Iterator[str]:
        check_supplied(files)
        settings, writes_back = self.settings, not summary.dry_run and self.settings.as_of is None
        assert settings.moodle
        with ExitStack() as held:
            engine = engine_for((settings.replica or settings.moodle).get_secret_value())
            held.callback(engine.dispose)
            self._source = Database(engine, settings.prefix)
            with _as_the_sites_fault():
                site = site_of(self._source)
            workspace.check(site)
            primary = self._primary = HostDatabase(settings)
            held.callback(primary.engine.dispose)
            if not self._consent.site_moved:
                check_place(workspace, primary.engine.url, settings.prefix)
            if writes_back:
                held.enter_context(primary.lock())
                self.lock_key = primary.site_lock.key
            self._read_choices(primary, engine)
            if writes_back and primary.installed:
                self.results.append(primary.results)
                summary.written_to_moodle = True
            elif writes_back:
                summary.notes.append(
                    "The plugin is not installed in this Moodle, so the results stay in the workspace."
                )
            yield site

    def ingest(self, workspace: Workspace, files: Batch, summary: Summary) -> int:
        now, accept_losses = int(time.time()), self._consent.accept_losses
        if not accept_losses:
            check_clock(workspace.store(), now)
        remember_place(workspace, self._primary.engine.url, self.settings.prefix)
        ours = Results.workspace(workspace.results_path)
        for moodles in self.results:
            self._choices.permissions.repeat_deletions(ours, moodles, workspace.store().state.get("read_at", 0))
        mirror_moodle(self._source, self._choices, workspace, files, self.settings, now, summary, accept_losses)
        store = workspace.store()
        for results in (ours, *self.results):
            self._choices.permissions.delete_objectors_results(results)
            drop_withdrawn_answers(results, store)
            drop_future_days(results, max(now, store.state["clock"]["trusted"]))
        for moodles in self.results:
            self._primary.restore_erasures(store.erasures, self._choices.erasures)
            repair_history(ours, moodles, store)
        return now

    def _read_choices(self, primary: HostDatabase, source: Engine) -> None:
        with _as_the_sites_fault():
            check_site(self._source, self.settings)
            if self.settings.replica:
                check_replica(self._source, Database(primary.engine, self.settings.prefix))
            self._choices = primary.choices()
            check_rights(source, self.settings.prefix)
        chosen = {
            "private_messages": self.settings.private_messages or self._choices.private_messages,
            "retention_days": self._choices.retention_days or self.settings.retention_days,
            "pass_share": self._choices.pass_share or self.settings.pass_share,
        }
        self.settings = self.settings.model_copy(update=chosen)


@contextmanager
def _as_the_sites_fault() -> Iterator[None]:
    """So that the run is recorded, and the site's status check turns red."""
    try:
        yield
    except InputError as error:
        raise SiteError(str(error)) from None
