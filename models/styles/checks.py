"""Two tests of the rules that need no questionnaire: that they invent no habit, and that those they find last."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from studylens.models.styles.contrasts import monday_weeks
from studylens.models.styles.metrics import Row
from studylens.models.styles.names import ALL, RULES, STRENGTHS
from studylens.models.styles.rules import RuleStyles

CHECKS = {
    "leanings": "Students with a leaning",
    "balanced": "Students who are balanced",
    "shuffled_leanings": "Leanings after shuffling",
    "split_week_agreement": "Odd weeks' leanings on the same side in even weeks",
    "any_leaning": "Students with at least one leaning",
}


def check_scores(choices: pd.DataFrame, shuffled: pd.DataFrame) -> pd.DataFrame:
    """By student and dimension: the score on the `real` and `shuffled` choices, and on `odd` and `even` weeks."""
    is_odd = monday_weeks(choices["day"].to_numpy()) % 2 == 1
    parts = {"real": choices, "shuffled": shuffled, "odd": choices[is_odd], "even": choices[~is_odd]}
    return pd.concat({name: RuleStyles().predict(rows).stack() for name, rows in parts.items()}, axis=1)


def check_rows(scores: pd.DataFrame) -> Iterator[Row]:
    """Shares are of the students who came, on the dimensions that their course can measure."""
    scores = scores.rename_axis(["course", "learner", "dimension"])
    scores = scores[scores["real"].notna().groupby(level=["course", "dimension"]).transform("any")]
    leans = scores.abs() >= STRENGTHS["moderate"]
    figures = pd.DataFrame(
        {
            "leanings": leans["real"],
            "balanced": scores["real"].notna() & ~leans["real"],
            "shuffled_leanings": leans["shuffled"],
            # Where the even weeks give no score, or 0, it counts half.
            "split_week_agreement": (0.5 + 0.5 * np.sign(scores["odd"] * scores["even"].fillna(0))).where(leans["odd"]),
        },
        dtype=float,
    )
    for target, rows in [*figures.groupby(level="dimension", sort=False), (ALL, figures)]:
        yield from ((RULES, target, name, each.mean(), each.count()) for name, each in rows.items() if each.count())
    if len(anyone := leans["real"].groupby(level=["course", "learner"]).any()):
        yield RULES, ALL, "any_leaning", anyone.mean(), len(anyone)
