"""The cost of memberships and of suggestions, in CPU seconds, and what marks add to a detected profile.

    python benchmarks/suggestions.py

A simulated site of 10 running courses is read from SQLite, and the times are scaled to 200.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from studylens.ingest.course.courses import Courses
from studylens.jobs.pipeline.cache import describe_all
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.run import run
from studylens.jobs.pipeline.steps.suggest.extract import describe_study
from studylens.jobs.pipeline.steps.suggest.objects import object_records
from studylens.jobs.pipeline.steps.suggest.step import Suggestions, leanings_of
from studylens.jobs.settings import load_settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.jobs.workspace.folder import Workspace
from studylens.models.materials.evidence import evidence
from studylens.models.materials.experiment import agreement, random_records
from studylens.models.materials.fcm import FuzzyCMeans
from studylens.models.materials.fit import memberships
from studylens.models.names import DIMENSIONS
from studylens.plugin.results.database import Results

OBJECTS = 100_000
SPEC = Spec(courses=10, enrolments=1500, running=10, questionnaires=0)
COPIES = 20


@contextmanager
def timed(what: str, scale: float = 1) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"{what:<64}{scale * (time.process_time() - started):6.2f} s", flush=True)


def cluster_objects() -> None:
    records = random_records(OBJECTS, np.random.default_rng(0))
    with timed(f"{OBJECTS:,} records to anchored memberships"):
        found = memberships(records)
    X = np.array([evidence(record) for record in records])
    print(f"  agreeing with the table: {agreement(X, found):.1%}")
    with timed(f"{OBJECTS:,} rows of evidence by plain FCM"):
        FuzzyCMeans(init=np.eye(X.shape[1])).fit(X)


def one_night(site: Site, folder: Path) -> tuple[Run, pd.DataFrame]:
    url = f"sqlite:///{folder}/moodle.db"
    write_database(site, url)
    settings = load_settings(moodle=url, workspace=folder / "workspace", as_of=SPEC.today, train=False)
    run(settings)
    workspace = Workspace.open(settings.workspace)
    styles = Results.workspace(workspace.results_path).frame("style")
    extracts, _ = describe_all(workspace.store(), workspace.cache_dir, SPEC.now, settings, lambda _: None)
    return Run(settings, workspace, workspace.store(), SPEC.now, SPEC.now, extracts), styles


def time_the_step(night: Run, styles: pd.DataFrame) -> None:
    courses = Courses.from_store(night.store, night.store.course_ids(), night.as_of)
    # The features have worked these out before the step begins.
    _, records = (courses.terms, courses.work_now), object_records(courses)
    with timed(f"Extracts of {SPEC.courses * COPIES} running courses", COPIES):
        describe_study(courses, records)
    earlier = {"learner": night.extracts.frame("learner"), "style": styles}
    with timed(f"Suggestions for {SPEC.enrolments * COPIES:,} enrolments", COPIES):
        Suggestions(night).for_courses(night.extracts, earlier)


def compare_with_truth(site: Site, night: Run, styles: pd.DataFrame) -> None:
    learners = pd.MultiIndex.from_frame(night.extracts.frame("learner", ["course", "learner"]))
    truth = site.truth.loc[learners.get_level_values("learner").astype(int), list(DIMENSIONS[:4])].to_numpy()
    sessions = night.extracts.frame("session")
    detected, adapted = leanings_of(learners, styles, sessions)
    _, marks_alone = leanings_of(learners, styles[:0], sessions)
    print(f"Correlation with the simulated truth, after {len(sessions) / len(learners):.1f} sessions:")
    for name, found in {"the rules": detected, "marks alone": marks_alone, "both": adapted}.items():
        each = [np.corrcoef(np.nan_to_num(own), true)[0, 1] for own, true in zip(found.T, truth.T, strict=True)]
        print(f"  {name:<12}", *(f"{dimension} {r:.2f}" for dimension, r in zip(DIMENSIONS, each, strict=False)))


if __name__ == "__main__":
    cluster_objects()
    with TemporaryDirectory() as scratch:
        site = Site(SPEC)
        night, styles = one_night(site, Path(scratch))
        time_the_step(night, styles)
        compare_with_truth(site, night, styles)
