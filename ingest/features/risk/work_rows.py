"""Each student's work at each snapshot, with the sums that features are made of."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import USUAL_PASS
from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import MISSING, State
from studylens.ingest.frames import among, lookup, ratio
from studylens.ingest.tables import DAY

_MARKING_TIME = 14 * DAY
"""Offline work with no mark leaves a student behind only once nobody has been given one for this long."""
_LATE_JOINING = 7 * DAY
_LONGEST_LEAD = 14


class WorkRows:
    """A row for each snapshot and piece of work."""

    def __init__(self, courses: Courses, snapshots: pd.DataFrame) -> None:
        self.courses, self.rows = courses, courses.work.at(snapshots)
        rows = self.rows
        self._size, self._snapshot, self._piece = len(snapshots), rows["snapshot"].to_numpy(), rows["piece"].to_numpy()
        self.enrolled, self.done = rows["enrolled"].to_numpy(), rows["done"].to_numpy()
        self.score = rows["score"].mask(rows["excused"]).to_numpy()
        self.marked, self.missed = ~np.isnan(self.score), among(rows["state"], *MISSING)
        owed = ~among(rows["state"], State.NOT_THEIRS, State.NOT_OPEN_YET, State.EXCUSED, State.OPTIONAL)
        self.owed = owed & (self.done | ~(rows["due"].to_numpy() < lookup(courses.joined, rows["student"])))
        self.could = self.owed | rows["could"].to_numpy()
        self.uptake = self.class_mean(self.done, self.could)
        self.lead = ((rows["due"] - rows["handed_in"]) / DAY).clip(-_LONGEST_LEAD, _LONGEST_LEAD).to_numpy()
        """Days from the first hand-in to the deadline."""
        self.weights = _weights(courses)
        self.weight, self.pass_score = (
            self.of_piece(self.weights),
            self.of_piece(courses.objects["pass_score"].fillna(USUAL_PASS)),
        )

    def total(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """The sum for each snapshot."""
        return np.bincount(self._snapshot, values, self._size).astype(float)

    def of_piece(self, by_object: pd.Series) -> np.ndarray:
        return lookup(by_object, self.rows["object"])

    def of_everyone(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """For each row, the sum over all the students for that piece of work at that moment."""
        return lookup(np.bincount(self._piece, values), self._piece)

    def class_mean(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """For each row; 0 where there is nobody to take it over."""
        counts = self.enrolled & among
        sums, sizes = np.bincount(self._piece, np.where(counts, values, 0)), np.bincount(self._piece, counts)
        return lookup(np.nan_to_num(ratio(sums, sizes)), self._piece)

    def beyond_class(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.where(among, values - self.class_mean(values, among), 0)

    @cached_property
    def standard_mark(self) -> np.ndarray:
        """In standard deviations from the class's."""
        gap = self.beyond_class(self.score, self.marked)
        return gap / (np.sqrt(self.class_mean(gap**2, self.marked)) + 0.05)

    @cached_property
    def undone(self) -> np.ndarray:
        rows = self.rows
        being_marked = rows["offline"].to_numpy() & (
            self.of_everyone(rows["marked"] > rows["time"] - _MARKING_TIME) > 0
        )
        return self.owed & ~self.done & ~being_marked & (self.missed | ~self._is_too_new())

    def _is_too_new(self) -> np.ndarray:
        """Whether the student joined late, and has had less time than their classmates took over the work."""
        rows, courses = self.rows, self.courses
        start = courses.of_their_course(courses.terms["start"])
        if not (is_late := courses.joined > start + _LATE_JOINING).any():
            return np.zeros(len(rows), bool)
        began = lookup(np.fmax(courses.joined, start), rows["student"])
        took = rows["handed_in"].fillna(rows["marked"]).to_numpy() - began
        return lookup(is_late, rows["student"]) & (
            rows["time"].to_numpy() - began < self.class_mean(took, ~np.isnan(took))
        )


def _weights(courses: Courses) -> pd.Series:
    """For each object. Work that carries no weight gets a little, so that it says something where there is no other."""
    pieces = courses.work.pieces[["course", "weight", "graded", "optional"]]

    def mean(weights: pd.Series) -> pd.Series:
        return weights.groupby(pieces["course"]).transform("mean")

    weights = pieces["weight"].fillna(0).clip(lower=0).mask(pieces["optional"] == 1, 0)
    weights = weights.where(mean(weights) > 0, (pieces["graded"] != 0).astype(float))
    weights = (weights + 0.01 * mean(weights)).where(mean(weights) > 0, 1)
    return weights.reindex(courses.objects.index, fill_value=0)
