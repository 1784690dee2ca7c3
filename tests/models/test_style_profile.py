import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.models.styles.behaviour import Behaviour
from studylens.models.styles.candidates import candidates
from studylens.models.styles.contest import Choice
from studylens.models.styles.detector import Detector
from studylens.models.styles.examples import Examples
from studylens.models.styles.groups import similar_learners
from studylens.models.styles.names import AS_MEASURED, COUNTS, FEATURES, STAYS, strength
from studylens.models.styles.profile import profiles
from studylens.models.styles.rules import POINTERS, RuleStyles
from support.style_sites import TINY, answers_of


def a_class(events=100, **features):
    rows = pd.DataFrame(features)
    return rows.assign(course="1", learner=list(map(str, rows.index)), active=True, events=events)


def profile(features, answers=None, detector=None, **options):
    answers = answers_of({}) if answers is None else answers
    return profiles(features, Behaviour.of(features), answers, detector, **options).set_index(["learner", "dimension"])


@pytest.fixture
def six():
    return a_class(
        video_plays=[9, 8, 5, 4, 2, 1],
        forum_visit=[1, 2, 5, 6, 8, 9],
        ques_text_correct=[0.1, 0.9, 0.5, 0.2, 0.6, 0.8],
        wiki_views=0,
    )


def test_the_models_know_every_feature_of_the_catalogue():
    assert sorted(FEATURES) == sorted(FEATURE_NAMES)
    assert {name for sides in POINTERS.values() for side in sides for name in side.split()} <= set(FEATURES)


def test_rule_scores_as_worked_out_on_paper(six):
    scores = RuleStyles().fit(six).predict(six)
    # Three hints each: the constant wiki_views and the absent features give none.
    assert scores["input"].tolist() == pytest.approx(11 * np.array([-3, -1, 0, -1, 2, 3]) / 3)
    assert scores.drop(columns="input").isna().all(axis=None)


def test_zeros_stay_together():
    posts = [0, 0, 0, 0, 0, 30]
    scores = RuleStyles().predict(a_class(content_visit=100, forum_post=posts, forum_visit=posts))
    assert scores["social"].tolist() == [0, 0, 0, 0, 0, 11]


def test_other_classes_and_learners_who_barely_came_change_nothing(six):
    others = [six.assign(course="2", video_plays=90), six.assign(events=19, video_plays=0)]
    scores = RuleStyles().predict(pd.concat([six, *others], ignore_index=True))["input"]
    assert scores[:6].tolist() == RuleStyles().predict(six)["input"].tolist()
    assert scores[12:].isna().all()


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    features = a_class(**{name: rng.poisson(200, 60) for name in (*COUNTS, *STAYS, *AS_MEASURED)})
    X = Behaviour.of(features).ranks
    examples = Examples(X, (X[:, [FEATURES.index("homework_stay")]] > 0.5).astype(float), np.arange(60), ("input",))
    return features, Detector({"input": Choice("logistic", 2.0)}, candidates(TINY, 0)).fit(examples)


@settings(max_examples=8)
@given(factors=st.lists(st.integers(1, 9), min_size=60, max_size=60))
def test_doing_more_of_everything_is_no_style(trained, factors):
    features, detector = trained
    busier, scaled = features.copy(), [*COUNTS, *STAYS, "events"]
    busier[scaled] = features[scaled].mul(factors, axis=0)
    columns = ["score", "source", "evidence", "cluster"]
    pd.testing.assert_frame_equal(profile(busier, None, detector)[columns], profile(features, None, detector)[columns])


def test_a_trained_score_is_its_probability_and_names_what_the_model_uses(trained):
    features, detector = trained
    rows = profile(features, None, detector).xs("input", level="dimension")
    p = detector.predict(Behaviour.of(features).ranks)["input"]
    assert rows["score"].tolist() == pytest.approx(11 * (2 * p - 1), abs=0.051)
    assert rows["confidence"].tolist() == pytest.approx(np.maximum(p, 1 - p), abs=0.011)
    assert set(rows["source"]) == {"logistic"}
    reason = rows.loc[rows["score"].idxmax(), "evidence"][0]
    assert (reason["key"], reason["unit"], reason["value"] > reason["typical"]) == ("homework_stay", "time", True)


def test_a_class_too_small_to_rank_gets_no_score(trained):
    rows = profile(trained[0][:4], None, trained[1])
    assert set(rows["source"]) == {"none"}
    assert rows["score"].isna().all()


def test_rare_actions_that_quiet_learners_miss_by_chance_are_no_style():
    rng = np.random.default_rng(0)
    volume = rng.choice([25, 100, 600], 3000)
    common = {"content_visit": 0.6, "navigation_overview_visit": 0.3, "forum_visit": 0.1, "next_previous_clicks": 0.1}
    mix = (
        dict.fromkeys(COUNTS, 0.01) | common | {"video_plays": 0.05, "exercise_visit": 0.05, "forum_thread_reads": 0.08}
    )
    counts = pd.DataFrame({name: rng.poisson(rate * volume) for name, rate in mix.items()})
    means = RuleStyles().predict(counts.assign(events=counts.sum(axis=1))).groupby(volume).mean()
    assert (means.abs() < 1.5).all(axis=None)


def test_a_correction_outranks_the_questionnaire_which_outranks_behaviour(six):
    sheets = answers_of({"0": {"input": 3, "social": -9}, "1": {"input": 7}})
    rows = profile(six, pd.concat([sheets, answers_of({"0": {"input": 0}}, "correction")]))
    shown = rows[["source", "score", "detectedsource"]].fillna(99)
    assert shown.loc["0", "input"].tolist() == ["correction", 0, "rules"]
    assert shown.loc["0", "social"].tolist() == ["questionnaire", -9, "none"]
    assert shown.loc["1", "input"].tolist() == ["questionnaire", 7, "rules"]
    assert shown.loc["5", "input"].tolist() == ["rules", 11, "rules"]
    assert shown.loc["5", "social"].tolist() == ["none", 99, "none"]
    assert rows.loc[("0", "input"), "detectedscore"] == -11


def test_evidence_supports_the_score_and_leaves_out_what_is_private(six):
    rows = profile(six, private=["forum_visit"])
    assert rows.loc[("1", "input"), "evidence"] == [
        {"key": "video_plays", "value": 0.8, "typical": 0.45, "unit": "events"}
    ]
    assert rows.loc[("1", "social"), "evidence"] == []


def test_only_active_students_get_rows(six):
    assert set(profile(six.assign(active=[True] * 5 + [False])).index.unique("learner")) == set("01234")


def test_strengths_follow_the_questionnaire():
    assert list(map(strength, [1, -3, 5, -7, 9, -11])) == ["balanced"] * 2 + ["moderate"] * 2 + ["strong"] * 2


def test_groups_are_found_and_never_tiny():
    rng = np.random.default_rng(0)
    scores = np.repeat([[7.0] * 5, [-7] * 5, [7, -7, 7, -7, 7], [np.nan] * 5], [8, 12, 6, 1], axis=0)
    groups = similar_learners(scores + rng.normal(size=scores.shape), seed=0)
    assert np.nan_to_num(groups).tolist() == [2] * 8 + [1] * 12 + [3] * 6 + [0]
    assert np.isnan(similar_learners(scores[6:20], seed=0)).all()
