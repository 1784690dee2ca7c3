"""A site's own model, with what it has proved on students whom it had not seen."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.metrics import log_loss

from studylens.models.risk.contest import Folds, folds, surely_higher
from studylens.models.risk.grade import GradeInterval
from studylens.models.risk.metrics import placements, warning_scores
from studylens.models.risk.model import Calibration, Classes, Ranking
from studylens.models.risk.names import CALIBRATED_STARTER, CHECKED_ON, GRADES_NEEDED, MODELS, STARTER
from studylens.models.risk.standing import classes
from studylens.models.risk.starter import ACTIVE_DAYS, shipped_weights, starter_logits

_MOST_ROWS, _MOST_ROWS_QUICK = 120_000, 20_000
_CANDIDATES = (*MODELS, STARTER)


class RiskPredictor(BaseEstimator):
    """Fitted on snapshots of finished terms (see `inputs`). `starter` can replace the shipped weights.

    After `fit`: `best_` names the model that serves, `scores_` holds everyone's held-out scores, and `verdict_` is
    "used" once its probabilities have been checked, "unchecked" on too few students for that, or "noskill".
    """

    def __init__(self, starter: Mapping[str, float] | None = None, quick: bool = False, random_state: int = 0) -> None:
        self.starter = starter
        self.quick = quick
        self.random_state = random_state

    def fit(self, rows: pd.DataFrame, y: None = None, progress: Callable[[str], None] = lambda _: None) -> Self:
        self.fit_and_hold_out(rows, progress)
        return self

    def fit_and_hold_out(self, rows: pd.DataFrame, progress: Callable[[str], None]) -> "dict[str, RiskPredictor]":
        """Also gives, for each course that could be held out, the model as it would have been without that course."""
        rows = self._sample(rows)
        self.usual_days_ = float(((rows["day"] + 1) / rows["progress"]).groupby(rows["term"]).first().median())
        has_result = np.flatnonzero(rows["failed"].notna())
        known, active_days = self.classes(rows).take(has_result), starter_logits(rows, ACTIVE_DAYS)[has_result]
        failed, enrolments = known.failed, known.enrolments
        course = known.rows.get("course", known.rows["term"]).to_numpy()
        splits = folds(pd.factorize(course)[0], enrolments, failed, self.random_state)
        self.held_out_ = "students" if set(course[splits[0][1]]) & set(course[splits[0][0]]) else "courses"
        self.enrolments_, self.courses_ = int(enrolments.max()) + 1, known.rows["term"].nunique()

        rankings, logits = [], {name: np.empty(len(failed)) for name in _CANDIDATES}
        for number, (train, test) in enumerate(splits, 1):
            progress(f"Comparing risk models: round {number} of {len(splits)}")
            rankings.append(Ranking().fit(known.take(train), self.random_state, self.quick))
            for name, values in rankings[-1].logits(known.take(test), *_CANDIDATES).items():
                logits[name][test] = values
        self.calibrations_ = {name: Calibration().fit(known, values) for name, values in logits.items()}
        self._judge(known, logits, splits, active_days)

        progress("Training the risk model")
        self.ranking_ = Ranking().fit(known, self.random_state, self.quick)
        self._fit_grades(known)
        if self.held_out_ != "courses" or self.verdict_ == "noskill":
            return {}
        without: dict[str, RiskPredictor] = {}
        for ranking, (train, test) in zip(rankings, splits, strict=True):
            model, others = copy(self), known.take(train)
            model.ranking_, model.best_, model.verdict_ = ranking, "blend", _checked(others)
            # The held-out logits will not do here, since the rankings that gave them had seen this course.
            model.calibrations_ = {"blend": Calibration().fit(others, model.logits(others))}
            without |= dict.fromkeys(course[test], model)
        return without

    def _judge(self, known: Classes, logits: dict[str, np.ndarray], splits: Folds, active_days: np.ndarray) -> None:
        failed, by, self.scores_ = known.failed, known.by, {}
        for name, values in logits.items():
            chance = np.empty(len(failed))
            for train, test in splits:
                calibration = Calibration().fit(known.take(train), values[train])
                chance[test] = calibration.probability(known.take(test), values[test], np.ones(len(test)))
            self.scores_[name] = warning_scores(failed, chance, by, True) | {
                "log_loss": float(log_loss(failed, chance))
            }
        self.scores_["active_days"] = warning_scores(failed, active_days, by, False)
        # The members take turns at winning by chance, so they serve together or not at all.
        self.best_ = min(("blend", STARTER), key=lambda name: self.scores_[name]["log_loss"])
        # Uncalibrated, since calibration has seen these outcomes and can turn a wrong order round.
        has_skill = surely_higher(placements(failed, logits[self.best_], by), 0.5, known.enrolments, failed, doubt=0.01)
        self.verdict_ = _checked(known) if has_skill or _checked(known) == "unchecked" else "noskill"

    def _fit_grades(self, known: Classes) -> None:
        graded = known.take(np.flatnonzero(known.rows["grade"].notna()))
        self.graded_, self.grade_ = len(np.unique(graded.enrolments)), None
        if self.graded_ >= GRADES_NEEDED:
            # Quantiles of errors need every fold to be like the future; a handful of terms cannot give that.
            terms = pd.factorize(graded.rows["term"])[0]
            groups = terms if terms.max() >= 2 else graded.enrolments
            self.grade_ = GradeInterval(random_state=self.random_state).fit(
                _for_grades(graded), graded.rows["grade"], groups
            )

    def classes(self, rows: pd.DataFrame) -> Classes:
        """A course with no end date is taken to be as long as the site's usual one."""
        guessed = ((rows["day"] + 1) / self.usual_days_).clip(upper=0.95)
        return Classes.of(rows.assign(progress=rows["progress"].fillna(guessed)), self.starter or shipped_weights())

    def logits(self, some: Classes, model: str | None = None) -> np.ndarray:
        """Each student's, less their class's."""
        return self.ranking_.logits(some, model or self.best_)[model or self.best_]

    def probability(self, rows: pd.DataFrame | Classes, model: str | None = None) -> np.ndarray:
        """Of not passing, for whole classes."""
        some = rows if isinstance(rows, Classes) else self.classes(rows)
        calibration = self.calibrations_[model or self.best_]
        return calibration.probability(some, self.logits(some, model), self.ranking_.trust(some))

    def grades(self, some: Classes) -> pd.DataFrame | None:
        """As `GradeInterval.predict_interval` gives them."""
        return self.grade_.predict_interval(_for_grades(some)) if self.grade_ and self.predicts_grades else None

    @property
    def predicts_grades(self) -> bool:
        return self.grade_ is not None and self.grade_.error_ < self.grade_.baseline_error_

    @property
    def name(self) -> str:
        """In results, where `STARTER` stands for a mere order."""
        return CALIBRATED_STARTER if self.best_ == STARTER else self.best_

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


def _checked(known: Classes) -> str:
    fewer = min(len(np.unique(known.enrolments[known.failed == outcome])) for outcome in (0, 1))
    return "used" if fewer >= CHECKED_ON else "unchecked"


def _for_grades(some: Classes) -> np.ndarray:
    """A grade depends on the marks themselves, and not only on how they compare with the class's."""
    return np.column_stack([some.X, some.rows[["marks_margin", "marks_lost", "grade_settled"]].to_numpy(np.float32)])
