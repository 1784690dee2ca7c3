"""How learners move through the course's order."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.features.styles.usage import Usage
from studylens.ingest.frames import among, lookup
from studylens.ingest.tables import Action, Shows


class Routes:
    """Every opening of an object that has a place in its course's order, by student and then by time."""

    def __init__(self, usage: Usage) -> None:
        self.usage, self._courses = usage, usage.courses
        objects = self._courses.objects
        listed = objects["position"].notna() & usage.offered
        # Where only the day is known, so is not the order within it.
        has_order = (self._courses.per_course(objects[listed]) >= 2) & self._courses.shows(Shows.STAYS)
        self.has_order = has_order
        self._measured = self._courses.of_their_course(has_order)
        listed &= lookup(has_order, objects["course"])
        place = (listed.groupby(objects["course"]).cumsum() - 1).where(listed, -1)
        events = self._courses.events
        is_step = (events["action"] == Action.VIEW) & lookup(listed, events["object"], False)
        rows = (
            events.loc[is_step, ["student", "object"]].sort_values("student", kind="stable").reset_index(names="event")
        )
        rows["place"] = lookup(place, rows["object"])
        goes_on = rows["student"] == rows["student"].shift(-1, fill_value=-1)
        self._openings = rows.assign(step=(rows["place"].shift(-1, fill_value=0) - rows["place"]) * goes_on)

    def neighbour_moves(self) -> pd.Series:
        moves = self._courses.per_student(self._openings, self._openings["step"].abs() == 1).where(self._measured)
        has_buttons = self._courses.of_their_course(self._courses.shows(Shows.BUTTONS))
        return moves.mask(has_buttons, self.usage.clicks(Action.NEXT, Action.PREVIOUS))

    def skips(self) -> pd.Series:
        return self._courses.per_student(self._skips).where(self._measured)

    def moves(self) -> np.ndarray:
        """For each event: -1 if it opens the object after the last one, 1 if it skips ahead, and otherwise 0.

        Where the course's order is not known, every opening is a step along it.
        """
        events, rows = self._courses.events, self._openings
        moves = -(among(events["action"], Action.VIEW) & ~lookup(self.has_order, events["course"])).astype(np.int8)
        moves[lookup(rows["event"], rows.index[rows["step"] == 1] + 1)] = -1
        moves[lookup(rows["event"], self._skips.index + 1)] = 1
        return moves

    @cached_property
    def _skips(self) -> pd.DataFrame:
        """The openings after which the student passed over an object that they had not opened."""
        rows = self._openings
        jumps = rows[rows["step"] > 1]
        if len(jumps):
            # A table of when each student first opened each place, with its rows end to end.
            places = rows["place"].max() + 1
            cell = rows["student"].to_numpy(np.int64) * places + rows["place"].to_numpy()
            first_opened = np.full(len(self._courses.students) * places, len(rows))
            np.minimum.at(first_opened, cell, rows.index.to_numpy())
            passed_over = np.column_stack([cell[jumps.index] + 1, cell[jumps.index + 1]])
            last_to_be_opened = np.maximum.reduceat(first_opened, passed_over.ravel())[::2]  # the maximum of each slice
            jumps = jumps[last_to_be_opened > jumps.index]
        return jumps
