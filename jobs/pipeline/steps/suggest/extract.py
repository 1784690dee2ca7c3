"""What suggestions need to know of one course."""

from studylens.ingest.columns import Rows
from studylens.ingest.course.courses import Course
from studylens.ingest.features.study.candidates import candidates
from studylens.ingest.features.study.progress import Progress
from studylens.ingest.features.study.sessions import sessions
from studylens.jobs.pipeline.steps.suggest.objects import object_fits


def describe_study(course: Course) -> dict[str, Rows]:
    fits, memberships = object_fits(course)
    running = (course.span.started or course.span.start is None) and not course.span.finished
    if not (running and len(course.active) and len(fits)):
        return {"object_fit": fits}
    progress = Progress(course)
    return {"object_fit": fits, "session": sessions(progress, memberships), "candidate": candidates(progress)}
