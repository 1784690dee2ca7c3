"""scikit-learn's binary classifiers, for several dimensions with missing labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier

from studylens.models.styles.scaling import RangeScaler

ROWS_PER_TREE = 1000


class PerDimension(BaseEstimator):
    """A copy of a binary classifier for each column of labels, fitted on the rows where that label is known."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        self.scaler_ = RangeScaler().fit(X)
        X = self.scaler_.transform(X)
        self.estimators_ = []
        self.priors_ = (np.nansum(Y, axis=0) + 0.5) / ((~np.isnan(Y)).sum(axis=0) + 1)
        for y in Y.T:
            known, model = ~np.isnan(y), clone(self.estimator)
            if isinstance(model, RandomForestClassifier) and known.sum() > ROWS_PER_TREE:
                model.set_params(max_samples=ROWS_PER_TREE)  # bounds the time to train, and the size of the file
            learnable = len(np.unique(y[known])) == 2 and np.ptp(X[known], axis=0).any()
            self.estimators_.append(model.fit(X[known], y[known]) if learnable else None)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self.scaler_.transform(X)
        return np.column_stack(
            [
                np.full(len(X), prior) if model is None else model.predict_proba(X)[:, 1]
                for model, prior in zip(self.estimators_, self.priors_, strict=True)
            ]
        )

    def chosen_params(self) -> dict[str, Any]:
        return {}


def forest(trees: int, seed: int) -> PerDimension:
    return PerDimension(RandomForestClassifier(trees, min_samples_leaf=2, random_state=seed))
