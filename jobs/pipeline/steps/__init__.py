"""The modelling steps of a run. They see only what `jobs.pipeline.extract` has extracted from each course."""

from typing import Protocol

import pandas as pd

from studylens.jobs.pipeline.extracts import Extracts

Frames = dict[str, pd.DataFrame]


class Step(Protocol):
    """Making one, from a `Run`, does whatever training it needs."""

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        """Some courses' rows of the result tables, given those from the steps before."""

    def for_site(self) -> Frames:
        """Last of all: the rows that belong to no course. It also adds to the run's notes."""
