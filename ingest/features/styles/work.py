"""Assignments and quiz questions."""

import numpy as np
import pyarrow.compute as pc

from studylens.ingest.columns import Coded
from studylens.ingest.features.styles.usage import Activity, Values

QUESTION_TOPICS = ("detail", "overview", "facts", "concepts", "graphics", "text", "interpret", "develop")


class HandIns:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        rows = activity.course.submissions
        self._rows = rows.where(rows["handed_in"] & activity.course.of_kind("homework")[rows["object_row"]])

    def count(self) -> Values:
        return self._activity.total(self._rows["student"])

    def mean_lead(self) -> Values:
        return self._activity.mean(self._rows["student"], self._rows["due"] - self._rows["time"])

    def reopenings(self) -> Values:
        activity = self._activity
        handed_in = np.full((activity.size, len(activity.offered)), np.inf)
        handed_in[self._rows["student"], self._rows["object_row"]] = self._rows["time"]
        events = activity.events.only("student", "object_row", "time", "clicks")
        events = events.where(activity.each(activity.opened & activity.on("homework")))
        events = events.where(events["time"] > handed_in[events["student"], events["object_row"]])
        return activity.total(events["student"], events["clicks"])


class Questions:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._rows = rows = activity.course.known("responses")
        self._student, self._score = rows["student"], rows["score"]
        self._seconds = np.where(rows["seconds"] <= activity.course.visit_gap, rows["seconds"], np.nan)
        tags = rows["tags"].arrow
        names, row_of_name = Coded.of(pc.list_flatten(tags)), pc.list_parent_indices(tags).to_numpy()
        self._about = {}
        for topic in QUESTION_TOPICS:
            tagged = names.among(topic.removesuffix("s"), topic.removesuffix("s") + "s")
            self._about[topic] = np.bincount(row_of_name[tagged], minlength=len(rows)) > 0
        unsaid = ~self._about["graphics"] & ~self._about["text"]
        has_image = rows["has_image"] == 1
        self._about["graphics"] |= unsaid & has_image
        self._about["text"] |= unsaid & ~has_image

    def time_on(self, topic: str) -> Values | None:
        timed = self._about[topic] & ~np.isnan(self._seconds)
        return self._activity.total(self._student[timed], self._seconds[timed]) if timed.any() else None

    def share_right(self, topic: str) -> Values:
        return self._activity.mean(self._student[self._about[topic]], self._score[self._about[topic]])

    def twice_wrong_in_practice(self) -> Values:
        activity, questions = self._activity, self._rows["question"]
        wrong = np.append(activity.course.of_kind("selfass"), False)[self._rows["object_row"]] & (self._score <= 0)
        pairs, times = np.unique(self._student[wrong] << 32 | questions.codes[wrong], return_counts=True)
        return np.minimum(activity.total(pairs[times > 1] >> 32), 1)
