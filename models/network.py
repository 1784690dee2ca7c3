"""Feed-forward networks with sigmoid outputs: the maths shared by the DBN, the MLP and the BP network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import expit

Data = tuple[np.ndarray, np.ndarray, np.ndarray | None]
"""Inputs, targets (0, 1, or NaN for a missing label) and weights (per row, per cell, or None)."""


class Network:
    """Layers of the given sizes, inputs first. All parameters sit in one vector, so an optimiser's step is one sum."""

    def __init__(
        self, sizes: Sequence[int], rng: np.random.Generator, activation: str = "sigmoid", dtype: DTypeLike = np.float64
    ) -> None:
        if activation not in ("sigmoid", "relu", "tanh"):
            raise ValueError(f"activation must be sigmoid, relu or tanh, not {activation!r}")
        self.sizes = [int(size) for size in sizes]
        self.activation = activation
        self.parameters = np.zeros(sum((below + 1) * above for below, above in pairwise(self.sizes)), dtype=dtype)
        for weights, _ in self.layers():
            bound = np.sqrt(6 / sum(weights.shape))  # Glorot and Bengio (2010)
            weights[:] = rng.uniform(-bound, bound, weights.shape)

    def layers(self, vector: np.ndarray | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's weights and biases, as views into the parameters or into a vector shaped like them."""
        vector = self.parameters if vector is None else vector
        layers, start = [], 0
        for below, above in pairwise(self.sizes):
            middle = start + below * above
            layers.append((vector[start:middle].reshape(below, above), vector[middle : middle + above]))
            start = middle + above
        return layers

    def logits(self, X: np.ndarray) -> np.ndarray:
        return self._forward(X, self.layers())[-1]

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """One column per output."""
        return expit(self.logits(X))

    def loss(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None = None, l2: float = 0.0) -> float:
        """Weighted mean cross-entropy of the known labels, plus `l2` / 2 times the squared weights (not biases)."""
        targets, shares = _masked(Y, weight)
        logits = self.logits(X)
        penalty = sum(np.square(weights).sum() for weights, _ in self.layers())
        return float((shares * (np.logaddexp(0, logits) - targets * logits)).sum() + l2 / 2 * penalty)

    def gradient(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None = None, l2: float = 0.0) -> np.ndarray:
        """The gradient of `loss`, shaped like `parameters`."""
        gradient = np.empty_like(self.parameters)
        self._backpropagate(X, *_masked(Y, weight), l2, self.layers(), self.layers(gradient))
        return gradient

    def train(
        self,
        data: Data,
        rng: np.random.Generator,
        *,
        learning_rate: float = 0.01,
        l2: float = 0.0,
        epochs: int = 200,
        batch_size: int = 64,
        validation: Data | None = None,
        patience: int = 15,
        strata: np.ndarray | None = None,
        slows_down: bool = False,
    ) -> list[float]:
        """Mini-batch Adam. Returns the loss after each epoch: on `validation` if given, else on `data` with L2.

        Training stops once that loss has not fallen for `patience` epochs, and the best parameters are kept.
        With `strata`, a number per row, each stratum is dealt evenly over the batches. If it `slows_down`, the
        learning rate falls evenly to nothing over the epochs.
        """
        dtype = self.parameters.dtype
        X = np.asarray(data[0], dtype=dtype)
        targets, shares = (part.astype(dtype) for part in _masked(data[1], data[2]))
        batches = -(-len(X) // batch_size)
        shares *= batches  # so that each batch's gradient estimates the whole set's
        gradient, mean, square = (np.zeros_like(self.parameters) for _ in range(3))
        layers, slopes = self.layers(), self.layers(gradient)
        curve: list[float] = []
        best, best_loss, best_epoch, step = self.parameters.copy(), np.inf, 0, 0
        for epoch in range(epochs):
            order = rng.permutation(len(X))
            if strata is not None:
                order = order[np.argsort(strata[order], kind="stable")]
            for batch in range(batches):
                rows = order[batch::batches]
                self._backpropagate(X[rows], targets[rows], shares[rows], l2, layers, slopes)
                step += 1
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient * gradient - square)
                rate = learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                rate *= 1 - slows_down * (step - 1) / (epochs * batches)
                self.parameters -= rate * mean / (np.sqrt(square) + 1e-8)
            curve.append(self.loss(*data, l2) if validation is None else self.loss(*validation))
            if curve[-1] < best_loss - 1e-4:
                best[:], best_loss, best_epoch = self.parameters, curve[-1], epoch
            elif epoch - best_epoch >= patience:
                break
        self.parameters[:] = best
        return curve

    def _forward(self, X: np.ndarray, layers: list[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
        """The inputs, each hidden layer's activations, and the output logits."""
        values = [X]
        for depth, (weights, biases) in enumerate(layers, 1):
            total = values[-1] @ weights
            total += biases
            if depth < len(layers):
                if self.activation == "relu":
                    np.maximum(total, 0, out=total)
                else:
                    total = sigmoid(total) if self.activation == "sigmoid" else np.tanh(total)
            values.append(total)
        return values

    def _backpropagate(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        shares: np.ndarray,
        l2: float,
        layers: list[tuple[np.ndarray, np.ndarray]],
        slopes: list[tuple[np.ndarray, np.ndarray]],
    ) -> None:
        values = self._forward(X, layers)
        error = (sigmoid(values.pop()) - targets) * shares
        for depth in reversed(range(len(layers))):
            weights, below = layers[depth][0], values[depth]
            np.add(below.T @ error, l2 * weights, out=slopes[depth][0])
            error.sum(axis=0, out=slopes[depth][1])
            if depth:
                error = error @ weights.T
                if self.activation == "relu":
                    error *= below > 0
                else:
                    error *= below * (1 - below) if self.activation == "sigmoid" else 1 - below * below


def sigmoid(x: np.ndarray) -> np.ndarray:
    """By way of tanh, which NumPy vectorises and which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _masked(Y: np.ndarray, weight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The targets as a matrix without NaN, and each cell's share of the loss: 0 where the label is missing."""
    Y = np.asarray(Y, dtype=float).reshape(len(Y), -1)
    known = ~np.isnan(Y)
    shares = known * (1.0 if weight is None else np.asarray(weight, dtype=float).reshape(len(Y), -1))
    return np.where(known, Y, 0.0), shares / (shares.sum() or 1.0)
