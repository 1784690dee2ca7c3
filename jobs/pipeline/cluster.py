"""Where courses are described: in this process's threads, or on the user's own Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from studylens.ingest.errors import InputError
from studylens.jobs.settings import Settings

_CONNECT_SECONDS = 20
_MB_PER_PART = 700


@contextmanager
def executor(settings: Settings) -> Iterator[tuple[Executor, float]]:
    """Something to submit tasks to, and how many parts of the usual size to give it at once."""
    if not settings.dask:
        with threadpool_limits(1), ThreadPoolExecutor(settings.threads) as pool:
            yield pool, settings.memory_mb / _MB_PER_PART
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("setting dask: Dask is not installed; install StudyLens with its [dask] extra") from None
    with Client(settings.dask, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
