"""A session is the material that a learner opened in a topic before a marked attempt there. The mark is its result."""

import numpy as np
import pandas as pd

from studylens.ingest.course.work import KEY
from studylens.ingest.features.study.progress import Progress
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import DIMENSIONS, Action

TAUGHT = list(DIMENSIONS[:4])
"""The columns with the share of a session's material that is on each dimension's pole above zero."""
_SMALLEST_CLASS = 5
_USUAL_MARK = 0.65
"""What a mark is compared with when too few have one."""


def sessions(progress: Progress, memberships: np.ndarray) -> pd.DataFrame:
    """Oldest first. A second attempt's session holds only what was opened since the first.

    `memberships` has a row for each object, and a pair of columns for each of `TAUGHT`.
    """
    attempts, events, objects = _attempts(progress), progress.events, progress.objects
    is_study = among(events["action"], Action.VIEW, Action.VIDEO_PLAY, Action.DOWNLOAD)
    opened = events.loc[is_study & ~lookup(objects["graded"], events["object"]), [*KEY, "time"]]
    opened["topic"] = lookup(objects["topic"], opened["object"])
    windows = attempts[["student", "since", "made"]].assign(topic=lookup(objects["topic"], attempts["object"]))
    # What a session holds is what they had opened by its end, less what they had opened by its start.
    opened = opened.astype({"time": float}).sort_values("time", kind="stable", ignore_index=True)
    amounts = pd.DataFrame(memberships[opened["object"]]).assign(openings=1)
    so_far = opened[["student", "topic", "time"]].join(amounts.groupby([opened["student"], opened["topic"]]).cumsum())

    def opened_by(edge: str) -> pd.DataFrame:
        edges = windows[["student", "topic"]].assign(time=windows[edge].astype(float)).sort_values("time")
        found = pd.merge_asof(edges, so_far, "time", by=["student", "topic"])
        return found[amounts.columns].fillna(0).set_axis(edges.index).sort_index()

    poles = opened_by("made") - opened_by("since")
    poles = poles[poles.pop("openings") > 0]
    below, above = poles.to_numpy()[:, ::2], poles.to_numpy()[:, 1::2]
    shares = np.divide(above, below + above, out=np.full_like(above, 0.5), where=below + above > 1e-6)
    return attempts.loc[poles.index, ["course", "student", "above_class"]].join(
        pd.DataFrame(shares, poles.index, TAUGHT)
    )


def _attempts(progress: Progress) -> pd.DataFrame:
    """Each marked attempt, with when it was `made` and when the one before it was (`since`)."""
    marks = progress.theirs(progress.courses.work.marks).sort_values("time", kind="stable")
    hand_ins = progress.hand_ins[KEY].assign(made=progress.hand_ins["time"].astype(float)).sort_values("made")
    # Work is marked days after it is handed in, and what was read in between did not help it.
    rows = pd.merge_asof(marks, hand_ins, left_on="time", right_on="made", by=KEY)
    rows["made"] = rows["made"].fillna(rows.groupby(KEY)["time"].transform("first"))
    rows = rows.drop_duplicates([*KEY, "made"], keep="last").dropna(
        subset="score"
    )  # a changed mark is still one attempt
    scores = rows.groupby("object")["score"]
    usual = scores.transform("mean").where(scores.transform("size") >= _SMALLEST_CLASS, _USUAL_MARK)
    rows = rows.assign(since=rows.groupby(KEY)["made"].shift(fill_value=0), above_class=rows["score"] - usual)
    return rows.sort_values(["made", *KEY], ignore_index=True)
