"""What students have opened. The class shows what is in use, since logs do not say when an object was released."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from studylens.ingest.course.calendar import EARLY_DAYS, Calendar, in_class
from studylens.ingest.frames import lookup, ratio

_IN_USE = 0.1
_LATELY = 14
_FEWEST_MARKED = 10


def material_features(calendar: Calendar, snapshots: pd.DataFrame, marks: pd.Series) -> pd.DataFrame:
    """`marks` is each snapshot's standing by marks."""
    courses, enrolled = calendar.courses, snapshots["enrolled"].to_numpy()
    # Each moment has its own copy of its course's objects, since an object is more popular at one than at another.
    moments = snapshots[["moment", "course"]].drop_duplicates("moment")
    objects = moments.merge(courses.objects[["course"]].assign(is_forum=courses.of_kind("forum")), on="course")
    age = _days_since_opening(calendar, snapshots, objects["moment"])

    def where(opening_counts: np.ndarray) -> csr_array:
        return csr_array((opening_counts.astype(float), age.indices, age.indptr), age.shape)

    def for_the_moment(by_object: np.ndarray) -> np.ndarray:
        return lookup(np.bincount(objects["moment"], by_object, snapshots["moment"].max() + 1), snapshots["moment"])

    # These have a row for each snapshot and a column for each object, so `opened @ x` sums x over what was opened.
    opened, opened_lately = where(age.data > 0), where(age.data <= _LATELY)
    share_of_class = enrolled / np.maximum(in_class(enrolled, snapshots), 1)
    popularity, current = (share_of_class @ opened).round(9), (share_of_class @ opened_lately) ** 2
    in_use, count = (popularity >= _IN_USE).astype(float), np.diff(age.indptr)
    opened_in_use, popularity_opened, forums = (
        opened @ in_use,
        opened @ popularity,
        opened @ objects["is_forum"].to_numpy(float),
    )
    lead = _marks_beyond_effort(marks.where(enrolled & (marks != 0)), pd.Series(count), snapshots["moment"])
    return pd.DataFrame(
        {
            "objects_opened": count,
            "material_opened": ratio(100 * opened_in_use, for_the_moment(in_use)),
            "current_material": ratio(opened @ current, for_the_moment(current)),
            "rare_material": np.where(in_class(count, snapshots) > 0, count - opened_in_use, np.nan),
            "material_pace": ratio(age @ popularity, popularity_opened),
            "material_focus": ratio(popularity_opened, count),
            "forums_opened": np.where(in_class(forums, snapshots) > 0, forums, np.nan),
            "material_likeness": ratio(opened @ (lead @ opened) - lead * count, in_class(lead != 0, snapshots)),
        },
        copy=False,
    )


def _days_since_opening(calendar: Calendar, snapshots: pd.DataFrame, moment_of_column: pd.Series) -> csr_array:
    """By snapshot and object: 1 if the student first opened it that day, 2 if the teaching day before, and so on."""
    events, objects = calendar.courses.events, calendar.courses.objects
    place = objects.groupby("course").cumcount()
    never = np.iinfo(np.int32).max
    first = np.full((len(calendar.courses.students), place.to_numpy().max(initial=0) + 1), never, np.int32)
    counts = (calendar.event_days >= -EARLY_DAYS) & (events["object"].to_numpy() >= 0)
    cells = events["student"].to_numpy(np.int64)[counts] * first.shape[1] + lookup(place, events["object"][counts])
    np.minimum.at(first.ravel(), cells, calendar.event_days[counts].astype(np.int32) + EARLY_DAYS + 1)
    theirs = csr_array(np.where(first < never, first, 0))[snapshots["student"].to_numpy()]
    sizes, teaching = np.diff(theirs.indptr), calendar.teaching_days
    age = np.repeat(snapshots["day"].to_numpy(np.int32) + EARLY_DAYS + 2, sizes) - theirs.data
    if (breaks := teaching.break_days(snapshots["course"], snapshots["day"])).any():
        before_opening = teaching.break_days(
            np.repeat(snapshots["course"].to_numpy(), sizes), theirs.data - EARLY_DAYS - 1
        )
        age = np.where(age > 0, age - np.repeat(breaks, sizes) + before_opening, 0)
    columns = theirs.indices + np.repeat(moment_of_column.searchsorted(snapshots["moment"]).astype(np.int32), sizes)
    so_far = csr_array((age.clip(min=0), columns, theirs.indptr), (len(snapshots), len(moment_of_column)))
    so_far.eliminate_zeros()
    return so_far


def _marks_beyond_effort(marks: pd.Series, opened: pd.Series, moment: pd.Series) -> np.ndarray:
    """Each student's rank by marks, less what the amount they opened explains; 0 where there is no telling."""
    rows = pd.DataFrame({"rank": marks.round(6).groupby(moment).rank(pct=True), "effort": opened.where(marks.notna())})
    rows -= rows.groupby(moment).transform("mean")
    terms = pd.DataFrame(
        {"both": rows["rank"] * rows["effort"], "effort": rows["effort"] ** 2, "marked": marks.notna()}
    )
    sums = terms.groupby(moment).transform("sum")
    lead = rows["rank"] - rows["effort"] * sums["both"] / sums["effort"].clip(lower=1e-9)
    return lead.where(sums["marked"] >= _FEWEST_MARKED).fillna(0).round(9).to_numpy()
