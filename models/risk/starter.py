"""The order of engagement, for a site that has no model of its own yet."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.standing import classes, ranks

DIRECTIONS = {
    "active_days": -1,
    "recent_attendance": -1,
    "days_absent": 1,
    "material_opened": -1,
    "work_missed_share": 1,
}
"""Whether more of a feature means less engagement. A weight may never point the other way."""
ACTIVE_DAYS = {"active_days": -1.0}
"""The weights of the plain ranking that any other must match."""


def starter_scores(rows: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    """Each student's place in their class, between 0 and 1; the least engaged is highest."""
    by = classes(rows)
    index = ranks(as_if_on_time(rows)[list(weights)], by).fillna(0) @ np.array(list(weights.values()))
    return ranks(index.round(9).to_frame(), by).to_numpy()[:, 0] + 0.5


def fit_starter(rows: pd.DataFrame, l2: float = 0.01) -> dict[str, float]:
    """Logistic regression on ranks in the class, with each weight held to its direction.

    It is then mixed half and half with active days, since what one university's data favours travels only so far.
    """
    directions = np.array(list(DIRECTIONS.values()))
    X = ranks(as_if_on_time(rows)[list(DIRECTIONS)], classes(rows)).fillna(0).to_numpy() * directions
    known = rows["failed"].notna().to_numpy()
    X, y = X[known], rows["failed"].to_numpy()[known]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, logits = parameters[1:], parameters[0] + X @ parameters[1:]
        error = (expit(logits) - y) / len(y)
        value = np.mean(np.logaddexp(0, logits) - y * logits) + l2 / 2 * weights @ weights
        return value, np.r_[error.sum(), error @ X + l2 * weights]

    bounds = [(None, None), *[(0, None)] * len(DIRECTIONS)]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x[1:] * directions
    shares = fitted / (np.abs(fitted).sum() or 1)
    return {
        name: round((float(share) + ACTIVE_DAYS.get(name, 0)) / 2, 3)
        for name, share in zip(DIRECTIONS, shares, strict=True)
    }
