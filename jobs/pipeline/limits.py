"""Keeping a run within the threads and memory that it is allowed."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from threadpoolctl import threadpool_limits

from studylens.ingest import sql
from studylens.ingest.memory import ask_glibc
from studylens.jobs.settings import Settings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@contextmanager
def within_limits(settings: Settings) -> Iterator[None]:
    sql.limits.threads = settings.threads
    sql.limits.memory_mb = settings.memory_mb // 3  # the rest is for Python, the libraries and the rows in hand
    pa.set_cpu_count(settings.threads)
    # Else each large array goes back to the system when freed, which must then clear pages for the next.
    ask_glibc("mallopt", _MMAP_THRESHOLD, 32 * 2**20)
    ask_glibc("mallopt", _TRIM_THRESHOLD, 64 * 2**20)
    with threadpool_limits(settings.threads):
        yield
