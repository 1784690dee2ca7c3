"""Some courses' stored rows as they were known at one moment, so that nothing built on them can see the future."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from studylens.ingest.course.days import local_days
from studylens.ingest.course.kinds import resolve_kinds
from studylens.ingest.frames import among, lookup, only
from studylens.ingest.store import Store
from studylens.ingest.store.bundle import Bundle, frames_from
from studylens.ingest.tables import Action, Shows, Status

AsOf = float | Sequence[float]
"""One time for all the courses, or one for each."""
_ENROLLED_TOGETHER = 600
"""Seconds between one enrolment and the next, within which they are taken to have been made in one go."""


class Records:
    """Each frame holds the rows of all the courses, since a step in pandas costs as much for ten rows as for thousands.

    The columns `course`, `student` and `object` are row numbers in `info`, `students` and `objects`. The last two are
    -1 for anyone and anything else.
    """

    def __init__(self, stored: Mapping[str, pd.DataFrame], as_of: AsOf, visit_gap: int = 1800) -> None:
        self.stored = stored
        """The rows of every table, future ones included. Read the properties instead."""
        self.visit_gap = visit_gap
        info = stored["courses"].assign(as_of=np.asarray(as_of, np.int64))
        reset = info["reset"].where(info["reset"] <= info["as_of"])
        self.info = info.assign(
            name=info["name"].replace("", None).fillna(info["id"]),
            timezone=info["timezone"].fillna("UTC"),
            reset=reset,
            reset_later=info["reset"] > info["as_of"],
            since=reset.fillna(-np.inf),
        )
        """The `courses` table, with `as_of`. `since` is when the present term began to count."""
        self._numbered_tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def from_bundles(cls, bundles: Sequence[Bundle], as_of: AsOf, visit_gap: int = 1800) -> Self:
        return cls(frames_from(bundles), as_of, visit_gap)

    @classmethod
    def from_store(cls, store: Store, ids: Sequence[str], as_of: AsOf, visit_gap: int = 1800) -> Self:
        return cls.from_bundles([store.bundle(course) for course in ids], as_of, visit_gap)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Its facts refer back to it, so their memory would otherwise wait for the garbage collector."""
        vars(self).clear()

    def with_info(self, **columns: Any) -> Self:
        """The same courses, with other values in the `courses` table."""
        stored = {**self.stored, "courses": self.stored["courses"].assign(**columns)}
        return type(self)(stored, self.info["as_of"], self.visit_gap)

    def shows(self, *wanted: Shows) -> pd.Series:
        """For each course: whether its source is able to show all of these."""
        return pd.Series([shown.issuperset(wanted) for shown in self._shown], dtype=bool)

    @cached_property
    def students(self) -> pd.DataFrame:
        """Everyone who has been a student by now, by course and id. `active` marks those who still are."""
        rows = only(self._enrolled, self._enrolled["withheld"] != 1)
        # Where the source says when a suspension began, the student was active until then.
        status_allows = ~rows["status"].isin([Status.SUSPENDED, Status.SHUT_OUT, Status.LEFT]) | rows["end"].notna()
        if (shut_out := rows["status"] == Status.SHUT_OUT).any():
            rows["end"] = rows["end"].mask(
                shut_out, np.fmax(rows["end"], rows["course"].map(self._last_sign_of(rows[shut_out])))
            )
        return rows.assign(active=status_allows & ~(rows["end"] <= rows["as_of"]))

    @cached_property
    def withheld(self) -> pd.Series:
        """For each course: how many more would be `students`, had they not objected or held back their consent."""
        return self.per_course(self._enrolled[self._enrolled["withheld"] == 1])

    @cached_property
    def _enrolled(self) -> pd.DataFrame:
        rows = self.stored["enrolments"].join(self.info[["as_of", "since"]], on="course")
        return only(rows, (rows["role"] != "staff") & ~(rows["start"] > rows["as_of"]) & ~(rows["end"] < rows["since"]))

    @cached_property
    def joined(self) -> pd.Series:
        """For each student: from when they could take part. Someone who was already at work had joined by then."""
        students, events = self.students, self.events
        claimed = np.fmax(students["start"], students["added"])
        is_late = claimed > self.of_their_course(self.info["start"].fillna(-np.inf))
        theirs = events.loc[lookup(is_late, events["student"]), ["course", "student", "time"]]
        in_term = theirs[~(theirs["time"] < lookup(self.info["start"], theirs["course"]))]
        first_seen = in_term.groupby("student")["time"].min().reindex(students.index)
        joined = np.fmin(claimed, first_seen).where(claimed.notna())
        if not is_late.any():
            return joined
        # A restore enrols the whole class afresh, and may bring their work without their log.
        earlier = np.fmin(first_seen, self._first_work(is_late)).where(lambda time: time < claimed - _ENROLLED_TOGETHER)
        late = students.loc[is_late, ["course"]].assign(time=claimed).sort_values(["course", "time"])
        together = earlier.groupby((~(late.groupby("course")["time"].diff() <= _ENROLLED_TOGETHER)).cumsum())
        at_work = together.transform("count")
        was_restored = (at_work > 1) & (2 * at_work >= together.transform("size"))
        class_began = together.transform("min").where(was_restored & ~(first_seen < claimed))
        return np.fmin(joined, class_began)

    def _first_work(self, wanted: pd.Series) -> pd.Series:
        """For each of these students: their first hand-in or mark of the term."""
        rows = pd.concat(self.known(table)[["course", "student", "time"]] for table in ("submissions", "marks"))
        is_theirs = lookup(wanted, rows["student"], False) & ~(
            rows["time"] < lookup(self.info["start"], rows["course"])
        )
        return rows[is_theirs].groupby("student")["time"].min().reindex(self.students.index)

    @cached_property
    def objects(self) -> pd.DataFrame:
        """Objects in course order, with their `id`, `kinds` (a frozenset) and `kind_source`."""
        rows = self.stored["objects"].rename(columns={"object": "id"})
        rows = rows[~(rows["created"] > lookup(self.info["as_of"], rows["course"]))]
        rows = rows.sort_values(["course", "position"], ignore_index=True)
        kinds, sources = resolve_kinds(rows, self.stored["lom"])
        return rows.assign(
            kinds=pd.Series(kinds, dtype=object),
            kind_source=pd.Series(sources, dtype="str"),
            available=rows["available"] != 0,
            marks_only=rows["module"] == "grade_item",
        )

    def of_kind(self, *kinds: str) -> pd.Series:
        """Which objects are of any of these kinds."""
        return pd.Series([not own.isdisjoint(kinds) for own in self.objects["kinds"].tolist()], dtype=bool)

    @cached_property
    def events(self) -> pd.DataFrame:
        """Students' events, by course and in time order. `stay` is NaN where a visit ended; `day` is the local day."""
        rows = self.recorded("events")
        rows = only(rows.drop(columns=["learner", "parent"]), self._events_known & (rows["student"] >= 0))
        gap, course = rows.pop("gap"), rows["course"]
        ends_by = lookup(self.info["as_of"].where(self.shows(Shows.STAYS)), course)
        return rows.assign(
            stay=gap.where((gap <= self.visit_gap) & (rows["time"] + gap <= ends_by)),
            day=local_days(self.info["timezone"], course, rows["time"]),
        )

    @cached_property
    def seen(self) -> pd.DataFrame:
        """For each student: the time of their `first` and `last` event."""
        return self.events.groupby("student")["time"].agg(["first", "last"]).reindex(self.students.index).astype(float)

    def events_of_anyone(self, *actions: Action) -> pd.DataFrame:
        """These events, those of staff included."""
        rows = self.recorded("events")
        return self._by_now(rows[among(rows["action"], *actions)])

    @cached_property
    def event_counts(self) -> pd.DataFrame:
        """For each course: how many events are `stored`, and how many are `known` in this term by now."""
        rows = self.stored["events"]
        return pd.DataFrame(
            {"stored": self.per_course(rows), "known": self.per_course(rows, self._events_known).astype(int)}
        )

    def per_course(self, rows: pd.DataFrame, amounts: Any = None) -> pd.Series:
        """How many of the rows each course has, or their sum of `amounts`."""
        return pd.Series(np.bincount(rows["course"], amounts, len(self.info)))

    def per_student(self, rows: pd.DataFrame, amounts: Any = None) -> pd.Series:
        """As `rows.groupby("student").size()`, or the sum of `amounts`, with 0 for students who have no row."""
        return pd.Series(np.bincount(rows["student"].to_numpy() + 1, amounts, len(self.students) + 1)[1:], dtype=float)

    def of_their_course(self, by_course: pd.Series) -> np.ndarray:
        """For each student, their course's value."""
        return lookup(by_course, self.students["course"])

    def known(self, table: str) -> pd.DataFrame:
        """The rows of a table with a `time` column that belong to this term and are not in the future."""
        return self._by_now(self.recorded(table))

    def recorded(self, table: str) -> pd.DataFrame:
        """All of a table's rows, for what has no time of its own, such as a deadline."""
        if table not in self._numbered_tables:
            self._numbered_tables[table] = self._numbered(self.stored[table])
        return self._numbered_tables[table]

    def student_rows(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        """The student that a categorical column of learners' ids names in each row's course, or -1."""
        return self._row_numbers(rows, column, self.students, "learner")

    def _last_sign_of(self, students: pd.DataFrame) -> pd.Series:
        """By course. Moodle does not say when a method was switched off, but it was after its last student came."""
        events = self.stored["events"]
        theirs = events[self._row_numbers(events, "learner", students, "learner") >= 0]
        return theirs.groupby("course")["time"].max() + 1

    @cached_property
    def _shown(self) -> list[frozenset[str]]:
        return [frozenset(shown if isinstance(shown, list) else ()) for shown in self.info["shows"].tolist()]

    @cached_property
    def _events_known(self) -> np.ndarray:
        return self._is_known(self.stored["events"])

    def _by_now(self, rows: pd.DataFrame) -> pd.DataFrame:
        return only(rows, self._is_known(rows))

    def _is_known(self, rows: pd.DataFrame) -> np.ndarray:
        time, course = rows["time"].to_numpy(), rows["course"]
        return (time >= lookup(self.info["since"], course)) & (time <= lookup(self.info["as_of"], course))

    def _numbered(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(student=self.student_rows(rows, "learner"))
        if "object" not in rows:
            return rows
        return rows.assign(object_id=rows["object"], object=self._row_numbers(rows, "object", self.objects, "id"))

    def _row_numbers(self, rows: pd.DataFrame, column: str, named: pd.DataFrame, key: str) -> np.ndarray:
        """A merge on the course and an id, by way of a table that has a cell for each pair."""
        if rows.empty:
            return np.zeros(0, int)
        ids = rows[column].cat
        numbers = np.full((len(self.info), len(ids.categories) + 1), -1)
        numbers[named["course"], ids.categories.get_indexer(named[key])] = named.index
        numbers[:, -1] = -1  # pandas codes an unknown id as -1
        return numbers[rows["course"].to_numpy(), ids.codes.to_numpy()]
