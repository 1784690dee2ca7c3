"""Small made-up classes whose behaviour follows known styles, and a run of the styles step on them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit

from studylens.jobs.pipeline.context import Run
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.models.names import DIMENSIONS
from studylens.models.styles.candidates import Effort
from studylens.models.styles.examples import Examples
from studylens.models.styles.rbm import RBM
from studylens.models.styles.rules import MEASURES
from support.steps import extracts_from

TINY = Effort(folds=3, widths=(8,), learning_rates=(0.03,), trees=6, mixed_rows=200)


def shorten_pretraining(monkeypatch):
    train = RBM.train
    monkeypatch.setattr(RBM, "train", lambda rbm, V, **how: train(rbm, V, **how | {"steps": 5}))


def answers_of(scores, source="questionnaire"):
    """From {learner: {dimension: score}}."""
    rows = pd.DataFrame.from_dict(scores, orient="index", columns=list(DIMENSIONS), dtype=float)
    return rows.rename_axis("learner").reset_index().assign(source=source, time=0.0, sheet=None)


def noisy_examples(learners, seed=0, courses=1, signal=2.0):
    """Two targets that follow the first two of six features; each learner's rows are nearly the same."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(learners, 6))
    Y = (signal * X[:, :2] + rng.normal(size=(learners, 2)) > [0, 0.8]).astype(float)
    who = np.arange(learners).repeat(courses)
    return Examples(X[who] + rng.normal(0, 0.05, (len(who), 6)), Y[who], who, ("a", "b"))


def daily_choices(habits, weeks=12, clicks=8, seed=0, course="1", mix=0.0):
    """Each learner comes on three days a week. `habits` are their log odds of choosing text over video."""
    rng = np.random.default_rng(seed)
    learner, day = np.nonzero(rng.random((len(habits), 7 * weeks)) < 3 / 7)
    count = 1 + rng.poisson(np.broadcast_to(clicks, len(habits))[learner])
    verbal = rng.binomial(count, expit(np.asarray(habits)[learner] + np.broadcast_to(mix, 7 * weeks)[day]))
    rows = {"learner": learner.astype(str), "day": day + 4, "visual": count - verbal, "verbal": verbal}
    return pd.DataFrame(rows).assign(course=course)


class StyleSite:
    """Two courses. Verbal learners show it in a feature that the rules do not use, so only training can find them."""

    def __init__(self, folder, learners=120):
        rng = np.random.default_rng(0)
        self.workspace = Workspace(folder)
        self.workspace.claim("files")
        names = [f"person{number}" for number in range(learners)]
        self.verbal = pd.Series(rng.random(learners) < 0.5, names)
        self.answers = answers_of({name: {"input": 5 if verbal else -7} for name, verbal in self.verbal.items()})
        counts = {name: rng.poisson(20, learners) for name in ("content_visit", "video_plays", "forum_visit")}
        self.features = pd.DataFrame({"course": np.resize(["1", "2"], learners), "learner": names, **counts}).assign(
            active=True, events=100, messages_sent=rng.poisson(np.where(self.verbal, 30, 8))
        )
        self.courses = pd.DataFrame(
            {
                "course": ["1", "2"],
                "state": "finished",
                "timereset": np.nan,
                "timeend": 900,
                "withheld": 0,
                "styles_off": False,
            }
        )
        self.now, self.out_of_scope, self.habits = 1000, [], {}

    def run(self, **settings):
        ids = list(self.courses["course"])
        store = SimpleNamespace(
            frame=lambda _: self.answers, course_ids=lambda: ids, existing_courses=lambda: {*ids, *self.out_of_scope}
        )
        unmeasured = {f"{dimension}_{name}": np.nan for dimension in DIMENSIONS for name in MEASURES}
        extracts = extracts_from(
            features=self.features,
            habit=self.features[["course", "learner"]].assign(**unmeasured | self.habits),
            no_choice=pd.DataFrame({"course": ["1"], "dimension": "social", "why": "nothing", "pole": "social"}),
            course=self.courses.assign(students=60),
        )
        return Run(Settings(quick=True, **settings), self.workspace, store, self.now, self.now, extracts)
