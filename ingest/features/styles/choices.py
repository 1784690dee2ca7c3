"""Each student's choices, day by day, between things that stand on opposite sides of a dimension."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.styles.navigation import Routes
from studylens.ingest.features.styles.usage import Usage
from studylens.ingest.frames import among, cross_sum, lookup
from studylens.ingest.tables import Action, Shows

_LOOKS = (Action.VIEW, Action.PAGE_VIEW, Action.DOWNLOAD, Action.VIDEO_PLAY)
_POSTS = (Action.THREAD_START, Action.REPLY)
_TALK = ("chat", "bigbluebuttonbn", "oucollaborate", "ouelluminate")
_MOVES = pd.DataFrame({"move": [-1, 0, 1]})


class Choices:
    """`offered` says, for each course and pole, whether there is anything on that side to choose."""

    def __init__(self, routes: Routes, material: Mapping[str, pd.Series]) -> None:
        """`material` gives the objects that are sensing, intuitive, visual and verbal."""
        self._courses = courses = routes.usage.courses
        events, sets = courses.events, _sets_of_objects(routes.usage, material)
        has = sets.groupby(courses.objects["course"]).any().reindex(courses.info.index, fill_value=False)
        self.offered = has[list(material)].assign(
            active=has["practice"] | has["wiki"],
            reflective=has["reading"],
            sequential=has["alone"],
            solitary=has["alone"],
            social=has["talk"] | (courses.per_course(events, among(events["action"], Action.MESSAGE)) > 0),
            **{"global": has["overview"] | courses.shows(Shows.OVERVIEW) | routes.has_order},
        )
        # There are only a few kinds of event, by action, move and sort of object, so each kind is judged once.
        sets = sets.reindex([*sets.index, -1], fill_value=False)  # the last row is for events with no object
        sort_of_object, actions = sets.groupby(list(sets), sort=False).ngroup(), events["action"].cat
        sorts = sets.drop_duplicates(ignore_index=True)
        kinds = pd.DataFrame({"action": actions.categories}).merge(sorts, "cross").merge(_MOVES, "cross")
        kind = actions.codes.to_numpy(np.int32) * len(sorts) + lookup(sort_of_object, events["object"])
        sides = _sides(kinds)
        self._sides = sides.drop_duplicates().astype(float)
        same_sides = sides.groupby(list(sides), sort=False).ngroup()
        self._sides_of_event = lookup(same_sides, len(_MOVES) * kind + routes.moves() + 1)

    def by_day(self, students: np.ndarray | None = None) -> pd.DataFrame:
        """A row for each `learner` (a row of `students`) and day on which they came, with a count for each pole.

        `students` says whose each event is to be taken for, in place of whose it was.
        """
        courses, events = self._courses, self._courses.events
        day, days = pd.factorize(events["day"])
        student = events["student"].to_numpy(np.int64) if students is None else students
        visit, visits = pd.factorize(student * len(days) + day)
        shape = len(visits), len(self._sides)
        counts = pd.DataFrame(
            cross_sum(visit, self._sides_of_event, shape) @ self._sides.to_numpy(), columns=list(self._sides)
        )
        # Where a source sums up a day's clicks on an object, a quiz's dozens are one choice. But each move is another.
        if (events["clicks"] != 1).any():
            moves = ["sequential", "global"]
            counts[moves] = (
                cross_sum(visit, self._sides_of_event, shape, events["clicks"]) @ self._sides[moves].to_numpy()
            )
        student, day = np.divmod(visits, max(len(days), 1))
        return counts.assign(course=lookup(courses.students["course"], student), learner=student, day=lookup(days, day))

    def dealt_again(self, seed: int) -> pd.DataFrame:
        """As `by_day`, with each day's events dealt out at random in their course, so that nobody has a habit."""
        events = self._courses.events
        by_day = [events["day"].to_numpy(), events["course"].to_numpy()]
        students = np.empty(len(events), np.int64)
        at_random = np.lexsort([np.random.default_rng(seed).random(len(events)), *by_day])
        students[at_random] = lookup(events["student"], np.lexsort(by_day))
        return self.by_day(students)


def _sets_of_objects(usage: Usage, material: Mapping[str, pd.Series]) -> pd.DataFrame:
    courses, objects, of_kind = usage.courses, usage.courses.objects, usage.courses.of_kind
    practice = (of_kind("selfass", "exercise") & ~of_kind("homework")) | (of_kind("quiz") & (objects["graded"] != 1))
    talk = (of_kind("forum") & lookup(_students_post(courses), objects["course"])) | objects["module"].isin(_TALK)
    sets = {
        "practice": practice,
        "reading": of_kind("content") & ~practice,
        "wiki": of_kind("wiki"),
        "overview": of_kind("outline", "knowledge_map"),
        "talk": talk,
        "alone": of_kind("content", "example", "selfass", "quiz", "exercise", "outline", "intro", "knowledge_map")
        & ~talk,
        **material,
    }
    # What is meant for some students only is no choice for the rest.
    for_all = usage.offered & (objects["restricted"] != 1) & (objects["listed"] != 1)
    return pd.DataFrame({name: chosen & for_all for name, chosen in sets.items()})


def _sides(on: pd.DataFrame) -> pd.DataFrame:
    """Whether each kind of event counts for each pole. `on` has its `action`, its `move`, and its object's sets."""
    action, move = on["action"], on["move"]
    looks, reviews = action.isin(_LOOKS), action == Action.QUIZ_REVIEW
    return pd.DataFrame(
        {
            "active": (on["practice"] & ~reviews) | (action == Action.WIKI_EDIT),
            "reflective": (on["reading"] & looks) | reviews,
            **{pole: on[pole] & looks for pole in ("sensing", "intuitive", "visual", "verbal")},
            "sequential": ((move < 0) & ~on["overview"]) | (action == Action.NEXT),
            "global": (move > 0) | (on["overview"] & looks) | (action == Action.COURSE_VIEW),
            "solitary": on["alone"],
            "social": on["talk"] | (action == Action.MESSAGE),
        }
    )


def _students_post(courses: Courses) -> pd.Series:
    """Where they do not, a forum is a notice board."""
    posts = courses.per_course(courses.events, among(courses.events["action"], *_POSTS))
    return (posts > 0) | ~courses.shows(Shows.POSTING)
