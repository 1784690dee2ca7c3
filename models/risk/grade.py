"""The final grade, with an interval from errors on unseen students (cross-conformal prediction, Vovk 2015)."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from studylens.models.risk.scaling import Standardise

_MOST_ROWS = 30_000


class GradeInterval(RegressorMixin, BaseEstimator):
    """Grades are percentages. The interval is wider for the kind of student on whom the model erred more."""

    def __init__(self, coverage: float = 0.9, random_state: int = 0) -> None:
        self.coverage = coverage
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Rows of one of `groups` are held out together."""
        kept = np.sort(np.random.default_rng(self.random_state).permutation(len(X))[:_MOST_ROWS])
        groups = np.arange(len(X)) if groups is None else groups
        self.standardise_ = Standardise().fit(X)
        X, y, groups = self.standardise_.transform(X)[kept].astype(float), np.asarray(y, float)[kept], groups[kept]
        count = len(np.unique(groups))
        splits = GroupKFold(min(count, 5 if len(X) < 2000 else 3), shuffle=True, random_state=self.random_state)
        trees = HistGradientBoostingRegressor(
            max_iter=50, max_leaf_nodes=8, max_bins=31, early_stopping=False, random_state=self.random_state
        )
        self.centre_ = [Ridge(0.02 * len(X) + 5), trees]
        held_out = [cross_val_predict(model, X, y, groups=groups, cv=splits) for model in self.centre_]
        centre = np.mean(held_out, axis=0).clip(0, 100)
        errors, clues = y - centre, np.column_stack([X, centre / 20])
        self.spread_ = Ridge(0.1 * len(X) + 200)
        self.least_spread_ = max(0.4 * float(np.abs(errors).mean()), 1e-6)
        spread = cross_val_predict(self.spread_, clues, np.abs(errors), groups=groups, cv=splits)
        tail = max((1 - self.coverage) / 2 - 0.5 / len(X), 0)
        self.quantiles_ = np.quantile(errors / np.maximum(spread, self.least_spread_), [tail, 1 - tail])
        self.error_, self.baseline_error_ = float(np.abs(errors).mean()), float(np.abs(y - np.median(y)).mean())
        for model in self.centre_:
            model.fit(X, y)
        self.spread_.fit(clues, np.abs(errors))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self.standardise_.transform(X).astype(float)
        return np.mean([model.predict(X) for model in self.centre_], axis=0).clip(0, 100)

    def predict_interval(self, X: np.ndarray) -> pd.DataFrame:
        """Columns `grade`, `gradelow` and `gradehigh`."""
        centre = self.predict(X)
        spread = self.spread_.predict(np.column_stack([self.standardise_.transform(X), centre / 20]))
        low, high = (centre + np.maximum(spread, self.least_spread_) * quantile for quantile in self.quantiles_)
        return pd.DataFrame({"grade": centre, "gradelow": low.clip(0, centre), "gradehigh": high.clip(centre, 100)})


def cross_validated(X: np.ndarray, grades: np.ndarray, seed: int = 0, folds: int = 10) -> pd.DataFrame:
    """Each row's interval from a model that never saw it."""
    parts = [
        GradeInterval(random_state=seed).fit(X[train], grades[train]).predict_interval(X[test]).set_index(test)
        for train, test in KFold(folds, shuffle=True, random_state=seed).split(X)
    ]
    return pd.concat(parts).sort_index()


def interval_scores(grades: np.ndarray, intervals: pd.DataFrame) -> dict[str, float]:
    low, centre, high = (intervals[name].to_numpy() for name in ("gradelow", "grade", "gradehigh"))
    return {
        "coverage": float(np.mean((low <= grades) & (grades <= high))),
        "width": float(np.mean(high - low)),
        "mae": float(np.mean(np.abs(centre - grades))),
    }
