"""How far each active student of a running course has come."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import KEY, of_students
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import Action

GENERAL = -1
"""The `topic` of objects outside the topics, such as those of Moodle's section 0."""
_RESOURCES = ("book", "folder", "imscp", "page", "resource", "url")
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
        return self.theirs(self.courses.work.marks).drop_duplicates(KEY, keep="last").dropna(subset="score")

    @cached_property
    def objects(self) -> pd.DataFrame:
        """`courses.objects`, with `topic` (counted from 0), and with `graded` and `required` as flags."""
        objects, of_kind = self.courses.objects, self.courses.of_kind
        section = objects["section"].where(objects["section"] > 0)
        # A course with no numbered sections is one topic.
        has_topics = (section.notna() & objects["available"]).groupby(objects["course"]).transform("any")
        topic = (section.groupby(objects["course"]).rank("dense") - 1).fillna(GENERAL).where(has_topics, 0)
        graded = (objects["graded"] > 0) | (
            objects["graded"].isna() & (of_kind("quiz", "homework") | (objects["weight"] > 0))
        )
        required = (objects["required"] > 0) | graded
        pieces = self.courses.work.pieces
        shows_when_done = objects.index.isin(pieces.index[~pieces["offline"]])
        # Whatever a teacher calls a link or a file, there is nothing to do with it but open it.
        only_to_look_at = of_kind(*_ONLY_TO_LOOK_AT) | objects["module"].isin(_RESOURCES)
        return objects.assign(
            topic=topic.astype(int),
            graded=graded,
            required=required,
            asks_more=shows_when_done | (objects["graded"] > 0) | (required & ~only_to_look_at),
        )

    @cached_property
    def grid(self) -> pd.DataFrame:
        """A row for each student and object, with their own deadline, and their `state` if it is work.

        It is `on_offer` if they can do it now. It is `finished` once done; where there is nothing to do but look,
        opening or completing it is enough.
        """
        courses, objects = self.courses, self.objects
        students = courses.students.loc[self.is_studying, ["course"]].reset_index(names="student")
        rows = courses.work.access(students.merge(objects[["course"]].reset_index(names="object"), on="course"))
        # A student's rows are consecutive, and in the order of the objects.
        offset = (rows.index - rows["object"]).groupby(rows["student"]).first()
        offset = offset.reindex(courses.students.index, fill_value=0)

        def row_of(pairs: pd.DataFrame) -> np.ndarray:
            return lookup(offset, pairs["student"]) + pairs["object"].to_numpy()

        def has(pairs: pd.DataFrame) -> np.ndarray:
            return np.bincount(row_of(pairs), minlength=len(rows)) > 0

        work = self.theirs(courses.work_now)
        work = work[["state", "done", "owed_again", "offline"]].set_axis(row_of(work))
        rows = rows.join(work["state"]).assign(
            opened=has(self.events), owed_again=work["owed_again"].reindex(rows.index, fill_value=False)
        )
        now, item = lookup(courses.info["as_of"], rows["course"]), rows["object"]
        completed = has(self.theirs(courses.known("completions"))) & ~rows.index.isin(work.index[~work["offline"]])
        finished = (
            rows.index.isin(work.index[work["done"]])
            | completed
            | (rows["opened"] & ~lookup(objects["asks_more"], item))
        )
        # What a condition that could not be read may allow is offered too: the page drops it if Moodle says no.
        unread = rows["unread"] & (rows["theirs_from"] > now)
        whole_topic = (objects["restricted"] == 1).groupby([objects["course"], objects["topic"]]).transform("all")
        is_open = (
            ~(rows["opens"] > now) & ~(rows["closes"] < now) & ~rows["locked"] & lookup(objects["available"], item)
        )
        on_offer = is_open & ((rows["theirs_from"] <= now) | unread) & ~lookup(objects["marks_only"], item)
        return rows.assign(
            finished=finished,
            on_offer=on_offer & ~has(self.theirs(courses.work.facts.query("excused"))),
            surely_theirs=~unread | lookup(whole_topic, item),
        )
