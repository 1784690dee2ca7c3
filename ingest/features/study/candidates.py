"""The objects that could be suggested to each student, before style is considered."""

import numpy as np

from studylens.ingest.columns import Rows
from studylens.ingest.features.study.progress import GENERAL, Progress
from studylens.ingest.tables import DAY
from studylens.models.adaptation.ranking import Why

_LOOK_AHEAD = 16
"""Style chooses among this many of a topic's next objects, so that a long topic is still taken roughly in order."""
_NO_TOPIC = GENERAL - 1
_DUE_SOON = 7 * DAY
_STILL_TO_HAND_IN = 14 * DAY
_STILL_TO_REMEDY = 42 * DAY
_LATELY = 14 * DAY
_MANY = 0.25
"""Of the students who came lately."""


def candidates(progress: Progress) -> Rows:
    """Remedial rows are given for every mark that may be a failure: `after`, `score`, `pass_score`, `marked`."""
    objects, topic, required, now = progress.objects, progress.topic, progress.required, progress.course.as_of
    if not np.isnan(objects["position"]).all() or topic.any():
        place, popular, timely = np.arange(len(objects)), np.zeros(len(objects), bool), np.ones(len(objects), bool)
    else:
        place, popular = _by_popularity(progress)
        timely = popular  # the rest of the required work may be long past, or another group's
    module = objects["module"]
    # An assignment can be handed in late, but a quiz closes.
    closed = (progress.due <= now) & module.among("quiz")
    left = progress.flag("available") & ~module.among("grade_item") & ~progress.finished & ~closed

    reached = _topic_reached(progress)
    current = _topic_to_study(progress, reached, left)
    here = left & (topic == current[:, None])
    due_soon = left & (progress.due > now - _STILL_TO_HAND_IN) & (progress.due <= now + _DUE_SOON)
    remedial = _remedial(progress, left & ~progress.graded & ~module.among("forum"), place)
    student, item = np.nonzero(required & (here & timely | due_soon) | _first(here & ~required, place))
    cases = {Why.REQUIRED: required[item], Why.POPULAR: popular[item], Why.NEXT_TOPIC: (current > reached)[student]}
    why = np.select(list(cases.values()), list(cases), Why.NEXT)
    usual = {"student": student, "item": item, "why": why, "after": np.full(len(why), -1)}
    rows = {
        name: np.append(column, usual.get(name, np.full(len(why), np.nan))) for name, column in remedial.columns.items()
    }
    student, item = rows.pop("student"), rows.pop("item")
    ids = objects["object"]
    named = {"learner": progress.learners[student], "object": ids[item], "after": ids.take(rows["after"])}
    return Rows(rows | named | {"due": progress.due[student, item], "place": place[item]})


def _topic_reached(progress: Progress) -> np.ndarray:
    """The furthest topic that they have really entered. One look ahead counts only until they turn elsewhere."""
    topic, events = progress.topic, progress.events
    reached = np.zeros(len(progress.learners), dtype=int)
    events = events.where(topic[events["item"]] != GENERAL)
    reached[events["student"]] = topic[events["item"]]  # in time order, so each student's last is written last
    for number in range(1, topic.max() + 1):
        inside = topic == number
        entered = (progress.opened[:, inside].sum(axis=1) >= 2) | _did_graded_work(progress, inside)
        reached[entered] = np.maximum(reached[entered], number)
    return reached


def _topic_to_study(progress: Progress, reached: np.ndarray, left: np.ndarray) -> np.ndarray:
    """The topic reached, unless they are through with it and a later one has something for them."""
    topic, restricted = progress.topic, progress.flag("restricted")
    # What is restricted may be another group's, and must not hold them back. A topic restricted as a whole may.
    for_all = ~restricted | ~np.isin(topic, topic[~restricted])
    current, fallback = np.full(len(reached), _NO_TOPIC), np.full(len(reached), _NO_TOPIC)
    for number in range(topic.max(), -1, -1):
        inside = topic == number
        here, ahead = left[:, inside], reached <= number
        through = _did_graded_work(progress, inside) & ~here[:, (progress.required & for_all)[inside]].any(axis=1)
        fallback[ahead & here.any(axis=1)] = number
        current[ahead & here[:, for_all[inside]].any(axis=1) & ~through] = number
    return np.where(current != _NO_TOPIC, current, fallback)


def _did_graded_work(progress: Progress, among: np.ndarray) -> np.ndarray:
    return progress.finished[:, among & progress.graded].sum(axis=1) > 0


def _remedial(progress: Progress, material: np.ndarray, place: np.ndarray) -> Rows:
    """What they have left of a marked topic's material. A topic of tests alone draws on the last one with any."""
    marks, topic = progress.standing_marks, progress.topic
    marks = marks.where(marks["time"] > progress.course.as_of - _STILL_TO_REMEDY)
    marks = marks.assign(pass_score=progress.objects["pass_score"][marks["item"]])
    marks = marks.where(marks["score"] < np.nan_to_num(marks["pass_score"], nan=1))
    teaching = np.unique([GENERAL, *topic[~progress.graded & progress.flag("available")]])
    source = teaching[teaching.searchsorted(topic[marks["item"]], side="right") - 1]
    mark, item = np.nonzero(_first(material[marks["student"]] & (topic == source[:, None]) & (topic != GENERAL), place))
    rows = marks.where(mark)
    after = {"after": rows["item"], "marked": rows["time"]}
    return rows.only("student", "score", "pass_score").assign(item=item, why=np.full(len(item), Why.REMEDIAL), **after)


def _by_popularity(progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Where nothing gives the course's order: places by how many opened an object lately, and whether many did."""
    lately = progress.grid(progress.events.where(progress.events["time"] > progress.course.as_of - _LATELY))
    visitors = lately.sum(axis=0)
    return np.argsort(np.lexsort([-progress.opened.sum(axis=0), -visitors])), visitors > _MANY * lately.any(
        axis=1
    ).sum()


def _first(among: np.ndarray, place: np.ndarray) -> np.ndarray:
    return among & (among[:, np.argsort(place)].cumsum(axis=1, dtype=np.int32)[:, place] <= _LOOK_AHEAD)
