"""The early warning and the paper's method, on courses that they have not seen."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from studylens.ingest.errors import InputError
from studylens.ingest.features.risk.catalogue import RISK_FEATURES
from studylens.jobs.evaluate.risk import figures
from studylens.jobs.evaluate.risk.findings import Findings
from studylens.jobs.evaluate.risk.groups import id_keys
from studylens.jobs.evaluate.risk.terms import Finished, training_rows
from studylens.jobs.pipeline.steps.risk.status import LACKS
from studylens.jobs.pipeline.steps.risk.training import shortfall
from studylens.jobs.settings import Settings
from studylens.models.risk.grade import interval_scores
from studylens.models.risk.metrics import SMALLEST_GROUP, course_gains, error_rates, reliability, warning_scores
from studylens.models.risk.names import BANDS, MODELS, STARTER
from studylens.models.risk.paper import can_split, paper_experiment, random_test_rows
from studylens.models.risk.predictor import RiskPredictor
from studylens.models.risk.standing import classes
from studylens.models.risk.starter import ACTIVE_DAYS, shipped_weights, starter_scores
from studylens.models.risk.warnings import is_warned, scores

_FOR_ERROR_RATES = ["failed", "warned", "score", "probability"]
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
        caption = f"Scores within the training courses, on {model.held_out_} held out."
        findings.report.table(pd.DataFrame(model.scores_).T, caption, index=True)
    if demographics is not None:
        findings.report.heading("Error rates by group")
        findings.report.text(
            f"A warning is a probability of {BANDS['high']} or more or, with no checked model, a place in the first"
            f" fifth of the class. No model sees these groups. Those of under {SMALLEST_GROUP} students are left out."
        )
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
    model = RiskPredictor(quick=settings.quick, random_state=settings.seed).fit(training, progress=progress)
    use = "would use it" if model.verdict_ == "used" else "would show only an order"
    findings.say(f"The best model within the training courses is {model.name}, and a nightly run {use}.")
    return model


def _scored(rows: pd.DataFrame, model: RiskPredictor | None, training: pd.DataFrame) -> pd.DataFrame:
    found = {STARTER: starter_scores(rows, shipped_weights()), "by_active_days": starter_scores(rows, ACTIVE_DAYS)}
    if model:
        some = model.classes(rows)
        found |= {name: model.probability(some, name) for name in MODELS}
        found |= {"best": model.probability(some), "majority": np.full(len(rows), training["failed"].mean())}
        if (intervals := model.grades(some)) is not None:
            found |= {f"expected_{name}": values.to_numpy() for name, values in intervals.items()}
    shown = scores(rows, model if model and model.verdict_ != "noskill" else None)
    return rows.assign(**found, score=shown["score"], probability=shown["probability"], warned=is_warned(shown))


def _add_warnings(target: str, rows: pd.DataFrame, findings: Findings) -> None:
    failed, by = rows["failed"].to_numpy(), classes(rows)
    found = {}
    for name in rows.columns.intersection([*_CALIBRATED, STARTER, "by_active_days"]):
        score = rows[name].to_numpy()
        worst = course_gains(failed, score, rows["by_active_days"].to_numpy(), by).min()
        found[name.removeprefix("by_")] = warning_scores(failed, score, by, name in _CALIBRATED) | {
            "worst_course_gain": worst
        }
    for name, values in found.items():
        findings.add(name, target, values, len(rows))
    caption = f"{target.capitalize()}: {len(rows):,} students, of whom {failed.mean():.0%} did not pass."
    findings.report.table(pd.DataFrame(found).T, caption, index=True)
    if "expected_grade" in rows and len(graded := rows.dropna(subset="grade")):
        intervals = graded.filter(like="expected_").rename(columns=lambda name: name.removeprefix("expected_"))
        values = interval_scores(graded["grade"].to_numpy(), intervals)
        findings.add("interval", target, values, len(graded))
        findings.report.table(pd.DataFrame([values]), "The 90% interval of the final grade, in percentage points.")


def _add_fairness(target: str, rows: pd.DataFrame, demographics: pd.DataFrame, findings: Findings) -> None:
    whose = demographics.columns.intersection(["course", "learner"]).tolist()
    tables, rows = [], rows.assign(course=rows["term"]).reindex(columns=["course", "learner", *_FOR_ERROR_RATES])
    demographics = demographics.assign(**demographics[whose].apply(id_keys))
    theirs = rows[whose].apply(id_keys).merge(demographics, "left", on=whose).set_axis(rows.index)
    for trait in demographics.columns.drop(whose):
        if theirs[trait].notna().any() and len(
            rates := error_rates(rows, trait + " " + theirs[trait].fillna("unknown"))
        ):
            tables.append(rates)
    if not tables:
        findings.say(
            f"{target.capitalize()}: no group has {SMALLEST_GROUP} of the students tested, going by their ids."
        )
    else:
        table = pd.concat(tables)
        findings.report.table(table, f"{target.capitalize()}.", index=True)
        for group, rates in table.rename(columns={"auc": "group_auc"}).iterrows():
            findings.add(
                "best", f"{target}, {group}", rates.drop("students").dropna(), int(rates["students"]), "fairness"
            )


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
        for name, measured in experiment.scores.iterrows():
            findings.add(f"paper_{name}", target, measured.to_dict(), experiment.tested)
