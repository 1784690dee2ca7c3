"""What students did after a teacher got in touch, or a reminder was due."""

import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.frames import lookup


def outreach(courses: Courses) -> pd.DataFrame:
    """Each contact, with when the student was `lastseen` before it, and first `cameback` and `handedin` after it."""
    rows = courses.known("contacts")
    rows = rows.loc[rows["student"] >= 0, ["course", "student", "time", "kind", "trial_end"]].sort_values("time")
    visits, work = (
        some.loc[lookup(courses.per_student(rows) > 0, some["student"]), ["student", *times]]
        for some, times in ((courses.events, ["time"]), (courses.work_now, ["handed_in", "last_handed_in"]))
    )
    hand_ins = work.melt("student", value_name="time").dropna()
    for name, happenings, direction in (
        ("lastseen", visits, "backward"),
        ("cameback", visits, "forward"),
        ("handedin", hand_ins, "forward"),
    ):
        theirs = happenings[["student", "time"]].astype({"time": float}).sort_values("time")
        rows = pd.merge_asof(rows, theirs.assign(**{name: theirs["time"]}), "time", by="student", direction=direction)
    rows["learner"] = courses.students["learner"].array.take(rows.pop("student"))
    return rows.astype({"kind": "str"})
