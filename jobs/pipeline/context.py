"""What the steps of one run share."""

from collections.abc import Callable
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
    day: int
    """The start of the day that `as_of` falls in."""
    extracts: Extracts
    progress: Callable[[str], None] = lambda _: None
    notes: list[str] = field(default_factory=list)
    """Lines for the run's summary: what each model does, or what it lacks."""
    replays: bool = False
    """Whether this is a look at a past day of a live site."""

    @property
    def kept_from(self) -> float:
        """History and training rows from before this are past the retention period. A clock that jumps ends none."""
        days = self.settings.retention_days
        return min(self.as_of, self.store.state.get("read_at", self.as_of)) - days * DAY if days else -inf

    def answers(self) -> pd.DataFrame:
        """The questionnaires and corrections given by now."""
        rows = self.store.frame("answers")
        # For files "now" is the last event, and a questionnaire may well be newer than that.
        return rows[~(rows["time"] > self.as_of)] if self.settings.as_of else rows
