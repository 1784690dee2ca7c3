"""Each student's activity in all, as their page shows it."""

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.days import local_days
from studylens.ingest.frames import cross_sum, lookup

_MOST_WEEKS = 1040


def attendance(courses: Courses) -> pd.DataFrame:
    """For each student: `lastseen`, `activedays`, and `events`, which is the sum of `early`, `weekly` and `late`."""
    events, size = courses.events, len(courses.students)
    day, days = pd.factorize(events["day"])
    return pd.DataFrame(
        {
            "lastseen": courses.seen["last"],
            "events": courses.per_student(events, events["clicks"]).astype(int),
            "activedays": np.count_nonzero(cross_sum(events["student"], day, (size, len(days))), axis=1),
            **_by_week(courses),
        }
    )


def _by_week(courses: Courses) -> dict[str, pd.Series | np.ndarray]:
    """Clicks before the term's first day, in each of its weeks so far, and after the last of them."""
    events, terms, info = courses.events, courses.terms, courses.info
    start, end = terms["start"].where(terms["started"]), info["as_of"].mask(terms["finished"], terms["end"])
    first, last = (local_days(info["timezone"], info.index, time) for time in (start.fillna(end), end))
    first += ~terms["started"].to_numpy()  # all that has happened is then early
    weeks = np.where(terms["started"], ((last - first) // 7 + 1).clip(1, _MOST_WEEKS), 0)
    week = ((events["day"].to_numpy() - lookup(first, events["course"])) // 7).clip(-1, weeks.max()) + 1
    clicks = cross_sum(events["student"], week, (len(courses.students), weeks.max() + 2), events["clicks"]).astype(int)
    lengths, later = courses.of_their_course(pd.Series(weeks)), clicks[:, 1:]
    in_term = np.arange(weeks.max() + 1) < lengths[:, None]
    lists = pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], later[in_term])
    return {
        "early": clicks[:, 0],
        "weekly": pd.Series(pd.arrays.ArrowExtensionArray(lists)),
        "late": later.sum(axis=1, where=~in_term),
    }
