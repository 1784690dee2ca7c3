"""A student's place in their class: those enrolled in one term on one day."""

import numpy as np
import pandas as pd

SIGNS = ["recent_attendance", "marks_earned", "unweighted_mark"]


def classes(rows: pd.DataFrame) -> np.ndarray:
    return rows.groupby(["term", "day"], sort=False).ngroup().to_numpy()


def ranks(values: pd.DataFrame, by: np.ndarray) -> pd.DataFrame:
    """Place in the class, between -0.5 and 0.5. Ties share a place, and what is unknown has none."""
    groups = values.groupby(by)
    return (groups.rank() - 0.5) / groups.transform("count") - 0.5


def standing(rows: pd.DataFrame) -> np.ndarray:
    """Each snapshot's place in its class by attendance and marks, from -0.5 to 0.5."""
    by = classes(rows)
    return ranks(ranks(rows[SIGNS], by).mean(axis=1).round(6).to_frame(), by).to_numpy()[:, 0]
