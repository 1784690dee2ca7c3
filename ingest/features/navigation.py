"""How learners move through the course's order."""

from dataclasses import dataclass

import numpy as np

from studylens.ingest.features.activity import Activity, Values
from studylens.ingest.tables import Action, Shows


@dataclass(frozen=True)
class Path:
    """Every opening of an object that has a place in the order, by student and then by time."""

    student: np.ndarray
    place: np.ndarray
    places: int

    @property
    def moves(self) -> np.ndarray:
        """The openings that have another by the same student after them."""
        return np.flatnonzero(self.student[1:] == self.student[:-1])


def path(activity: Activity) -> Path | None:
    listed = ~np.isnan(activity.course.objects["position"]) & activity.offered
    # Where only the day is known, so is not the order within it.
    if listed.sum() < 2 or not activity.course.shows(Shows.STAYS):
        return None
    openings = activity.events.only("student", "object_row").where(activity.each(activity.opened))
    place = np.r_[np.where(listed, np.cumsum(listed) - 1, -1), -1][openings["object_row"]]
    student, place = openings["student"][place >= 0], place[place >= 0]
    order = student.astype(np.min_scalar_type(activity.size)).argsort(kind="stable")  # small types sort by radix
    return Path(student[order], place[order], int(listed.sum()))


def neighbour_moves(activity: Activity, path: Path | None) -> Values | None:
    if activity.course.shows(Shows.BUTTONS):
        return activity.count(activity.did(Action.NEXT, Action.PREVIOUS))
    if path is None:
        return None
    moves = path.moves
    return activity.total(path.student[moves][abs(path.place[moves + 1] - path.place[moves]) == 1])


def skips(activity: Activity, path: Path | None) -> Values | None:
    if path is None:
        return None
    moves = path.moves
    jumps = moves[path.place[moves + 1] - path.place[moves] > 1]
    if not len(jumps):
        return np.zeros(activity.size)
    cell = path.student * path.places + path.place
    first_opened = np.full(activity.size * path.places, len(cell), dtype=np.int32)
    np.minimum.at(first_opened, cell, np.arange(len(cell), dtype=np.int32))
    passed_over = np.column_stack([cell[jumps] + 1, cell[jumps + 1]]).ravel()
    last_to_be_opened = np.maximum.reduceat(first_opened, passed_over)[::2]
    return activity.total(path.student[jumps][last_to_be_opened > jumps])
