"""How far each learner's choices lie from their class's on the same days, and how much of that could be noise.

`choices` has a row for each `course`, `learner` and `day` (a number), and a column of counts for each pole.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from studylens.models.names import POLES
from studylens.models.styles.names import MIN_GROUP, MIN_WEEKS

ALL_POLES = [pole for poles in POLES.values() for pole in poles]
_IN_USE, _FEWEST_USERS = 0.1, 3
_MONDAY = 4
_VISITORS_OF_A_WEEK = 3
"""A day's mix is steadied by its week's, which counts as so many more visitors."""
_WEEKS_OF_THE_CLASS, _WEEKS_OF_ANY_CLASS, _USUAL_NOISE = 4, 20, 1.5
"""A learner's noise is steadied by their class's, and that by what is usual, each counting as so many more weeks."""
_A_TELLING_WEEK = 0.25
"""The information in one even choice."""
_TINY = 1e-9


def monday_weeks(days: np.ndarray) -> np.ndarray:
    return (days - _MONDAY) // 7


class Contrasts:
    """`students` has each one's `course` and `learner`. `in_use` says, by course, which poles enough have chosen."""

    def __init__(self, choices: pd.DataFrame) -> None:
        self._counts = choices.reindex(columns=ALL_POLES, fill_value=0)
        self._course, courses = pd.factorize(choices["course"])
        self._student = _groups(self._course, pd.factorize(choices["learner"])[0])
        self.students = choices[["course", "learner"]].take(_one_of_each(self._student)).reset_index(drop=True)
        day = choices["day"].to_numpy(np.int64)
        self._day, self._week = _groups(self._course, day), _groups(self._course, monday_weeks(day))
        self._own_week = _groups(self._student, monday_weeks(day))
        used = pd.DataFrame({pole: np.bincount(self._student, count) > 0 for pole, count in self._counts.items()})
        by_course = used.groupby(self._course[_one_of_each(self._student)])
        enough = np.maximum(_IN_USE * by_course.size(), _FEWEST_USERS).where(by_course.size() >= MIN_GROUP)
        self.in_use = by_course.sum().ge(enough, axis=0).set_axis(courses)

    def of(self, dimension: str) -> pd.DataFrame:
        """A row for each of `students` who chose in enough weeks, in a course with both sides in use.

        - `estimate`: the log odds of their choosing the side above 0, less their classmates' on the same days
        - `variance`: its noise, from how their weeks differ, since clicks come in bursts
        - `share` of their choices on that side, what was `typical`, and the log of how much they chose (`effort`)
        """
        sides = list(POLES[dimension])
        is_measured = self.in_use[sides].all(axis=1).to_numpy()
        below, above = (self._counts[side].to_numpy(float) for side in sides)
        rows = (
            np.flatnonzero((below + above > 0) & is_measured[self._course]) if is_measured.any() else np.zeros(0, int)
        )
        weeks = self._by_week(rows, above[rows], below[rows] + above[rows])
        theirs = weeks.groupby("student")
        sums = theirs[["weight", "chosen", "expected", "information", "chance"]].sum()
        estimate = (sums["chosen"] - sums["expected"]) / sums["information"]
        found = {
            "estimate": estimate,
            "variance": np.maximum(self._noise(weeks, estimate) * sums["information"], sums["chance"])
            / sums["information"] ** 2,
            "share": sums["chosen"] / sums["weight"],
            "typical": sums["expected"] / sums["weight"],
            "effort": np.log(sums["weight"]),
        }
        return pd.DataFrame(found)[theirs.size() >= MIN_WEEKS]

    def _noise(self, weeks: pd.DataFrame, estimate: pd.Series) -> pd.Series:
        """For each student: the variance of their weeks about their own estimate, per unit of information."""
        student, information = weeks["student"], weeks["information"]
        missed = weeks["chosen"] - weeks["expected"] - student.map(estimate) * information
        # A week with next to no choice shows no noise, and nor does one that the estimate rests on alone.
        leverage = information / information.groupby(student).transform("sum")
        terms = pd.DataFrame({"squares": missed**2, "freedom": information * (1 - leverage)})
        own = terms.div(information + _A_TELLING_WEEK, axis=0).groupby(student).sum()
        in_class = own.groupby(self.students["course"]).transform("sum")
        usual = (in_class["squares"] + _WEEKS_OF_ANY_CLASS * _USUAL_NOISE) / (in_class["freedom"] + _WEEKS_OF_ANY_CLASS)
        return (own["squares"] + _WEEKS_OF_THE_CLASS * usual) / (own["freedom"] + _WEEKS_OF_THE_CLASS)

    def _by_week(self, rows: np.ndarray, above: np.ndarray, count: np.ndarray) -> pd.DataFrame:
        """For each student's week: what they `chose` on the side above 0, and what their class's mix `expected`."""
        weight = np.sqrt(count)  # one busy day must not speak for a term
        chosen = weight * above / count
        day, week, own_week = self._day[rows], self._week[rows], self._own_week[rows]
        others_chose, others = (_total(each, week) - _total(each, own_week) for each in (chosen, weight))
        weekly = others_chose / np.maximum(others, _TINY)
        that_day = _total(chosen, day) - chosen, _total(weight, day) - weight
        mix = ((that_day[0] + _VISITORS_OF_A_WEEK * weekly) / (that_day[1] + _VISITORS_OF_A_WEEK)).clip(1e-4, 1 - 1e-4)
        # In a week when nobody else chose one of the sides, it may not have been there to choose.
        was_a_choice = (others > _TINY) & (weekly > 1e-6) & (weekly < 1 - 1e-6)
        weight, chosen = weight * was_a_choice, chosen * was_a_choice
        # A short visit is spent otherwise than a long one, by everyone.
        length = self._course[rows] * 64 + np.log2(count).clip(0, 63).astype(int)
        shift = _total(chosen - weight * mix, length) / (_total(weight * mix * (1 - mix), length) + 10)
        mix = expit(logit(mix) + shift.clip(-1, 1))
        terms = {"weight": weight, "chosen": chosen, "expected": weight * mix, "information": weight * mix * (1 - mix)}
        terms["chance"] = was_a_choice * mix * (1 - mix)  # the noise if every click were a toss of its own
        weeks = pd.DataFrame({name: np.bincount(own_week, values) for name, values in terms.items()}, dtype=float)
        weeks["student"] = self._student[rows][_one_of_each(own_week)]
        return weeks[weeks["information"] > _TINY]


def _groups(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """As `groupby([outer, inner]).ngroup()`."""
    return pd.factorize((outer.astype(np.int64) << 32) + inner)[0]


def _one_of_each(groups: np.ndarray) -> np.ndarray:
    """For each group, the number of one of its rows."""
    rows = np.zeros(groups.max(initial=-1) + 1, int)
    rows[groups] = np.arange(len(groups))
    return rows


def _total(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """As `values.groupby(groups).transform("sum")`."""
    return np.bincount(groups, values)[groups]
