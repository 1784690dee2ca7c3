"""What suggestions need to know of one course."""

from studylens.ingest.columns import Rows
from studylens.ingest.course import Course
from studylens.jobs.steps.suggest.candidates import candidates
from studylens.jobs.steps.suggest.objects import object_fits
from studylens.jobs.steps.suggest.progress import Progress
from studylens.jobs.steps.suggest.sessions import sessions


def describe_study(course: Course) -> dict[str, Rows]:
    fits, memberships = object_fits(course)
    running = (course.span.started or course.span.start is None) and not course.span.finished
    if not (running and len(course.active) and len(fits)):
        return {"object_fit": fits}
    progress = Progress(course)
    return {"object_fit": fits, "session": sessions(progress, memberships), "candidate": candidates(progress)}
