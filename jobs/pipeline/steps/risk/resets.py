"""Learning from a term that Moodle is about to forget."""

import numpy as np

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.fates import closed, was_cut_short
from studylens.ingest.features.risk.snapshots import describe_terms
from studylens.jobs.pipeline.extract import heads
from studylens.jobs.pipeline.extracts import Extracts, as_tables
from studylens.jobs.pipeline.steps.risk.joining import Snapshots, training_terms
from studylens.jobs.workspace.folder import Workspace
from studylens.jobs.workspace.risk_archive import Archive


def keep_before_reset(courses: Courses, workspace: Workspace) -> None:
    """Leave training rows for terms that are reset at their `as_of` time, unless they were cut short."""
    courses = courses.taking_part_in("risk")
    ended = closed(courses, ~was_cut_short(courses))
    frames = describe_terms(ended) | {"course": heads(ended)}
    reset = courses.info["as_of"] + 1.0
    frames["risk_term"]["finished"] = np.fmin(frames["risk_term"]["finished"].where(courses.terms["finished"]), reset)
    extracts, archive = Extracts.of(as_tables(ended, frames)), Archive(workspace.training_dir)
    for entry, training in training_terms(Snapshots(extracts), extracts):
        archive.keep(entry, training)
