"""Who belongs on a teacher's short list for the week."""

import pandas as pd

from studylens.models.risk.names import AWAY_DAYS, STARTER
from studylens.models.risk.standing import classes

_LONGER_THAN_USUAL = 3


def is_absent(rows: pd.DataFrame) -> pd.Series:
    """For a week of teaching, and clearly for longer than the class. A holiday is no absence."""
    days = rows["days_absent"].astype(float)
    stands_out = days >= days.groupby(classes(rows)).transform("median") + _LONGER_THAN_USUAL
    never_came = (rows["active_days"] == 0) & rows.get("whole_log", True)
    return (rows["teaching_days_absent"] >= AWAY_DAYS) & (stands_out | never_came)


def is_in_need(rows: pd.DataFrame, scored: pd.DataFrame) -> pd.Series:
    """High risk is enough. Below that, and in a mere order of engagement, there must be something to write about."""
    is_behind = (scored["band"] == "medium") | ((scored["model"] == STARTER) & (scored["score"] >= 0.5))
    return (scored["band"] == "high") | (is_behind & (is_absent(rows) | (rows["work_missed"] > 0)))
