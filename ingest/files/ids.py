"""Event ids for sources that have none. The store merges events by id, so the formula must never change."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd
import pyarrow as pa

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FLOOR = np.uint64(2**62)  # above every id that a database gives


def digest(content: str) -> int:
    return int.from_bytes(blake2b(content.encode(errors="replace"), digest_size=8).digest(), "little", signed=True)


def digests(contents: pa.Array) -> np.ndarray:
    """The `digest` of each."""
    texts = contents.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.frombuffer(b"".join([blake2b(text, digest_size=8).digest() for text in texts]), "<i8")


def event_ids(digests: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """The ids of rows with these digests, each preceded in its file by so many rows that read the same."""
    mixed = digests.astype(np.uint64) + occurrences.astype(np.uint64) * _STEP
    return (mixed % _FLOOR + _FLOOR).astype(np.int64)


class Seen:
    """Counts 64-bit numbers, in eight bytes each."""

    def __init__(self) -> None:
        self._sorted = np.empty(0, np.int64)

    def add(self, numbers: np.ndarray) -> np.ndarray:
        """How often each number came before, in this call or an earlier one."""
        earlier = self._sorted.searchsorted(numbers, "right") - self._sorted.searchsorted(numbers, "left")
        self._sorted = np.concatenate([self._sorted, np.sort(numbers)])
        self._sorted.sort(kind="stable")
        return earlier + pd.Series(numbers).groupby(numbers).cumcount().to_numpy()


class EventIds:
    """Ids for the rows of one file, from their content and from how many like them came before.

    Two identical rows of one file are two clicks and get two ids; the same two in another file get the same two.
    """

    def __init__(self) -> None:
        self._seen = Seen()

    def take(self, contents: Iterable[str]) -> np.ndarray:
        digests = np.fromiter(map(digest, contents), np.int64)
        return event_ids(digests, self._seen.add(digests))
