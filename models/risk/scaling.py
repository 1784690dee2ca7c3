"""What the risk models do to their inputs first."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


class Standardise(TransformerMixin, BaseEstimator):
    """Standard scores within 5 either way, and 0 for the unknown. What hardly varied in training is not magnified."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        # A column at a time, as pandas takes several copies of whatever it is given.
        columns = (pd.Series(column) for column in np.asarray(X).T)
        self.mean_, spread = np.nan_to_num(
            np.array([(each.mean(), each.std(ddof=0)) for each in columns], np.float32)
        ).T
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
