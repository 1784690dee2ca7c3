"""What styles need to know of some courses."""

from functools import cache

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.styles.catalogue import behaviour_features
from studylens.ingest.features.styles.choices import Choices
from studylens.ingest.features.styles.navigation import Routes
from studylens.ingest.features.styles.usage import Usage
from studylens.models.materials.sides import SIDES, sides_of
from studylens.models.names import POLES
from studylens.models.styles.contrasts import Contrasts
from studylens.models.styles.names import MIN_GROUP
from studylens.models.styles.rules import measure


def choices_in(routes: Routes, records: pd.DataFrame) -> Choices:
    """`records` are from `object_records`."""
    sides = map(cache(sides_of), records["record"], routes.usage.courses.objects["kinds"], records["chosen"])
    return Choices(routes, dict(pd.DataFrame(sides, columns=list(SIDES), dtype=bool).items()))


def describe_styles(courses: Courses, records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`features` and `habit` have a row for everyone who has been a student. `no_choice` says what a course lacks."""
    routes, whose = Routes(Usage(courses)), courses.students[["course", "learner"]]
    choices = choices_in(routes, records)
    contrasts = Contrasts(choices.by_day())
    measures = measure(contrasts).drop(columns="course").set_index("learner").reindex(whose.index)
    facts = {"active": courses.listed, "events": courses.per_student(courses.events)}
    lacking = _what_is_lacking(choices.offered, contrasts.in_use.reindex(courses.info.index, fill_value=False))
    # Until enough have come to make a class, it is evidence that is lacking, and not the use of some side.
    came = lacking["course"].map(contrasts.students["course"].value_counts())
    return {
        "features": pd.concat([whose.assign(**facts), behaviour_features(courses, routes)], axis=1),
        "habit": pd.concat([whose, measures], axis=1),
        "no_choice": lacking[(lacking["why"] == "nothing") | (came >= MIN_GROUP)],
    }


def _what_is_lacking(offered: pd.DataFrame, in_use: pd.DataFrame) -> pd.DataFrame:
    """For each dimension that a course cannot measure: a `pole` with `nothing` on its side, or else an `unused` one."""
    found = []
    for dimension, (below, above) in POLES.items():
        lacks = {
            (why, pole): ~has[pole]
            for why, has in (("nothing", offered), ("unused", in_use))
            for pole in (below, above)
        }
        first = np.select(list(lacks.values()), range(len(lacks)), -1)
        rows = pd.DataFrame(list(lacks), columns=["why", "pole"]).take(first).reset_index(drop=True)
        found.append(rows.assign(course=rows.index, dimension=dimension)[~(in_use[below] & in_use[above])])
    return pd.concat(found, ignore_index=True)
