"""Asking the allocators to hold less."""

import ctypes
from contextlib import suppress

import pyarrow as pa


def give_memory_back() -> None:
    """An allocator keeps what one stage has freed, though the next may need less."""
    pa.default_memory_pool().release_unused()
    ask_glibc("malloc_trim", 0)


def ask_glibc(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):  # other C libraries do without
        getattr(ctypes.CDLL(None), function)(*arguments)
