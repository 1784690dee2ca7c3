from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from studylens.ingest.questionnaire import ITEMS
from studylens.models.styles.contest import refutes_rules, run_contest, shows_skill
from studylens.models.styles.examples import Examples
from studylens.models.styles.metrics import binary_metrics, calibration_error, cronbach_alpha, questionnaire_rows
from studylens.models.styles.names import TRAINED
from support.style_sites import TINY, noisy_examples, shorten_pretraining


@pytest.fixture(autouse=True)
def short_pretraining(monkeypatch):
    shorten_pretraining(monkeypatch)


def test_folds_test_everyone_once_and_never_train_on_them():
    examples = noisy_examples(23, courses=3)
    examples.Y[::3], examples.Y[-9:] = np.nan, np.nan
    times_tested = 0
    for training, test in examples.folds(4, seed=0):
        assert not set(training.learners) & set(examples.labelled.learners[test])
        assert {20, 21, 22} <= set(training.learners)
        times_tested += test
    assert (times_tested == 1).all()
    assert len(list(examples.folds(1000, seed=0))) == 20


def test_a_learners_own_labels_never_reach_their_predictions(monkeypatch):
    examples = noisy_examples(60)
    tested = np.arange(60) < 20
    flipped = replace(examples, Y=np.where(tested[:, None], 1 - examples.Y, examples.Y))
    monkeypatch.setattr(Examples, "folds", lambda rows, *_: [(rows.take(~test), test) for test in (tested, ~tested)])
    before, after = run_contest(examples, TINY, 0)[0], run_contest(flipped, TINY, 0)[0]
    assert all((before[model][tested] == after[model][tested]).all() for model in TRAINED)


def test_real_skill_is_published_and_calibrated():
    examples = noisy_examples(400)
    predictions, _ = run_contest(examples, TINY, 0)
    assert shows_skill(predictions["best"], examples).all()
    assert calibration_error(examples.Y.ravel(), predictions["best"].ravel()) < 0.05


def test_shuffled_labels_publish_nothing_even_when_learners_repeat():
    published = 0
    for seed in range(20):
        examples = noisy_examples(60, seed, courses=3)
        shuffled = replace(examples, Y=np.random.default_rng(seed).permutation(examples.Y[::3]).repeat(3, axis=0))
        published += shows_skill(run_contest(shuffled, TINY, seed)[0]["best"], shuffled).any()
    assert published <= 1


@pytest.mark.parametrize(("learners", "refuted"), [(10, [False, False]), (400, [False, True])])
def test_rules_that_only_guess_are_refuted_once_there_are_learners_enough(learners, refuted):
    examples = noisy_examples(learners)
    examples = replace(examples, rules=examples.X[:, [0, 5]])
    assert refutes_rules({"rules": examples.rules}, examples).tolist() == refuted


def test_few_questionnaires_start_from_the_rules():
    examples = noisy_examples(30, signal=5)
    examples = replace(examples, X=examples.X[:, 2:], rules=examples.X[:, :2] - [0, 0.2])
    assert shows_skill(run_contest(examples, TINY, 0)[0]["best"], examples).any()


def test_a_model_that_is_always_wrong_shows_no_skill():
    Y = np.resize([0.0, 1.0], (40, 1))
    assert not shows_skill(1 - Y, Examples(None, Y, np.arange(40), ("a",)))


def test_repeating_a_learner_adds_no_evidence():
    y = np.resize([0.0, 1.0], 20)
    p = np.where(np.arange(20) < 14, y, 1 - y)
    y, p = y.repeat(10), p.repeat(10)
    for learners, is_shown in ((np.arange(200), True), (np.arange(20).repeat(10), False)):
        assert shows_skill(0.3 + 0.4 * p[:, None], Examples(None, y[:, None], learners, ("a",))) == is_shown
    assert binary_metrics(y, p, np.arange(20).repeat(10))["accuracy_low"] == pytest.approx(0.4572, abs=1e-4)


def test_metrics_have_their_standard_definitions():
    rng = np.random.default_rng(0)
    y = (rng.random(90) < 0.35).astype(float)
    p = (0.2 * y + 0.8 * rng.random(90)).round(1)
    said, found = p > 0.5, binary_metrics(y, p, np.arange(90), resamples=200)
    test = binomtest(int((said == y).sum()), 90, 1 - y.mean(), alternative="greater")
    expected = {
        "accuracy": metrics.accuracy_score(y, said),
        "accuracy_p": test.pvalue,
        "no_information_rate": 1 - y.mean(),
        "kappa": metrics.cohen_kappa_score(y, said),
        "sensitivity": metrics.recall_score(y, said),
        "specificity": metrics.recall_score(y, said, pos_label=0),
        "ppv": metrics.precision_score(y, said),
        "npv": metrics.precision_score(y, said, pos_label=0),
        "prevalence": y.mean(),
        "detection_rate": (y * said).mean(),
        "detection_prevalence": said.mean(),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
        "f1": metrics.f1_score(y, said),
        "auc": metrics.roc_auc_score(y, p),
        "brier": metrics.brier_score_loss(y, p),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert all(found[f"{name}_low"] < found[name] < found[f"{name}_high"] for name in ("kappa", "f1", "auc"))


def test_metrics_give_the_figures_of_the_papers_first_table():
    """Its processing column fits 4 hits, 4 misses, 7 false alarms and 5 rejections, all but the accuracy of 0.85."""
    found = binary_metrics(
        np.repeat([1.0, 1, 0, 0], [4, 4, 7, 5]), np.repeat([1.0, 0, 1, 0], [4, 4, 7, 5]), np.arange(20)
    )
    names = ("accuracy", "accuracy_low", "accuracy_high", "accuracy_p", "kappa", "mcnemar_p", "ppv", "npv")
    printed = (0.45, 0.2306, 0.6847, 0.9435, -0.0784, 0.5465, 0.3636, 0.5556)
    assert [found[name] for name in names] == pytest.approx(printed, abs=1e-4)


def test_alpha_is_taken_from_each_dimensions_own_items():
    assert cronbach_alpha(np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0]])) == pytest.approx(0.75)
    letters = np.random.default_rng(0).choice(["a", "b"], (200, 44))
    letters[:, 2::4], letters[0, 2] = letters[:, [2]], "-"
    answers = pd.DataFrame({"source": "questionnaire", "sheet": [*map("".join, letters), None]})
    alphas = {target: (round(value), n) for _, target, _, value, n in questionnaire_rows(answers, ITEMS)}
    assert alphas == {"processing": (0, 200), "perception": (0, 200), "input": (1, 199), "understanding": (0, 200)}
