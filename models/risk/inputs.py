"""From snapshots of classes to a model's inputs.

A snapshot frame has a row for each student enrolled in a `term` of a course on a `day`, with the risk features,
`progress` (the share of the term that has passed) and `standing_elsewhere`. Frames to learn from also have `seat` (the
same for a student throughout a term), `family` (the same for terms of one course), `failed` and `grade`.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.standing import classes, ranks

_COUNTS = (
    *("active_days", "days_absent", "longest_absence", "early_days", "first_seen", "enrolled_day", "week_days"),
    *("recent_days", "month_days", "activity_trend", "total_clicks", "week_clicks", "events_per_day", "content_days"),
    *("quiz_days", "forum_days", "forum_recent_days", "group_days", "rare_material", "material_pace", "work_missed"),
    *("work_behind", "days_overdue", "work_late", "work_in_draft", "work_ahead", "work_lead_days"),
    *("work_before_start", "marks_failed", "revisits", "forums_opened"),
)
"""These have long tails, so they enter as logarithms."""
_MEASURES = (
    *("active_day_share", "active_week_share", "recent_attendance", "irregularity", "content_share", "quiz_share"),
    *("material_opened", "current_material", "material_likeness", "work_missed_share", "mean_mark"),
    *("unweighted_mark", "recent_mark_standing", "marks_earned", "marks_lost", "material_focus"),
)
_RANKED = (
    *("active_days", "recent_attendance", "week_clicks", "total_clicks", "days_absent", "forum_days", "quiz_days"),
    *("material_opened", "current_material", "material_likeness", "work_lead_days", "mean_mark", "marks_earned"),
)
_ABSOLUTE = (
    *("active_day_share", "days_absent", "material_opened", "work_missed_share", "work_late", "mean_mark"),
    *("marks_earned", "grade_settled", "recent_attendance", "active_week_share", "current_material", "marks_lost"),
    *("unweighted_mark", "marks_failed", "work_missed"),
)
"""Without these, the last of a class that is doing well would look like the last of any other."""
FEATURES = (*_COUNTS, *_MEASURES, "grade_settled")
INPUTS = [
    *(f"{name}:gap" for name in _COUNTS + _MEASURES),
    *(f"{name}:rank" for name in _RANKED),
    *(f"{name}:value" for name in _ABSOLUTE),
    "standing_elsewhere:value",
    "progress:value",
]
"""Each is a feature's distance from the class's median, its rank in the class, or its own value."""
OWN_VALUES = [column for column, name in enumerate(INPUTS) if name.endswith(":value")]


def inputs(rows: pd.DataFrame) -> np.ndarray:
    """One column for each of `INPUTS`. `rows` must hold whole classes."""
    by, values = classes(rows), as_if_on_time(rows)[list(FEATURES)].astype(np.float32)
    counts = values[list(_COUNTS)]
    values[list(_COUNTS)] = np.sign(counts) * np.log1p(counts.abs())
    relative = values[list(_COUNTS + _MEASURES)]
    parts = [
        relative - relative.groupby(by).transform("median"),
        ranks(values[list(_RANKED)], by),
        values[list(_ABSOLUTE)],
        rows[["standing_elsewhere"]].fillna(0),
        np.sqrt(rows[["progress"]]),
    ]
    return np.hstack([part.to_numpy(np.float32) for part in parts])


def columns_of(features: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(INPUTS) if name.partition(":")[0] in features]


class Standardise(TransformerMixin, BaseEstimator):
    """Standard scores within 5 either way, and 0 for the unknown. What hardly varied in training is not magnified."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        frame = pd.DataFrame(X)
        self.mean_ = frame.mean().fillna(0).to_numpy(np.float32)
        spread = frame.std(ddof=0).fillna(0).to_numpy(np.float32)
        self.scale_ = np.where(spread > 1e-6, np.maximum(spread, 0.1), np.inf).astype(np.float32)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        scores = (np.asarray(X, np.float32) - self.mean_) / self.scale_
        scores[np.isnan(scores)] = 0
        return scores.clip(-5, 5, out=scores)


class ByProgress(TransformerMixin, BaseEstimator):
    """Adds each input times the last, so that a linear model's weights can shift as the course goes on."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X, X * X[:, -1:] / 2])
