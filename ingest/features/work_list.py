"""What is taken to be expected of a class, and why, for its teacher to check."""

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import State
from studylens.ingest.features.checklist import slots
from studylens.ingest.frames import among


def work_list(courses: Courses) -> pd.DataFrame:
    """A row for each piece of work, in course order.

    `expected` is false once it has proved optional, and `why` is one of teacher, mostdid, fewdid, resit, notdue,
    nodeadline and offline. `done` of the `could` who could do it have; until it is due, that is everyone it is meant
    for. `counts` says whether it counts for everyone's result, and `awaited` whether results wait for its marks.
    """
    pieces, rows = courses.work.pieces, courses.work_now
    rows = rows[rows["enrolled"]]
    is_spared = rows["needs_no_resit"] & among(rows["state"], State.OPTIONAL)
    owed = ~among(rows["state"], State.NOT_THEIRS, State.EXCUSED) & ~is_spared
    facts = rows[["done", "could", "offline"]].assign(
        spared=is_spared,
        owed=owed,
        optional=among(rows["state"], State.OPTIONAL) & owed,
        is_due=owed & (rows["due"] <= rows["time"]),
    )
    counts = facts.groupby(rows["object"]).sum().reindex(pieces.index, fill_value=0)
    has_deadline = rows.groupby("object")["due"].count().reindex(pieces.index, fill_value=0) > 0
    reasons = {
        "teacher": pieces["optional"].notna(),
        "fewdid": counts["optional"] > 0,
        "resit": counts["spared"] > 0,
        "offline": pieces["offline"] | (counts["offline"] > 0),
        "mostdid": counts["is_due"] > 0,
        "notdue": has_deadline | pieces["due"].notna(),
    }
    return pieces[["course", "title", "module", "due", "weight"]].assign(
        object=pieces["id"],
        slot=slots(pieces),
        expected=(pieces["optional"] != 1) & (counts["optional"] == 0),
        why=pd.Series(np.select(list(reasons.values()), list(reasons), "nodeadline"), pieces.index, "str"),
        done=counts["done"],
        could=counts["could"].where(counts["is_due"] > 0, counts["owed"]),
        counts=courses.assessment["counts"],
        awaited=courses.assessment["awaited"],
    )
