"""Hand-ins and marks, as they stood at any time."""

import numpy as np
import pandas as pd

from studylens.ingest.course.calendar import in_class
from studylens.ingest.features.risk.work_rows import WorkRows
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import DAY, Shows

_OF_MISSED_WORK = ["work_missed", "work_missed_share", "days_overdue"]


def hand_in_features(work: WorkRows, snapshots: pd.DataFrame, behind: pd.DataFrame) -> pd.DataFrame:
    """The columns of `behind` join them, and are unknown where they are."""
    courses, rows, total = work.courses, work.rows, work.total
    time, due, drafted, dated = rows["time"], rows["due"], rows["drafted"].notna(), ~np.isnan(work.lead)
    expected, importance = work.owed & (due <= time) & ~rows["offline"], work.uptake * work.weight
    overdue = ((time - due) / DAY)[work.missed].groupby(rows["snapshot"][work.missed]).max()
    start = work.of_piece(courses.objects["course"].map(courses.terms["start"]))
    found = behind.assign(
        work_missed=total(work.missed),
        work_missed_share=ratio(total(work.missed * importance), total(expected * importance)),
        days_overdue=overdue.reindex(snapshots.index).fillna(0),
        work_late=total(work.lead < 0),
        work_in_draft=total(drafted & work.owed & ~work.done),
        work_lead_days=ratio(total(np.nan_to_num(work.lead) * work.weight), total(dated * work.weight)),
        work_before_start=total(rows["handed_in"] < start),
    )
    shows_work = courses.shows(Shows.HAND_INS) | courses.shows(Shows.QUIZ_ATTEMPTS) | courses.shows(Shows.MARKS)
    any_work = lookup(shows_work, snapshots["course"]) & (in_class(total(work.done | drafted), snapshots) > 0)
    found.loc[~any_work, found.columns.difference(_OF_MISSED_WORK)] = np.nan
    found.loc[~lookup(courses.work.can_be_missed, snapshots["course"]), _OF_MISSED_WORK] = np.nan
    return found


def mark_features(work: WorkRows, snapshots: pd.DataFrame) -> pd.DataFrame:
    courses, rows, total, weight, marked = work.courses, work.rows, work.total, work.weight, work.marked
    points = np.nan_to_num(work.score)
    fading = (weight * np.exp2((rows["marked"] - rows["time"]) / DAY / 30)).where(marked, 0)
    marks, settled, earned = total(marked), total((marked | work.missed) * weight), total(points * weight)
    any_marks = np.where(in_class(marks, snapshots) > 0, 1, np.nan)
    whole = lookup(courses.per_course(courses.objects, work.weights), snapshots["course"])
    return pd.DataFrame(
        {
            "mean_mark": ratio(100 * earned, total(marked * weight)),
            "unweighted_mark": ratio(100 * total(points), marks),
            "recent_mark_standing": ratio(total(work.standard_mark * fading), total(fading)),
            "marks_failed": np.where(marks > 0, total(work.score < work.pass_score), np.nan),
            "marks_earned": ratio(100 * earned, settled) * any_marks,
            "marks_lost": ratio(100 * (settled - earned), whole) * any_marks,
            "grade_settled": ratio(settled, whole) * any_marks,
        }
    )
