"""Keeping the site's model up to date, and saying what it does or lacks."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.steps.risk.joining import Snapshots, training_terms
from studylens.jobs.workspace.risk_archive import Archive, Entry
from studylens.jobs.workspace.saved_models import ModelFiles, Saved
from studylens.models.names import EVALUATION_COLUMNS
from studylens.models.risk.inputs import INPUTS
from studylens.models.risk.names import MODELS, STARTER
from studylens.models.risk.predictor import GRADES_NEEDED, RiskPredictor, shortfall

_NAME = "risk"
LACKS = {
    "finished_enrolments": "enrolments with a result in finished courses",
    "failures": "students who did not pass a finished course",
    "passes": "students who passed a finished course",
}
_MEANWHILE = "Meanwhile students are put in order of engagement, with no probability."


@cache
def starter_weights() -> dict[str, float]:
    return json.loads(files("studylens.models.risk").joinpath("starter.json").read_bytes())["weights"]


@dataclass(frozen=True)
class SiteModel:
    saved: Saved | None = None
    lacks: dict[str, Any] | None = None

    @property
    def used(self) -> RiskPredictor | None:
        return self.saved.model if self.saved and self.saved.model.verdict_ == "used" else None

    def model_rows(self) -> pd.DataFrame:
        rows: list[dict[str, Any]] = []
        starter: dict[str, Any] = {
            "target": "passed",
            "model": STARTER,
            "status": "beaten" if self.used else "used",
            "details": {},
        }
        if self.saved:
            model = self.saved.model
            sizes = {"enrolments": model.enrolments_, "courses": model.courses_, "heldout": model.held_out_}
            others = "noskill" if model.verdict_ == "noskill" else "beaten"
            for name in MODELS:
                status = model.verdict_ if name == model.best_ else others
                details = _auc(model, name) | sizes
                rows.append({"target": "passed", "model": name, "status": status, "details": details})
            starter["details"] = _auc(model, STARTER) | sizes
            rows.append({"target": "grade", "model": "blend", **_grade_status(model)})
        elif self.lacks:
            rows.append({"target": "passed", "model": "bp", "status": "toolittledata", "details": self.lacks})
        trained = {"timetrained": self.saved.trained} if self.saved else {}
        return pd.DataFrame([*(row | trained for row in rows), starter]).assign(task="risk")

    def evaluation_rows(self) -> pd.DataFrame:
        return held_out_scores(self.saved.model) if self.saved else pd.DataFrame(columns=EVALUATION_COLUMNS)

    def note(self) -> str:
        if self.lacks:
            have, need, of = (self.lacks[key] for key in ("have", "need", "of"))
            return f"Risk: too little data to train on. It needs {need} {LACKS[of]}, and has {have}. {_MEANWHILE}"
        if not self.saved:
            return f"Risk: training is off, and no saved model fits this date. {_MEANWHILE}"
        model = self.saved.model
        own, starter = (model.scores_[name]["auc_within_class"] for name in (model.best_, STARTER))
        if pd.isna(own):
            return f"Risk: no finished course has both students who passed and students who did not. {_MEANWHILE}"
        courses = f"{model.courses_:,} finished course{'s' * (model.courses_ != 1)}"
        tried = (
            f"{model.best_}, trained on {model.enrolments_:,} enrolments in {courses}; AUC within classes "
            f"on unseen {model.held_out_} {own:.2f}, against {starter:.2f} for the order of engagement"
        )
        if self.used:
            return f"Risk: using {tried}."
        verdict = "no better than guessing" if model.verdict_ == "noskill" else "not yet surely better"
        return f"Risk: the best model is {verdict} ({tried}). More finished courses may change that. {_MEANWHILE}"


def _auc(model: RiskPredictor, name: str) -> dict[str, Any]:
    auc = model.scores_[name]["auc_within_class"]
    return {} if pd.isna(auc) else {"auc": round(auc, 3)}


def held_out_scores(model: RiskPredictor) -> pd.DataFrame:
    """The contest, as rows of `evaluations`."""
    rows = [
        ("risk", name, "passed", metric, value, model.enrolments_)
        for name, scores in (model.scores_ | {"best": model.scores_[model.best_]}).items()
        for metric, value in scores.items()
    ]
    if model.grade_:
        errors = {"blend": model.grade_.error_, "majority": model.grade_.baseline_error_}
        rows += [("risk", name, "grade", "mae", error, model.graded_) for name, error in errors.items()]
    return pd.DataFrame(rows, columns=EVALUATION_COLUMNS)


def predicts_grades(model: RiskPredictor) -> bool:
    return model.grade_ is not None and model.grade_.error_ < model.grade_.baseline_error_


def _grade_status(model: RiskPredictor) -> dict[str, Any]:
    if model.grade_ is None:
        lacks = {"have": model.graded_, "need": GRADES_NEEDED, "of": "numeric_grades"}
        return {"status": "toolittledata", "details": lacks}
    status = "noskill" if not predicts_grades(model) else "used" if model.verdict_ == "used" else "beaten"
    return {"status": status, "details": {"mae": round(model.grade_.error_, 1), "enrolments": model.graded_}}


def site_model(run: Run, snapshots: Snapshots) -> SiteModel:
    """The saved model if it was trained on what there is now; else a new one."""
    archive, model_files, settings = (
        Archive(run.workspace.training_dir),
        ModelFiles(run.workspace.models_dir),
        run.settings,
    )
    entries = _usable_terms(run, snapshots, archive)
    saved = model_files.load(_NAME, INPUTS)
    if not settings.train:
        return SiteModel(saved if saved and saved.details["through"] <= run.as_of else None)
    recipe = [sorted(entry.digest for entry in entries), settings.seed, settings.quick, starter_weights()]
    digest = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
    if saved and saved.details["digest"] == digest:
        return SiteModel(saved)
    training = archive.read(entries)
    if lacks := shortfall(training):
        if settings.as_of is None:
            model_files.remove(_NAME)
        return SiteModel(lacks=lacks)
    model = RiskPredictor(starter_weights(), settings.quick, settings.seed).fit(training, progress=run.progress)
    through = min(max(entry.finished for entry in entries), run.as_of)
    saved = Saved(model, INPUTS, len(training), model.scores_, {"digest": digest, "through": through})
    model_files.save(_NAME, saved)
    return SiteModel(saved)


def _usable_terms(run: Run, snapshots: Snapshots, archive: Archive) -> list[Entry]:
    """Bring the archive up to date, and list what had finished by now."""
    existing, in_scope = set(run.store.existing_courses()), set(run.store.course_ids())
    archive.remove([entry for entry in archive.entries if entry.course not in existing])
    for entry, part in training_terms(snapshots, run.extracts):
        archive.keep(entry, part)
    courses = run.extracts.frame("course").set_index("course")
    # Marks also go when a class is unenrolled, but those are not coming back.
    awaited = courses["awaited"] & (2 * courses["active"] > courses["students"])
    over, resumed = [], []
    for present in run.extracts.frame("risk_term").itertuples():
        held = archive.overlapping(present.course, present.start)
        if pd.notna(present.end) and not awaited[present.course]:
            over += [entry for entry in held if entry.end <= run.as_of]
        else:
            # Its end was put off, its class came back, or marks are to come. One whose log is gone only seems so.
            resumed += [entry for entry in held if present.first_event <= entry.first_event + DAY]
    usable = [e for e in archive.entries if (e.finished <= run.as_of or e in over) and e not in resumed]
    if run.settings.as_of is None:
        archive.remove(resumed)
    return [entry for entry in usable if entry.course in in_scope]
