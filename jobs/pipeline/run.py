"""One run: lock, read, store, model and publish."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import mkdtemp

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.jobs.moodle.host import MoodleHost
from studylens.jobs.pipeline.host import Consent, FilesHost, Host
from studylens.jobs.pipeline.limits import within_limits
from studylens.jobs.pipeline.publish import model_and_publish
from studylens.jobs.pipeline.records import recorded, recorded_if_it_fails
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results


def run(
    settings: Settings,
    paths: Sequence[Path] = (),
    dry_run: bool = False,
    progress: Callable[[str], None] = lambda _: None,
    consent: Consent | None = None,
    next_run: int | None = None,
) -> Summary:
    """Raises InputError with the workspace's data untouched, or any other error with a failed run on record."""
    if any(re.match(r"[\w+]{2,}:/.*@", str(path)) and not path.exists() for path in paths):
        raise InputError("a database's URL goes after --moodle")  # it holds a password, so it is not repeated
    workspace = Workspace(settings.workspace)
    host: Host = MoodleHost(settings, consent or Consent()) if settings.moodle else FilesHost(settings)
    host.admit(workspace, bool(paths))
    with ExitStack() as held:
        with nullcontext() if dry_run else recorded_if_it_fails(workspace, host, bool(paths)):
            scratch = held.enter_context(workspace.locked())
            held.enter_context(within_limits(settings))
            if dry_run:
                workspace = workspace.rehearsal(scratch)
            files = Batch(Path(mkdtemp(dir=scratch)), progress)
            summary = Summary(settings.workspace, dry_run, files.tallies, files.notes, visit_gap=settings.visit_gap)
            with summary.timing("ingest"):
                _read(paths, files, settings, workspace)
                site = held.enter_context(host.connect(workspace, files, summary))
            workspace.migrate()  # only now, so that a refused run leaves it as the earlier release can open it
            workspace.claim(site)
            targets = [Results.workspace(workspace.results_path), *host.results]
        with recorded(targets, summary, {"lock": host.lock_key, "next": next_run}):
            with summary.timing("ingest"):
                now = host.ingest(workspace, files, summary)
            model_and_publish(host, workspace, now, targets, summary, progress)
    return summary


def _read(paths: Sequence[Path], files: Batch, settings: Settings, workspace: Workspace) -> None:
    if paths:
        from studylens.ingest.sources.reading import read_paths  # a night on a database loads no file reader

        read_paths(paths, files, settings.read_options(), lambda table: workspace.store().frame(table))
