"""Finding the same clicks in two logs whose clocks differ.

Clicks are frames of `deed`, a number for who did what, and `time`, in seconds.
"""

from functools import cached_property

import numpy as np
import pandas as pd

HOUR = 3600
ZONE_SHIFTS = np.arange(-20 * HOUR, 20 * HOUR + 1, HOUR // 4)
"""By which the clocks of two people who download a log can differ."""


def with_summer_time(shift: int) -> tuple[int, int, int]:
    """Two zones may change their clocks on different days, so some clicks are an hour off the usual shift."""
    return shift + HOUR, shift - HOUR, shift


def distinct_clicks(clicks: pd.DataFrame) -> pd.DataFrame:
    return clicks.drop_duplicates().sort_values(["deed", "time"], ignore_index=True)


class KnownClicks:
    """Those of one log, among which another log's are looked for."""

    def __init__(self, clicks: pd.DataFrame) -> None:
        self.clicks = clicks.drop_duplicates()
        self.first, self.last = self.clicks["time"].min(), self.clicks["time"].max()

    def match(self, clicks: pd.DataFrame, shift: int) -> np.ndarray:
        """Which of `clicks` are known, once `shift` is added to their times."""
        return self._has(clicks["deed"].to_numpy(), clicks["time"].to_numpy() + shift)

    def count_matches(self, clicks: pd.DataFrame, shifts: np.ndarray) -> pd.Series:
        """By shift: how many of `clicks` match."""
        deeds, times = np.broadcast_arrays(clicks["deed"].to_numpy(), clicks["time"].to_numpy() + shifts[:, None])
        return pd.Series(self._has(deeds, times).sum(axis=1), shifts)

    def _has(self, deeds: np.ndarray, times: np.ndarray) -> np.ndarray:
        found = (self.first <= times) & (times <= self.last)  # most logs overlap little, if at all
        if found.any():
            found[found] = self._index.get_indexer(pd.MultiIndex.from_arrays([deeds[found], times[found]])) >= 0
        return found

    @cached_property
    def _index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.clicks)
