"""Fuzzy c-means (Bezdek), and a semi-supervised form whose clusters keep their poles.

These follow scikit-learn's habits without its base class: every process that describes courses loads them, and
importing scikit-learn would take each a second and 100 MB.
"""

from typing import Any, Self

import numpy as np


class FuzzyCMeans:
    """The paper's Algorithm 1, with the exponent `m` that its centre formula omits from the denominator.

    It starts from the centres `init`, or else from random memberships.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        m: float = 2.0,
        tol: float = 1e-3,
        max_iter: int = 1000,
        init: np.ndarray | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.tol = tol
        self.max_iter = max_iter
        self.init = init
        self.random_state = random_state

    def fit(self, X: Any, y: None = None, sample_weight: np.ndarray | None = None) -> Self:
        X = np.asarray(X, dtype=float)
        weight = np.ones(len(X)) if sample_weight is None else sample_weight
        memberships = self._start(X)
        for iteration in range(self.max_iter):
            self.n_iter_ = iteration + 1
            self.cluster_centers_ = self._centres(X, weight[:, None] * memberships**self.m)
            previous, memberships = memberships, self.transform(X)
            if np.abs(memberships - previous).max() < self.tol:
                break
        self.memberships_ = memberships
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each row's membership in each cluster. A row sums to 1."""
        offsets = np.asarray(X, dtype=float)[:, None] - self.cluster_centers_
        distance = np.maximum(np.einsum("ijk,ijk->ij", offsets, offsets), np.finfo(float).eps)
        closeness = (distance.min(axis=1, keepdims=True) / distance) ** (1 / (self.m - 1))
        return closeness / closeness.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        return self.transform(X).argmax(axis=1)

    def _start(self, X: np.ndarray) -> np.ndarray:
        if self.init is None:
            return np.random.default_rng(self.random_state).dirichlet(np.ones(self.n_clusters), len(X))
        self.cluster_centers_ = np.asarray(self.init, dtype=float)
        return self.transform(X)

    def _centres(self, X: np.ndarray, pull: np.ndarray) -> np.ndarray:
        return pull.T @ X / pull.sum(axis=0)[:, None]


class AnchoredFuzzyCMeans(FuzzyCMeans):
    """Cluster j stands for column j of the evidence, whose columns are pairs of opposite poles.

    Two terms hold it there. A row's memberships are drawn to its own shares of evidence, `supervision` times as hard
    as to what the distances say. A centre is drawn to its pole, `anchoring` times as hard as to its members.
    """

    def __init__(
        self, supervision: float = 2.0, anchoring: float = 2.0, m: float = 2.0, tol: float = 1e-3, max_iter: int = 1000
    ) -> None:
        self.supervision = supervision
        self.anchoring = anchoring
        self.m = m
        self.tol = tol
        self.max_iter = max_iter

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X, dtype=float)
        total = X.sum(axis=1, keepdims=True)
        shares = np.divide(X, total, out=np.full_like(X, 1 / X.shape[1]), where=total > 0)
        mixed = (super().transform(X) + self.supervision * shares) / (1 + self.supervision)
        # Distances to centres that have moved would favour one pole of a pair that the record does not tell apart.
        pairs, evidence = mixed.reshape(len(X), -1, 2), X.reshape(len(X), -1, 2)
        pairs = np.where(evidence[..., :1] == evidence[..., 1:], pairs.mean(axis=2, keepdims=True), pairs)
        return np.where(total > 0, pairs.reshape(X.shape), shares)

    def _start(self, X: np.ndarray) -> np.ndarray:
        self.cluster_centers_ = np.eye(X.shape[1])
        return self.transform(X)

    def _centres(self, X: np.ndarray, pull: np.ndarray) -> np.ndarray:
        return (super()._centres(X, pull) + self.anchoring * np.eye(X.shape[1])) / (1 + self.anchoring)
