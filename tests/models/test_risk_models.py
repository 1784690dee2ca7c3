import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from studylens.ingest.features.risk.catalogue import RISK_FEATURES
from studylens.ingest.features.risk.snapshots import family
from studylens.models.risk import metrics
from studylens.models.risk.bp import BPNetwork
from studylens.models.risk.contest import folds
from studylens.models.risk.grade import GradeInterval, interval_scores
from studylens.models.risk.inputs import FEATURES
from studylens.models.risk.names import REASONS
from studylens.models.risk.paper import PaperInputs
from studylens.models.risk.reasons import model_reasons, plain_facts
from studylens.models.risk.record import standing_elsewhere
from studylens.models.risk.standing import standing
from studylens.models.risk.starter import fit_starter
from studylens.models.risk.warnings import warnings


def snapshot(**columns):
    defaults = dict.fromkeys(RISK_FEATURES, 5.0) | {
        "term": "r",
        "day": 20,
        "progress": 0.3,
        "standing_elsewhere": np.nan,
    }
    return pd.DataFrame(defaults | columns)


def test_bp_is_a_scikit_learn_estimator():
    check_estimator(BPNetwork(epochs=30), on_skip=None)


def test_bp_learns_what_no_line_separates_and_l2_shrinks_it():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] * X[:, 1] > 0
    free, held = (BPNetwork(l2=l2, learning_rate=0.1, epochs=80).fit(X, y) for l2 in (0, 0.01))
    assert free.score(X, y) > 0.9
    assert np.linalg.norm(held.network_.parameters) < np.linalg.norm(free.network_.parameters) / 2


def test_bp_has_the_papers_size():
    assert BPNetwork(epochs=1).fit(np.eye(13), np.arange(13) % 2).network_.sizes == [13, 8, 1]


def test_paper_inputs_are_scaled_binned_and_selected():
    X = pd.DataFrame({"telling": [0, 10, 60, 100], "same": 1, "unrelated": [0, 1, 1, 0]})
    fitted = PaperInputs(bins=5).fit(X, np.array([1, 1, 0, 0]))
    assert fitted.kept_ == ["telling"]
    assert fitted.transform(X.assign(telling=[-5, 25, np.nan, 500])).ravel().tolist() == [0, 0.25, 0.25, 1]


def test_every_input_is_a_documented_feature():
    assert set(FEATURES) <= set(RISK_FEATURES)


def test_metrics():
    rng = np.random.default_rng(0)
    failed, score = rng.integers(2, size=50), rng.integers(5, size=50)
    placed = metrics.placements(failed, score, np.zeros(50))
    assert placed.mean() == pytest.approx(roc_auc_score(failed, score))
    assert metrics.calibration_error(np.array([1, 0, 1, 1]), np.array([0.25, 0.25, 1, 1])) == 0.125
    assert metrics.top_fifth(np.array([9, 9, 1, 1, 1]), np.zeros(5)).tolist() == [0.5, 0.5, 0, 0, 0]
    assert metrics.bands(np.array([0, 0.35, 0.59, 0.6, 1])).tolist() == ["low", "medium", "medium", "high", "high"]
    rows = pd.DataFrame(
        {"failed": [1] * 6 + [0] * 12, "warned": [True] * 3 + [False] * 15, "score": 0, "probability": 0}
    )
    rates = metrics.error_rates(rows, pd.Series(["x"] * 14 + ["y"] * 4))
    assert rates[["false_negative_rate", "false_positive_rate"]].to_dict("split")["data"] == [[0.5, 0]]


@pytest.mark.parametrize("terms", [1, 4])
def test_folds_hold_out_courses_or_else_students(terms):
    enrolments = np.repeat(np.arange(120), 3)
    term = enrolments // (120 // terms)
    held = term if terms > 1 else enrolments
    splits = folds(term, enrolments, enrolments % 2, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(360))
    assert not any(set(held[train]) & set(held[test]) for train, test in splits)


def test_grade_interval_covers_and_widens_with_doubt():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (2500, 2))
    grades = 50 + 20 * X[:, 0] + rng.normal(size=len(X)) * (6 + 4 * X[:, 1])
    intervals = GradeInterval().fit(X[:1000], grades[:1000]).predict_interval(X[1000:])
    assert 0.87 < interval_scores(grades[1000:], intervals)["coverage"] < 0.93
    assert (intervals["gradehigh"] - intervals["gradelow"]).corr(pd.Series(X[1000:, 1])) > 0.8


EFFECTS = {"days_absent": 2, "mean_mark": 0.5}


def test_reasons_follow_the_model_and_the_facts():
    rows = snapshot(days_absent=[16, 2, 2, 1, 2], mean_mark=[30, 70, 70, 20, 80], forum_days=[0, 5, 5, 5, 5])
    reasons = model_reasons(rows, np.zeros(5), lambda names, chosen: np.full(chosen.sum(), EFFECTS.get(names[0], 0)))
    assert reasons[0] == [
        {"key": "days_absent", "value": 16, "typical": 2},
        {"key": "mean_mark", "value": 30, "typical": 70},
    ]
    assert [len(given) for given in reasons[1:]] == [0, 0, 1, 0]


def test_never_coming_is_a_reason_even_where_most_did_not():
    rows = snapshot(active_days=[0, 0, 0, 9, 9], days_absent=[20, 20, 20, 1, 1])
    reasons = model_reasons(rows, np.zeros(5), lambda _, chosen: np.zeros(chosen.sum()))
    assert [[reason["key"] for reason in given] for given in reasons] == [["never_came"]] * 3 + [[], []]
    assert "typical" not in reasons[0][0]


def test_everyone_who_is_not_low_has_a_reason():
    reasons = model_reasons(snapshot(active_days=[9] * 5, work_missed=0), np.array([0.2, 0.45, 0.5, 0.5, 0.7]), None)
    assert reasons == [[], *[[{"key": "course_pass_rate", "value": 53}]] * 3, [{"key": "many_small", "value": 0}]]


def test_missed_work_and_failing_marks_are_a_students_own_even_where_the_class_shares_them():
    rows = snapshot(work_missed=[2, 2, 2, 0, 0], mean_mark=20, marks_margin=[0.1, 0.1, 0.1, -0.3, -0.3])
    reasons = model_reasons(rows, np.array([0.5, 0.5, 0.2, 0.5, 0.7]), None)
    assert [[r["key"] for r in given] for given in reasons] == [*[["work_missed"]] * 2, [], *[["mean_mark"]] * 2]


def test_absence_in_a_holiday_or_before_the_log_begins_is_no_reason():
    rows = snapshot(active_days=[0, 9, 9, 9, 9], days_absent=[20, 12, 1, 1, 1], teaching_days_absent=[20, 2, 1, 1, 1])
    rows = rows.assign(whole_log=False, work_missed=0, recent_days=[0, 2, 5, 5, 5])
    assert [[reason["key"] for reason in given] for given in plain_facts(rows)[:2]] == [
        ["recent_days"],
        [],
    ]


def test_someone_who_has_missed_more_work_is_not_better_for_others_falling_further():
    came = {"learner": list("abcd"), "days_absent": 0, "enrolled_day": 0}
    before = snapshot(**came, active_days=[1, 2, 8, 9], work_missed=0, work_behind=0)
    now = snapshot(**came, active_days=[2, 3, 9, 10], work_missed=[1, 0, 3, 3], work_behind=[1, 0, 3, 3])
    trends = warnings(now, before, None)["trend"]
    assert trends[0] == 0 > trends[1]


def test_plain_facts():
    rows = snapshot(active_days=[0, 9, 9, 9, 9], days_absent=[20, 8, 1, 1, 1], work_missed=[2, 0, 0, 0, np.nan])
    keys = [[reason["key"] for reason in given] for given in plain_facts(rows)]
    assert keys == [["never_came", "work_missed"], ["days_absent"], [], [], []]
    assert set(keys[0] + keys[1]) <= set(REASONS)


def test_missed_work_is_a_plain_fact_even_when_most_have_missed_it():
    rows = snapshot(active_days=[9] * 5, work_missed=[1, 1, 1, 0, 0])
    assert plain_facts(rows) == [[{"key": "work_missed", "value": 1, "typical": 1}]] * 3 + [[], []]


def test_starter_weights_never_reward_absence():
    values = np.arange(40.0)
    weights = fit_starter(snapshot(teaching_days_absent=-values, material_opened=-values, failed=(values > 20) * 1.0))
    assert weights["teaching_days_absent"] == 0 and weights["active_days"] < weights["material_opened"] < 0


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("DDD-2013B", "DDD-2014J", True),
        ("Algebra 2025/26", "algebra (2026-2027)", True),
        ("Algebra 1", "Algebra 2", False),
        ("COMP2001", "COMP2002", False),
        ("2025", "2026", False),
    ],
)
def test_family(one, other, same):
    assert (family(one) == family(other)) == same


def test_other_courses_count_only_from_when_they_were_known():
    old = snapshot(term=1, learner=[1, 2], time=10, marks_earned=[90, 10], reported=True)
    new = [snapshot(term=2, day=t, learner=[1, 2, 3], time=t, reported=True) for t in (5, 15, 25)]
    endings = pd.DataFrame({"term": 1, "learner": [1, 2], "time": 20, "failed": [0, 1]})
    rows = pd.concat([*new, old], ignore_index=True)
    found = standing_elsewhere(rows.assign(standing=standing(rows)), endings)
    expected = [*[np.nan] * 3, 0.25, -0.25, np.nan, 0.375, -0.5, np.nan, 0, 0]
    assert found.tolist() == pytest.approx(expected, nan_ok=True)
