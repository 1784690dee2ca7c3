"""Small courses written out by hand, taken through the real store."""

from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from studylens.ingest.batch import Batch
from studylens.ingest.course.courses import Courses
from studylens.ingest.features.risk.catalogue import risk_features
from studylens.ingest.features.styles.catalogue import behaviour_features
from studylens.ingest.store import Store
from studylens.ingest.tables import Shows

MOODLE_SHOWS = [shows.value for shows in Shows if shows not in (Shows.BUTTONS, Shows.PLAYBACK)]


class OneCourse:
    """A stored course, with learners' and objects' ids in place of row numbers."""

    def __init__(self, store, course, as_of, visit_gap=1800):
        self.courses, self.id, self.as_of = Courses.from_store(store, [course], as_of, visit_gap), course, as_of
        self.info, self.term = self.courses.info.iloc[0], self.courses.terms.iloc[0]
        self.students = self.courses.students.set_index("learner")
        self.objects = self.courses.objects.set_index("id")
        self.active = self.students.index[self.students["active"]].tolist()

    def at(self, time):
        earlier = copy(self)
        earlier.courses, earlier.as_of = Courses(self.courses.stored, time), time
        earlier.students = earlier.courses.students.set_index("learner")
        earlier.active = earlier.students.index[earlier.students["active"]].tolist()
        return earlier

    def by_learner(self, rows):
        return rows.set_axis(self.students.index)

    def named(self, rows):
        learners = self.students.index.take(rows["student"], fill_value=np.nan)
        return rows.assign(learner=learners, object=self.objects.index.take(rows["object"], fill_value=np.nan))

    events = property(lambda self: self.named(self.courses.events))
    all_events = property(lambda self: self.courses.recorded("events"))
    marks = property(
        lambda self: self.named(
            self.courses.work.marks.drop_duplicates(["student", "object"], keep="last").dropna(subset="score")
        )
    )
    work = property(lambda self: self.named(self.courses.work_now))
    outcomes = property(lambda self: self.by_learner(self.courses.outcomes.students.drop(columns="completed")))
    features = property(lambda self: self.by_learner(behaviour_features(self.courses)))
    risk_features = property(lambda self: self.by_learner(risk_features(self.courses)))


def make_course(*, students=("a",), events=(), as_of=10**9, info=None, visit_gap=1800, **tables):
    """`events` are dicts or (learner, time, action, object) tuples; other tables are lists of dicts."""
    events = [
        e if isinstance(e, dict) else dict(zip(("learner", "time", "action", "object"), e, strict=False))
        for e in events
    ]
    tables = {
        "courses": [{"name": "Course", "source": "moodle", "shows": MOODLE_SHOWS, **(info or {})}],
        "enrolments": [{"learner": learner, "role": "student", "status": "active"} for learner in students],
        "events": [{"id": number, **event} for number, event in enumerate(events)],
    } | tables
    with TemporaryDirectory() as folder:
        batch = Batch(Path(folder))
        for table, rows in tables.items():
            batch.add(table, [{"course": "c", **row} for row in rows])
        store = Store(Path(folder) / "store")
        store.commit(batch)
        return OneCourse(store, "c", as_of, visit_gap)
