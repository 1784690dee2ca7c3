"""Hand-ins and marks, as they stood at any time."""

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import USUAL_PASS
from studylens.ingest.course.calendar import in_class
from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import MISSING, State
from studylens.ingest.frames import among, lookup, ratio
from studylens.ingest.tables import DAY, Shows

_MARKING_TIME = 14 * DAY
"""Offline work with no mark leaves a student behind only once nobody has been given one for this long."""
_LATE_JOINING = 7 * DAY
_OF_MISSED_WORK = ["work_missed", "work_missed_share", "days_overdue"]


class _Work:
    """A row for each snapshot and piece of work."""

    def __init__(self, courses: Courses, snapshots: pd.DataFrame) -> None:
        self.rows = rows = courses.work.at(snapshots)
        self._size, self._snapshot, self._piece = len(snapshots), rows["snapshot"].to_numpy(), rows["piece"].to_numpy()
        self.enrolled = rows["enrolled"].to_numpy()

    def total(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """The sum for each snapshot."""
        return np.bincount(self._snapshot, values, self._size).astype(float)

    def of_everyone(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """For each row, the sum over all the students for that piece of work at that moment."""
        return lookup(np.bincount(self._piece, values), self._piece)

    def class_mean(self, values: pd.Series | np.ndarray, among: pd.Series | bool = True) -> np.ndarray:
        counts = self.enrolled & np.asarray(among)
        return ratio(self.of_everyone(np.where(counts, values, 0)), self.of_everyone(counts))


def work_features(courses: Courses, snapshots: pd.DataFrame) -> pd.DataFrame:
    work, objects, weights = _Work(courses, snapshots), courses.objects, _weights(courses)
    rows, total = work.rows, work.total
    time, due, weight = rows["time"], rows["due"], lookup(weights, rows["object"])
    score = rows["score"].mask(rows["excused"])
    handed_in, marked, drafted = rows["handed_in"].notna(), score.notna(), rows["drafted"].notna()
    done, missed = rows["done"], among(rows["state"], *MISSING)
    owed = ~among(rows["state"], State.NOT_THEIRS, State.NOT_OPEN_YET, State.EXCUSED, State.OPTIONAL)
    owed &= done | ~(due < lookup(courses.joined, rows["student"]))
    uptake = np.nan_to_num(work.class_mean(done, owed | rows["could"]))
    expected, dated = owed & (due <= time) & ~rows["offline"], handed_in & due.notna()
    being_marked = rows["offline"] & (work.of_everyone(rows["marked"] > time - _MARKING_TIME) > 0)
    undone = owed & ~done & ~being_marked & (missed | ~_too_new_for(courses, work))
    lead = ((due - rows["handed_in"]) / DAY).where(dated, 0)
    overdue = ((time - due) / DAY)[missed].groupby(rows["snapshot"][missed]).max()
    start = lookup(objects["course"].map(courses.terms["start"]), rows["object"])
    hand_ins = pd.DataFrame(
        {
            "work_missed": total(missed),
            "work_missed_share": ratio(total(missed * uptake * weight), total(expected * uptake * weight)),
            "work_behind": total(undone * uptake**2),
            "days_overdue": overdue.reindex(snapshots.index).fillna(0),
            "work_late": total(lead < 0),
            "work_in_draft": total(drafted & owed & ~done),
            "work_ahead": total(done & (due > time)),
            "work_lead_days": ratio(total(lead.clip(-14, 14) * weight), total(dated * weight)),
            "work_before_start": total(rows["handed_in"] < start),
        }
    )
    shows_work = courses.shows(Shows.HAND_INS) | courses.shows(Shows.QUIZ_ATTEMPTS) | courses.shows(Shows.MARKS)
    any_work = lookup(shows_work, snapshots["course"]) & (in_class(total(done | drafted), snapshots) > 0)
    can_be_missed = lookup(courses.work.can_be_missed, snapshots["course"])
    hand_ins.loc[~any_work, hand_ins.columns.difference(_OF_MISSED_WORK)] = np.nan
    hand_ins.loc[~can_be_missed, _OF_MISSED_WORK] = np.nan

    points = score.fillna(0)
    gap = points - np.nan_to_num(work.class_mean(points, marked))
    standard = gap / (np.sqrt(np.nan_to_num(work.class_mean(gap**2, marked))) + 0.05)
    fading = (weight * np.exp2((rows["marked"] - time) / DAY / 30)).where(marked, 0)
    marks, settled, earned = total(marked), total((marked | missed) * weight), total(points * weight)
    any_marks = np.where(in_class(marks, snapshots) > 0, 1, np.nan)
    whole = lookup(courses.per_course(objects, weights), snapshots["course"])
    pass_score = lookup(objects["pass_score"].fillna(USUAL_PASS), rows["object"])
    return hand_ins.assign(
        mean_mark=ratio(100 * earned, total(marked * weight)),
        unweighted_mark=ratio(100 * total(points), marks),
        recent_mark_standing=ratio(total(standard * fading), total(fading)),
        marks_failed=np.where(marks > 0, total(score < pass_score), np.nan),
        marks_earned=ratio(100 * earned, settled) * any_marks,
        marks_lost=ratio(100 * (settled - earned), whole) * any_marks,
        grade_settled=ratio(settled, whole) * any_marks,
    )


def _too_new_for(courses: Courses, work: _Work) -> np.ndarray:
    """For each row: whether the student joined late, and has had less time than their classmates took over the work."""
    rows, start = work.rows, courses.of_their_course(courses.terms["start"])
    is_late = courses.joined > start + _LATE_JOINING
    if not is_late.any():
        return np.zeros(len(rows), bool)
    began = lookup(np.fmax(courses.joined, start), rows["student"])
    took = rows["handed_in"].fillna(rows["marked"]).to_numpy() - began
    return lookup(is_late, rows["student"]) & (rows["time"].to_numpy() - began < work.class_mean(took, ~np.isnan(took)))


def _weights(courses: Courses) -> pd.Series:
    """For each object. Work that carries no weight gets a little, so that it says something where there is no other."""
    pieces = courses.work.pieces[["course", "weight", "graded", "optional"]]

    def mean(weights: pd.Series) -> pd.Series:
        return weights.groupby(pieces["course"]).transform("mean")

    weights = pieces["weight"].fillna(0).clip(lower=0).mask(pieces["optional"] == 1, 0)
    weights = weights.where(mean(weights) > 0, (pieces["graded"] != 0).astype(float))
    weights = (weights + 0.01 * mean(weights)).where(mean(weights) > 0, 1)
    return weights.reindex(courses.objects.index, fill_value=0)
