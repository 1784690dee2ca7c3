"""Each student's way through the activities and the work, compact enough for one row.

Activities and pieces of work each have a `slot` in their course, from 1. A student's text has a letter for each slot,
so that a database can count or filter any part of a class by one activity, and their lists have an entry for each.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import KEY, State
from studylens.ingest.frames import among, lookup, only
from studylens.ingest.tables import Action

LETTERS = {
    State.NOT_THEIRS: "-",
    State.NOT_OPEN_YET: "n",
    State.OPEN: "o",
    State.DRAFT: "d",
    State.OVERDUE: "v",
    State.CLOSED: "c",
    State.HANDED_IN: "h",
    State.MARKED: "h",
    State.NO_MARK_YET: "w",
    State.EXCUSED: "e",
    State.OPTIONAL: "p",
}
LATE = "l"
"""Handed in, but after their deadline."""
MARK_BANDS = 5


def slots(rows: pd.DataFrame) -> pd.Series:
    """For rows of `objects`, in course order."""
    return rows.groupby("course").cumcount() + 1


def activities(courses: Courses) -> pd.DataFrame:
    return courses.objects[~courses.objects["marks_only"]]


def has_opened(courses: Courses) -> pd.DataFrame:
    """A row for each `student` and each activity that they have `opened`, or that is meant for them."""
    objects = activities(courses)[["course"]]
    rows = courses.students[["course"]].reset_index(names="student").merge(objects.reset_index(names="object"))
    events, work = courses.events, courses.work_now
    # A hand-in shows that they opened it, even where the log has been cut.
    signs = pd.concat([events[KEY], work.loc[work["handed_in"].notna(), KEY]])
    signs = signs[lookup(~courses.objects["marks_only"], signs["object"], False)]
    rows["opened"] = _Grid(courses, objects, rows).isin(_Grid(courses, objects, signs))
    is_kept = lookup(shows_openings(courses), rows["object"])
    for_some = lookup(courses.objects["listed"] == 1, rows["object"]) & ~rows["opened"].to_numpy()
    is_kept[for_some] &= (courses.work.access(rows.loc[for_some, KEY])["theirs_from"] != np.inf).to_numpy()
    return only(rows, is_kept)


def shows_openings(courses: Courses) -> pd.Series:
    """For each object. A source that sends no views, but only work or marks, cannot tell that nobody opened one."""
    events, objects = courses.events, courses.objects
    has_views = courses.per_course(events, among(events["action"], Action.VIEW)) > 0
    sends_views = has_views | courses.info["source"].isin(["moodle", "moodle log"])
    # Moodle logs no name for a look at an anonymous feedback.
    would_show = lookup(sends_views, objects["course"]) & (objects["module"] != "feedback").to_numpy()
    return pd.Series(would_show | objects.index.isin(events["object"].unique()))


def checklist(courses: Courses) -> pd.DataFrame:
    """For each student.

    `opened` has 1 or 0, `states` has `LETTERS`, and `markbands` has the fifth of the scale that a mark is in, from 0.
    A dash stands for anything else. `deadlines` has only their own, with 0 for one that was lifted.
    """
    pieces, work, opened = courses.work.pieces, courses.work_now, has_opened(courses)
    of_activities, of_pieces = _Grid(courses, activities(courses), opened), _Grid(courses, pieces, work)
    letters = lookup(work["state"].cat.categories.map(LETTERS).to_numpy("S1"), work["state"].cat.codes)
    letters[(letters == b"h") & (work["handed_in"] > work["due"])] = LATE
    bands = (work["score"] * MARK_BANDS + 1e-9).clip(0, MARK_BANDS - 1).fillna(MARK_BANDS).astype(int)
    due, usual = work["due"].fillna(0), lookup(courses.objects["due"].fillna(0), work["object"])
    return pd.DataFrame(
        {
            "opened": of_activities.texts(np.where(opened["opened"], b"1", b"0")),
            "states": of_pieces.texts(letters),
            "markbands": of_pieces.texts(lookup(np.array([*range(MARK_BANDS), "-"], "S1"), bands)),
            "deadlines": of_pieces.lists(due.where(due != usual), pa.int64()),
            "handins": of_pieces.lists(work["last_handed_in"].where(work["done"]), pa.int64()),
            "marks": of_pieces.lists((100 * work["score"]).round(2), pa.float64()),
        }
    )


class _Grid:
    """Students by the slots of some objects. It takes one value for each of `rows`."""

    def __init__(self, courses: Courses, objects: pd.DataFrame, rows: pd.DataFrame) -> None:
        lengths = courses.of_their_course(courses.per_course(objects))
        self._starts = np.r_[0, lengths.cumsum()]
        slot = lookup(slots(objects).reindex(courses.objects.index, fill_value=0), rows["object"])
        self._cells = lookup(self._starts, rows["student"]) + slot - 1

    def isin(self, other: "_Grid") -> np.ndarray:
        """Which of its rows the other has too."""
        return np.isin(self._cells, other._cells, kind="table")

    def texts(self, letters: np.ndarray) -> pd.Series:
        cells = np.full(self._starts[-1], b"-")
        cells[self._cells] = letters
        whole = cells.tobytes().decode()
        return pd.Series([whole[start:end] for start, end in pairwise(self._starts.tolist())], dtype="str")

    def lists(self, values: pd.Series, kind: pa.DataType) -> pd.Series:
        cells = np.full(self._starts[-1], np.nan)
        cells[self._cells] = values
        lists = pa.ListArray.from_arrays(self._starts, pa.array(cells, from_pandas=True).cast(kind, safe=False))
        return pd.Series(pd.arrays.ArrowExtensionArray(lists))
