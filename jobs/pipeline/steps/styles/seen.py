"""What the logs show of each part's students, with what only their other courses can tell."""

import numpy as np
import pandas as pd

from studylens.jobs.pipeline.extracts import Extracts
from studylens.models.names import DIMENSIONS
from studylens.models.styles.profile import Seen
from studylens.models.styles.rules import Habits, evidence_of_habits


class SiteHabits:
    def __init__(self, extracts: Extracts) -> None:
        each = (evidence_of_habits(part.frame("habit")) for part in extracts.parts)
        self._everywhere = pd.concat(each).groupby(level=0).sum()

    def seen(self, part: Extracts) -> Seen:
        features, lacking = part.frame("features"), part.frame("no_choice")
        lacks = [features["course"].isin(lacking["course"][lacking["dimension"] == name]) for name in DIMENSIONS]
        return Seen(features, Habits.of(part.frame("habit"), self._everywhere), ~np.column_stack(lacks))
