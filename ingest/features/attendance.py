"""Each student's activity in all, as their page shows it."""

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.dates import WEEK
from studylens.ingest.frames import cross_sum, lookup

_MOST_WEEKS = 1040


def attendance(courses: Courses) -> pd.DataFrame:
    """For each student: `lastseen`, `events`, `activedays`, and `weekly`, their clicks in each week since the start."""
    events, size = courses.events, len(courses.students)
    day, days = pd.factorize(events["day"])
    return pd.DataFrame(
        {
            "lastseen": courses.seen["last"],
            "events": courses.per_student(events, events["clicks"]).astype(int),
            "activedays": np.count_nonzero(cross_sum(events["student"], day, (size, len(days))), axis=1),
            "weekly": _weekly(courses),
        }
    )


def _weekly(courses: Courses) -> pd.Series:
    events, terms = courses.events, courses.terms
    end = courses.info["as_of"].mask(terms["finished"], terms["end"])
    weeks = ((end - terms["start"]) // WEEK + 1).clip(1, _MOST_WEEKS).where(terms["started"], 0).astype(int)
    start = np.ceil(terms["start"].fillna(0)).astype(int)
    # The first and last columns take what came before the start and after the longest term.
    week = ((events["time"].to_numpy() - lookup(start, events["course"])) // WEEK).clip(-1, weeks.max()) + 1
    clicks = cross_sum(events["student"], week, (len(courses.students), weeks.max() + 2), events["clicks"])[:, 1:-1]
    lengths = courses.of_their_course(weeks)
    lists = pa.ListArray.from_arrays(
        np.r_[0, lengths.cumsum()], clicks[np.arange(weeks.max()) < lengths[:, None]].astype(int)
    )
    return pd.Series(pd.arrays.ArrowExtensionArray(lists))
