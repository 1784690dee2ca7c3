"""The objects that could be suggested to each student, before style is considered."""

import numpy as np
import pandas as pd

from studylens.ingest.course.work import KEY, State
from studylens.ingest.features.study.progress import GENERAL, Progress
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import DAY

WHY = pd.CategoricalDtype(
    ["overdue", "due_soon", "remedial", "required", "popular", "next", "next_topic", "elsewhere"], ordered=True
)
"""How an object came to be a candidate. A learner's list is in this order."""
_LOOK_AHEAD = 16
"""Style chooses among this many of a topic's next objects, so that a long topic is still taken roughly in order."""
_DUE_SOON = 7 * DAY
_STILL_TO_REMEDY = 42 * DAY
_LATELY = 14 * DAY
_MANY = 0.25
"""Of the students who came lately."""
_FADING, _HALF_LIFE = 0.7, 7 * DAY
"""In telling where a student works, each object counts this much less than the next that they used, and fades too."""


def candidates(progress: Progress) -> pd.DataFrame:
    """Rows of course, student, object, why, due and `place`, which is the object's order before style is considered.

    Remedial rows are given for every mark that may be a failure, with `after`, `score`, `pass_score` and `marked`.
    """
    objects = _with_order(progress)
    facts = ["topic", "place", "popular", "timely", "graded", "required", "teaches"]
    rows = progress.grid.join(objects[facts], on="object")
    rows["left"] = rows["on_offer"] & ~rows["finished"]
    overdue = among(rows["state"], State.OVERDUE)
    rows["required"] = (rows["required"] & ~among(rows["state"], State.OPTIONAL)) | overdue
    now = lookup(progress.courses.info["as_of"], rows["course"])
    rows["is_open"] = among(rows["state"], State.OPEN, State.DRAFT)
    is_owed = rows["is_open"] | (rows["required"] & rows["surely_theirs"])
    rows["due_soon"] = (is_owed & rows["due"].between(now, now + _DUE_SOON)) | (rows["owed_again"] & is_owed)
    # A deadline that has passed is worth naming only where the work is overdue.
    rows = rows.assign(overdue=overdue, due=rows["due"].where(overdue | (rows["due"] > now)))
    reached = _topic_reached(progress)
    current = _topic_to_study(_topics(rows), reached).reindex(reached.index)
    left = rows[rows["left"]].sort_values(["student", "place"])
    pressing = left["overdue"] | left["due_soon"]
    topic = lookup(current, left["student"])
    here = (left["topic"] == topic) & ~pressing
    optional = left[here & ~left["required"]].groupby("student").head(_LOOK_AHEAD)
    is_in_sight = left["due"].notna() | (left["required"] & ~(left["topic"] > topic))
    elsewhere = left["is_open"] & is_in_sight & left["timely"] & ~here & ~pressing
    usual = pd.concat([left[pressing | elsewhere | (left["required"] & here & left["timely"])], optional])
    cases = {name: usual[name] for name in ("overdue", "due_soon")}
    cases["elsewhere"] = usual["topic"] != lookup(current, usual["student"])
    cases |= {name: usual[name] for name in ("required", "popular")}
    cases["next_topic"] = lookup(current > reached, usual["student"])
    why = np.select(list(cases.values()), list(cases), "next")
    columns = ["course", *KEY, "due", "place", "owed_again"]
    remedial = _remedial(progress, left.loc[left["teaches"], [*columns, "topic"]])
    found = pd.concat([remedial.assign(why="remedial"), usual[columns].assign(why=why)], ignore_index=True)
    return found.astype({"why": WHY})


def _with_order(progress: Progress) -> pd.DataFrame:
    """Where nothing gives a course's order, objects go by how many opened them lately."""
    objects, events = progress.objects, progress.events
    course, module = objects["course"], objects["module"]
    has_order = (objects["position"].notna() | (objects["topic"] != 0)).groupby(course).transform("any")
    events = events[~lookup(has_order, events["object"])]
    events = events.assign(course=lookup(course, events["object"]))
    lately = events[events["time"] > lookup(progress.courses.info["as_of"], events["course"]) - _LATELY]
    counts = {
        "lately": lately.groupby("object")["student"].nunique(),
        "ever": events.groupby("object")["student"].nunique(),
    }
    visitors = pd.DataFrame(counts).reindex(objects.index).fillna(0)
    popular = visitors["lately"] > _MANY * course.map(lately.groupby("course")["student"].nunique())
    order = visitors.assign(number=objects.index).sort_values(
        ["lately", "ever", "number"], ascending=[False, False, True]
    )
    return objects.assign(
        place=order.groupby(course).cumcount(),
        popular=popular,
        timely=has_order | popular,  # the rest of the required work may be long past, or another group's
        teaches=~objects["graded"] & (module != "forum"),
    )


def _topics(rows: pd.DataFrame) -> pd.DataFrame:
    """Counts for each student and topic. What may be another group's must not hold them back, unless it is all."""
    counts = rows[["student", "topic", "left"]].assign(
        graded_done=rows["finished"] & rows["graded"],
        surely_left=rows["left"] & rows["surely_theirs"],
        required_left=rows["left"] & rows["surely_theirs"] & rows["required"],
    )
    return counts[counts["topic"] != GENERAL].groupby(["student", "topic"], as_index=False).sum()


def _topic_reached(progress: Progress) -> pd.Series:
    """The topic where most of their latest work is, so that a look ahead or back does not move them."""
    used = progress.events[[*KEY, "time"]].assign(topic=lookup(progress.objects["topic"], progress.events["object"]))
    used = used[used["topic"] != GENERAL].drop_duplicates(KEY, keep="last")
    theirs = used.groupby("student")
    age = theirs["time"].transform("last") - used["time"]
    weight = _FADING ** theirs.cumcount(ascending=False) * 0.5 ** (age / _HALF_LIFE)
    by_topic = weight.groupby([used["student"], used["topic"]]).sum().sort_values(kind="stable").reset_index()
    return by_topic.groupby("student")["topic"].last().reindex(progress.courses.students.index).fillna(0)


def _topic_to_study(topics: pd.DataFrame, reached: pd.Series) -> pd.Series:
    """The topic reached, unless they are through with it and a later one has something for them."""
    ahead = topics[topics["topic"] >= lookup(reached, topics["student"])]
    through = (ahead["graded_done"] > 0) & (ahead["required_left"] == 0)
    best, fallback = ahead[(ahead["surely_left"] > 0) & ~through], ahead[ahead["left"] > 0]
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
