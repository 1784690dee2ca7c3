"""Hand-ins and marks, as they stood at any time."""

import numpy as np

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.features.risk.presence import Columns, ratio
from studylens.ingest.tables import DAY, Action, Shows

_SET_WORK = 0.1
"""Work past its deadline is expected once this share of the class has done it. Less means offline or optional."""
_UNDATED_WORK = 0.6
"""Work with no deadline is expected once this share of the class has done it."""
_MARKING_TIME = 14 * DAY
"""Offline work with no mark counts as not done only once nobody has been given one for this long."""
_USUAL_PASS = 0.5


class Work:
    """Matrices with a row for each piece of work and a column for each student."""

    def __init__(self, course: Course) -> None:
        events, recorded, marks = course.student_events, course.known("submissions"), course.known("marks")
        logged = events.where(events["action"].among(Action.SUBMIT, Action.QUIZ_SUBMIT, Action.DRAFT))
        objects = course.objects
        is_work = (objects["graded"] == 1) | ~np.isnan(objects["due"])
        is_work |= objects["module"].among("assign", "quiz", "workshop", "grade_item")
        for rows in (logged, recorded, marks):
            is_work[rows["object_row"][rows["object_row"] >= 0]] = True
        objects = objects.where(is_work)
        self._piece = np.append(np.where(is_work, is_work.cumsum() - 1, -1), -1)
        self._shape = len(objects), len(course.students)

        is_draft, status = logged["action"].among(Action.DRAFT), recorded["status"]
        submitted = recorded.where(status.among("submitted"))
        self.handed_in = np.fmin(self._earliest(logged.where(~is_draft)), self._earliest(submitted))
        self.left_as_draft = self._earliest(recorded.where(status.among("draft")))
        self.drafted = np.fmin(self._earliest(logged.where(is_draft)), self.left_as_draft)
        own_due = self._earliest(course.recorded("submissions"), "due")
        self.due = np.where(np.isnan(own_due), objects["due"][:, None], own_due)
        self.for_all = ((objects["restricted"] != 1) & (objects["required"] != 0))[:, None]
        self.weight = _weights(objects)[:, None]
        self.start = np.nan if course.span.start is None else course.span.start
        self.pass_score = np.nan_to_num(objects["pass_score"], nan=_USUAL_PASS)[:, None]
        marks = marks.where(marks["time"].argsort(kind="stable"))
        cells = self._cells(marks)
        self.marks = [values[cells >= 0] for values in (cells, marks["time"], marks["score"])]
        self.shows_work = any(map(course.shows, (Shows.HAND_INS, Shows.QUIZ_ATTEMPTS, Shows.MARKS)))

    def at(self, time: int, enrolled: np.ndarray) -> Columns:
        scores, marked_at = self._marks_at(time)
        handed_in = (self.handed_in <= time) & ~(self.left_as_draft <= time)
        # A mark with no hand-in is work done offline, unless it is the zero that is given for none.
        done = handed_in | (scores > 0)
        uptake = ratio(done[:, enrolled].sum(1), enrolled.sum())[:, None]
        expected = self.for_all & np.where(
            np.isnan(self.due), uptake >= _UNDATED_WORK, (self.due <= time) & (uptake >= _SET_WORK)
        )
        being_marked = ~handed_in.any(1) & (marked_at > time - _MARKING_TIME).any(1)
        undone = ~done & ~(being_marked[:, None] & np.isnan(scores))
        missed = expected & undone
        dated = handed_in & np.isfinite(self.due)
        lead = np.where(dated, (self.due - self.handed_in) / DAY, 0)
        any_work = 1.0 if self.shows_work and (done.any() or (self.drafted <= time).any()) else np.nan
        at_stake = uptake * self.weight
        columns = {
            "work_missed": missed.sum(0),
            "work_missed_share": ratio((missed * at_stake).sum(0), (expected * at_stake).sum(0)),
            "work_behind": (undone * uptake**2).sum(0),
            "days_overdue": np.where(missed, np.nan_to_num(time - self.due) / DAY, 0).max(0, initial=0),
            "work_late": (lead < 0).sum(0),
            "work_in_draft": ((self.drafted <= time) & ~done).sum(0),
            "work_ahead": (done & np.isfinite(self.due) & (self.due > time)).sum(0),
            "work_lead_days": ratio((lead.clip(-14, 14) * self.weight).sum(0), (dated * self.weight).sum(0)),
            "work_before_start": (handed_in & (self.handed_in < self.start)).sum(0),
        }
        columns = {name: values * any_work for name, values in columns.items()}
        return columns | self._attainment(scores, (time - marked_at) / DAY, missed, enrolled)

    def _attainment(self, scores: np.ndarray, age: np.ndarray, missed: np.ndarray, enrolled: np.ndarray) -> Columns:
        marked, points, weight = ~np.isnan(scores), np.nan_to_num(scores), self.weight
        peers = marked & enrolled
        mean = np.nan_to_num(ratio((points * peers).sum(1), peers.sum(1)))[:, None]
        spread = np.sqrt(np.nan_to_num(ratio(((points - mean) ** 2 * peers).sum(1), peers.sum(1))))[:, None]
        standard = (points - mean) / (spread + 0.05)
        fading = weight * np.where(marked, 0.5 ** (age / 30), 0)
        settled, earned = ((marked | missed) * weight).sum(0), (points * weight).sum(0)
        any_marks = 1.0 if marked.any() else np.nan
        return {
            "mean_mark": ratio(100 * earned, (marked * weight).sum(0)),
            "unweighted_mark": ratio(100 * points.sum(0), marked.sum(0)),
            "recent_mark_standing": ratio((standard * fading).sum(0), fading.sum(0)),
            "marks_failed": np.where(marked.any(0), (scores < self.pass_score).sum(0), np.nan),
            "marks_earned": ratio(100 * earned, settled) * any_marks,
            "marks_lost": ratio(100 * (settled - earned), weight.sum()) * any_marks,
            "grade_settled": ratio(settled, weight.sum()) * any_marks,
        }

    def _marks_at(self, time: int) -> tuple[np.ndarray, np.ndarray]:
        cells, times, scores = self.marks
        latest = np.full(self._shape, -1)
        given = times.searchsorted(time, side="right")
        np.maximum.at(latest.reshape(-1), cells[:given], np.arange(given))
        return np.append(scores, np.nan)[latest], np.append(times, np.nan)[latest]

    def _cells(self, rows: Rows) -> np.ndarray:
        """Each row's place in a flattened matrix, or -1."""
        piece, student = self._piece[rows["object_row"]], rows["student"]
        return np.where((piece >= 0) & (student >= 0), piece * self._shape[1] + student, -1)

    def _earliest(self, rows: Rows, column: str = "time") -> np.ndarray:
        times = np.full(self._shape, np.nan)
        values = rows[column].astype(float)
        if not np.isnan(values).all():
            cells = self._cells(rows)
            np.fmin.at(times.reshape(-1), cells[cells >= 0], values[cells >= 0])
        return times


def _weights(objects: Rows) -> np.ndarray:
    """Work that carries no weight gets a little, so that it still says something where there is no other."""
    weights = np.nan_to_num(objects["weight"]).clip(min=0)
    if not weights.any():
        weights = (objects["graded"] != 0).astype(float)
    return weights + 0.01 * weights.mean() if weights.any() else np.ones(len(weights))
