"""Judging a student who joined late from the day that they joined."""

import numpy as np
import pandas as pd

_COUNTED_OVER = {
    **dict.fromkeys(["active_days", "total_clicks", "content_days", "quiz_days", "forum_days", "group_days"], np.inf),
    **dict.fromkeys(["material_opened", "forums_opened", "material_pace"], np.inf),
    **dict.fromkeys(["week_days", "week_clicks"], 7),
    **dict.fromkeys(["recent_days", "forum_recent_days"], 14),
    "month_days": 28,
}
"""The features that grow with time, and how many days each looks back."""
_DAYS_LIKE_THE_CLASS = 3
"""A first day or two say little, so their pace is mixed with this many days at the class's."""


def as_if_on_time(rows: pd.DataFrame) -> pd.DataFrame:
    """Snapshots in which a late joiner's counts are what their pace would have given over all of the class's days."""
    late = rows["enrolled_day"] > 0 if "enrolled_day" in rows else np.zeros(len(rows), bool)
    if not late.any():
        return rows
    names, by = [name for name in _COUNTED_OVER if name in rows], [rows["term"], rows["day"]]
    typical, most = (rows[names].groupby(by).transform(how) for how in ("median", "max"))
    paced = {}
    for name in names:
        days = np.minimum(rows["day"] + 1, _COUNTED_OVER[name])
        their_days = (rows["day"] + 1 - rows["enrolled_day"]).clip(lower=0)
        pace = (rows[name] + typical[name] / days * _DAYS_LIKE_THE_CLASS) / (their_days + _DAYS_LIKE_THE_CLASS)
        value = (pace * days).clip(rows[name], most[name]).astype(rows[name].dtype)
        paced[name] = rows[name].mask(late & (their_days < days), value)
    return rows.assign(**paced)
