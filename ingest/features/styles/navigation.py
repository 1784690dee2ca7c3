"""How learners move through the course's order."""

from dataclasses import dataclass

import numpy as np

from studylens.ingest.features.styles.usage import Activity, Values
from studylens.ingest.tables import Action, Shows


@dataclass(frozen=True)
class Route:
    """Every opening of an object that has a place in the order, by student and then by time."""

    student: np.ndarray
    place: np.ndarray
    places: int

    @property
    def moves(self) -> np.ndarray:
        """The openings that have another by the same student after them."""
        return np.flatnonzero(self.student[1:] == self.student[:-1])


def route(activity: Activity) -> Route | None:
    listed = ~np.isnan(activity.course.objects["position"]) & activity.offered
    # Where only the day is known, so is not the order within it.
    if listed.sum() < 2 or not activity.course.shows(Shows.STAYS):
        return None
    openings = activity.events.only("student", "object_row").where(activity.each(activity.opened))
    place = np.r_[np.where(listed, np.cumsum(listed) - 1, -1), -1][openings["object_row"]]
    student, place = openings["student"][place >= 0], place[place >= 0]
    order = student.astype(np.min_scalar_type(activity.size)).argsort(kind="stable")  # small types sort by radix
    return Route(student[order], place[order], int(listed.sum()))


def neighbour_moves(activity: Activity, route: Route | None) -> Values | None:
    if activity.course.shows(Shows.BUTTONS):
        return activity.count(activity.did(Action.NEXT, Action.PREVIOUS))
    if route is None:
        return None
    moves = route.moves
    return activity.total(route.student[moves][abs(route.place[moves + 1] - route.place[moves]) == 1])


def skips(activity: Activity, route: Route | None) -> Values | None:
    if route is None:
        return None
    moves = route.moves
    jumps = moves[route.place[moves + 1] - route.place[moves] > 1]
    if not len(jumps):
        return np.zeros(activity.size)
    cell = route.student * route.places + route.place
    first_opened = np.full(activity.size * route.places, len(cell), dtype=np.int32)
    np.minimum.at(first_opened, cell, np.arange(len(cell), dtype=np.int32))
    passed_over = np.column_stack([cell[jumps] + 1, cell[jumps + 1]]).ravel()
    last_to_be_opened = np.maximum.reduceat(first_opened, passed_over)[::2]
    return activity.total(route.student[jumps][last_to_be_opened > jumps])
