"""The objects that could be suggested to each student, before style is considered."""

import numpy as np
import pandas as pd

from studylens.ingest.course.work import KEY
from studylens.ingest.features.study.progress import GENERAL, Progress
from studylens.ingest.frames import lookup
from studylens.ingest.tables import DAY

WHY = pd.CategoricalDtype(["remedial", "required", "popular", "next", "next_topic"], ordered=True)
"""How an object came to be a candidate. A learner's list is in this order."""
_LOOK_AHEAD = 16
"""Style chooses among this many of a topic's next objects, so that a long topic is still taken roughly in order."""
_DUE_SOON = 7 * DAY
_STILL_TO_HAND_IN = 14 * DAY
_STILL_TO_REMEDY = 42 * DAY
_LATELY = 14 * DAY
_MANY = 0.25
"""Of the students who came lately."""


def candidates(progress: Progress) -> pd.DataFrame:
    """Rows of course, student, object, why, due and `place`, which is the object's order before style is considered.

    Remedial rows are given for every mark that may be a failure, with `after`, `score`, `pass_score` and `marked`.
    """
    objects = _with_order(progress)
    facts = ["topic", "place", "popular", "timely", "graded", "required", "on_offer", "closes", "for_all", "teaches"]
    rows = progress.grid.join(objects[facts], on="object")
    now = lookup(progress.courses.info["as_of"], rows["course"])
    rows["left"] = rows["on_offer"] & ~rows["finished"] & ~(rows["closes"] & (rows["due"] <= now))
    topics = _topics(rows)
    reached = _topic_reached(progress, topics)
    current = _topic_to_study(topics, reached).reindex(reached.index)
    rows["due_soon"] = (rows["due"] > now - _STILL_TO_HAND_IN) & (rows["due"] <= now + _DUE_SOON)
    left = rows[rows["left"]].sort_values(["student", "place"])
    here = left["topic"] == lookup(current, left["student"])
    optional = left[here & ~left["required"]].groupby("student").head(_LOOK_AHEAD)
    usual = pd.concat([left[left["required"] & (here & left["timely"] | left["due_soon"])], optional])
    moves_on = lookup(current > reached, usual["student"])
    why = np.select([usual["required"], usual["popular"], moves_on], ["required", "popular", "next_topic"], "next")
    columns = ["course", *KEY, "due", "place"]
    remedial = _remedial(progress, left.loc[left["teaches"], [*columns, "topic"]])
    return pd.concat([remedial.assign(why="remedial"), usual[columns].assign(why=why)], ignore_index=True).astype(
        {"why": WHY}
    )


def _with_order(progress: Progress) -> pd.DataFrame:
    """Where nothing gives a course's order, objects go by how many opened them lately."""
    objects, events = progress.objects, progress.events
    course, module = objects["course"], objects["module"]
    has_order = (objects["position"].notna() | (objects["topic"] != 0)).groupby(course).transform("any")
    events = events[~lookup(has_order, events["object"])]
    events = events.assign(course=lookup(course, events["object"]))
    lately = events[events["time"] > lookup(progress.courses.info["as_of"], events["course"]) - _LATELY]
    visitors = (
        pd.DataFrame(
            {name: rows.groupby("object")["student"].nunique() for name, rows in (("lately", lately), ("ever", events))}
        )
        .reindex(objects.index)
        .fillna(0)
    )
    popular = visitors["lately"] > _MANY * course.map(lately.groupby("course")["student"].nunique())
    order = visitors.assign(number=objects.index).sort_values(
        ["lately", "ever", "number"], ascending=[False, False, True]
    )
    return objects.assign(
        place=order.groupby(course).cumcount(),
        popular=popular,
        timely=has_order | popular,  # the rest of the required work may be long past, or another group's
        on_offer=objects["available"] & (module != "grade_item"),
        closes=module == "quiz",  # an assignment can be handed in late
        teaches=~objects["graded"] & (module != "forum"),
        # What is restricted may be another group's, and must not hold them back. A topic restricted as a whole may.
        for_all=~objects["restricted"] | objects.groupby(["course", "topic"])["restricted"].transform("all"),
    )


def _topics(rows: pd.DataFrame) -> pd.DataFrame:
    """Counts for each student and topic."""
    counts = rows[["student", "topic", "opened", "left"]].assign(
        graded_done=rows["finished"] & rows["graded"],
        left_for_all=rows["left"] & rows["for_all"],
        required_left=rows["left"] & rows["for_all"] & rows["required"],
    )
    return counts[counts["topic"] != GENERAL].groupby(["student", "topic"], as_index=False).sum()


def _topic_reached(progress: Progress, topics: pd.DataFrame) -> pd.Series:
    """The furthest topic that they have really entered. One look ahead counts only until they turn elsewhere."""
    topic = pd.Series(lookup(progress.objects["topic"], progress.events["object"]), progress.events.index)
    latest = topic.where(topic != GENERAL).groupby(progress.events["student"]).last()
    entered = topics[(topics["opened"] >= 2) | (topics["graded_done"] > 0)].groupby("student")["topic"].max()
    return pd.concat([latest, entered], axis=1).max(axis=1).reindex(progress.courses.students.index).fillna(0)


def _topic_to_study(topics: pd.DataFrame, reached: pd.Series) -> pd.Series:
    """The topic reached, unless they are through with it and a later one has something for them."""
    ahead = topics[topics["topic"] >= lookup(reached, topics["student"])]
    through = (ahead["graded_done"] > 0) & (ahead["required_left"] == 0)
    best, fallback = ahead[(ahead["left_for_all"] > 0) & ~through], ahead[ahead["left"] > 0]
    return best.groupby("student")["topic"].min().combine_first(fallback.groupby("student")["topic"].min())


def _remedial(progress: Progress, material: pd.DataFrame) -> pd.DataFrame:
    """What they have left of a marked topic's material. A topic of tests alone draws on the last one with any."""
    objects, marks = progress.objects, progress.standing_marks
    has_material = (~objects["graded"] & objects["available"]).groupby([objects["course"], objects["topic"]]).any()
    source = pd.Series(has_material.index.get_level_values("topic"), has_material.index).where(has_material)
    source = source.groupby("course").ffill().fillna(GENERAL).rename("source")
    marks = marks.join(objects[["topic", "pass_score"]], on="object").join(source, on=["course", "topic"])
    recent = marks["time"] > lookup(progress.courses.info["as_of"], marks["course"]) - _STILL_TO_REMEDY
    marks = marks[recent & (marks["score"] < marks["pass_score"].fillna(1)) & (marks["source"] != GENERAL)]
    marks = marks[["student", "score", "pass_score"]].assign(
        after=marks["object"], marked=marks["time"], topic=marks["source"].astype(int)
    )
    first = material.groupby(["student", "topic"]).head(_LOOK_AHEAD)
    return marks.sort_values(["student", "after"]).merge(first, on=["student", "topic"]).drop(columns="topic")
