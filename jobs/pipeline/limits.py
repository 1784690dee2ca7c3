"""Keeping a run within the threads and memory that it is allowed."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
from threadpoolctl import threadpool_limits

from studylens.ingest import sql
from studylens.jobs.settings import Settings

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@contextmanager
def within_limits(settings: Settings) -> Iterator[None]:
    sql.limits.threads = settings.threads
    sql.limits.memory_mb = settings.memory_mb // 3  # the rest is for Python, the libraries and the rows in hand
    pa.set_cpu_count(settings.threads)
    # Else each large array goes back to the system when freed, which must then clear pages for the next.
    _ask_glibc("mallopt", _MMAP_THRESHOLD, 32 * 2**20)
    _ask_glibc("mallopt", _TRIM_THRESHOLD, 64 * 2**20)
    with threadpool_limits(settings.threads):
        yield


def give_memory_back() -> None:
    """An allocator keeps what one stage has freed, though the next may need less."""
    pa.default_memory_pool().release_unused()
    _ask_glibc("malloc_trim", 0)


def _ask_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):  # other C libraries do without
        getattr(ctypes.CDLL(None), function)(*arguments)
