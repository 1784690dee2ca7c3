"""The early warning's step: learn from finished terms, and score the students of running ones."""

import pandas as pd

from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.steps import Frames
from studylens.jobs.pipeline.steps.risk.joining import Snapshots
from studylens.jobs.pipeline.steps.risk.replay import course_replays, site_replay
from studylens.jobs.pipeline.steps.risk.status import evaluation_rows, model_rows, note
from studylens.jobs.pipeline.steps.risk.track import track_rows
from studylens.jobs.pipeline.steps.risk.training import site_model
from studylens.models.risk.need import is_absent, is_in_need
from studylens.models.risk.warnings import warnings

_USUAL_PASS_PERCENT = 50


class Risk:
    def __init__(self, run: Run) -> None:
        self._run, self._snapshots = run, Snapshots(run.extracts)
        self._site = site_model(run, self._snapshots)
        self._records = {
            "track": track_rows(run),
            "replay": course_replays(self._site.replay, run.extracts.frame("risk_term")),
        }

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        frames = {name: rows[rows["course"].isin(part.courses)] for name, rows in self._records.items()}
        rows, to_pass = self._snapshots.scored(part), part.frame("course").set_index("course")["passpercent"]
        rows["pass_percent"] = rows["term"].map(to_pass).astype(float).fillna(_USUAL_PASS_PERCENT)
        today, last_week = (rows[rows["days_ago"] == days].reset_index(drop=True) for days in (0, 7))
        if len(today):
            risk = warnings(today, last_week, self._site.model)
            risk = risk.assign(need=is_in_need(today, risk), absent=is_absent(today))
            frames |= {"risk": risk, "riskday": risk.assign(day=self._run.day_in(risk["course"]))}
        return frames

    def for_site(self) -> Frames:
        self._run.notes.append(note(self._site))
        evaluation = pd.concat([evaluation_rows(self._site), site_replay(self._site.replay)])
        return {"model": model_rows(self._site), "evaluation": evaluation}
