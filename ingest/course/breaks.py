"""Counting in teaching days, so that a holiday is not absence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_QUIET = 0.2
"""A day is quiet with no more than this share of the daily turnout in the best of the last few weeks."""
_WEEKS_REMEMBERED = 5
_QUIET_DAYS_OF_A_BREAK = 3
"""A break begins on the third quiet day in a row, so that a weekend is none. No later day is needed to tell."""


class TeachingDays:
    """Days are those of the calendar, and every day up to the start is a teaching day."""

    def __init__(self, turnout: np.ndarray) -> None:
        """`turnout` has a row for each day from day 0, and a column for each course."""
        daily = pd.DataFrame(turnout)
        usual = daily.rolling(7, min_periods=1).mean().rolling(7 * _WEEKS_REMEMBERED, min_periods=1).max()
        is_quiet = (daily <= _QUIET * usual) & (daily.cumsum() > 0)
        is_break = (is_quiet.rolling(_QUIET_DAYS_OF_A_BREAK).sum() == _QUIET_DAYS_OF_A_BREAK).to_numpy().T
        self._breaks = is_break.cumsum(axis=1)
        self._in_order = is_break.argsort(axis=1, kind="stable")

    def break_days(self, course: ArrayLike, day: ArrayLike) -> np.ndarray:
        """How many there had been by the end of each day."""
        return self._breaks[np.asarray(course), np.clip(day, 0, self._breaks.shape[1] - 1)]

    def number(self, course: ArrayLike, day: ArrayLike) -> np.ndarray:
        """Each day's number if there were no breaks. A day of a break has that of the last teaching day."""
        return np.asarray(day) - self.break_days(course, day)

    def first_of_last(self, days: int, course: ArrayLike, day: ArrayLike) -> np.ndarray:
        """The day on which the last so many teaching days began."""
        number = self.number(course, day) + 1 - days
        return np.where(number > 0, self._in_order[np.asarray(course), number.clip(min=0)], number)
