"""The record that each run leaves, however it ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from studylens.ingest.errors import InputError
from studylens.jobs.failures import explain
from studylens.jobs.pipeline.summary import Summary
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results


class SiteError(InputError):
    """The site's own state is at fault, so the run counts as failed although its exit code is that of bad input."""


@contextmanager
def recorded(targets: Sequence[Results], summary: Summary) -> Iterator[None]:
    records = []
    try:
        for results in reversed(targets):  # the host's first, since it can be written even when our disk is full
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
def recorded_if_it_fails(workspace: Workspace) -> Iterator[None]:
    """For work before the input has proved usable. Unusable input leaves the workspace as it was."""
    try:
        yield
    except Exception as error:
        if (not isinstance(error, InputError) or isinstance(error, SiteError)) and workspace.site is not None:
            with suppress(Exception):  # opening the results can fail too, as on a full disk
                record_failure(Results.workspace(workspace.results_path), error)
        raise


def record_failure(results: Results, error: Exception) -> None:
    with suppress(Exception):  # it must not hide the failure itself
        results.finish_run(results.start_run(None), "failed", explain(error))
