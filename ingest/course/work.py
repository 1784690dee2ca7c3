"""Each student's hand-ins and marks."""

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.frames import among, lookup, only
from studylens.ingest.tables import Action

KEY = ["student", "object"]
_WORK_MODULES = ("assign", "quiz", "workshop", "grade_item")


def of_students(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that are about a student and an object."""
    return rows[(rows["student"] >= 0) & (rows["object"] >= 0)]


def submissions(courses: Courses) -> pd.DataFrame:
    """Each student's work on each assignment: its `time` and their own `due`, and whether it is `handed_in`.

    A source records only the final state. Where that came later than now, the log tells the state so far.
    """
    recorded, events = courses.known("submissions"), courses.events
    logged = events.loc[among(events["action"], Action.DRAFT, Action.SUBMIT), [*KEY, "time", "action"]]
    weakest_first = [
        logged.assign(handed_in=logged["action"] == Action.SUBMIT).sort_values("handed_in", kind="stable"),
        recorded.assign(handed_in=recorded["status"] == "submitted"),
    ]
    rows = of_students(pd.concat(part[[*KEY, "time", "handed_in"]] for part in weakest_first))
    rows = rows.drop_duplicates(KEY, keep="last").merge(own_deadlines(courses), how="left", on=KEY)
    return rows.assign(due=rows["due"].fillna(pd.Series(lookup(courses.objects["due"], rows["object"]))))


def own_deadlines(courses: Courses) -> pd.DataFrame:
    return of_students(courses.recorded("submissions"))[[*KEY, "due"]].dropna()


def standing_marks(courses: Courses) -> pd.DataFrame:
    """Each student's latest mark on each object, unless it was taken back."""
    rows = of_students(courses.known("marks"))  # stored by object, learner and time
    return rows.drop_duplicates(KEY, keep="last").dropna(subset="score")


def work_at(courses: Courses, when: pd.DataFrame) -> pd.DataFrame:
    """A row for each piece of work for each row of `when` (`student` and `time`), as it stood at that time.

    `row` is the row number in `when`. `due` is the student's own deadline; `handed_in`, `drafted` and `marked` are
    times, and like `score` are NaN unless they had come by then. Work that nobody had begun is left out.
    """
    asked = when[["student", "time"]].assign(row=np.arange(len(when)))
    rows = asked.merge(_work(courses), on="student")
    rows = only(rows, rows.pop("begun") <= rows["time"])
    time = rows["time"]
    rows["handed_in"] = rows["handed_in"].where((rows["handed_in"] <= time) & ~(rows.pop("left_as_draft") <= time))
    rows["drafted"] = rows["drafted"].where(rows["drafted"] <= time)
    remarked = rows.loc[(rows.pop("first_marked") <= time) & (rows["marked"] > time), [*KEY, "time"]]
    rows[["marked", "score"]] = rows[["marked", "score"]].where(rows["marked"] <= time)
    if len(remarked):
        marks = of_students(courses.known("marks")).rename(columns={"time": "marked"}).sort_values("marked")
        remarked = remarked.astype({"time": float} | marks[KEY].dtypes.to_dict()).sort_values("time")
        earlier = pd.merge_asof(remarked, marks, left_on="time", right_on="marked", by=KEY)
        rows.loc[remarked.index, ["marked", "score"]] = earlier[["marked", "score"]].to_numpy()
    return rows


def is_work(courses: Courses) -> pd.Series:
    """Which objects are pieces of work."""
    objects = courses.objects
    asks = (objects["graded"] == 1) | objects["due"].notna() | objects["module"].isin(_WORK_MODULES)
    answered = pd.concat(
        rows["object"] for rows in (_logged(courses), courses.known("submissions"), courses.known("marks"))
    )
    return asks | objects.index.isin(answered.unique())


def _logged(courses: Courses) -> pd.DataFrame:
    events = courses.events
    return events.loc[
        among(events["action"], Action.SUBMIT, Action.QUIZ_SUBMIT, Action.DRAFT), [*KEY, "time", "action"]
    ]


def _work(courses: Courses) -> pd.DataFrame:
    """For each student and piece of work: when things first happened, and the latest mark."""
    logged, recorded = of_students(_logged(courses)), of_students(courses.known("submissions"))
    marks, is_draft = of_students(courses.known("marks")), logged["action"] == Action.DRAFT
    left_as_draft = recorded["time"].where(recorded["status"] == "draft")
    facts = [
        logged[KEY].assign(handed_in=logged["time"].mask(is_draft), drafted=logged["time"].where(is_draft)),
        recorded[KEY].assign(
            handed_in=recorded["time"].where(recorded["status"] == "submitted"),
            drafted=left_as_draft,
            left_as_draft=left_as_draft,
        ),
        marks[KEY].assign(first_marked=marks["time"]),
    ]
    firsts = pd.concat(facts).groupby(KEY, sort=False, as_index=False).min()
    begun = firsts.drop(columns="student").groupby("object").min().min(axis=1).dropna().rename("begun")
    pieces = courses.objects[["course", "due"]].join(begun, how="inner").reset_index(names="object")
    rows = courses.students[["course"]].reset_index(names="student").merge(pieces, on="course").drop(columns="course")
    latest = marks.drop_duplicates(KEY, keep="last")[[*KEY, "time", "score"]].rename(columns={"time": "marked"})
    for more in (firsts, latest, own_deadlines(courses).rename(columns={"due": "own_due"})):
        rows = rows.merge(more, how="left", on=KEY)
    return rows.assign(due=rows.pop("own_due").fillna(rows["due"]))
