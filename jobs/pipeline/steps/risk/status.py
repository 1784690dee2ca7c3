"""What the risk models do or lack, as rows of the result tables and as a line of the run's summary."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from studylens.jobs.pipeline.steps.risk.training import SiteModel
from studylens.models.names import EVALUATION_COLUMNS
from studylens.models.risk.names import CALIBRATED_STARTER, GRADES_NEEDED, MODELS, STARTER

if TYPE_CHECKING:
    from studylens.models.risk.predictor import RiskPredictor

LACKS = {
    "finished_enrolments": "enrolments with a result in finished courses",
    "failures": "students who did not pass a finished course",
    "passes": "students who passed a finished course",
}
_MEANWHILE = "Meanwhile students are put in order of engagement, with no probability."


def model_rows(site: SiteModel) -> pd.DataFrame:
    model = site.saved.model if site.saved else None
    is_used = model is not None and model.verdict_ == "used"
    others = "member" if model and model.name == "blend" else "beaten"
    rows: list[dict[str, Any]] = [{"model": STARTER, "status": others if is_used else "used", "details": {}}]
    if site.lacks:
        # Too few to check probabilities on can be enough to move the order of engagement.
        learnt = {"enrolments": site.model.enrolments_, "courses": site.model.courses_} if site.model else {}
        rows.append({"model": "bp", "status": "toolittledata", "details": site.lacks | learnt})
    elif model and site.saved:
        sizes = {"enrolments": model.enrolments_, "courses": model.courses_, "heldout": model.held_out_}
        rows[0]["details"] = _auc(model, STARTER) | sizes
        for name in dict.fromkeys([model.name, *MODELS]):
            status = "noskill" if not is_used else "used" if name == model.name else others
            details = _auc(model, STARTER if name == CALIBRATED_STARTER else name) | sizes
            rows.append({"model": name, "status": status, "details": details, "timetrained": site.saved.trained})
        rows.append({"target": "grade", "model": "blend", "timetrained": site.saved.trained, **_grade_status(model)})
    return pd.DataFrame([{"task": "risk", "target": "passed"} | row for row in (*rows[1:], rows[0])])


def evaluation_rows(site: SiteModel) -> pd.DataFrame:
    """The contest."""
    if not site.saved:
        return pd.DataFrame(columns=EVALUATION_COLUMNS)
    model = site.saved.model
    rows = [
        ("risk", name, "passed", metric, value, model.enrolments_)
        for name, scores in (model.scores_ | {"best": model.scores_[model.best_]}).items()
        for metric, value in scores.items()
    ]
    if model.grade_:
        errors = {"blend": model.grade_.error_, "majority": model.grade_.baseline_error_}
        rows += [("risk", name, "grade", "mae", error, model.graded_) for name, error in errors.items()]
    return pd.DataFrame(rows, columns=EVALUATION_COLUMNS)


def note(site: SiteModel) -> str:
    if site.lacks:
        have, need, of = (site.lacks[key] for key in ("have", "need", "of"))
        return f"Risk: too little data for probabilities. It needs {need} {LACKS[of]}, and has {have}. {_MEANWHILE}"
    if not site.saved:
        return f"Risk: training is off, and no saved model fits this date. {_MEANWHILE}"
    model = site.saved.model
    own, starter = (model.scores_[name]["auc_within_class"] for name in (model.best_, STARTER))
    if pd.isna(own):
        return f"Risk: no finished course has both students who passed and students who did not. {_MEANWHILE}"
    courses = f"{model.courses_:,} finished course{'s' * (model.courses_ != 1)}"
    tried = (
        f"{model.name}, checked on {model.enrolments_:,} enrolments in {courses}; AUC within classes "
        f"on unseen {model.held_out_} {own:.2f}, against {starter:.2f} for the order of engagement"
    )
    if model.verdict_ == "used":
        return f"Risk: using {tried}."
    hope = "More finished courses may change that."
    return f"Risk: the best model is no better than guessing ({tried}). {hope} {_MEANWHILE}"


def _auc(model: "RiskPredictor", name: str) -> dict[str, Any]:
    auc = model.scores_[name]["auc_within_class"]
    return {} if pd.isna(auc) else {"auc": round(auc, 3)}


def _grade_status(model: "RiskPredictor") -> dict[str, Any]:
    if model.grade_ is None:
        lacks = {"have": model.graded_, "need": GRADES_NEEDED, "of": "numeric_grades"}
        return {"status": "toolittledata", "details": lacks}
    status = "noskill" if not model.predicts_grades else "used" if model.verdict_ == "used" else "beaten"
    return {"status": status, "details": {"mae": round(model.grade_.error_, 1), "enrolments": model.graded_}}
