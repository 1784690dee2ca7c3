"""How far each active student of a course has come."""

from functools import cached_property

import numpy as np

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.tables import Action, Shows

GENERAL = -1
"""The `topic` of objects outside the topics, such as those of Moodle's section 0."""
_ONLY_TO_LOOK_AT = ("content", "outline", "example", "intro", "knowledge_map")


class Progress:
    """In its rows, `student` is a row number in `learners`, and `item` one in `objects`."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.learners, self.objects = course.active, course.objects
        self._among_active = np.append(course.students["learner"].places_in(self.learners), -1)
        self.events = self._of_active(course.student_events, "time", "action")

    @cached_property
    def topic(self) -> np.ndarray:
        """Each object's topic, counted from 0. A course with no numbered sections is one topic."""
        section = self.objects["section"]
        in_topic = section > 0
        if not (in_topic & self.flag("available")).any():
            return np.zeros(len(section), dtype=int)
        return np.where(in_topic, np.searchsorted(np.unique(section[in_topic]), section), GENERAL)

    @cached_property
    def graded(self) -> np.ndarray:
        return self.flag("graded", self.course.of_kind("quiz", "homework") | (self.objects["weight"] > 0))

    @cached_property
    def required(self) -> np.ndarray:
        return self.flag("required") | self.graded

    @cached_property
    def opened(self) -> np.ndarray:
        return self.grid(self.events)

    @cached_property
    def hand_ins(self) -> Rows:
        return self.events_of(Action.SUBMIT, Action.QUIZ_SUBMIT)

    @cached_property
    def marks(self) -> Rows:
        """Every mark given so far, by student, object and time. `score` is NaN where one was taken back."""
        rows = self._known("marks", "score")
        return rows.where(np.lexsort([rows["time"], rows["item"], rows["student"]]))

    @cached_property
    def standing_marks(self) -> Rows:
        work = self.marks["student"] * len(self.objects) + self.marks["item"]
        return self.marks.where((np.diff(work, append=-1) != 0) & ~np.isnan(self.marks["score"]))

    @cached_property
    def finished(self) -> np.ndarray:
        """Completed, handed in or marked. Where there is nothing to do but look, opening is enough."""
        submissions = self._known("submissions", "status")
        handed_in = submissions.where(submissions["status"].among("submitted"))
        done = self.grid(self.hand_ins, handed_in, self.standing_marks, self._known("completions"))
        attempted = self.course.of_kind("selfass") & self.course.shows(Shows.QUIZ_ATTEMPTS)
        asks_more = self.graded | attempted | (self.required & ~self.course.of_kind(*_ONLY_TO_LOOK_AT))
        return done | (self.opened & ~asks_more)

    @cached_property
    def due(self) -> np.ndarray:
        """By student and object: their own deadline, NaN if they have none."""
        due = np.broadcast_to(self.objects["due"], self.opened.shape)
        own = self._of_active(self.course.recorded("submissions"), "due")
        if not len(own := own.where(~np.isnan(own["due"]))):
            return due
        due = due.copy()
        due[own["student"], own["item"]] = np.where(np.isinf(own["due"]), np.nan, own["due"])
        return due

    def events_of(self, *actions: Action) -> Rows:
        return self.events.where(self.events["action"].among(*actions))

    def flag(self, name: str, default: np.ndarray | bool = False) -> np.ndarray:
        flags = self.objects[name]
        return np.where(np.isnan(flags), default, flags > 0)

    def grid(self, *parts: Rows) -> np.ndarray:
        grid = np.zeros((len(self.learners), len(self.objects)), dtype=bool)
        for rows in parts:
            grid[rows["student"], rows["item"]] = True
        return grid

    def _known(self, table: str, *columns: str) -> Rows:
        return self._of_active(self.course.known(table), "time", *columns)

    def _of_active(self, rows: Rows, *columns: str) -> Rows:
        student, item = self._among_active[rows["student"]], rows["object_row"]
        return rows.only(*columns).assign(student=student, item=item).where((student >= 0) & (item >= 0))
