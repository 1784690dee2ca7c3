"""Students' events as the sums that most features are made of."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.frames import cross_sum, lookup
from studylens.ingest.tables import Action


class Usage:
    """Clicks and stays, with a row for each student and a column for each action and set of kinds."""

    def __init__(self, courses: Courses) -> None:
        self.courses, events = courses, courses.events
        actions = events["action"].cat
        # The empty set comes last, for events with no object.
        kinds_of_object, kinds = pd.factorize(pd.Series([*courses.objects["kinds"], frozenset()]))
        self._columns = [(action, own) for action in actions.categories for own in kinds]
        column = actions.codes.to_numpy(np.int32) * len(kinds) + lookup(kinds_of_object, events["object"])
        shape = len(courses.students), len(self._columns)
        self._clicks = cross_sum(events["student"], column, shape, events["clicks"])
        self._stays = cross_sum(events["student"], column, shape, events["stay"].fillna(0))

    def clicks(self, *actions: Action, kind: str | None = None) -> pd.Series:
        """Each student's clicks of these actions, or of any, on objects of this kind, or on any."""
        return pd.Series(self._clicks @ self._chosen(actions, kind), dtype=float)

    def seconds(self, *actions: Action, kind: str | None = None) -> pd.Series:
        return pd.Series(self._stays @ self._chosen(actions, kind), dtype=float)

    def events(self, action: Action, *columns: str) -> pd.DataFrame:
        events = self.courses.events
        return events.loc[events["action"] == action, ["student", *columns]]

    @cached_property
    def offered(self) -> pd.Series:
        """Which objects students can open, or once could."""
        objects = self.courses.objects
        return objects["available"] | objects.index.isin(self.courses.events["object"].unique())

    def has(self, *kinds: str) -> np.ndarray:
        """For each course: whether it offers an object of any of these kinds."""
        return np.array([not own.isdisjoint(kinds) for own in self._kinds_offered], bool)

    @cached_property
    def _kinds_offered(self) -> list[set[str]]:
        offered: list[set[str]] = [set() for _ in self.courses.info.index]
        for course, kinds in self.courses.objects.loc[self.offered, ["course", "kinds"]].drop_duplicates().to_numpy():
            offered[course] |= kinds
        return offered

    def _chosen(self, actions: Collection[Action], kind: str | None) -> np.ndarray:
        return np.array(
            [(not actions or action in actions) and (not kind or kind in own) for action, own in self._columns], float
        )
