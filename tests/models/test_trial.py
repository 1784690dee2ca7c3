import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from studylens.models.risk.trial import SMALLEST_ARM, WINDOW, difference, trial_result

DAY = 86_400
END = 28 * DAY


def reminders(rng, students, usual, effect=0.0):
    """Weekly ones from whenever a student first falls behind. Those who are slow to respond get more."""
    first, is_held = rng.uniform(0, END, students), rng.random(students) < 0.5
    rows = pd.DataFrame({"learner": range(students), "time": first, "kind": np.where(is_held, "held", "reminder")})
    for outcome in ("cameback", "handedin"):
        rows[outcome] = first + np.where(rng.random(students) < usual + effect * ~is_held, 2 * DAY, 20 * DAY)
    again = rows[rows["cameback"] > first + WINDOW]
    return pd.concat([rows, again.assign(time=again["time"] + 14 * DAY)]).assign(trial_end=END)


def claims(result):
    return any(
        result[name]["low"] > 0 or result[name]["high"] < 0 for name in ("cameback", "handedin") if name in result
    )


def test_with_no_effect_it_claims_one_in_under_5_percent_of_trials_however_often_it_is_asked():
    rng, claimed = np.random.default_rng(0), 0
    for _ in range(300):
        rows = reminders(rng, rng.choice([25, 60, 300]), usual=rng.uniform(0.1, 0.9))
        claimed += any(claims(trial_result(rows[rows["time"] <= now], now)) for now in (14 * DAY, END, END + 9 * DAY))
    assert claimed <= 15


@pytest.mark.parametrize("sizes", [(SMALLEST_ARM, SMALLEST_ARM), (5, 15), (12, 9), (20, 20), (60, 45)])
def test_the_exact_chance_of_a_false_claim_is_under_half_that_for_each_outcome(sizes):
    found = [[difference(a, sizes[0], b, sizes[1]) for b in range(sizes[1] + 1)] for a in range(sizes[0] + 1)]
    is_claim = np.array([[each["low"] > 0 or each["high"] < 0 for each in row] for row in found])
    for share in np.arange(0.05, 1, 0.05):
        first, second = (binom.pmf(range(size + 1), size, share) for size in sizes)
        assert first @ is_claim @ second <= 0.025


def test_a_real_effect_is_found_at_the_end_and_the_answer_then_stays():
    rows = reminders(np.random.default_rng(1), 400, usual=0.3, effect=0.3)
    assert trial_result(rows, END - 1).keys() == {"state", "end", "reminded", "held"}
    result = trial_result(rows, END)
    assert 0 < result["cameback"]["low"] < 0.3 < result["cameback"]["high"] and result == trial_result(rows, 2 * END)
    assert trial_result(rows[rows["learner"] < 8], END)["state"] == "few"
