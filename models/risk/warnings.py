"""What teachers are told of whole classes, by the site's model or else by the shipped one."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from studylens.models.risk.metrics import bands
from studylens.models.risk.names import AWAY_DAYS, GOOD_PASS_ABOVE, STARTER, WARNED_SHARE
from studylens.models.risk.reasons import model_reasons, plain_facts
from studylens.models.risk.starter import places, shipped_weights, starter_scores

if TYPE_CHECKING:
    from studylens.models.risk.predictor import RiskPredictor

_WIDEST_INTERVAL = 30


def scores(rows: pd.DataFrame, model: "RiskPredictor | None") -> pd.DataFrame:
    """Each snapshot's `score`, `probability`, `band` and `model`. Until a model is checked, it only gives an order."""
    if model and model.verdict_ == "used":
        chance = model.probability(rows).round(4)
        # As it is shown, or 60% could read as either medium or high.
        found = {"score": chance, "probability": chance, "band": bands(chance.round(2)), "model": model.name}
    else:
        order = places(model.logits(model.classes(rows)), rows) if model else starter_scores(rows, shipped_weights())
        found = {"score": order.round(4), "probability": np.nan, "band": None, "model": STARTER}
    return pd.DataFrame(found, rows.index)


def is_warned(scored: pd.DataFrame) -> pd.Series:
    """A warning is the high band or, in the order of engagement, the fifth of the class that comes first."""
    return (scored["band"] == "high") | ((scored["model"] == STARTER) & (scored["score"] > 1 - WARNED_SHARE))


def warnings(today: pd.DataFrame, last_week: pd.DataFrame, model: "RiskPredictor | None") -> pd.DataFrame:
    """`scores`, with reasons, trends and expected grades. `today` has each course's `pass_percent`."""
    risk = scores(today, model).assign(course=today["term"], learner=today["learner"])
    risk["trend"] = _trends(today, risk["score"], last_week, model)
    if not model or model.verdict_ != "used":
        return risk.assign(reasons=plain_facts(today))
    some = model.classes(today)
    risk["reasons"] = model_reasons(today, risk["score"].round(2).to_numpy(), model.ranking_.effects(some, model.best_))
    if (grades := model.grades(some)) is not None:
        low, high, to_pass = grades["gradelow"], grades["gradehigh"], today["pass_percent"]
        says_little = (high - low > _WIDEST_INTERVAL) | ((low < to_pass) & (high >= to_pass + GOOD_PASS_ABOVE))
        risk = risk.join(grades[~says_little].round(1))
    return risk


def _trends(today: pd.DataFrame, now: pd.Series, last_week: pd.DataFrame, model: "RiskPredictor | None") -> pd.Series:
    """Last week is scored again by today's model, so that retraining never looks like a change in the student."""
    if last_week.empty:
        return now * np.nan
    whose = ["term", "learner"]
    then = last_week[[*whose, "work_missed"]].assign(score=scores(last_week, model)["score"])
    before = today[whose].merge(then, "left", on=whose).set_axis(today.index)
    trend = (now - before["score"]).round(4)
    # Someone who has done nothing, or has missed more work, is no better off for others' having fallen behind.
    came = (today["active_days"] > 0) & (today["days_absent"] < AWAY_DAYS)
    return trend.where(came & ~(today["work_missed"] > before["work_missed"]), trend.clip(lower=0))
