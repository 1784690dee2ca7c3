import numpy as np
import pandas as pd
import pytest

from studylens.models.styles.checks import check_rows, check_scores
from studylens.models.styles.rules import RuleStyles
from support.style_sites import daily_choices


def scores(choices, course="1"):
    return RuleStyles().fit(choices).predict(choices).loc[course].rename(int).sort_index()


def leanings(choices):
    return (scores(choices)["input"].abs() >= 4).sum()


def test_real_habits_are_named_and_their_absence_is_a_finding():
    habits = np.repeat([-1.5, 0, 1.0], 20)
    found = scores(daily_choices(habits))
    assert found["input"][:20].median() <= -8 and (found["input"][:20] <= -4).all()
    assert (found["input"][20:40].abs() < 4).all()
    assert (found["input"][40:] >= 4).all()
    assert found.drop(columns="input").isna().all(axis=None)


@pytest.mark.parametrize("size", [8, 30, 200])
def test_a_class_without_habits_has_no_leanings_however_much_each_does(size):
    clicks = np.resize([0.3, 3, 40], size)
    assert sum(leanings(daily_choices(np.zeros(size), clicks=clicks, seed=seed)) for seed in range(5)) == 0


def test_leaving_before_the_videos_come_is_no_style():
    choices = daily_choices(np.zeros(60), mix=np.repeat([2.0, -2.0], 42))
    assert leanings(choices[(choices["learner"].astype(int) < 40) | (choices["day"] < 46)]) == 0


def test_one_burst_is_no_habit():
    choices = daily_choices(np.repeat([-1.0, 1.0, 0.0], 15))
    choices.loc[choices.index[choices["learner"] == "44"][5], "visual"] = 300
    assert not abs(scores(choices)["input"][44]) >= 4


def test_little_evidence_gives_no_score_even_where_everyone_has_as_little():
    assert scores(daily_choices(np.repeat([-2.0, 2.0], 15), weeks=2)).isna().all(axis=None)
    assert scores(daily_choices(np.zeros(30), weeks=3, clicks=0))["input"].isna().mean() > 0.9


def test_a_side_that_hardly_anyone_uses_measures_nothing():
    choices = daily_choices(np.zeros(40))
    choices["visual"] *= choices["learner"].isin(["0", "1"])
    assert scores(choices).isna().all(axis=None)


def test_another_course_strengthens_weak_evidence_but_is_no_evidence_alone():
    habits = np.repeat([-1.0, 1.0], 40)
    short, long = daily_choices(habits, weeks=3, clicks=1), daily_choices(habits, seed=1, course="2")
    assert leanings(pd.concat([short, long])) > leanings(short)
    assert scores(pd.concat([short.assign(visual=0), long])).isna().all(axis=None)


def test_the_checks_tell_habits_from_noise():
    real, shuffled = daily_choices(np.repeat([-1.5, 0, 1.5], 20)), daily_choices(np.zeros(60))
    found = {
        metric: value for _, target, metric, value, _ in check_rows(check_scores(real, shuffled)) if target == "all"
    }
    expected = {"leanings": 2 / 3, "balanced": 1 / 3, "shuffled_leanings": 0, "split_week_agreement": 1}
    assert found == pytest.approx(expected | {"any_leaning": 2 / 3})
