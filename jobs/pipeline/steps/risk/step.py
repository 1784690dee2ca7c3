"""The early warning's step: learn from finished terms, and score the students of running ones."""

import numpy as np
import pandas as pd

from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.steps import Frames
from studylens.jobs.pipeline.steps.risk.joining import Snapshots
from studylens.jobs.pipeline.steps.risk.track import track_rows
from studylens.jobs.pipeline.steps.risk.training import predicts_grades, site_model, starter_weights
from studylens.models.risk.metrics import bands
from studylens.models.risk.names import STARTER
from studylens.models.risk.predictor import RiskPredictor
from studylens.models.risk.reasons import model_reasons, plain_facts
from studylens.models.risk.starter import starter_scores


class Risk:
    def __init__(self, run: Run) -> None:
        self._run, self._snapshots = run, Snapshots(run.extracts)
        self._model = site_model(run, self._snapshots)
        self._track = track_rows(run)

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        track = self._track[self._track["course"].isin(part.courses)]
        frames = {"track": track}
        rows, model = self._snapshots.scored(part), self._model.used
        today, last_week = (rows[rows["days_ago"] == days].reset_index(drop=True) for days in (0, 7))
        if len(today):
            risk = _with_trend(_warnings(today, model), last_week, model)
            frames |= {"risk": risk, "riskday": risk.assign(day=self._run.day)}
        return frames

    def for_site(self) -> Frames:
        self._run.notes.append(self._model.note())
        return {"model": self._model.model_rows(), "evaluation": self._model.evaluation_rows()}


def _scores(rows: pd.DataFrame, model: RiskPredictor | None) -> np.ndarray:
    return (model.probability(rows) if model else starter_scores(rows, starter_weights())).round(4)


def _warnings(rows: pd.DataFrame, model: RiskPredictor | None) -> pd.DataFrame:
    risk = pd.DataFrame({"course": rows["term"], "learner": rows["learner"], "score": _scores(rows, model)})
    if model is None:
        return risk.assign(probability=np.nan, band=None, reasons=plain_facts(rows), model=STARTER)
    X, chance = model.inputs(rows), risk["score"].to_numpy()
    band = bands(chance.round(2))  # as it is shown, or 60% could read as either medium or high
    risk = risk.assign(probability=chance, band=band, reasons=model_reasons(rows, X, model.logits))
    if model.grade_ and predicts_grades(model):
        risk = risk.join(model.grade_.predict_interval(X).round(1))
    return risk.assign(model=model.best_)


def _with_trend(risk: pd.DataFrame, last_week: pd.DataFrame, model: RiskPredictor | None) -> pd.DataFrame:
    """Last week is scored again by today's model, so that retraining never looks like a change in the student."""
    if last_week.empty:
        return risk.assign(trend=np.nan)
    before = pd.Series(_scores(last_week, model), pd.MultiIndex.from_frame(last_week[["term", "learner"]]))
    before = before.reindex(pd.MultiIndex.from_frame(risk[["course", "learner"]]))
    return risk.assign(trend=(risk["score"] - before.to_numpy()).round(4))
