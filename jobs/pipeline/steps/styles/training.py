"""Deciding how much training a night needs: none, the blend again, or the whole contest."""

import json
import time
from typing import Any

import numpy as np

from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.styles.training_set import TrainingSet
from studylens.jobs.workspace.saved_models import ModelFiles, Saved
from studylens.models.styles.examples import Examples
from studylens.models.styles.metrics import contest_rows
from studylens.models.styles.names import INPUTS

NAME = "styles"
LABELS_CHANGED = 0.2
"""The share of labelled rows added, removed or changed since the last contest that calls for a new one."""
EVENTS_GROWN = 2
"""So does this many times the behaviour: a contest held in a term's first week says little about its tenth."""


def current_model(run: Run, training_set: TrainingSet) -> tuple[Saved | None, str]:
    """The model to use tonight, if there is one, and what was done to get it."""
    model_files, settings = ModelFiles(run.workspace.models_dir), run.settings
    saved = model_files.load(NAME, list(INPUTS))
    if saved and settings.as_of is not None and saved.details["as_of"] > run.as_of:
        saved = None  # it has seen the future
    if not settings.train:
        return (
            saved,
            "training is off, so the saved models are used" if saved else "training is off, and no model is saved",
        )
    lacking = training_set.examples.shortages()
    examples = training_set.examples.only([target for target in training_set.examples.targets if target not in lacking])
    if not examples.targets:
        if settings.as_of is None:
            model_files.remove(NAME)
        return None, ""
    if saved is None or _needs_contest(run, saved.details, training_set, examples):
        saved, action = _hold_contest(run, training_set, examples), "all models were compared"
    elif saved.details["digest"] == training_set.digest:
        return saved, "the data is unchanged, so nothing was retrained"
    else:
        run.progress("Retraining the style models")
        saved.model.fit(examples)
        saved.rows, saved.trained = int(examples.has_label.sum()), int(time.time())
        action = "the models were retrained"
    saved.details |= {"digest": training_set.digest, "as_of": run.as_of}
    model_files.save(NAME, saved)
    return saved, action


def _needs_contest(run: Run, last: dict[str, Any], training_set: TrainingSet, examples: Examples) -> bool:
    tags = json.loads(last["tags"])
    changed = sum(abs(training_set.tags.get(tag, 0) - tags.get(tag, 0)) for tag in training_set.tags | tags)
    # A contest also sets how sure the blend is, so it must not outlast the consent of someone who was in it.
    has_lost_rows = any(training_set.tags.get(tag, 0) < rows for tag, rows in tags.items())
    return (
        (has_lost_rows and _withheld(run) != last.get("withheld", 0))
        or changed >= LABELS_CHANGED * sum(tags.values())
        or training_set.events >= EVENTS_GROWN * last["events"]
        or tuple(last["learners"]) != examples.targets
        or last["seed"] != run.settings.seed
        or (last["quick"] and not run.settings.quick)
    )


def _withheld(run: Run) -> int:
    return int(run.extracts.frame("course", ["withheld"])["withheld"].sum())


def _hold_contest(run: Run, training_set: TrainingSet, examples: Examples) -> Saved:
    # These load scikit-learn, which a site without questionnaires can do without.
    from studylens.models.styles.candidates import FULL, QUICK, candidates
    from studylens.models.styles.contest import run_contest
    from studylens.models.styles.detector import Detector

    effort, seed, tested = QUICK if run.settings.quick else FULL, run.settings.seed, examples.labelled
    predictions, sharpness = run_contest(examples, effort, seed, run.progress)
    run.progress("Training the style models")
    detector = Detector(candidates(effort, seed), tested, predictions, sharpness).fit(examples)
    # Scores and tags are saved as JSON, since skops is slow to read thousands of small objects.
    scores = json.dumps(list(contest_rows(examples, predictions)))
    details = {
        "learners": dict(zip(tested.targets, map(tested.count_learners, ~np.isnan(tested.Y.T)), strict=True)),
        "tags": json.dumps(training_set.tags),
        "events": training_set.events,
        "withheld": _withheld(run),
        "seed": seed,
        "quick": run.settings.quick,
    }
    return Saved(detector, list(INPUTS), len(tested.X), scores, details)
