"""What each style model does or lacks, as rows of the `model` table and as lines of the run's summary."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from studylens.jobs.workspace.saved_models import Saved
from studylens.models.names import DIMENSIONS
from studylens.models.styles.names import MAJORITY, RULES, TRAINED

_LACKS = {
    "questionnaires": "students with a questionnaire and enough logged behaviour",
    "rarerpole": "students whose questionnaire is on the rarer pole",
}


def model_rows(saved: Saved | None, shortages: dict[str, dict[str, Any]]) -> pd.DataFrame:
    rows: list[tuple[str, str, str, dict[str, Any], int | None]] = []
    for dimension in DIMENSIONS:
        if saved and dimension in saved.details["skilled"]:
            rows += [(dimension, *row, saved.trained) for row in _contested(saved, dimension)]
            continue
        rows.append((dimension, RULES, "used", {}, None))
        if dimension in shortages:
            rows += [(dimension, model, "toolittledata", shortages[dimension], None) for model in TRAINED]
    return pd.DataFrame(rows, columns=["target", "model", "status", "details", "timetrained"]).assign(task="styles")


def notes(profiled: int, enrolments: int, models: pd.DataFrame, action: str) -> Iterator[str]:
    rest = "" if profiled == enrolments else ", and the rest not enough evidence"
    yield f"Styles: {profiled:,} of {enrolments:,} enrolments have a profile{rest}{action and '; '}{action}."
    dimensions = defaultdict(list)
    for dimension, rows in models.groupby("target", sort=False):
        dimensions[_verdict(rows.set_index("model"))].append(dimension)
    for verdict, names in dimensions.items():
        yield f"Styles ({'all dimensions' if len(names) == len(DIMENSIONS) else ', '.join(names)}): {verdict}."


def _contested(saved: Saved, dimension: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    scores = {
        (model, metric): (value, n)
        for model, target, metric, value, n in json.loads(saved.scores)
        if target == dimension
    }
    used = saved.model.source(dimension) if dimension in saved.model.choices else RULES
    skilled, (majority, rows) = saved.details["skilled"][dimension], scores[MAJORITY, "accuracy"]
    for model in (*TRAINED, RULES):
        details = {metric: round(scores[model, metric][0], 3) for metric in ("accuracy", "auc")}
        details |= {"majority": round(majority, 3), "learners": saved.details["learners"][dimension], "rows": rows}
        # Without a winner, a model that passed the test alone did not pass it as the best of several.
        beaten = model in skilled and (used != RULES or RULES in skilled)
        yield model, "used" if model == used else "beaten" if beaten else "noskill", details


def _verdict(rows: pd.DataFrame) -> str:
    used = rows.index[rows["status"] == "used"][0]
    details = rows.loc[used, "details"]
    if (rows["status"] == "toolittledata").any():
        lack = rows.loc[TRAINED[0], "details"]
        return f"rules; the DBN, MLP and other models need {lack['need']} {_LACKS[lack['of']]}, and have {lack['have']}"
    if not details:
        return "rules"
    verdict = (
        f"{used}, {details['accuracy']:.0%} right on unseen students against {details['majority']:.0%} by guessing"
    )
    if used == RULES and not (rows["status"] == "beaten").any():
        return f"{verdict}; no trained model clearly beats guessing yet, and more questionnaires may change that"
    return verdict
