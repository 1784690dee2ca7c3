"""Days as they fall in a course's own time zone. A day is numbered from 1 January 1970."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from studylens.ingest.frames import lookup
from studylens.ingest.tables import DAY


def local_days(zones: pd.Series, course: ArrayLike, times: ArrayLike) -> np.ndarray:
    """The day that each time falls in. `zones` has the zone of each course."""

    def convert(zone: str, times: np.ndarray) -> np.ndarray:
        first = int(times.min()) // DAY - 1
        return first - 1 + _midnights(first, int(times.max()) // DAY + 1, zone).searchsorted(times, side="right")

    return _in_each_zone(convert, zones, course, times)


def day_starts(zones: pd.Series, course: ArrayLike, days: ArrayLike) -> np.ndarray:
    """When each day begins."""

    def convert(zone: str, days: np.ndarray) -> np.ndarray:
        return _midnights(int(days.min()), int(days.max()), zone)[days - days.min()]

    return _in_each_zone(convert, zones, course, days)


def _in_each_zone(
    convert: Callable[[str, np.ndarray], np.ndarray], zones: pd.Series, course: ArrayLike, values: ArrayLike
) -> np.ndarray:
    values = np.asarray(values)
    converted = np.empty(len(values), np.int64)
    for zone in (distinct := zones.unique()):
        rows = slice(None) if len(distinct) == 1 else lookup(zones == zone, course)
        if len(own := values[rows]):
            converted[rows] = convert(zone, own)
    return converted


@lru_cache(maxsize=256)
def _midnights(first: int, last: int, zone: str) -> np.ndarray:
    days = pd.DatetimeIndex(np.arange(first, last + 1).astype("datetime64[D]").astype("datetime64[s]"))
    return days.tz_localize(zone, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward").asi8
