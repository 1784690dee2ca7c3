"""The shipped model, which gives the first night's order of engagement, and from which a site's own model starts."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from studylens.models.risk.latecomers import as_if_on_time
from studylens.models.risk.standing import classes, ranks

PRESENCE = {"active_days": -1, "recent_attendance": -1, "teaching_days_absent": 1, "material_opened": -1}
"""These enter as places in the class. The sign says whether more is worse, which a weight must follow."""
WORK = {"work_behind": 1, "earned_standing": -1, "mark_standing": -1, "work_lateness": 1, "standing_elsewhere": -1}
"""These enter by their size, so that they weigh little while little is known. A place would magnify any trifle."""
ACTIVE_DAYS = {"active_days": -1.0}
"""The weights of the plain ranking that any other must match."""
_SHARE_OF_ACTIVE_DAYS = 0.62
_USUAL_SPREAD = dict.fromkeys(PRESENCE, 0.3) | dict(zip(WORK, (0.33, 0.25, 0.8, 3.3, 0.33), strict=True))


@cache
def shipped_weights() -> dict[str, float]:
    return json.loads(files(__package__).joinpath("starter.json").read_bytes())["weights"]


def terms(rows: pd.DataFrame) -> pd.DataFrame:
    """What the weights apply to. Each is 0 for a student who is like their class, or of whom it is not known."""
    by, rows = classes(rows), as_if_on_time(rows.filter([*PRESENCE, *WORK, "term", "day", "enrolled_day"]))
    work = rows[list(WORK)].astype(float).fillna(0).assign(work_behind=lambda rows: np.log1p(rows["work_behind"]))
    found = pd.concat([ranks(rows[list(PRESENCE)], by).fillna(0), work - work.groupby(by).transform("mean")], axis=1)
    return found / pd.Series(_USUAL_SPREAD)


def starter_logits(rows: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    """Each student's log odds of not passing, less their class's."""
    return (terms(rows)[list(weights)].to_numpy() @ np.array(list(weights.values()))).round(9)


def places(logits: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """In the class, between 0 and 1; the most at risk is highest."""
    return ranks(pd.DataFrame(logits), classes(rows)).to_numpy()[:, 0] + 0.5


def starter_scores(rows: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    return places(starter_logits(rows, weights), rows)


def fit_starter(rows: pd.DataFrame) -> dict[str, float]:
    """Logistic regression, with each weight held to its direction.

    Most of the weight of presence then goes to active days, since one university's data travels only so far.
    """
    from studylens.models.risk.logistic import fit_logistic

    directions, known = pd.Series(PRESENCE | WORK), rows["failed"].notna().to_numpy()
    X = np.column_stack([np.ones(len(rows)), terms(rows) * directions])[known]
    lowest = np.r_[-np.inf, np.zeros(len(directions))]
    fitted = fit_logistic(X, rows["failed"].to_numpy()[known], np.zeros(X.shape[1]), 0.015 * len(X), lowest=lowest)
    weights = pd.Series(fitted[1:], directions.index)
    to_active_days = _SHARE_OF_ACTIVE_DAYS * weights[list(PRESENCE)].sum()
    weights[list(PRESENCE)] *= 1 - _SHARE_OF_ACTIVE_DAYS
    weights["active_days"] += to_active_days
    return (weights * directions).round(3).to_dict()
