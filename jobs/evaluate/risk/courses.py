"""The early warning and the paper's method, on courses that they have not seen."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.features.risk.catalogue import RISK_FEATURES
from studylens.jobs.evaluate.risk import figures
from studylens.jobs.evaluate.risk.findings import Findings
from studylens.jobs.evaluate.risk.terms import Finished, training_rows
from studylens.jobs.pipeline.steps.risk.training import LACKS, starter_weights
from studylens.jobs.settings import Settings
from studylens.models.risk.grade import interval_scores
from studylens.models.risk.metrics import error_rates, reliability, warning_scores
from studylens.models.risk.names import BANDS, MODELS, STARTER
from studylens.models.risk.paper import can_split, paper_experiment, random_test_rows
from studylens.models.risk.predictor import RiskPredictor, shortfall
from studylens.models.risk.standing import classes
from studylens.models.risk.starter import ACTIVE_DAYS, starter_scores

_SMALLEST_GROUP = 10
_CALIBRATED = ("best", *MODELS, "majority")


def evaluate_courses(
    train: Sequence[Finished],
    test: Sequence[Finished],
    days: Sequence[int],
    demographics: pd.DataFrame | None,
    settings: Settings,
    findings: Findings,
    progress: Callable[[str], None],
) -> None:
    if not test:
        raise InputError("--train matches every finished course, which leaves none to test on")
    rows = pd.concat([term.snapshots for term in test], ignore_index=True)
    if rows["failed"].isna().all():
        raise InputError(f"no test course has students on day {', '.join(map(str, days))}; choose another --day")
    findings.say(f"Trained on {_listed(train)}. Tested on {_listed(test)}: the students still enrolled on each day.")
    training = training_rows(train)
    model = _trained(training, settings, findings, progress)
    rows = _scored(rows, model, training).dropna(subset="failed")
    by_day = {f"day {day}": part for day, part in rows.astype({"day": int}).groupby("day")}

    findings.report.heading("The early warning")
    for target, part in by_day.items():
        _add_warnings(target, part, findings)
    if model:
        tables = {day: reliability(p["failed"].to_numpy(), p["best"].to_numpy()) for day, p in by_day.items()}
        findings.report.figure(figures.calibration(tables), "Calibration of the best model, in ten bins.")
        findings.report.heading("The contest")
        caption = f"Scores within the training courses, on {model.held_out_} held out; the lowest log loss wins."
        findings.report.table(pd.DataFrame(model.scores_).T, caption, index=True)
    if model and demographics is not None:
        findings.report.heading("Error rates by group")
        findings.report.text(f"A warning is a probability of {BANDS['high']} or more. No model sees these groups.")
        for target, part in by_day.items():
            _add_fairness(target, part, demographics, findings)
    for target, part in by_day.items():
        progress(f"Running the paper's experiment: {target}")
        earlier = [term.snapshots[term.snapshots["day"] == part["day"].iloc[0]] for term in train]
        _add_paper(target, earlier, part, settings.seed, findings)


def _listed(terms: Sequence[Finished]) -> str:
    names = sorted(term.name for term in terms)
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "") or "no course"


def _trained(
    training: pd.DataFrame, settings: Settings, findings: Findings, progress: Callable[[str], None]
) -> RiskPredictor | None:
    if lacks := shortfall(training):
        what = LACKS[str(lacks["of"])]
        findings.say(f"A site's own model needs {lacks['need']} {what} to train on, and has {lacks['have']}.")
        return None
    model = RiskPredictor(starter_weights(), settings.quick, settings.seed).fit(training, progress=progress)
    use = "would use it" if model.verdict_ == "used" else "would keep to the starter ranking"
    findings.say(f"The best model within the training courses is {model.best_}, and a nightly run {use}.")
    return model


def _scored(rows: pd.DataFrame, model: RiskPredictor | None, training: pd.DataFrame) -> pd.DataFrame:
    scores = {STARTER: starter_scores(rows, starter_weights()), "by_active_days": starter_scores(rows, ACTIVE_DAYS)}
    if model:
        scores |= {name: model.probability(rows, name) for name in MODELS}
        scores |= {"best": scores[model.best_], "majority": np.full(len(rows), training["failed"].mean())}
    if model and model.grade_:
        intervals = model.grade_.predict_interval(model.inputs(rows))
        scores |= {f"expected_{name}": values.to_numpy() for name, values in intervals.items()}
    return rows.assign(**scores)


def _add_warnings(target: str, rows: pd.DataFrame, findings: Findings) -> None:
    failed, by = rows["failed"].to_numpy(), classes(rows)
    scores = {
        name.removeprefix("by_"): warning_scores(failed, rows[name].to_numpy(), by, name in _CALIBRATED)
        for name in (*_CALIBRATED, STARTER, "by_active_days")
        if name in rows
    }
    for name, values in scores.items():
        findings.add(name, target, values, len(rows))
    caption = f"{target.capitalize()}: {len(rows):,} students, of whom {failed.mean():.0%} did not pass."
    findings.report.table(pd.DataFrame(scores).T, caption, index=True)
    if "expected_grade" in rows and len(graded := rows.dropna(subset="grade")):
        intervals = graded.filter(like="expected_").rename(columns=lambda name: name.removeprefix("expected_"))
        values = interval_scores(graded["grade"].to_numpy(), intervals)
        findings.add("interval", target, values, len(graded))
        findings.report.table(pd.DataFrame([values]), "The 90% interval of the final grade, in percentage points.")


def _add_fairness(target: str, rows: pd.DataFrame, demographics: pd.DataFrame, findings: Findings) -> None:
    rows = rows.merge(demographics, left_on=["term", "learner"], right_on=["course", "learner"])
    tables = []
    for attribute in demographics.columns.drop(["course", "learner"]) if len(rows) else ():
        groups = (attribute + " " + rows[attribute].fillna("unknown")).to_numpy()
        rates = error_rates(rows["failed"].to_numpy(), rows["best"].to_numpy(), groups)
        tables.append(rates[rates["students"] >= _SMALLEST_GROUP])
    if tables:
        table = pd.concat(tables)
        findings.report.table(table, f"{target.capitalize()}.", index=True)
        for group, rates in table.rename(columns={"auc": "group_auc"}).iterrows():
            findings.add("best", f"{target}, {group}", rates.drop("students"), int(rates["students"]), "fairness")


def _add_paper(target: str, train: list[pd.DataFrame], test: pd.DataFrame, seed: int, findings: Findings) -> None:
    rows = pd.concat([*train, test], ignore_index=True).dropna(subset="failed")
    failed, is_test = rows["failed"].to_numpy(int), np.arange(len(rows)) >= len(rows) - len(test)
    split = "Trained on the training courses as they stood on the same day."
    if not can_split(failed[~is_test]):
        if not can_split(failed):
            return
        is_test, split = random_test_rows(failed, seed), "With no courses to train on, students are split 70/30."
    if experiment := paper_experiment(rows[list(RISK_FEATURES)], failed, is_test, seed):
        findings.report.heading(f"The paper's method, {target}")
        findings.report.text(split)
        figures.add_experiment(findings.report, experiment)
        for name, scores in experiment.scores.iterrows():
            findings.add(f"paper_{name}", target, scores.to_dict(), experiment.tested)
