"""Min-max scaling that copes with outliers and unknown values."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class RangeScaler(TransformerMixin, BaseEstimator):
    """Clips each feature to its training rows' 1st and 99th percentiles, and maps that range to 0-1.

    An unknown value becomes the median, which leans to neither pole; zero would. With several `pieces`, the
    range is cut into that many ramps, an input each, which lets a network learn a threshold from few rows.
    """

    def __init__(self, pieces: int = 1) -> None:
        self.pieces = pieces

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X = np.where(np.isnan(X).all(axis=0), 0.0, X)
        self.low_, self.median_, self.high_ = np.nanpercentile(X, [1, 50, 99], axis=0)
        # A rare behaviour is all outliers, and clipping would erase it.
        rare = self.low_ == self.high_
        self.low_[rare], self.high_[rare] = np.nanmin(X, axis=0)[rare], np.nanmax(X, axis=0)[rare]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        known = np.clip(np.where(np.isnan(X), self.median_, X), self.low_, self.high_)
        scaled = (known - self.low_) / np.where(self.high_ > self.low_, self.high_ - self.low_, 1.0)
        ramps = np.tile(scaled * self.pieces, self.pieces)
        ramps -= np.repeat(range(self.pieces), X.shape[1])
        return ramps.clip(0, 1, out=ramps)
