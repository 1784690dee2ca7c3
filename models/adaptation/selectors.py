"""The paper's two selectors, and the two that bound them."""

from typing import Any, Self

import numpy as np

COMBINATIONS = (np.arange(16)[:, None] >> np.arange(4)) & 1
SURE = 0.85


class Selector:
    """`start` with some learners' profiles, then `choose` before each session and `update` after it."""

    def __init__(self, random_state: Any = 0) -> None:
        self.random_state = random_state

    def start(self, profile: np.ndarray) -> Self:
        """`profile` is the probability of each dimension's pole above zero."""
        self.rng_ = np.random.default_rng(self.random_state)
        self.profile_ = np.array(profile, dtype=float)
        return self

    def choose(self) -> np.ndarray:
        """The combination for each learner's next session."""
        raise NotImplementedError

    def update(self, taught: np.ndarray, result: np.ndarray) -> None:
        """`result` is 1 for a pass and 0 for a failure."""

    def strengths(self) -> np.ndarray:
        """Signed like a score, and larger for a stronger preference."""
        return 2 * self.profile_ - 1

    def decided(self) -> np.ndarray:
        """-1 or 1 where the profile is all but sure of a pole, else 0."""
        return (self.profile_ >= SURE).astype(int) - (self.profile_ <= 1 - SURE)


class RandomSelector(Selector):
    def choose(self) -> np.ndarray:
        return self.rng_.integers(2, size=self.profile_.shape)


class OracleSelector(Selector):
    """Started with the true profile, it always teaches to it."""

    def choose(self) -> np.ndarray:
        return (self.profile_ > 0.5).astype(int)


class MarkovSelector(Selector):
    """Four two-state chains. Both rows of a chain's matrix are the profile, so a draw ignores the state before it."""

    def __init__(self, step: float = 0.03, margin: float = 0.01, random_state: Any = 0) -> None:
        self.step = step
        self.margin = margin
        self.random_state = random_state

    def choose(self) -> np.ndarray:
        return (self.rng_.random(self.profile_.shape) < self.profile_).astype(int)

    def update(self, taught: np.ndarray, result: np.ndarray) -> None:
        """After a failure the poles that were taught lose `step`, and their opposites gain it."""
        moved = self.profile_ - self.step * (2 * taught - 1) * (1 - result)[:, None]
        self.profile_ = np.clip(moved, self.margin, 1 - self.margin)


class GeneticSelector(MarkovSelector):
    """A population of combinations for each learner. The profile is updated as the Markov selector's is."""

    def __init__(
        self,
        step: float = 0.01,
        margin: float = 0.01,
        population: int = 100,
        crossover: float = 0.1,
        mutation: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        super().__init__(step, margin, random_state)
        self.population = population
        self.crossover = crossover
        self.mutation = mutation

    def start(self, profile: np.ndarray) -> Self:
        super().start(profile)
        self.individuals_ = self.rng_.integers(len(COMBINATIONS), size=(len(profile), self.population))
        """Each is a row number of COMBINATIONS, whose bits are its genes."""
        self.individuals_[:, : len(COMBINATIONS)] = np.arange(len(COMBINATIONS))
        return self

    def choose(self) -> np.ndarray:
        return COMBINATIONS[self._roulette(1)[:, 0]]

    def update(self, taught: np.ndarray, result: np.ndarray) -> None:
        super().update(taught, result)
        mothers, fathers = np.split(self._roulette(self.population + self.population % 2), 2, axis=1)
        below_cut = (1 << self.rng_.integers(1, 4, mothers.shape)) - 1
        swapped = (mothers ^ fathers) & below_cut * (self.rng_.random(mothers.shape) < self.crossover)
        children = np.hstack([mothers ^ swapped, fathers ^ swapped])[:, : self.population]
        mutates = self.rng_.random(children.shape) < self.mutation
        self.individuals_ = children ^ (mutates << self.rng_.integers(4, size=children.shape))

    def _roulette(self, draws: int) -> np.ndarray:
        """Individuals drawn in proportion to their fitness. Alike ones share a slice of the wheel."""
        fitness = np.where(COMBINATIONS, self.profile_[:, None], 1 - self.profile_[:, None]).prod(axis=2)
        copies = (self.individuals_[..., None] == np.arange(len(COMBINATIONS))).sum(axis=1)
        wheel = np.cumsum(fitness * copies, axis=1)
        stops = self.rng_.random((len(wheel), draws)) * wheel[:, -1:]
        return (stops[..., None] >= wheel[:, None, :-1]).sum(axis=2)
