"""Did reminders help? Students who got one are compared with a random half who would have, and got theirs later.

The answer is given once, when the trial has ended. Looking at it again and again while the figures still moved would
sooner or later find an effect that is not there.
"""

from math import sqrt
from typing import Any

import pandas as pd

WINDOW = 7 * 86_400
SMALLEST_ARM = 5
_Z = 2.33
"""For 98% intervals, so that the two together claim an effect by chance in under 5% of trials."""


def trial_result(reminders: pd.DataFrame, now: float) -> dict[str, Any]:
    """`reminders` are one trial's, with `learner`, `time`, `kind`, `trial_end`, `cameback` and `handedin`.

    Only a student's first counts, since until then both halves were treated alike.
    """
    end = float(reminders["trial_end"].max())
    firsts = reminders.sort_values("time").drop_duplicates("learner")
    firsts = firsts[firsts["time"] + WINDOW <= end]
    arms = [firsts[firsts["kind"] == kind] for kind in ("reminder", "held")]
    result: dict[str, Any] = {"end": int(end), "reminded": len(arms[0]), "held": len(arms[1])}
    if now < end or min(map(len, arms)) < SMALLEST_ARM:
        return result | {"state": "early" if now < end else "few"}
    for outcome in ("cameback", "handedin"):
        counts = [int((arm[outcome] <= arm["time"] + WINDOW).sum()) for arm in arms]
        result[outcome] = difference(counts[0], len(arms[0]), counts[1], len(arms[1]))
    return result | {"state": "done"}


def difference(reminded: int, of_reminded: int, held: int, of_held: int) -> dict[str, float]:
    """Between two shares, with Agresti and Caffo's interval, which holds in small classes too."""
    first, second = (reminded + 1) / (of_reminded + 2), (held + 1) / (of_held + 2)
    reach = _Z * sqrt(first * (1 - first) / (of_reminded + 2) + second * (1 - second) / (of_held + 2))
    return {
        "reminded": reminded,
        "held": held,
        "difference": reminded / of_reminded - held / of_held,
        "low": max(first - second - reach, -1),
        "high": min(first - second + reach, 1),
    }
