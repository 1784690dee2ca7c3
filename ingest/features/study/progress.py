"""How far each active student of a running course has come."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import KEY, of_students, own_deadlines, standing_marks
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import Action, Shows

GENERAL = -1
"""The `topic` of objects outside the topics, such as those of Moodle's section 0."""
_ONLY_TO_LOOK_AT = ("content", "outline", "example", "intro", "knowledge_map")


class Progress:
    def __init__(self, courses: Courses) -> None:
        self.courses, terms = courses, courses.terms
        running = (terms["started"] | terms["start"].isna()) & ~terms["finished"]
        self.is_studying = courses.students["active"] & courses.of_their_course(running)

    def theirs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows that are about one of these students and an object."""
        return of_students(rows[lookup(self.is_studying, rows["student"], False)])

    @cached_property
    def events(self) -> pd.DataFrame:
        return self.theirs(self.courses.events[[*KEY, "time", "action"]])

    @cached_property
    def hand_ins(self) -> pd.DataFrame:
        return self.events[among(self.events["action"], Action.SUBMIT, Action.QUIZ_SUBMIT)]

    @cached_property
    def standing_marks(self) -> pd.DataFrame:
        return self.theirs(standing_marks(self.courses))

    @cached_property
    def objects(self) -> pd.DataFrame:
        """`courses.objects`, with `topic` (counted from 0), and with `graded`, `required` and `restricted` as flags."""
        objects, of_kind = self.courses.objects, self.courses.of_kind
        section = objects["section"].where(objects["section"] > 0)
        # A course with no numbered sections is one topic.
        has_topics = (section.notna() & objects["available"]).groupby(objects["course"]).transform("any")
        topic = (section.groupby(objects["course"]).rank("dense") - 1).fillna(GENERAL).where(has_topics, 0)
        graded = (objects["graded"] > 0) | (
            objects["graded"].isna() & (of_kind("quiz", "homework") | (objects["weight"] > 0))
        )
        required = (objects["required"] > 0) | graded
        attempted = of_kind("selfass") & lookup(self.courses.shows(Shows.QUIZ_ATTEMPTS), objects["course"])
        return objects.assign(
            topic=topic.astype(int),
            graded=graded,
            required=required,
            restricted=objects["restricted"] > 0,
            asks_more=graded | attempted | (required & ~of_kind(*_ONLY_TO_LOOK_AT)),
        )

    @cached_property
    def grid(self) -> pd.DataFrame:
        """A row for each student and object: whether they have `opened` and `finished` it, and their own deadline.

        Finished is completed, handed in or marked. Where there is nothing to do but look, opening is enough.
        """
        courses = self.courses
        students = courses.students.loc[self.is_studying, ["course"]].reset_index(names="student")
        rows = students.merge(self.objects[["course", "due", "asks_more"]].reset_index(names="object"), on="course")
        # A student's rows are consecutive, and in the order of the objects.
        offset = (
            (rows.index - rows["object"]).groupby(rows["student"]).first().reindex(courses.students.index, fill_value=0)
        )

        def row_of(pairs: pd.DataFrame) -> np.ndarray:
            return lookup(offset, pairs["student"]) + pairs["object"].to_numpy()

        def has(*frames: pd.DataFrame) -> np.ndarray:
            return np.bincount(np.concatenate([row_of(pairs) for pairs in frames]), minlength=len(rows)) > 0

        submitted = self.theirs(courses.known("submissions")).query("status == 'submitted'")
        done = has(self.hand_ins, submitted, self.standing_marks, self.theirs(courses.known("completions")))
        own, opened = self.theirs(own_deadlines(courses)), has(self.events)
        rows.loc[row_of(own), "due"] = own["due"].replace(np.inf, np.nan).to_numpy()
        return rows.assign(opened=opened, finished=done | (opened & ~rows.pop("asks_more")))
