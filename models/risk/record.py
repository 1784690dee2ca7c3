"""What a learner's other courses said about them at the time."""

import numpy as np
import pandas as pd

_WORST = -0.5
_ROWS_AT_ONCE = 150_000


def standing_elsewhere(rows: pd.DataFrame, endings: pd.DataFrame) -> np.ndarray:
    """For each snapshot, the learner's mean standing in their other terms; NaN if there are none.

    In a term under way, that is their latest `standing`. Failing or leaving is the lowest, and a pass lifts their last
    place into the upper half.

    `rows` need `term`, `learner`, `time`, `standing`, and `reported`, which marks those that other terms may see.
    `endings` has `term`, `learner`, `time` and `failed`, for those who have left or finished.
    Terms and learners are whole numbers.
    """
    # A few learners at a time, since a university has millions of snapshots.
    rows = rows[["term", "learner", "time", "reported", "standing"]]
    found, shares = np.empty(len(rows)), len(rows) // _ROWS_AT_ONCE + 1
    share, share_of_ending = (frame["learner"].to_numpy() % shares for frame in (rows, endings))
    for number in range(shares):
        found[share == number] = _mean_elsewhere(rows[share == number], endings[share_of_ending == number])
    return found


def _mean_elsewhere(rows: pd.DataFrame, endings: pd.DataFrame) -> np.ndarray:
    key = ["term", "learner"]
    seen = rows[rows["reported"]].drop(columns="reported").dropna().sort_values("time", kind="stable")
    ended = endings.merge(seen.drop_duplicates(key, keep="last").drop(columns="time"), on=key, how="left")
    ended["standing"] = np.where(ended.pop("failed") == 1, _WORST, ended["standing"].fillna(0) / 2 + 0.25)

    # Each change of standing is a step in a running total per learner, from which the asking term's part is taken out.
    steps = pd.concat([seen, ended, rows[[*key, "time"]]], ignore_index=True).sort_values("time", kind="stable")
    learner, enrolment = steps["learner"].to_numpy(), steps.groupby(key, sort=False).ngroup().to_numpy()
    own = steps["standing"].groupby(enrolment).ffill()
    # Whole numbers add up exactly, so that nothing is left of a term once it is taken out.
    own = pd.DataFrame({"total": (own.fillna(0) * 1e6).round(), "terms": own.notna().astype(float)})
    others = (own - own.groupby(enrolment).shift(fill_value=0)).groupby(learner).cumsum() - own
    mean = others["total"] / 1e6 / others["terms"].where(others["terms"] > 0)
    return mean.sort_index().to_numpy()[len(steps) - len(rows) :]
