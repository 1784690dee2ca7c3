"""One run: lock, ingest, and keep a record of how it went."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.reader import site_of
from studylens.jobs.failures import explain
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.moodle.mirror import check_site, check_supplied, mirror_moodle
from studylens.jobs.pipeline.limits import within_limits
from studylens.jobs.pipeline.publish import model_and_publish
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import FILES, Workspace
from studylens.plugin.results.database import Results


def run(
    settings: Settings,
    paths: Sequence[Path] = (),
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Summary:
    """Raises InputError with the workspace untouched, or any other error with a failed run on record."""
    workspace = Workspace(settings.workspace)
    if not paths and not settings.moodle and workspace.site is None:
        raise InputError("nothing to read: name files or folders, or a database with --moodle URL")
    if any(re.match(r"[\w+]{2,}:/.*@", str(path)) and not path.exists() for path in paths):
        raise InputError("a database's URL goes after --moodle")  # it holds a password, so it is not repeated
    if not settings.moodle:
        workspace.check(FILES)
    with workspace.locked() as scratch, within_limits(settings):
        files = Batch(Path(mkdtemp(dir=scratch)), progress)
        summary = Summary(settings.workspace, dry_run, files.tallies, files.notes, visit_gap=settings.visit_gap)
        if dry_run:
            workspace = workspace.rehearsal(scratch)
        if paths:
            from studylens.ingest.files.repeats import refuse_repeats
            from studylens.ingest.sources import read_paths

            with _recorded_if_it_fails(workspace), summary.timing("ingest"):
                read_paths(paths, files, settings.read_options(), lambda: workspace.store().frame("objects"))
                if not settings.moodle:
                    refuse_repeats(files, workspace.store())
        (_run_on_moodle if settings.moodle else _run_on_files)(settings, workspace, files, summary)
    return summary


def _run_on_files(settings: Settings, workspace: Workspace, files: Batch, summary: Summary) -> None:
    workspace.claim(FILES)
    targets = [Results.workspace(workspace.results_path)]
    with _recorded(targets, summary):
        files.progress("Storing")
        with summary.timing("ingest"):
            store = workspace.store()
            store.commit(files)
        summary.erased_events = files.erased_events
        now = store.last_event or int(time.time())
        model_and_publish(settings, workspace, now, targets, summary, files.progress)


def _run_on_moodle(settings: Settings, workspace: Workspace, files: Batch, summary: Summary) -> None:
    assert settings.moodle
    check_supplied(files)
    writes_back = not summary.dry_run and settings.as_of is None
    with ExitStack() as held:
        with _recorded_if_it_fails(workspace):
            engine = engine_for((settings.replica or settings.moodle).get_secret_value())
            held.callback(engine.dispose)
            db = Database(engine, settings.prefix)
            site = site_of(db)
            workspace.check(site)
            host = HostDatabase(settings)
            held.callback(host.engine.dispose)
            if settings.replica and site_of(Database(host.engine, settings.prefix)) != site:
                raise InputError("setting replica: it is not a copy of the database that `moodle` names")
            if writes_back:
                held.enter_context(host.lock())
        try:
            check_site(db, settings)
            choices = host.choices()
        except Exception as error:
            # The site's own state is at fault, so its status check has to turn red, whatever the exit code.
            if writes_back:
                _record_failure(host.results, error)
            _record_failure_in(workspace, error)
            raise
        workspace.claim(site)
        targets = [Results.workspace(workspace.results_path)]
        if host.installed and writes_back:
            targets.append(host.results)
            summary.written_to_moodle = True
        elif writes_back:
            summary.notes.append("The plugin is not installed in this Moodle, so the results stay in the workspace.")
        chosen = {
            "private_messages": settings.private_messages or choices.private_messages,
            "pass_share": choices.pass_share or settings.pass_share,
        }
        settings = settings.model_copy(update=chosen)
        with _recorded(targets, summary):
            now = int(time.time())
            with summary.timing("ingest"):
                mirror_moodle(db, choices, workspace, files, settings, now, summary)
            model_and_publish(settings, workspace, now, targets, summary, files.progress)


@contextmanager
def _recorded(targets: Sequence[Results], summary: Summary) -> Iterator[None]:
    records = []
    try:
        for results in reversed(targets):  # Moodle's first, since it can be written even when our disk is full
            records.append((results, results.start_run(None)))
        yield
        as_of = int(summary.as_of.timestamp()) if summary.as_of else None
        for results, run_id in records:
            results.finish_run(run_id, summary.status, summary.message, summary.record, as_of)
    except BaseException as error:
        for results, run_id in records:
            with suppress(Exception):  # where the record cannot be closed now, the next run closes it
                results.finish_run(run_id, "failed", explain(error))
        raise


@contextmanager
def _recorded_if_it_fails(workspace: Workspace) -> Iterator[None]:
    """For work before the input has proved usable."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        _record_failure_in(workspace, error)
        raise


def _record_failure_in(workspace: Workspace, error: Exception) -> None:
    if workspace.site is not None:
        with suppress(Exception):  # opening the results can fail too, as on a full disk
            _record_failure(Results.workspace(workspace.results_path), error)


def _record_failure(results: Results, error: Exception) -> None:
    with suppress(Exception):  # it must not hide the failure itself
        results.finish_run(results.start_run(None), "failed", explain(error))
