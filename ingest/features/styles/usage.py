"""A course's events as the per-student sums that features are made of."""

from functools import cached_property

import numpy as np

from studylens.ingest.course.courses import Course
from studylens.ingest.tables import Action

Values = np.ndarray
"""One number per row of `Course.students`."""


class Activity:
    """Events of one action on objects of the same kinds are of one *sort*. Most features are sums over sorts."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.events = events = course.student_events
        self.size = len(course.students)
        # The empty set is for events with no object, whose row number of -1 picks the last.
        kinds: list[frozenset[str]] = [*course.objects["kinds"], frozenset()]
        numbers = {own: number for number, own in enumerate(dict.fromkeys(kinds))}
        actions = [*events["action"].values.to_pylist(), None]
        self._sorts = [(action, own) for action in actions for own in numbers]
        of_object = np.array([numbers[own] for own in kinds]).take(events["object_row"])
        self._sort = (np.arange(len(actions)) * len(numbers)).take(events["action"].codes) + of_object

    def did(self, *actions: Action) -> np.ndarray:
        """Which sorts are of any of these actions."""
        return np.array([action in actions for action, _ in self._sorts])

    @cached_property
    def opened(self) -> np.ndarray:
        return self.did(Action.VIEW)

    def on(self, kind: str) -> np.ndarray:
        """Which sorts are on an object of this kind."""
        return np.array([kind in own for _, own in self._sorts])

    def each(self, sorts: np.ndarray) -> np.ndarray:
        """The row numbers of the events of these sorts."""
        return np.flatnonzero(sorts.take(self._sort))

    def count(self, sorts: np.ndarray) -> Values:
        return self._clicks[sorts].sum(axis=0, dtype=float)

    def time_spent(self, sorts: np.ndarray) -> Values:
        return self._stays[sorts].sum(axis=0, dtype=float)

    @cached_property
    def offered(self) -> np.ndarray:
        """Which objects students can open, or once could."""
        available = self.course.objects["available"]
        return available | (np.bincount(self.events["object_row"] + 1, minlength=len(available) + 1)[1:] > 0)

    def has(self, *kinds: str) -> bool:
        return not self._kinds_offered.isdisjoint(kinds)

    def total(self, students: np.ndarray, amounts: np.ndarray | None = None) -> Values:
        return np.bincount(students + 1, amounts, minlength=self.size + 1)[1:].astype(float)

    def mean(self, students: np.ndarray, amounts: np.ndarray) -> Values:
        known = np.isfinite(amounts)
        counts = self.total(students[known])
        return self.total(students[known], amounts[known]) / np.where(counts > 0, counts, np.nan)

    @cached_property
    def _kinds_offered(self) -> frozenset[str]:
        return frozenset().union(*self.course.objects["kinds"][self.offered])

    @cached_property
    def _clicks(self) -> np.ndarray:
        return self._by_sort(self.events["clicks"])

    @cached_property
    def _stays(self) -> np.ndarray:
        return self._by_sort(np.fmax(self.events["stay"], 0))

    def _by_sort(self, amounts: np.ndarray) -> np.ndarray:
        shape = len(self._sorts), self.size
        return np.bincount(self._sort * self.size + self.events["student"], amounts, np.prod(shape)).reshape(shape)
