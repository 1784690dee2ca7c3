"""One fit of a site's model: the shipped one, moved towards what the site's own finished terms teach."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from studylens.models.risk.contest import MEMBERS, member
from studylens.models.risk.inputs import columns_of, inputs
from studylens.models.risk.logistic import fit_logistic
from studylens.models.risk.names import STARTER
from studylens.models.risk.scaling import Standardise
from studylens.models.risk.standing import classes
from studylens.models.risk.starter import terms

_SHIPPED_IS_WORTH = 300
"""As much as so many of the site's own enrolments."""
_COURSE_SPREAD, _TERM_SPREAD = 0.35, 0.2
"""How far, in logits, courses differ in difficulty, and terms of one course from each other."""
_USUAL_ODDNESS = 0.95
"""A class is unlike those learnt from once its inputs are further out than this share of theirs."""
_OWN_VALUES = ["active_day_share", "recent_attendance", "marks_setbacks", "marks_margin"]
_LEVEL_MARGIN = 0.8
_MOST_SETBACKS, _FEW_STUDENTS = 0.15, 10
_PRIOR, _PRECISION = np.array([-0.5, -0.7, 1, 0, 3.0]), (0.5, 1, 10, 2, 1000)
"""For the columns of `_staged`. The last is about whole classes, of which few sites have enough to learn it from."""


@dataclass(frozen=True)
class Classes:
    """Snapshots of whole classes, with what is worked out from them once."""

    rows: pd.DataFrame
    X: np.ndarray
    shipped: pd.DataFrame
    """What each of the shipped model's terms adds to the logit."""
    by: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, weights: Mapping[str, float]) -> Self:
        return cls(rows, inputs(rows), terms(rows)[list(weights)] * pd.Series(weights), classes(rows))

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.rows.iloc[chosen], self.X[chosen], self.shipped.iloc[chosen], self.by[chosen])

    @property
    def starter(self) -> np.ndarray:
        return self.shipped.to_numpy().sum(axis=1).round(9)

    @property
    def failed(self) -> np.ndarray:
        return self.rows["failed"].to_numpy(int)

    @property
    def enrolments(self) -> np.ndarray:
        return self.rows.groupby(["term", "seat"], sort=False).ngroup().to_numpy()

    @property
    def counts(self) -> np.ndarray:
        """A term's days are together one piece of evidence about each student."""
        return 1 / self.rows.groupby("term")["day"].transform("nunique").to_numpy()

    def class_mean(self, values: np.ndarray) -> np.ndarray:
        return pd.Series(values).groupby(self.by).transform("mean").to_numpy()

    @property
    def stage(self) -> np.ndarray:
        return self.X[:, -1] - 0.5


class Ranking:
    """Who in a class is more at risk than whom, in logits."""

    def fit(self, known: Classes, seed: int, quick: bool) -> Self:
        size = len(known.X)
        self.members = {name: member(name, size, seed, quick).fit(known.X, known.failed) for name in MEMBERS["blend"]}
        enrolments = int(known.enrolments.max()) + 1
        self.share = enrolments / (enrolments + _SHIPPED_IS_WORTH)
        self.standardise = Standardise().fit(known.X)
        self.usual_oddness = float(np.quantile(self._oddness(known), _USUAL_ODDNESS))
        return self

    def trust(self, some: Classes) -> np.ndarray:
        """1 for a class like those learnt from, falling towards 0 as it is less so."""
        return np.minimum(self.usual_oddness / np.maximum(self._oddness(some), 1e-9), 1) ** 2

    def logits(self, some: Classes, *candidates: str) -> dict[str, np.ndarray]:
        needed = {name for candidate in candidates for name in MEMBERS.get(candidate, ())}
        each, share = (
            {name: self.members[name].decision_function(some.X) for name in needed},
            self.share * self.trust(some),
        )
        found = {}
        for candidate in candidates:
            own = some.starter if candidate == STARTER else np.mean([each[name] for name in MEMBERS[candidate]], axis=0)
            found[candidate] = some.starter + share * (own - some.class_mean(own) - some.starter)
        return found

    def effects(self, some: Classes, candidate: str) -> Callable[[Sequence[str], np.ndarray], np.ndarray]:
        """Gives how far the chosen students' logits would fall, were some features like their class's."""
        names = MEMBERS.get(candidate, ())
        share, medians = (
            self.share * self.trust(some) * bool(names),
            pd.DataFrame(some.X).groupby(some.by).transform("median"),
        )

        def own(X: np.ndarray) -> np.ndarray:
            return sum((self.members[name].decision_function(X) / len(names) for name in names), np.zeros(len(X)))

        actual = own(some.X)

        def effect(features: Sequence[str], chosen: np.ndarray) -> np.ndarray:
            typical, columns = some.X[chosen], columns_of(features)
            typical[:, columns] = medians.to_numpy()[chosen][:, columns]
            shipped = some.shipped.filter(features).sum(axis=1).to_numpy()[chosen]
            return shipped + share[chosen] * (actual[chosen] - own(typical) - shipped)

        return effect

    def _oddness(self, some: Classes) -> np.ndarray:
        return some.class_mean(np.square(self.standardise.transform(some.X)[:, :-1]).mean(axis=1))


class Calibration:
    """From a ranking's logits to probabilities, by the site's base rate and what is known of each class."""

    def fit(self, known: Classes, logits: np.ndarray) -> Self:
        failed, counts, staged = known.failed, known.counts, _staged(logits, known)
        self.weights = fit_logistic(staged, failed, _PRIOR, _PRECISION, counts)
        self.difficulty = _difficulty(known, expit(staged @ self.weights))
        self.standardise = Standardise().fit(_own_values(known))
        own = self._own(known)
        self.own_weights = fit_logistic(own, failed, np.zeros(own.shape[1]), [0.5, 1, *[5] * len(_OWN_VALUES)], counts)
        return self

    def probability(self, some: Classes, logits: np.ndarray, trust: np.ndarray) -> np.ndarray:
        difficulty = some.rows["family"].map(self.difficulty).astype(float).fillna(0).to_numpy()
        logits = _staged(logits, some) @ self.weights + trust * difficulty
        # Every class has a last student. So a class's mean risk is held near what its students' own values give.
        means = [
            logit(some.class_mean(expit(each)).clip(1e-6, 1 - 1e-6))
            for each in (self._own(some) @ self.own_weights, logits)
        ]
        return expit(logits + np.minimum(means[0] + _LEVEL_MARGIN - means[1], 0))

    def _own(self, some: Classes) -> np.ndarray:
        return np.column_stack([np.ones(len(some.X)), some.stage, self.standardise.transform(_own_values(some))])


def _own_values(some: Classes) -> np.ndarray:
    return some.rows[_OWN_VALUES].fillna({"marks_setbacks": 0}).to_numpy(float)


def _staged(logits: np.ndarray, some: Classes) -> np.ndarray:
    """Platt's scaling, with an intercept and a slope that may change as the course goes on."""
    # A class in which many have failed or skipped graded work does worse as a whole.
    setbacks, size = (
        some.class_mean(some.rows["marks_setbacks"].fillna(0).to_numpy(float)),
        np.bincount(some.by)[some.by],
    )
    setbacks = np.minimum(setbacks * size / (size + _FEW_STUDENTS), _MOST_SETBACKS)
    return np.column_stack([np.ones(len(logits)), some.stage, logits, logits * some.stage, setbacks])


def _difficulty(known: Classes, predicted: np.ndarray) -> dict[str, float]:
    """By how many logits each course's earlier terms went worse than predicted, shrunk towards none."""
    rows = known.rows
    terms = pd.DataFrame({"excess": rows["failed"] - predicted, "information": predicted * (1 - predicted)})
    terms = terms.mul(known.counts, axis=0).groupby([rows["family"], rows["term"]]).sum()
    families = terms.div(1 + _TERM_SPREAD**2 * terms["information"], axis=0).groupby(level="family").sum()
    shifts = families["excess"] / (families["information"] + _COURSE_SPREAD**-2)
    return {str(name): float(shift) for name, shift in shifts.items()}
