"""The styles step: train what can be trained, and give every student a profile."""

import json
from typing import Any

import numpy as np
import pandas as pd

from studylens.ingest.questionnaire import ITEMS
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.steps import Frames
from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.pipeline.steps.styles.status import model_rows, notes
from studylens.jobs.pipeline.steps.styles.training import current_model
from studylens.jobs.pipeline.steps.styles.training_set import gather
from studylens.models.names import DIMENSIONS
from studylens.models.styles.metrics import COLUMNS, questionnaire_rows
from studylens.models.styles.names import MESSAGES, NO_SOURCE
from studylens.models.styles.profile import profiles


class Styles:
    def __init__(self, run: Run) -> None:
        self._run, self._answers = run, run.answers()
        self._habits = SiteHabits(run.extracts)
        training_set = gather(run, self._habits, self._answers, keep=True)
        self._saved, self._action = current_model(run, training_set)
        self._shortages = training_set.examples.shortages()
        self._enrolments = self._profiled = 0

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        settings = self._run.settings
        style = profiles(
            self._habits.seen(part),
            self._answers,
            self._saved.model if self._saved else None,
            private=MESSAGES if settings.private_messages else (),
            seed=settings.seed,
        )
        has_score = (style["source"] != NO_SOURCE).to_numpy(dtype=bool).reshape(-1, len(DIMENSIONS))
        self._enrolments += len(has_score)
        self._profiled += int(has_score.any(axis=1).sum())
        # Whole points, so that the history gains a row for a real change and not for every night's small one.
        # Rounding up would make a balanced score a leaning, and a moderate one strong.
        history = style[["course", "learner", "dimension", "source"]].assign(
            day=self._run.day_in(style["course"]), score=np.trunc(style["score"]) + 0.0
        )
        lacking: dict[str, dict[str, Any]] = {course: {} for course in part.courses}
        for row in part.arrow("no_choice").to_pylist():
            lacking[row["course"]][row["dimension"]] = {"why": row["why"], "pole": row["pole"]}
        course = earlier["course"].assign(nochoice=list(lacking.values()))
        return {"course": course, "style": style, "styleday": history}

    def for_site(self) -> Frames:
        scores = [*(json.loads(self._saved.scores) if self._saved else []), *questionnaire_rows(self._answers, ITEMS)]
        model = model_rows(self._saved, self._shortages)
        self._run.notes.extend(notes(self._profiled, self._enrolments, model, self._action))
        return {"model": model, "evaluation": pd.DataFrame(scores, columns=COLUMNS).assign(task="styles")}
