"""One course as it stood at one moment. Features read only this, so none can see the future."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from studylens.ingest.columns import Coded, Rows, last_of_each, texts
from studylens.ingest.course.dates import Span, course_span
from studylens.ingest.course.kinds import resolve_kinds
from studylens.ingest.tables import Action, Shows, Status


@dataclass(frozen=True)
class Course:
    """Rows about a learner have `student`, and rows about an object `object_row`.

    These are row numbers in `students` and `objects`, or -1 for anyone and anything else.
    """

    info: Mapping[str, Any]
    """Its row of the `courses` table."""
    stored: Mapping[str, Rows]
    """Its rows of every table, future ones included. Read the properties instead."""
    as_of: int
    visit_gap: int = 1800

    def at(self, time: float) -> "Course":
        """The same course as it stood earlier."""
        return Course(self.info, self.stored, min(int(time), self.as_of), self.visit_gap)

    @property
    def id(self) -> str:
        return self.info["course"]

    @property
    def timezone(self) -> str:
        return self.info["timezone"] or "UTC"

    def shows(self, what: Shows) -> bool:
        return what in (self.info["shows"] or ())

    @property
    def reset(self) -> float | None:
        """The last reset, if it has happened by now."""
        reset = self.info["reset"]
        return None if reset is None or reset > self.as_of else reset

    @property
    def since(self) -> float:
        """When this run of the course began to count."""
        return -np.inf if self.reset is None else self.reset

    @cached_property
    def span(self) -> Span:
        info = self.info
        return course_span(
            info["start"],
            info["end"],
            self.student_events,
            self.as_of,
            ongoing=bool(info["ongoing"]),
            reset=self.reset,
        )

    @cached_property
    def students(self) -> Rows:
        """Everyone who has been a student by now, in the order of their ids. `active` marks those who still are."""
        rows = self.stored["enrolments"]
        rows = rows.where(~rows["role"].among("staff") & ~(rows["start"] > self.as_of) & ~(rows["end"] < self.since))
        # Where the source says when a suspension began, the student was active until then.
        status_allows = ~rows["status"].among(Status.SUSPENDED, Status.LEFT) | ~np.isnan(rows["end"])
        return rows.assign(active=status_allows & ~(rows["end"] <= self.as_of))

    @cached_property
    def active(self) -> Coded:
        return self.students["learner"][self.students["active"]]

    @cached_property
    def events(self) -> Rows:
        """Everyone's events in time order. `stay` is NaN where a visit ended."""
        rows = self.stored["events"]
        first = 0 if np.isinf(self.since) else rows["time"].searchsorted(int(self.since))
        rows = rows.where(slice(first, rows["time"].searchsorted(self.as_of, side="right")))
        columns = dict(self._numbered(rows).columns)
        gap = columns.pop("gap")
        if not self.shows(Shows.STAYS):
            return Rows(columns).assign(stay=np.full(len(gap), np.nan))
        measured = (gap <= self.visit_gap) & (rows["time"] + gap <= self.as_of)
        return Rows(columns).assign(stay=np.where(measured, gap, np.nan))

    @cached_property
    def student_events(self) -> Rows:
        return self.events.where(self.events["student"] >= 0)

    @cached_property
    def objects(self) -> Rows:
        """Objects in course order, with `kinds` (a frozenset) and `kind_source`."""
        rows = self.stored["objects"]
        rows = rows.where(~(rows["created"] > self.as_of))
        rows = rows.where(rows["position"].argsort(kind="stable"))
        kinds, sources = resolve_kinds(rows, self.lom)
        return rows.assign(kinds=np.array(kinds, object), kind_source=texts(*sources), available=rows["available"] != 0)

    def of_kind(self, *kinds: str) -> np.ndarray:
        """Which objects are of any of these kinds."""
        return np.array([not own.isdisjoint(kinds) for own in self.objects["kinds"]], dtype=bool)

    @property
    def lom(self) -> Rows:
        return self.stored["lom"]

    @cached_property
    def posts(self) -> Rows:
        """Forum posts that still stand: learner, object, thread, time, opens_thread, replied_to."""
        if self.shows(Shows.POSTS):
            rows = self.known("posts")
            return rows.assign(opens_thread=rows["opens_thread"] != 0)
        action, item = self.events["action"], self.events["item"]
        rows = self.events.where(action.among(Action.THREAD_START, Action.REPLY))
        opens = rows["action"].among(Action.THREAD_START)
        thread = Coded.of(pc.if_else(opens, rows["item"].arrow, rows["parent"].arrow))
        deleted = thread.places_in(item[action.among(Action.THREAD_DELETE)]) >= 0
        deleted |= ~opens & (rows["item"].places_in(item[action.among(Action.POST_DELETE)]) >= 0)
        nobody = texts().take(np.full(len(rows), -1))
        rows = rows.only("learner", "student", "object", "object_row", "time")
        return rows.assign(thread=thread, opens_thread=opens, replied_to=nobody).where(~deleted)

    @cached_property
    def submissions(self) -> Rows:
        """Each student's work on each assignment: its `time` and their own `due`, and whether it is `handed_in`.

        A source records only the final state. Where that came later than now, the log tells the state so far.
        """
        recorded, events = self.recorded("submissions"), self.student_events
        recorded = recorded.assign(handed_in=recorded["status"].among("submitted"))
        own = recorded.where(~np.isnan(recorded["due"]))
        drafts, hand_ins = (events.where(events["action"].among(action)) for action in (Action.DRAFT, Action.SUBMIT))
        weakest_first = (
            own.assign(handed_in=np.zeros(len(own), bool), time=np.full(len(own), np.nan)),
            drafts.assign(handed_in=np.zeros(len(drafts), bool)),
            hand_ins.assign(handed_in=np.ones(len(hand_ins), bool)),
            self._by_now(recorded),
        )
        names = "student", "object_row", "time", "handed_in"
        rows = Rows({name: np.concatenate([part[name] for part in weakest_first]) for name in names})
        due = np.append(self.objects["due"], np.nan)[rows["object_row"]]
        due[: len(own)] = own["due"]
        rows = rows.assign(due=due).where((rows["student"] >= 0) & (rows["object_row"] >= 0))
        cell = rows["object_row"] * len(self.students) + rows["student"]
        return rows.where(last_of_each(cell)).assign(due=rows["due"][np.unique(cell, return_index=True)[1]])

    @cached_property
    def marks(self) -> Rows:
        """Each learner's latest mark on each object: object, learner, time, score."""
        rows = self.known("marks")  # stored by object, learner and time
        rows = rows.where(last_of_each(rows["object"].codes.astype(np.int64) << 32 | rows["learner"].codes))
        return rows.where(~np.isnan(rows["score"]))

    @cached_property
    def outcomes(self) -> Rows:
        """For each of `students`: grade, grade_max and passed, which stay unknown until the run has finished.

        A course with no end date cannot say when its grade sheet was made, so the sheet counts from its last event.
        """
        rows, learners = self.stored["outcomes"], self.students["learner"]
        sheet_is_final = self.info["source"] != "moodle" and self.info["end"] is None and not self.info["ongoing"]
        whole_log_seen = not (self.stored["events"]["time"][-1:] > self.as_of).any()
        of_this_run = self.reset == self.info["reset"]
        known = of_this_run and (self.span.finished or (sheet_is_final and whole_log_seen))
        places = learners.places_in(rows["learner"]) if known else np.full(len(learners), -1)
        values = {name: np.append(rows[name], np.nan)[places] for name in ("grade", "grade_max", "passed")}
        return Rows({"learner": learners, **values})

    def known(self, table: str) -> Rows:
        """The rows of a table with a `time` column that belong to this run and are not in the future."""
        return self._by_now(self.recorded(table))

    def recorded(self, table: str) -> Rows:
        """All of a table's rows, for what has no time of its own, such as a deadline."""
        if table not in self._recorded:
            self._recorded[table] = self._numbered(self.stored[table])
        return self._recorded[table]

    def _numbered(self, rows: Rows) -> Rows:
        rows = rows.assign(student=rows["learner"].places_in(self.students["learner"]))
        if "object" in rows.columns:
            return rows.assign(object_row=rows["object"].places_in(self.objects["object"]))
        return rows

    @cached_property
    def _recorded(self) -> dict[str, Rows]:
        return {}

    def _by_now(self, rows: Rows) -> Rows:
        return rows.where((rows["time"] >= self.since) & (rows["time"] <= self.as_of))
