import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.models.styles.candidates import candidates
from studylens.models.styles.contest import run_contest
from studylens.models.styles.contrasts import Contrasts
from studylens.models.styles.detector import Detector
from studylens.models.styles.examples import Examples
from studylens.models.styles.groups import similar_learners
from studylens.models.styles.names import AS_MEASURED, COUNTS, FEATURES, STAYS, strength
from studylens.models.styles.profile import Seen, profiles
from studylens.models.styles.rules import Habits, measure
from support.style_sites import TINY, answers_of, daily_choices

SIZE = 150
HABITS = Habits.of(measure(Contrasts(daily_choices(np.resize([-1.5, 0, 1.5], SIZE)))))


@pytest.fixture(scope="module")
def features():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.poisson(200, SIZE) for name in (*COUNTS, *STAYS, *AS_MEASURED)})
    return rows.assign(course="1", learner=list(map(str, rows.index)), active=True, events=100)


def profile(features, answers=None, detector=None, has_choice=True, **options):
    seen, answers = (
        Seen(features, HABITS, np.full((SIZE, 5), has_choice)),
        answers_of({}) if answers is None else answers,
    )
    return profiles(seen, answers, detector, **options).set_index(["learner", "dimension"])


def detector_for(features, size):
    """Questionnaires of this size follow one feature, and not the habits that the rules see."""
    X = Seen(features, HABITS, None).inputs
    Y = (X[:, [FEATURES.index("homework_stay")]] > 0.5).astype(float)
    examples = Examples(X, Y, np.arange(SIZE), ("input",), HABITS.lean[:, [2]], np.full(Y.shape, size))
    return Detector(candidates(TINY, 0), examples, *run_contest(examples, TINY, 0)).fit(examples)


@pytest.fixture(scope="module")
def detector(features):
    return detector_for(features, 5)


def test_the_models_know_every_feature_of_the_catalogue():
    assert sorted(FEATURES) == sorted(FEATURE_NAMES)


@settings(max_examples=8)
@given(factors=st.lists(st.integers(1, 9), min_size=SIZE, max_size=SIZE))
def test_doing_more_of_everything_is_no_style(features, detector, factors):
    busier, scaled = features.copy(), [*COUNTS, *STAYS, "events"]
    busier[scaled] = features[scaled].mul(factors, axis=0)
    columns = ["score", "source", "evidence", "cluster"]
    pd.testing.assert_frame_equal(profile(busier, None, detector)[columns], profile(features, None, detector)[columns])


def test_being_sure_of_a_side_does_not_make_a_preference_strong(features, detector):
    rows = profile(features, None, detector).xs("input", level="dimension").dropna(subset="score")
    assert set(rows["source"]) == {"blend"} and rows["confidence"].max() >= 0.95
    assert rows["score"].abs().max() == 5
    reasons = [r for theirs in rows["evidence"][rows["score"] == 5] for r in theirs if r["key"] == "homework_stay"]
    assert reasons and all(r["unit"] == "time" and r["value"] > r["typical"] for r in reasons)


def test_nobody_is_called_strong_on_weak_evidence(features):
    rows = profile(features, None, detector_for(features, 11)).xs("input", level="dimension")
    assert rows["confidence"][rows["score"].abs() >= 8].min() >= 0.95
    assert (rows["confidence"][rows["score"].abs() == 7] < 0.95).any()


def test_that_nearly_everyone_is_on_one_side_gives_nobody_a_leaning(features):
    detector = detector_for(features, 11)
    detector.blend.base_odds = np.array([3.5])
    assert 0 < detector.scores(np.array([[0.97]]), np.zeros((1, 1))).item() < 4


def test_no_model_speaks_where_the_course_offers_no_choice(features, detector):
    assert set(profile(features, None, detector, has_choice=False)["source"]) == {"none"}


def test_a_correction_outranks_the_questionnaire_which_outranks_behaviour(features):
    sheets = answers_of({"0": {"input": 3, "social": -9}, "1": {"input": 7}})
    rows = profile(features, pd.concat([sheets, answers_of({"0": {"input": 0}}, "correction")]))
    shown = rows[["source", "score", "detectedsource"]].fillna(99)
    assert shown.loc["0", "input"].tolist() == ["correction", 0, "rules"]
    assert shown.loc["0", "social"].tolist() == ["questionnaire", -9, "none"]
    assert shown.loc["1", "input"].tolist() == ["questionnaire", 7, "rules"]
    assert shown.loc["5", "social"].tolist() == ["none", 99, "none"]
    assert rows.loc[("0", "input"), "detectedscore"] <= -8


def test_evidence_supports_the_score_and_leaves_out_what_is_private(features, detector):
    (reason,) = profile(features).loc[("0", "input"), "evidence"]
    assert (reason["key"], reason["unit"]) == ("choices_visual", "choices")
    assert (reason["value"], reason["typical"]) == pytest.approx((0.82, 0.5), abs=0.06)
    assert profile(features).loc[("0", "social"), "evidence"] == []
    reasons = profile(features, None, detector, private=["homework_stay"])["evidence"].explode().dropna()
    assert "homework_stay" not in {reason["key"] for reason in reasons}


def test_only_active_students_get_rows(features):
    assert set(profile(features.assign(active=features.index < 5)).index.unique("learner")) == set("01234")


def test_strengths_follow_the_questionnaire():
    assert list(map(strength, [1, -3, 5, -7, 9, -11])) == ["balanced"] * 2 + ["moderate"] * 2 + ["strong"] * 2


def test_groups_are_found_and_never_tiny():
    rng = np.random.default_rng(0)
    scores = np.repeat([[7.0] * 5, [-7] * 5, [7, -7, 7, -7, 7], [np.nan] * 5], [8, 12, 6, 1], axis=0)
    groups = similar_learners(scores + rng.normal(size=scores.shape), seed=0)
    assert np.nan_to_num(groups).tolist() == [2] * 8 + [1] * 12 + [3] * 6 + [0]
    assert np.isnan(similar_learners(scores[6:20], seed=0)).all()


@pytest.mark.parametrize("size", [25, 100, 600])
def test_a_class_with_no_real_sets_is_given_none(size):
    classes = np.random.default_rng(0).normal(0, 4.5, (10, size, 5))
    assert all(np.isnan(similar_learners(scores, seed=0)).all() for scores in classes)
