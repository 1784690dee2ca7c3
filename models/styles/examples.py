"""What the contest learns from, and how it is split so that no learner is on both sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from studylens.models.styles.names import MIN_LEARNERS, MIN_PER_POLE

Predictions = dict[str, np.ndarray]
"""By model, the probability of the positive pole for every labelled row and target."""


@dataclass(frozen=True)
class Examples:
    X: np.ndarray
    Y: np.ndarray
    """A column per target: 1 for the positive pole, 0 for the other, NaN when unknown."""
    learners: np.ndarray
    """A whole number per row, the same for all rows of one learner."""
    targets: tuple[str, ...]
    rules: np.ndarray | None = None
    """The rules' best guesses in standard deviations, shaped like Y, where the examples come from logs."""
    sizes: np.ndarray | None = None
    """How far from 0 each questionnaire's score is, shaped like Y."""

    def take(self, rows: np.ndarray) -> Self:
        like_y = {name: values[rows] for name, values in self._shaped_like_y().items()}
        return replace(self, X=self.X[rows], learners=self.learners[rows], **like_y)

    def only(self, targets: list[str]) -> Self:
        columns = [self.targets.index(target) for target in targets]
        like_y = {name: values[:, columns] for name, values in self._shaped_like_y().items()}
        return replace(self, targets=tuple(targets), **like_y)

    def _shaped_like_y(self) -> dict[str, Any]:
        return {name: values for name in ("Y", "rules", "sizes") if (values := getattr(self, name)) is not None}

    @cached_property
    def has_label(self) -> np.ndarray:
        return ~np.isnan(self.Y).all(axis=1)

    @cached_property
    def labelled(self) -> Self:
        return self.take(self.has_label)

    def count_learners(self, rows: np.ndarray) -> int:
        return len(np.unique(self.learners[rows]))

    def shortages(self, learners: int = MIN_LEARNERS, per_pole: int = MIN_PER_POLE) -> dict[str, dict[str, Any]]:
        """What each target that cannot be trained lacks."""
        lacks = {}
        for target, y in zip(self.targets, self.Y.T, strict=True):
            if (have := self.count_learners(~np.isnan(y))) < learners:
                lacks[target] = {"have": have, "need": learners, "of": "questionnaires"}
            elif (have := min(self.count_learners(y == 0), self.count_learners(y == 1))) < per_pole:
                lacks[target] = {"have": have, "need": per_pole, "of": "rarerpole"}
        return lacks

    def folds(self, count: int, seed: int) -> Iterator[tuple[Self, np.ndarray]]:
        """Each fold's training examples, and a mask of its test rows within `labelled`.

        Each type's learners are dealt evenly. A test learner's unlabelled rows are kept out of pre-training too.
        """
        people, first = np.unique(self.labelled.learners, return_index=True)
        order = np.random.default_rng(seed).permutation(len(people))
        order = order[np.argsort(type_codes(self.labelled.Y[first[order]] == 1), kind="stable")]
        for fold in range(min(count, len(people))):
            tested = np.isin(self.learners, people[order[fold::count]])
            yield self.take(~tested), tested[self.has_label]


def type_codes(bits: np.ndarray) -> np.ndarray:
    """Each row's bits as a number, the first dimension highest: 00001 is 1."""
    return bits.astype(int) @ (1 << np.arange(bits.shape[1])[::-1])


def poles(scores: np.ndarray) -> np.ndarray:
    """Scores as labels. A score of 0 is on neither pole."""
    return np.select([scores > 0, scores < 0], [1.0, 0.0], np.nan)
