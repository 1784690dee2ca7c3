"""The style models' figures on simulated learners: `python benchmarks/styles.py [NAME ...]`, by default all of them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from studylens.jobs.evaluate.styles.sources import last_run
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.run import run as run_engine
from studylens.jobs.pipeline.steps.styles.step import Styles
from studylens.jobs.pipeline.steps.styles.training_set import gather
from studylens.jobs.settings import Settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.models.names import DIMENSIONS
from studylens.models.styles.behaviour import Behaviour
from studylens.models.styles.candidates import QUICK, candidates, fitted
from studylens.models.styles.contest import run_contest
from studylens.models.styles.dbn import DBNClassifier
from studylens.models.styles.detector import Detector, winners
from studylens.models.styles.examples import Examples
from studylens.models.styles.metrics import mean_accuracy
from studylens.models.styles.profile import profiles
from studylens.models.styles.stability import twins

LARGE = Spec(courses=24, enrolments=3600, running=4, questionnaires=2400, seed=1)


@contextmanager
def simulated(spec: Spec) -> Iterator[tuple[Site, Run]]:
    """A site written in Moodle's shape and read back by the engine, with nothing trained."""
    with TemporaryDirectory() as folder:
        site, url = Site(spec), f"sqlite:///{folder}/moodle.db"
        write_database(site, url)
        settings = Settings(workspace=Path(folder, "workspace"), moodle=url, as_of=spec.today, train=False)
        run_engine(settings)
        with last_run(settings) as run:
            yield site, run


def examples_of(run: Run) -> Examples:
    return gather(run, run.answers(), keep=False).examples


def labels_only_for(examples: Examples, learners: np.ndarray) -> Examples:
    return replace(examples, Y=np.where(np.isin(examples.learners, learners)[:, None], examples.Y, np.nan))


def paper_size(run: Run) -> None:
    """The DBN with its search, on 30,000 unlabelled and 6,150 labelled rows: simulated ones, redrawn with noise."""
    examples, rng = examples_of(run).labelled, np.random.default_rng(0)
    rows = examples.take(rng.integers(len(examples.X), size=36_150))
    X, Y = rows.X + rng.normal(0, 0.05, rows.X.shape), rows.Y.copy()
    Y[6_150:] = np.nan
    start = time.process_time()
    model = DBNClassifier().fit(X, Y, groups=rows.learners)
    print(f"{time.process_time() - start:.1f} s of CPU; widths tried: {list(model.validation_losses_)}")


def learning_curve(run: Run) -> None:
    """Mean accuracy against 600 other learners' questionnaires, over ten draws of who is labelled."""
    examples, found = examples_of(run), []
    for seed in range(10):
        people = np.random.default_rng(seed).permutation(np.unique(examples.labelled.learners))
        held_out = np.isin(examples.learners, people[:600])
        test = examples.take(held_out).labelled
        for size in (50, 100, 300, 1000):
            training = labels_only_for(examples.take(~held_out), people[600 : 600 + size])
            models = twins(seed) | {"logistic": candidates(QUICK, seed)["logistic"]}
            guesses = {name: fitted(model, training).predict_proba(test.X) for name, model in models.items()}
            guesses |= {"rules": test.rules, "majority": np.nanmean(training.Y, axis=0)}
            found += [(size, name, mean_accuracy(test.Y, p)) for name, p in guesses.items()]
    table = pd.DataFrame(found, columns=["labelled", "model", "accuracy"])
    print(table.pivot_table("accuracy", "model", "labelled", ["mean", "std"], sort=False).round(3))


def shuffled(run: Run) -> None:
    """The contest, with its smaller searches, on 300 learners who were handed one another's questionnaires."""
    examples, published = examples_of(run), 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        people = rng.permutation(np.unique(examples.labelled.learners))[:400]
        rows = examples.take(np.isin(examples.learners, people))
        sheets = pd.DataFrame(rows.Y).groupby(rows.learners).first()
        swapped = sheets.set_axis(rng.permutation(sheets.index)).loc[rows.learners].to_numpy()
        rows = labels_only_for(replace(rows, Y=swapped), people[:300])
        published += bool(winners(rows, run_contest(rows, QUICK, seed)))
    print(f"a trained model was published in {published} of 20 seeds")


def activity(run: Run) -> None:
    """Mean scores of 600 learners of one style, by how much they do; models are trained on the mixed site."""
    examples = examples_of(run)
    detector = Detector(winners(examples, run_contest(examples, QUICK, 0)), candidates(QUICK, 0)).fit(examples)
    style = (-7, 5, -5, 7, 5)
    mixed = Spec(courses=1, enrolments=1200, running=0, questionnaires=0, seed=2)
    with simulated(mixed) as (_, other):
        classmates = other.extracts.frame("features")
    with simulated(replace(mixed, enrolments=600, one_style=style)) as (site, other):
        alike, no_answers = other.extracts.frame("features"), other.answers()
    # Scores are relative to the class, so they sit among learners of every style.
    features = pd.concat([alike, classmates.assign(learner="other" + classmates["learner"])], ignore_index=True)
    # Ranking by events would count chance clicks of one kind as diligence.
    third = pd.qcut(site.truth["diligence"].rename(index=str), 3, ["least", "middle", "most"])
    print(f"true style {style}; median events", alike.set_index("learner")["events"].groupby(third).median().to_dict())
    for name, model in (("rules", None), ("trained", detector)):
        rows = profiles(features, Behaviour.of(features), no_answers, model)
        scores = rows.pivot(index="learner", columns="dimension", values="score").loc[third.index, list(DIMENSIONS)]
        table = scores.groupby(third).mean().rename(index=str)
        table.loc["sd between learners"] = scores.std()
        print(name, table.round(1), sep="\n")


def night(run: Run) -> None:
    """The whole step at 30,000 enrolments in 200 courses, 8,000 of them labelled by 2,000 questionnaires."""
    features, rng = run.extracts.frame("features"), np.random.default_rng(0)
    answers = run.answers().iloc[:2000]
    theirs = features[features["learner"].isin(answers["learner"])].sample(8000, replace=True, random_state=0)
    others = features.sample(22_000, replace=True, random_state=0).assign(learner=[f"n{n}" for n in range(22_000)])
    rows = pd.concat([theirs, others]).assign(course=(rng.permutation(30_000) % 200).astype(str), active=True)
    rows = rows.drop_duplicates(["course", "learner"]).reset_index(drop=True)
    measured = rows.select_dtypes("float").columns
    rows[measured] *= rng.uniform(0.8, 1.25, (len(rows), len(measured)))
    courses = pd.DataFrame(
        {"course": rows["course"].unique(), "timereset": np.nan, "state": "running", "students": 150}
    )
    ids = courses["course"].tolist
    store = SimpleNamespace(frame=lambda _: answers, course_ids=ids, existing_courses=ids)
    settings = run.settings.model_copy(update={"train": True, "as_of": None})
    for name in ("first night", "nothing changed", "a little changed"):
        rows.loc[:100, "content_visit"] += name == "a little changed"
        extracts = Extracts.of({"features": pa.table(rows.reset_index(drop=True)), "course": pa.table(courses)})
        tonight = replace(run, settings=settings, store=store, extracts=extracts, notes=[])
        start = time.process_time()
        step = Styles(tonight)
        for part in tonight.extracts.parts:
            step.for_courses(part, {})
        step.for_site()
        print(f"{name}: {time.process_time() - start:.1f} s of CPU", *tonight.notes, sep="\n  ")


BENCHMARKS = {each.__name__: each for each in (paper_size, learning_curve, shuffled, activity, night)}

if __name__ == "__main__":
    os.environ["STUDYLENS_CONFIG"] = os.devnull
    if strays := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"there is no benchmark {strays.pop()}; choose from {', '.join(BENCHMARKS)}")
    with simulated(LARGE) as (_, large), threadpool_limits(1):
        for chosen in sys.argv[1:] or BENCHMARKS:
            print(f"\n{chosen}: {BENCHMARKS[chosen].__doc__}", flush=True)
            BENCHMARKS[chosen](large)
