"""What suggestions need to know of some courses."""

import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.ingest.features.study.candidates import candidates
from studylens.ingest.features.study.progress import Progress
from studylens.ingest.features.study.sessions import sessions
from studylens.ingest.frames import lookup
from studylens.jobs.pipeline.steps.suggest.objects import object_fits
from studylens.models.names import MATERIAL_POLES


def describe_study(courses: Courses, records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    fits, progress = object_fits(courses, records), Progress(courses)
    fits["asksmore"] = progress.objects["asks_more"]
    if not progress.is_studying.any() or progress.grid.empty:
        return {"object_fit": fits}
    learners, ids = courses.students["learner"].array, courses.objects["id"].array
    played, offered = sessions(progress, fits[list(MATERIAL_POLES)].to_numpy()), candidates(progress)
    played = played[~lookup(courses.is_off("styles"), played["course"])]  # they would tell of a preference
    return {
        "object_fit": fits,
        "session": played.assign(learner=learners.take(played.pop("student"))),
        "candidate": offered.assign(
            learner=learners.take(offered.pop("student")),
            object=ids.take(offered["object"]),
            after=ids.take(offered["after"].fillna(-1).to_numpy(int), allow_fill=True),
        ),
    }
