"""What the DBN and the MLP share: scikit-learn's interface, missing labels, scaling and a validation split."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from studylens.models.network import Network
from studylens.models.styles.per_dimension import forest
from studylens.models.styles.scaling import RangeScaler

_MIXED_PER_LABELLED, _TEACHERS_TREES = 20, 100


@dataclass(frozen=True)
class TrainingData:
    """Scaled inputs, targets from 0 to 1 or NaN, the rows to fit on, and those held out to decide when to stop."""

    X: np.ndarray
    Y: np.ndarray
    fitting: np.ndarray
    held_out: np.ndarray
    is_taught: bool = False
    """Whether most rows are a teacher's. Their labels hold no noise, so training runs its course and slows down."""

    @property
    def labelled(self) -> np.ndarray:
        return np.union1d(self.fitting, self.held_out)

    @property
    def batch_size(self) -> int:
        """Larger for more rows, which keeps an epoch to a few dozen steps."""
        return int(np.clip(len(self.fitting) // 320 * 10, 30, 250))

    def schedule(self, epochs: int, patience: int, steps: int) -> dict[str, Any]:
        """Options for `Network.train`. With a teacher, it takes about so many `steps`."""
        if self.is_taught:
            epochs = patience = min(epochs, -(-steps * self.batch_size // len(self.fitting)))
        return {"epochs": epochs, "patience": patience, "batch_size": self.batch_size, "slows_down": self.is_taught}


class NetworkClassifier(ClassifierMixin, BaseEstimator, ABC):
    """`y` is a column of classes, or a 0/1 matrix with a column per dimension and NaN for a missing label."""

    pieces: int
    mixed_rows: int
    random_state: int | None
    validation_share: float

    @abstractmethod
    def _train(self, rows: TrainingData, seed: int) -> Network: ...

    @abstractmethod
    def chosen_params(self) -> dict[str, Any]:
        """Parameters that repeat what the search chose, without searching."""

    def fit(self, X: Any, y: Any, groups: Any = None, teacher: Any = None) -> Self:
        """Rows that share a value of `groups`, such as one learner's courses, stay on one side of validation.

        With `mixed_rows`, the network also learns from rows that each mix two of X, labelled by a `teacher` that was
        trained on the same labels. That is a random forest unless another is given.
        """
        X, Y = self._validated(X, y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        labelled = np.flatnonzero(~np.isnan(Y).all(axis=1))
        if not len(labelled):
            raise ValueError("y has no label")
        self.scaler_, rng = RangeScaler(self.pieces).fit(X), np.random.default_rng(seed)
        if self.mixed_rows:
            # A few hundred rows are too few for a network to find thresholds in, but enough for trees.
            teacher = teacher or forest(_TEACHERS_TREES, seed).fit(X[labelled], Y[labelled])
            one, other = rng.integers(len(X), size=(2, min(self.mixed_rows, _MIXED_PER_LABELLED * len(labelled))))
            mixed = np.where(rng.random((len(one), X.shape[1])) < 0.5, X[one], X[other])
            held_out, taught = np.split(len(X) + np.arange(len(mixed)), [len(mixed) // 20])
            X, Y, fitting = np.vstack([X, mixed]), np.vstack([Y, teacher.predict_proba(mixed)]), np.r_[labelled, taught]
        else:
            people, owner = np.unique(
                (np.arange(len(X)) if groups is None else np.asarray(groups))[labelled], return_inverse=True
            )
            held = (rng.permutation(len(people)) < int(self.validation_share * len(people)))[owner]
            fitting, held_out = labelled[~held], labelled[held]
        scaled = self.scaler_.transform(X).astype(np.float32)
        rows = TrainingData(scaled, Y, fitting, held_out if len(held_out) else fitting, self.mixed_rows > 0)
        self.network_ = self._train(rows, seed)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column per class; or, when fitted on a matrix, each dimension's probability of 1."""
        logits = self._logits(X)
        if self.multilabel_:
            return expit(logits)
        if len(self.classes_) == 2:
            return expit(np.column_stack([-logits, logits]))
        return softmax(-np.logaddexp(0, -logits), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        if self.multilabel_:
            return (probabilities > 0.5).astype(self.label_type_)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_type(self, X: Any) -> np.ndarray:
        """Each row's dimensions as one code, such as "00001": with five dimensions, one of the 32 types."""
        return np.array(["".join(bits) for bits in np.where(self._logits(X) > 0, "1", "0")])

    def _logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        return self.network_.logits(self.scaler_.transform(X))

    def _validated(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        given = np.asarray(y)
        # A single column of floats is one dimension; any other single column is classes.
        self.multilabel_ = given.ndim == 2 and (given.shape[1] > 1 or given.dtype.kind == "f")
        if self.multilabel_:
            X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
            Y = check_array(y, dtype=float, ensure_all_finite="allow-nan", input_name="y")
            check_consistent_length(X, Y)
            if not np.isin(Y[~np.isnan(Y)], (0, 1)).all():
                raise ValueError("a matrix of labels must hold only 0, 1 and NaN")
            self.classes_, self.label_type_ = np.arange(Y.shape[1]), given.dtype.str
            return X, Y
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        Y = np.eye(len(self.classes_))[codes]
        return X, Y[:, 1:] if len(self.classes_) == 2 else Y

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_label = True
        return tags
