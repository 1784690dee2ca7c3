"""Days as they fall in a course's own time zone."""

from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd


def local_date(time: float, zone: str) -> date:
    return datetime.fromtimestamp(int(time), ZoneInfo(zone)).date()


@lru_cache(maxsize=256)
def midnights(first: date, last: date, zone: str) -> np.ndarray:
    """When each of these days begins, and when the last one ends."""
    days = pd.date_range(first, last + timedelta(1), unit="s")
    return days.tz_localize(zone, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward").asi8
