"""From snapshots of classes to a model's inputs.

A snapshot frame has a row for each student enrolled in a `term` of a course on a `day`, with the risk features,
`progress` (the share of the term that has passed) and `standing_elsewhere`. Frames to learn from also have `course`,
`seat` (the same for a student throughout a term), `family` (the same for courses of one name), `failed` and `grade`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.standing import classes, ranks

_COUNTS = (
    *("active_days", "teaching_days_absent", "longest_absence", "early_days", "first_seen", "enrolled_day"),
    *("week_days", "recent_days", "month_days", "activity_trend", "total_clicks", "week_clicks", "events_per_day"),
    *("content_days", "quiz_days", "forum_days", "forum_recent_days", "group_days", "rare_material", "material_pace"),
    *("work_behind", "work_in_draft", "work_ahead", "work_before_start", "revisits", "forums_opened"),
)
"""These have long tails, so they enter as logarithms."""
_MEASURES = (
    *("active_day_share", "active_week_share", "recent_attendance", "irregularity", "content_share", "quiz_share"),
    *("material_opened", "current_material", "material_likeness", "material_focus"),
)
_RANKED = (
    *("active_days", "recent_attendance", "week_clicks", "total_clicks", "teaching_days_absent", "forum_days"),
    *("quiz_days", "material_opened", "current_material", "material_likeness"),
)
_STANDINGS = ("mark_standing", "earned_standing", "work_lateness", "standing_elsewhere")
"""These are against the class already."""
FEATURES = (*_COUNTS, *_MEASURES)
INPUTS = [
    *(f"{name}:gap" for name in FEATURES),
    *(f"{name}:rank" for name in _RANKED + _STANDINGS),
    *(f"{name}:value" for name in (*_STANDINGS, "progress")),
]
"""Each says how a student differs from their class, so that nothing which a whole class shares can move it."""


def inputs(rows: pd.DataFrame) -> np.ndarray:
    """One column for each of `INPUTS`. `rows` must hold whole classes."""
    by, values = classes(rows), as_if_on_time(rows)[list(FEATURES)].astype(np.float32)
    counts = values[list(_COUNTS)]
    values[list(_COUNTS)] = np.sign(counts) * np.log1p(counts.abs())
    standings = rows[list(_STANDINGS)].fillna(0)
    parts = [
        values - values.groupby(by).transform("mean"),
        ranks(values[list(_RANKED)], by),
        ranks(standings, by) * standings.groupby(by).transform("std").fillna(0),  # as far as anything is known yet
        standings,
        np.sqrt(rows[["progress"]]),
    ]
    return np.hstack([part.to_numpy(np.float32) for part in parts])


def columns_of(features: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(INPUTS) if name.partition(":")[0] in features]
