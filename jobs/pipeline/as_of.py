"""The moment that each course's results describe."""

import numpy as np
import pandas as pd

from studylens.ingest.course.dates import LULL, WEEK
from studylens.ingest.files.future import from_the_future, horizon
from studylens.ingest.store import Store

_REACHES_THE_END = 3 * WEEK


def own_times(store: Store, now: int) -> dict[str, int]:
    """For courses from files: when each one's log ends. Another course's newer log says nothing of who came to it.

    A newer log does show that time has passed. So a course that has its final grades is taken to its end.
    """
    courses = store.frame("courses").set_index("course").loc[store.course_ids()]
    last = pd.Series([_last_event(store, course) for course in courses.index], courses.index, float)
    last = np.fmax(last, courses["log_until"])
    latest = last.max() if last.notna().any() else now
    # The last lively week has to be over before the lull after it begins to count.
    over = courses["end"].fillna(last + LULL + WEEK)
    is_graded = courses.index.isin(store.frame("outcomes").dropna(subset="passed")["course"])
    is_whole = ~(courses["end"] > last + _REACHES_THE_END) & ~courses["ongoing"].eq(True)
    last = last.mask(is_graded & is_whole & (over <= latest), np.fmax(last, over))
    return last.fillna(latest).astype(int).to_dict()


def _last_event(store: Store, course: str) -> int | None:
    last = store.last_event_of(course)
    if last is None or last <= horizon():
        return last
    times = store.arrow("events", course)["time"].to_numpy()  # an earlier release stored rows from the future
    return int(times[~from_the_future(times)].max())
