"""After "A learning style classification approach based on deep belief network for large-scale online education"."""

from dataclasses import replace
from typing import Any

import numpy as np

from studylens.models.network import Network
from studylens.models.styles.classifier import NetworkClassifier, TrainingData
from studylens.models.styles.examples import type_codes
from studylens.models.styles.rbm import RBM

_STEPS = 700


class DBNClassifier(NetworkClassifier):
    """RBMs trained greedily on all rows, labelled or not; then the whole stack is fine-tuned on the labelled ones.

    `widths` are tried in turn for the first hidden layer, until validation stops improving. Each of the `depth`
    layers is half as wide as the one below. With `pretrain_steps=0` this is the same network from random weights.
    """

    def __init__(
        self,
        widths: tuple[int, ...] = (32, 64, 128),
        depth: int = 2,
        cd_steps: int = 1,
        pretrain_steps: int = 600,
        pretrain_rate: float = 0.1,
        momentum: float = 0.9,
        learning_rate: float = 0.03,
        l2: float = 0.01,
        epochs: int = 200,
        patience: int = 15,
        pieces: int = 8,
        mixed_rows: int = 8000,
        validation_share: float = 0.2,
        random_state: int | None = 0,
    ) -> None:
        self.widths = widths
        self.depth = depth
        self.cd_steps = cd_steps
        self.pretrain_steps = pretrain_steps
        self.pretrain_rate = pretrain_rate
        self.momentum = momentum
        self.learning_rate = learning_rate
        self.l2 = l2
        self.epochs = epochs
        self.patience = patience
        self.pieces = pieces
        self.mixed_rows = mixed_rows
        self.validation_share = validation_share
        self.random_state = random_state

    def chosen_params(self) -> dict[str, Any]:
        return {"widths": (self.width_,)}

    def _train(self, rows: TrainingData, seed: int) -> Network:
        known = ~np.isnan(rows.Y[rows.labelled])
        prior = (np.nansum(rows.Y, axis=0) + 1) / (known.sum(axis=0) + 2)
        balance = rows.Y / prior + (1 - rows.Y) / (1 - prior)
        rows, balance = replace(rows, Y=rows.Y / prior / balance), np.nan_to_num(balance)
        self.validation_losses_: dict[int, float] = {}
        for width in self.widths:
            rng = np.random.default_rng(seed)
            network = self._pretrained(rows, width, rng)
            loss = min(self._fine_tune(network, rows, balance, rng))
            improved = loss < min(self.validation_losses_.values(), default=np.inf) - 1e-3
            self.validation_losses_[width] = loss
            if not improved:
                break
            best, self.width_ = network, width
        # Balanced training assumes that both poles are equally common; this puts their real odds back.
        best.layers()[-1][1][:] += np.log(prior / (1 - prior))
        return best

    def _pretrained(self, rows: TrainingData, width: int, rng: np.random.Generator) -> Network:
        hidden = [max(width >> level, 2) for level in range(self.depth)]
        network = Network([rows.X.shape[1], *hidden, rows.Y.shape[1]], rng, "sigmoid", np.float32)
        if self.pretrain_steps:
            visible = rows.X
            steps = max(self.pretrain_steps, len(visible) // 100 + 1)  # every row is seen at least once
            for weights, biases in network.layers()[:-1]:
                rbm = RBM(visible, len(biases), rng)
                rbm.train(
                    visible, k=self.cd_steps, steps=steps, learning_rate=self.pretrain_rate, momentum=self.momentum
                )
                weights[:], biases[:] = rbm.weights, rbm.hidden_bias
                visible = rbm.hidden(visible)
        return network

    def _fine_tune(
        self, network: Network, rows: TrainingData, balance: np.ndarray, rng: np.random.Generator
    ) -> list[float]:
        """Every batch holds its share of every type, and both poles of a dimension weigh the same."""
        fitting, held_out = ((rows.X[at], rows.Y[at], balance[at]) for at in (rows.fitting, rows.held_out))
        return network.train(
            fitting,
            rng,
            learning_rate=self.learning_rate,
            l2=self.l2 / len(rows.fitting),
            validation=held_out,
            strata=type_codes(fitting[1] > 0.5),
            **rows.schedule(self.epochs, self.patience, _STEPS),
        )
