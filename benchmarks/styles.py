"""The style models' figures on simulated learners: `python benchmarks/styles.py [NAME ...]`, by default all of them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from studylens.jobs.evaluate.styles.sources import last_run
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.run import run as run_engine
from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.pipeline.steps.styles.training_set import gather
from studylens.jobs.settings import Settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.models.styles.candidates import QUICK, candidates
from studylens.models.styles.contest import run_contest
from studylens.models.styles.detector import Detector
from studylens.models.styles.names import STRENGTHS
from studylens.models.styles.profile import profiles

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


def trained_on(run: Run, answers: pd.DataFrame, seed: int) -> Detector | None:
    examples = gather(run, SiteHabits(run.extracts), answers, keep=False).examples
    lacking = examples.shortages()
    examples = examples.only([target for target in examples.targets if target not in lacking])
    if not examples.targets:
        return None
    return Detector(candidates(QUICK, seed), examples.labelled, *run_contest(examples, QUICK, seed)).fit(examples)


def learning_curve(run: Run) -> None:
    """The leanings named for 1,000 other learners, against their questionnaires, over five draws of who answers."""
    seen, found = SiteHabits(run.extracts).seen(run.extracts), []
    for seed in range(5):
        answers = run.answers().sample(frac=1, random_state=seed)
        truth = answers[:1000].melt("learner", var_name="dimension", value_name="truth")
        for size in (0, 30, 60, 100, 300, 1000):
            rows = profiles(seen, answers[:0], trained_on(run, answers[1000 : 1000 + size], seed)).merge(truth)
            named = rows["score"].abs() >= STRENGTHS["moderate"]
            right = (rows["score"] * rows["truth"].astype(float) > 0)[named]
            found.append((size, named.mean(), right.mean(), (rows["source"] == "blend").mean()))
    table = pd.DataFrame(found, columns=["questionnaires", "named", "right", "by the blend"])
    print(table.groupby("questionnaires").mean().round(3))


def shuffled(run: Run) -> None:
    """The contest, with its smaller searches, on learners who were handed one another's questionnaires."""
    for size in (30, 300):
        detectors = []
        for seed in range(20):
            answers = run.answers().sample(size, random_state=seed)
            swapped = answers.assign(learner=np.random.default_rng(seed).permutation(answers["learner"]))
            detectors += filter(None, [trained_on(run, swapped, seed)])
        served, refuted = [each.serves.any() for each in detectors], [each.refutes_rules.mean() for each in detectors]
        print(f"{size} learners: served in {sum(served)} of 20 seeds; the rules stopped on {np.mean(refuted):.0%}")


BENCHMARKS = {each.__name__: each for each in (learning_curve, shuffled)}

if __name__ == "__main__":
    os.environ["STUDYLENS_CONFIG"] = os.devnull
    if strays := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"there is no benchmark {strays.pop()}; choose from {', '.join(BENCHMARKS)}")
    with simulated(LARGE) as (_, large), threadpool_limits(1):
        for chosen in sys.argv[1:] or BENCHMARKS:
            print(f"\n{chosen}: {BENCHMARKS[chosen].__doc__}", flush=True)
            BENCHMARKS[chosen](large)
