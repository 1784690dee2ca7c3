"""Logistic regression that starts from weights known beforehand, which scikit-learn's cannot do."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from scipy.special import expit


def fit_logistic(
    X: np.ndarray,
    y: np.ndarray,
    prior: np.ndarray,
    precision: ArrayLike,
    counts: ArrayLike = 1.0,
    lowest: ArrayLike = -np.inf,
) -> np.ndarray:
    """The likeliest weights, given a normal `prior` for each. `counts` is how much evidence each row is."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = X @ weights, np.multiply(precision, weights - prior)
        value = np.sum(np.multiply(counts, np.logaddexp(0, logits) - y * logits)) + pull @ (weights - prior) / 2
        return value, np.multiply(counts, expit(logits) - y) @ X + pull

    return minimize(loss, prior, jac=True, bounds=Bounds(lowest, np.inf), method="L-BFGS-B").x
