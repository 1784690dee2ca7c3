"""Learning from a run that Moodle is about to forget."""

import numpy as np

from studylens.ingest.course.courses import Course
from studylens.ingest.course.dates import WEEK, course_span
from studylens.ingest.features.risk.snapshots import closed, describe_run
from studylens.jobs.pipeline.extract import head
from studylens.jobs.pipeline.extracts import Extracts, as_tables
from studylens.jobs.pipeline.steps.risk.joining import Snapshots
from studylens.jobs.workspace.folder import Workspace
from studylens.jobs.workspace.risk_archive import Archive, training_runs

_SHORTEST_RUN = 2 * WEEK
_NEARLY_OVER = 0.9


def keep_before_reset(course: Course, reset_time: float, workspace: Workspace) -> None:
    """Leave training rows for a run that is about to be reset, unless it was cut short."""
    course = course.at(reset_time)
    ended = closed(course)
    if ended is None or (not course.span.finished and _cut_short(course, ended)):
        return
    rows = describe_run(ended) | {"course": head(ended)}
    known_by = min(rows["risk_run"]["finished"][0], reset_time) if course.span.finished else reset_time
    rows["risk_run"] = rows["risk_run"].assign(finished=np.array([known_by], float))
    extracts = Extracts({course.id: as_tables(course.id, rows)})
    archive = Archive(workspace.training_dir)
    for entry, training in training_runs(Snapshots(extracts), extracts):
        archive.keep(entry, training)


def _cut_short(course: Course, ended: Course) -> bool:
    start, due_to_end, last_taught = course.span.start or 0, course.span.end, ended.span.end or 0
    if last_taught - start < _SHORTEST_RUN:
        return True
    if due_to_end is None or course_span(start, None, course.student_events, course.as_of).finished:
        return False
    return course.as_of - start < _NEARLY_OVER * (due_to_end - start)
