"""Assignments and quiz questions."""

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import KEY
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import Action

QUESTION_TOPICS = ("detail", "overview", "facts", "concepts", "graphics", "text", "interpret", "develop")


class HandIns:
    def __init__(self, courses: Courses) -> None:
        self._courses, self._is_homework = courses, courses.of_kind("homework")
        rows = courses.work_now
        rows = rows[rows["done"] & rows["handed_in"].notna() & lookup(self._is_homework, rows["object"])]
        self._rows = rows[[*KEY, "due"]].assign(time=rows["last_handed_in"])

    def count(self) -> pd.Series:
        return self._courses.per_student(self._rows)

    def mean_lead(self) -> pd.Series:
        return _mean(self._courses, self._rows, self._rows["due"] - self._rows["time"])

    def reopenings(self) -> pd.Series:
        events = self._courses.events
        is_opening = (events["action"] == Action.VIEW) & lookup(self._is_homework, events["object"], False)
        rows = events.loc[is_opening, [*KEY, "time", "clicks"]].merge(self._rows, on=KEY, suffixes=("", "_handed_in"))
        return self._courses.per_student(rows, rows["clicks"] * (rows["time"] > rows["time_handed_in"]))


class Questions:
    def __init__(self, courses: Courses) -> None:
        self._courses, self._rows = courses, courses.known("responses")
        rows = self._rows[["course", "student", "score"]]
        rows = rows.assign(seconds=self._rows["seconds"].where(self._rows["seconds"] <= courses.visit_gap))
        tags = self._rows["tags"].list.flatten()  # a row for each tag, with the number of the row that has it
        topics = tags.astype("category").map({word: topic for topic in QUESTION_TOPICS for word in _spellings(topic)})
        about = {topic: rows.index.isin(tags.index[topics == topic]) for topic in QUESTION_TOPICS}
        unsaid, has_image = ~about["graphics"] & ~about["text"], self._rows["has_image"].to_numpy() == 1
        about["graphics"] |= unsaid & has_image
        about["text"] |= unsaid & ~has_image
        self._about = {topic: rows[chosen] for topic, chosen in about.items()}

    def time_on(self, topic: str) -> pd.Series:
        courses, rows = self._courses, self._about[topic]
        is_timed = courses.per_course(rows, rows["seconds"].notna()) > 0
        return courses.per_student(rows, rows["seconds"].fillna(0)).where(courses.of_their_course(is_timed))

    def share_right(self, topic: str) -> pd.Series:
        return _mean(self._courses, self._about[topic], self._about[topic]["score"])

    def twice_wrong_in_practice(self) -> pd.Series:
        rows = self._rows
        in_practice = lookup(self._courses.of_kind("selfass"), rows["object"], False)
        wrong = rows.loc[in_practice & (rows["score"] <= 0), ["student", "question"]]
        return self._courses.per_student(wrong[wrong.duplicated()]).clip(upper=1)


def _spellings(topic: str) -> tuple[str, str]:
    return topic.removesuffix("s"), topic.removesuffix("s") + "s"


def _mean(courses: Courses, rows: pd.DataFrame, values: pd.Series) -> pd.Series:
    known = np.isfinite(values)
    return ratio(courses.per_student(rows, values.where(known, 0)), courses.per_student(rows, known))
