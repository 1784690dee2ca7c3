"""Simulated classes whose effort and ability decide who passes, and the risk step run on them alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from studylens.ingest.batch import Batch
from studylens.ingest.course.courses import Courses
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.risk.step import Risk
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import FILES, Workspace
from studylens.plugin.results.database import Results
from support.courses import MOODLE_SHOWS
from support.steps import extracts_of, publish_frames, results_of

MONDAY = 1_704_067_200  # 1 January 2024
LENGTH = 56


def on(day, hour=12):
    return MONDAY + day * DAY + hour * 3600


def end_of(day):
    return on(day, 24) - 1


def cohort(course, first_day=0, size=70, seed=0, strong=False, noise=False, **info):
    """The canonical tables of an eight-week course with a marked assignment every fortnight."""
    rng = np.random.default_rng(seed)
    learners = np.array([f"{course}-{number:03}" for number in range(size)])
    effort, ability = rng.uniform(0.8 if strong else 0.05, 1, (2, size))
    student, day = np.nonzero(rng.random((size, LENGTH)) < 0.7 * effort[:, None])
    events = {
        "id": int.from_bytes(course.encode()[-4:]) * 10**6 + np.arange(len(day)),
        "learner": learners[student],
        "time": on(first_day + day),
        "action": "view",
        "object": [f"page{week}" for week in day // 7],
    }
    dues = [10, 24, 38, 52]
    student, piece = np.nonzero(rng.random((size, 4)) < 0.5 + 0.7 * effort[:, None])
    work = {"learner": learners[student], "object": [f"work{n}" for n in piece]}
    work["time"] = on(first_day + np.take(dues, piece) - 1)
    grade = (100 * (0.7 * ability + 0.3 * effort + rng.normal(0, 0.07, size))).clip(0, 100)
    grade = rng.permutation(grade) if noise else grade
    dates = {"start": on(first_day, 0), "end": on(first_day + LENGTH, 0)}
    tables = {
        "courses": [{"name": course, "source": "moodle", "shows": MOODLE_SHOWS, **dates, **info}],
        "enrolments": {"learner": learners, "role": "student", "status": "active"},
        "objects": [{"object": f"page{week}", "module": "page"} for week in range(8)]
        + [{"object": f"work{n}", "module": "assign", "due": end_of(first_day + due)} for n, due in enumerate(dues)],
        "events": events,
        "submissions": work | {"status": "submitted"},
        "marks": work | {"score": (ability[student] + rng.normal(0, 0.05, len(student))).clip(0.01, 1)},
        "outcomes": {"learner": learners, "grade": grade, "grade_max": 100.0, "passed": (grade >= 50) * 1.0},
    }
    return {name: pd.DataFrame(rows).assign(course=course) for name, rows in tables.items()}


def site(folder, *cohorts):
    """A workspace whose store holds exactly these courses. Whatever else it held is kept."""
    workspace = Workspace(folder)
    folder.mkdir(exist_ok=True)
    workspace.claim(FILES)
    store = workspace.store()
    store.forget_courses(store.course_ids())
    with TemporaryDirectory() as scratch:
        batch = Batch(Path(scratch))
        for tables in cohorts:
            for name, rows in tables.items():
                batch.add(name, rows)
        store.commit(batch)
    return workspace


def night(workspace, day, publish=False, **settings):
    """The step's frames at the end of a day, and its note under `note`."""
    store, as_of = workspace.store(), end_of(day)
    extracts = extracts_of(Courses.from_store(store, store.course_ids(), as_of))
    run = Run(Settings(quick=True, **settings), workspace, store, as_of, on(day, 0), extracts)
    frames = results_of(Risk, run)
    if publish:
        rows = frames | {"course": pd.DataFrame({"course": store.course_ids()})}
        publish_frames(Results.workspace(workspace.results_path), rows, run.day, store.course_ids())
    return frames | {"note": run.notes[0]}
