"""Work and marks, each piece counted by its weight and by how well it tells students apart.

A tick-box, a piece with no weight, or one that most of the class skips thus moves nobody far. Each mean also starts
from a little work on which the student is like the class, so that a first trifle does not count as if it were all.
"""

import numpy as np
import pandas as pd

from studylens.ingest.course.calendar import in_class
from studylens.ingest.features.risk.work_rows import WorkRows
from studylens.ingest.frames import lookup, ratio

_USUAL_UPTAKE, _MOST = 0.6, 0.5
_LITTLE, _USUAL_SETBACKS = 0.3, 0.2
_TELLING_CORRELATION = 0.25
_FEWEST_IN_BETWEEN = 0.05
"""Marks are all-or-nothing unless this share of them lies in between."""


class Standings:
    def __init__(self, work: WorkRows, snapshots: pd.DataFrame, active_days: pd.Series) -> None:
        self._work, self._snapshots, courses = work, snapshots, work.courses
        self._effort = lookup(np.log1p(active_days), work.rows["snapshot"])
        pieces, weights = courses.work.pieces, work.weights
        has_weights = (pieces["weight"] > 0).groupby(pieces["course"]).transform("any")
        is_weighted = (pieces["weight"] > 0).where(has_weights, pieces["graded"] != 0) & (pieces["optional"] != 1)
        self._weighted = work.of_piece(is_weighted.reindex(weights.index, fill_value=False).astype(bool))
        is_graded = work.class_mean((work.score > 0.02) & (work.score < 0.98), work.marked) > _FEWEST_IN_BETWEEN
        self._real_marks = self._weighted & is_graded
        by_marks = self._goes_with_effort(np.nan_to_num(work.score), work.marked)
        self._doing_tells = np.where(
            self._weighted, 1, np.maximum(self._goes_with_effort(work.done, work.could), by_marks)
        )
        self._mark_tells = np.where(self._real_marks, 1, np.where(is_graded, self._doing_tells, by_marks))
        usual = weights.where(weights > 0).groupby(courses.objects["course"]).transform("mean")
        size = np.sqrt(weights / usual).clip(0.5, 2).fillna(0)
        self._size = work.of_piece(size) * np.minimum(work.uptake / _USUAL_UPTAKE, 1) ** 2

    def of_hand_ins(self) -> pd.DataFrame:
        work, behind = self._work, self._work.undone * self._work.uptake**2
        dated = ~np.isnan(work.lead)
        return pd.DataFrame(
            {
                "work_behind": work.total(behind * self._doing_tells),
                "work_ahead": work.total((work.done & (work.rows["due"] > work.rows["time"])) * self._doing_tells),
                "work_lateness": self._mean(-work.beyond_class(work.lead, dated), dated * self._doing_tells),
            }
        )

    def of_marks(self) -> pd.DataFrame:
        work, points = self._work, np.nan_to_num(self._work.score)
        settled = work.marked | work.missed | (work.undone & (work.uptake > _MOST))
        counts = settled & self._weighted & (self._real_marks | ~work.marked)
        found = {
            "mark_standing": self._mean(work.standard_mark.clip(-3, 3), work.marked * self._mark_tells),
            "earned_standing": self._mean(work.beyond_class(points, settled), settled * self._mark_tells),
            "marks_margin": self._mean(points - work.pass_score, counts),
            "marks_setbacks": self._mean((points < work.pass_score) - _USUAL_SETBACKS, counts),
        }
        any_marks = in_class(work.total(work.marked), self._snapshots) > 0
        return pd.DataFrame(found).where(pd.Series(any_marks), axis=0)

    def _mean(self, values: np.ndarray, tells: np.ndarray) -> np.ndarray:
        return self._work.total(values * tells * self._size) / (self._work.total(tells * self._size) + _LITTLE)

    def _goes_with_effort(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """From 0 to 1: how far these follow students' attendance, beyond what chance gives in a class of this size."""
        work = self._work
        own, effort = work.beyond_class(values, among), work.beyond_class(self._effort, among)
        spread = np.sqrt(work.class_mean(own**2, among) * work.class_mean(effort**2, among))
        correlation = np.nan_to_num(ratio(work.class_mean(own * effort, among), spread.round(9)))
        chance = 1 / np.sqrt(work.of_everyone(work.enrolled & among) + 1)
        return ((correlation - chance) / _TELLING_CORRELATION).clip(0, 1)
