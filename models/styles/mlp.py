"""The network of "Use of deep multi-target prediction to identify learning styles"."""

from typing import Any

import numpy as np

from studylens.models.network import Network
from studylens.models.styles.classifier import NetworkClassifier, TrainingData

LEARNING_RATES = (0.01, 0.02, 0.05, 0.1)
_STEPS = 500


class MultiTargetMLP(NetworkClassifier):
    """All features in and all dimensions out. Validation stops the training, and picks one of `learning_rates`."""

    def __init__(
        self,
        hidden: tuple[int, ...] = (64, 32),
        learning_rates: tuple[float, ...] = LEARNING_RATES,
        l2: float = 0.1,
        epochs: int = 200,
        patience: int = 10,
        pieces: int = 8,
        mixed_rows: int = 8000,
        validation_share: float = 0.2,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.learning_rates = learning_rates
        self.l2 = l2
        self.epochs = epochs
        self.patience = patience
        self.pieces = pieces
        self.mixed_rows = mixed_rows
        self.validation_share = validation_share
        self.random_state = random_state

    def chosen_params(self) -> dict[str, Any]:
        return {"learning_rates": (self.learning_rate_,)}

    def _train(self, rows: TrainingData, seed: int) -> Network:
        fitting, held_out = ((rows.X[at], rows.Y[at], None) for at in (rows.fitting, rows.held_out))
        networks, self.validation_losses_ = {}, {}
        for rate in self.learning_rates:
            rng = np.random.default_rng(seed)
            networks[rate] = Network([rows.X.shape[1], *self.hidden, rows.Y.shape[1]], rng, "relu", np.float32)
            curve = networks[rate].train(
                fitting,
                rng,
                learning_rate=rate,
                l2=self.l2 / len(rows.fitting),
                validation=held_out,
                **rows.schedule(self.epochs, self.patience, _STEPS),
            )
            self.validation_losses_[rate] = min(curve)
        self.learning_rate_ = min(self.learning_rates, key=self.validation_losses_.__getitem__)
        return networks[self.learning_rate_]
