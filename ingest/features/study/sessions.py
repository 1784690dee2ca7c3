"""A session is the material that a learner opened in a topic before a marked attempt there. The mark is its result."""

import numpy as np

from studylens.ingest.columns import Rows
from studylens.ingest.features.study.progress import Progress
from studylens.ingest.tables import Action
from studylens.models.names import DIMENSIONS

TAUGHT = list(DIMENSIONS[:4])
"""The columns with the share of a session's material that is on each dimension's pole above zero."""
_SMALLEST_CLASS = 5
_USUAL_MARK = 0.65
"""What a mark is compared with when too few have one."""
_TIMES = 2**34


def sessions(progress: Progress, memberships: np.ndarray) -> Rows:
    """Oldest first. A second attempt's session holds only what was opened since the first."""
    attempts, events = _attempts(progress), progress.events_of(Action.VIEW, Action.VIDEO_PLAY, Action.DOWNLOAD)
    events = events.where(~progress.graded[events["item"]])

    def moments(rows: Rows, time: str) -> np.ndarray:
        return _moments(rows["student"] * (progress.topic.max() + 2) + progress.topic[rows["item"]] + 1, rows[time])

    opened = moments(events, "time")
    order = np.argsort(opened, kind="stable")
    so_far = np.cumsum(np.vstack([0 * memberships[0], memberships[events["item"][order]]]), axis=0)
    first, last = (opened[order].searchsorted(moments(attempts, time), side="right") for time in ("since", "made"))
    poles, attempts = (so_far[last] - so_far[first])[last > first], attempts.where(last > first)
    both = poles[:, ::2] + poles[:, 1::2]
    shares = np.divide(poles[:, 1::2], both, out=np.full_like(both, 0.5), where=both > 1e-6)
    columns = {"learner": progress.learners[attempts["student"]], "above_class": attempts["above_class"]}
    return Rows(columns | dict(zip(TAUGHT, shares.T, strict=True)))


def _attempts(progress: Progress) -> Rows:
    """Each marked attempt, with when it was `made` and when the one before it was (`since`)."""
    marks, hand_ins, objects = progress.marks, progress.hand_ins, len(progress.objects)
    work = marks["student"] * objects + marks["item"]
    # Work is marked days after it is handed in, and what was read in between did not help it.
    handed = np.sort(np.append(_moments(hand_ins["student"] * objects + hand_ins["item"], hand_ins["time"]), -1))
    its_work, its_time = np.divmod(handed[handed.searchsorted(_moments(work, marks["time"]), "right") - 1], _TIMES)
    made = np.where(its_work == work, its_time, marks["time"][work.searchsorted(work)])
    is_final = np.diff(_moments(work, made), append=-1) != 0  # a mark that was changed is still one attempt
    rows = marks.assign(work=work, made=made).where(is_final & ~np.isnan(marks["score"]))
    since = np.where(np.diff(rows["work"], prepend=-1) == 0, np.roll(rows["made"], 1), 0)
    count, total = (np.bincount(rows["item"], weights)[rows["item"]] for weights in (None, rows["score"]))
    above_class = rows["score"] - np.where(count >= _SMALLEST_CLASS, total / count, _USUAL_MARK)
    return rows.assign(since=since, above_class=above_class).where(np.argsort(rows["made"], kind="stable"))


def _moments(strand: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Numbers that sort by `strand`, then by time."""
    return strand * _TIMES + np.clip(time, 0, _TIMES - 1).astype(np.int64)
