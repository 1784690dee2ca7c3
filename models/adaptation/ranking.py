"""Puts each learner's candidate objects in order, and gives each its reason."""

import numpy as np
import pandas as pd

from studylens.models.materials.fit import leanings
from studylens.models.materials.names import STORED, SUITS
from studylens.models.names import MATERIAL_POLES

_PRESSING = ("overdue", "due_soon")
"""These are always kept, however many there are."""
_BY_DEADLINE = (*_PRESSING, "required", "elsewhere")
_REMEDIAL_PLACES = 2
_WORTH_NAMING = 0.25
"""A leaning of this size, a score of about 3, can be given as a reason."""


def rank(candidates: pd.DataFrame, memberships: np.ndarray, leaning: np.ndarray, shown: np.ndarray) -> pd.DataFrame:
    """The best few `candidates` of each learner, in order, with `rank`, `reason` and `pole` added.

    A candidate has `student` (a row of `leaning`, and of `shown`: the scores that they can see), `item` (a row of
    `memberships`), `due`, `place` (its order before style is considered), and `why`, an ordered category that a
    learner's list follows: overdue, due_soon, remedial, required, popular, next, next_topic or elsewhere.
    """
    student, item, why = candidates["student"].to_numpy(), candidates["item"].to_numpy(), candidates["why"]
    fit = (leaning[student] * leanings(memberships)[item]).sum(axis=1).round(6)
    # Style has no say over required work: it goes by deadline, then by its place in the course.
    merit = np.where(why.isin(_BY_DEADLINE), candidates["due"].fillna(np.inf), -fit)
    order = np.lexsort([candidates["place"], merit, why.cat.codes, student])
    rows = candidates.assign(fit=fit).iloc[order]
    rows = rows[(rows["why"] != "remedial") | (rows.groupby(["student", "why"]).cumcount() < _REMEDIAL_PLACES)]
    rows = rows.drop_duplicates(["student", "item"])
    rows = rows.assign(rank=rows.groupby("student").cumcount() + 1)
    rows = rows[(rows["rank"] <= STORED) | rows["why"].isin(_PRESSING)]
    return rows.assign(**_reasons(rows, memberships, leaning, shown))


def _reasons(rows: pd.DataFrame, memberships: np.ndarray, leaning: np.ndarray, shown: np.ndarray) -> dict:
    student, item, why = rows["student"].to_numpy(), rows["item"].to_numpy(), rows["why"].array
    own, each = leaning[student], np.arange(len(rows))
    poles = 2 * np.arange(own.shape[1]) + (own > 0)
    nameable = (np.abs(own) >= _WORTH_NAMING) & (memberships[item[:, None], poles] >= SUITS)
    gain = own * leanings(memberships)[item] * nameable
    best = gain.argmax(axis=1)
    suits = (gain[each, best] > 0) & (rows["fit"].to_numpy() > 0)
    cases = {
        "remedial": why == "remedial",
        "overdue": why == "overdue",
        "again": rows["owed_again"].to_numpy(bool) & rows["due"].isna().to_numpy(),
        "due": why.isin(_BY_DEADLINE) & rows["due"].notna().to_numpy(),
        "required": why.isin(_BY_DEADLINE),
        "style": suits & (shown[student, best] * own[each, best] > 0),
        "marks": suits,
        "next_topic": why == "next_topic",
        "popular": why == "popular",
        "next": np.ones(len(rows), dtype=bool),
    }
    return {
        "reason": pd.Categorical.from_codes(np.argmax(list(cases.values()), axis=0), list(cases)),
        "pole": pd.Categorical.from_codes(poles[each, best], MATERIAL_POLES),
    }
