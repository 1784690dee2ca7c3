"""A site's own model: the winner of a contest on its finished courses, calibrated."""

from collections.abc import Callable, Mapping
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from studylens.models.risk.contest import MEMBERS, folds, held_out_logits, member, surely_higher
from studylens.models.risk.grade import GradeInterval
from studylens.models.risk.inputs import OWN_VALUES, inputs
from studylens.models.risk.metrics import placements, warning_scores
from studylens.models.risk.names import STARTER
from studylens.models.risk.standing import classes
from studylens.models.risk.starter import ACTIVE_DAYS, starter_scores

NEEDS = {"finished_enrolments": 100, "failures": 15, "passes": 15}
GRADES_NEEDED = 100
_MOST_ROWS, _MOST_ROWS_QUICK = 120_000, 20_000
_LEVEL_MARGIN = 0.3
_COURSE_SPREAD, _RUN_SPREAD = 0.35, 0.2
"""How far, in logits, courses differ in difficulty, and terms of one course from each other."""


def shortfall(rows: pd.DataFrame) -> dict[str, object] | None:
    """The first thing that there is too little of to train on."""
    failed = rows.drop_duplicates(["term", "seat"])["failed"].dropna()
    have = {"finished_enrolments": len(failed), "failures": int(failed.sum()), "passes": int((failed == 0).sum())}
    return next(({"have": have[of], "need": need, "of": of} for of, need in NEEDS.items() if have[of] < need), None)


class RiskPredictor(BaseEstimator):
    """Fitted on snapshots of finished terms (see `inputs`). `starter` holds the weights of the ranking to beat.

    After `fit`: `best_` names the winner, `scores_` holds everyone's held-out scores, and `verdict_` is "used",
    "beaten" (by the starter ranking) or "noskill".
    """

    def __init__(self, starter: Mapping[str, float] | None = None, quick: bool = False, random_state: int = 0) -> None:
        self.starter = starter
        self.quick = quick
        self.random_state = random_state

    def fit(self, rows: pd.DataFrame, y: None = None, progress: Callable[[str], None] = lambda _: None) -> Self:
        rows = self._sample(rows)
        rivals = {
            STARTER: starter_scores(rows, self.starter or ACTIVE_DAYS),
            "active_days": starter_scores(rows, ACTIVE_DAYS),
        }
        known = rows["failed"].notna().to_numpy()
        X, rows = inputs(rows)[known], rows[known]
        failed, by, terms = rows["failed"].to_numpy(int), classes(rows), pd.factorize(rows["term"])[0]
        enrolments = rows.groupby(["term", "seat"], sort=False).ngroup().to_numpy()
        splits = folds(terms, enrolments, failed, self.random_state)
        self.held_out_ = "students" if np.isin(terms[splits[0][1]], terms[splits[0][0]]).any() else "courses"
        self.enrolments_, self.courses_ = int(enrolments.max()) + 1, int(terms.max()) + 1
        self.usual_days_ = float(((rows["day"] + 1) / rows["progress"]).groupby(terms).first().median())

        self.calibrators_, held_out = {}, {}
        logits = held_out_logits(X, failed, splits, self.random_state, self.quick, progress)
        for name, raw in logits.items():
            self.calibrators_[name] = LogisticRegression().fit(_staged(raw, X), failed)
            held_out[name] = expit(self.calibrators_[name].decision_function(_staged(raw, X)))
        self.scores_ = {
            name: warning_scores(failed, chance, by, True) | {"log_loss": float(log_loss(failed, chance))}
            for name, chance in held_out.items()
        } | {name: warning_scores(failed, score[known], by, False) for name, score in rivals.items()}
        self.best_ = min(held_out, key=lambda name: self.scores_[name]["log_loss"])

        # Uncalibrated, since calibration has seen these outcomes and can turn a wrong order round.
        placed = placements(failed, logits[self.best_], by)
        if not surely_higher(placed, 0.5, enrolments, failed, doubt=0.01):
            self.verdict_ = "noskill"
        elif surely_higher(placed, placements(failed, rivals[STARTER][known], by), enrolments, failed, doubt=0.05):
            self.verdict_ = "used"
        else:
            self.verdict_ = "beaten"

        progress("Training the risk model")
        self.members_ = {
            name: member(name, len(X), self.random_state, self.quick).fit(X, failed) for name in MEMBERS["blend"]
        }
        self.level_ = member("logistic", len(X), self.random_state, self.quick).fit(X[:, OWN_VALUES], failed)
        self.difficulty_ = _difficulty(rows, expit(self.logits(X)), enrolments)
        graded = rows["grade"].notna().to_numpy()
        self.graded_ = len(np.unique(enrolments[graded]))
        self.grade_ = None
        if self.graded_ >= GRADES_NEEDED:
            # Quantiles of errors need every fold to be like the future; a handful of terms cannot give that.
            groups = terms[graded] if len(np.unique(terms[graded])) >= 3 else enrolments[graded]
            self.grade_ = GradeInterval(random_state=self.random_state).fit(X[graded], rows["grade"][graded], groups)
        return self

    def inputs(self, rows: pd.DataFrame) -> np.ndarray:
        """A course with no end date is taken to be as long as the site's usual one."""
        guessed = ((rows["day"] + 1) / self.usual_days_).clip(upper=0.95)
        return inputs(rows.assign(progress=rows["progress"].fillna(guessed)))

    def logits(self, X: np.ndarray, model: str | None = None) -> np.ndarray:
        """Calibrated, for a course of usual difficulty."""
        model = model or self.best_
        raw = np.mean([self.members_[name].decision_function(X) for name in MEMBERS[model]], axis=0)
        return self.calibrators_[model].decision_function(_staged(raw, X))

    def probability(self, rows: pd.DataFrame, model: str | None = None) -> np.ndarray:
        """Of not passing, for whole classes."""
        difficulty = rows["family"].map(self.difficulty_).astype(float).fillna(0).to_numpy()
        X = self.inputs(rows)
        logits = self.logits(X, model)
        return expit(logits + self._relief(X, logits, classes(rows)) + difficulty)

    def _relief(self, X: np.ndarray, logits: np.ndarray, by: np.ndarray) -> np.ndarray:
        """Every class has a last student. So a class's mean risk is held near what its students' own values give."""
        chances = pd.DataFrame({"own": self.level_.predict_proba(X[:, OWN_VALUES])[:, 1], "all": expit(logits)})
        means = logit(chances.groupby(by).transform("mean").clip(1e-6, 1 - 1e-6))
        return (means["own"] + _LEVEL_MARGIN - means["all"]).clip(upper=0).to_numpy()

    def _sample(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whole classes, chosen at random, up to the limit; every term keeps at least one day."""
        limit, by = _MOST_ROWS_QUICK if self.quick else _MOST_ROWS, classes(rows)
        if len(rows) <= limit:
            return rows
        sizes, terms = np.bincount(by), rows["term"].groupby(by).first().to_numpy()
        luck = pd.Series(np.random.default_rng(self.random_state).random(len(sizes)))
        turn = luck.groupby(terms).rank().to_numpy()
        order = np.lexsort((luck, turn))
        return rows[np.isin(by, order[(sizes[order].cumsum() <= limit) | (turn[order] == 1)])]


def _staged(raw: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Platt's scaling, with a slope and an intercept that may change as the course goes on."""
    stage = X[:, -1] - 0.5
    return np.column_stack([raw, raw * stage, stage])


def _difficulty(rows: pd.DataFrame, predicted: np.ndarray, enrolments: np.ndarray) -> dict[str, float]:
    """By how many logits each course's earlier terms went worse than predicted, shrunk towards none."""
    once = 1 / np.bincount(enrolments)[enrolments]
    terms = pd.DataFrame({"excess": rows["failed"] - predicted, "information": predicted * (1 - predicted)})
    terms = terms.mul(once, axis=0).groupby([rows["family"], rows["term"]]).sum()
    families = terms.div(1 + _RUN_SPREAD**2 * terms["information"], axis=0).groupby(level="family").sum()
    shifts = families["excess"] / (families["information"] + _COURSE_SPREAD**-2)
    return {str(name): float(shift) for name, shift in shifts.items()}
