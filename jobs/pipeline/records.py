"""The record that each run leaves, however it ends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from studylens.ingest.errors import InputError
from studylens.jobs.failures import explain
from studylens.jobs.pipeline.host import Host
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.workspace.folder import BusyError, Workspace
from studylens.plugin.results.database import Results


class SiteError(InputError):
    """The site's own state is at fault, so the run counts as failed although its exit code is that of bad input."""


@contextmanager
def recorded(targets: Sequence[Results], summary: Summary, watch: Mapping[str, Any]) -> Iterator[None]:
    """`watch` is what a status check needs to notice that this run was killed, or that the next never came."""
    records = []
    try:
        for results in reversed(targets):  # the host's first, since it can be written even when our disk is full
            records.append((results, results.start_run(None, watch)))
        yield
        as_of = int(summary.as_of.timestamp()) if summary.as_of else None
        for results, run_id in records:
            results.finish_run(run_id, summary.status, summary.message, summary.record | dict(watch), as_of)
    except BaseException as error:
        for results, run_id in records:
            with suppress(Exception):  # where the record cannot be closed now, the next run closes it
                results.finish_run(run_id, "failed", explain(error))
        raise


@contextmanager
def recorded_if_it_fails(workspace: Workspace, host: Host, has_files: bool) -> Iterator[None]:
    """For work before the run is under way. Unusable input leaves the workspace as it was.

    The site hears of whatever keeps its night from running, but not of a mistake in the files that someone tried.
    """
    try:
        yield
    except Exception as error:
        is_bad_input = isinstance(error, InputError) and not isinstance(error, SiteError)
        if not (is_bad_input and has_files):
            _record(host.record, error)
        if not is_bad_input:
            _record(lambda: own_record(workspace), error)
        raise


def _record(place: Callable[[], Results | None], error: Exception) -> None:
    with suppress(Exception):  # as on a full disk; it must not hide the failure itself
        if results := place():
            results.add_run("refused" if isinstance(error, BusyError) else "failed", explain(error))


def own_record(workspace: Workspace) -> Results | None:
    is_usable = workspace.site is not None and workspace.results_path.exists()
    return Results.workspace(workspace.results_path) if is_usable and not workspace.needs_migration else None
