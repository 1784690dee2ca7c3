"""One modelling step on its own."""

import pyarrow as pa

from studylens.jobs.pipeline.extract import describe_courses
from studylens.jobs.pipeline.extracts import Extracts
from studylens.plugin.results.publication import Publication


def extracts_of(courses):
    return Extracts.of(describe_courses(courses))


def extracts_from(**frames):
    """From frames with a `course` column."""
    return Extracts.of({name: pa.Table.from_pandas(rows, preserve_index=False) for name, rows in frames.items()})


def results_of(kind, run, **earlier):
    step = kind(run)
    return step.for_courses(run.extracts, earlier) | step.for_site()


def publish_frames(results, frames, day, existing):
    results.publish_courses(Publication(frames, day))
    results.publish_site(frames, existing)
