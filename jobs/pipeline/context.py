"""What the steps of one run share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf

import pandas as pd

from studylens.ingest.store import Store
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace


@dataclass
class Run:
    settings: Settings
    workspace: Workspace
    """For `--dry-run`, a throwaway copy: steps may always write to it."""
    store: Store
    as_of: int
    """The latest moment that any course is described at."""
    day: int
    """The start of the day that `as_of` falls in."""
    extracts: Extracts
    progress: Callable[[str], None] = lambda _: None
    notes: list[str] = field(default_factory=list)
    """Lines for the run's summary: what each model does, or what it lacks."""
    replays: bool = False
    """Whether this is a look at a past day of a live site."""
    earlier: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The own `as_of` and `day` of each course whose files end sooner."""

    def as_of_in(self, courses: pd.Series) -> pd.Series:
        return self._own(courses, 0, self.as_of)

    def day_in(self, courses: pd.Series) -> pd.Series:
        return self._own(courses, 1, self.day)

    def _own(self, courses: pd.Series, place: int, usual: int) -> pd.Series:
        own = {course: self.earlier[course][place] for course in courses.unique() if course in self.earlier}
        return courses.astype("str").map(own).fillna(usual).astype(int)

    @property
    def kept_from(self) -> float:
        """History and training rows from before this are past the retention period. A clock that jumps ends none."""
        days = self.settings.retention_days
        return min(self.as_of, self.store.state.get("read_at", self.as_of)) - days * DAY if days else -inf

    def answers(self) -> pd.DataFrame:
        """The questionnaires and corrections given by now, by students whose preferences may be worked out."""
        rows = self.store.frame("answers")
        rows = rows[rows["learner"].isin(self.extracts.frame("features", ["learner"])["learner"].unique())]
        # For files "now" is the last event, and a questionnaire may well be newer than that.
        return rows[~(rows["time"] > self.as_of)] if self.settings.as_of else rows
