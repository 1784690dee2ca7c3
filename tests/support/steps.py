"""One modelling step on its own."""

import pyarrow as pa

from studylens.jobs.pipeline.extract import describe_course
from studylens.jobs.pipeline.extracts import Extracts
from studylens.plugin.results.publication import Publication


def extracts_of(*courses):
    return Extracts({course.id: describe_course(course) for course in courses})


def extracts_from(**frames):
    """From frames with a `course` column."""
    return Extracts(
        {
            course: {
                name: pa.Table.from_pandas(rows[rows["course"] == course], preserve_index=False)
                for name, rows in frames.items()
            }
            for course in frames["course"]["course"]
        }
    )


def results_of(kind, run, **earlier):
    step = kind(run)
    return step.for_courses(run.extracts, earlier) | step.for_site()


def publish_frames(results, frames, day, existing):
    results.publish_courses(Publication(frames, day))
    results.publish_site(frames, existing)
