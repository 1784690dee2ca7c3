"""What each style model does or lacks, as rows of the `model` table and as lines of the run's summary."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from studylens.jobs.workspace.saved_models import Saved
from studylens.models.names import DIMENSIONS
from studylens.models.styles.names import BEST, BLEND, MAJORITY, RULES, TRAINED

_LACKS = {
    "questionnaires": "students with a questionnaire and enough logged behaviour",
    "rarerpole": "students whose questionnaire is on the rarer pole",
}


def model_rows(saved: Saved | None, shortages: dict[str, dict[str, Any]]) -> pd.DataFrame:
    rows: list[tuple[str, str, str, dict[str, Any], int | None]] = []
    for dimension in DIMENSIONS:
        if saved and dimension in saved.model.targets:
            rows += [(dimension, *row, saved.trained) for row in _contested(saved, dimension)]
            continue
        rows.append((dimension, RULES, "used", {}, None))
        if dimension in shortages:
            rows += [(dimension, model, "toolittledata", shortages[dimension], None) for model in TRAINED]
    return pd.DataFrame(rows, columns=["target", "model", "status", "details", "timetrained"]).assign(task="styles")


def notes(profiled: int, enrolments: int, models: pd.DataFrame, action: str) -> Iterator[str]:
    rest = "" if profiled == enrolments else ", and the rest not enough evidence or no choice to make"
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
    detector, column = saved.model, saved.model.targets.index(dimension)
    shares = detector.blend.shares if detector.serves[column] else {}
    majority, rows = scores[MAJORITY, "accuracy"]
    for model in (BLEND, *TRAINED, RULES):
        details = {
            metric: round(scores[BEST if model == BLEND else model, metric][0], 3) for metric in ("accuracy", "auc")
        }
        details |= {"majority": round(majority, 3), "learners": saved.details["learners"][dimension], "rows": rows}
        if model in shares:
            yield model, "member", details | {"share": round(shares[model], 2)}
        elif (model == BLEND and shares) or (model == RULES and not detector.refutes_rules[column]):
            yield model, "used", details
        else:
            # Where the blend has not passed the test, one of several models that passed it alone may have been lucky.
            yield model, "compared" if shares and model != RULES else "noskill", details


def _verdict(rows: pd.DataFrame) -> str:
    details, used = rows["details"], rows["status"] == "used"
    if (rows["status"] == "toolittledata").any():
        lack = details[TRAINED[0]]
        return f"rules; the DBN, MLP and other models need {lack['need']} {_LACKS[lack['of']]}, and have {lack['have']}"
    if BLEND not in used:
        return "rules"
    if not used.any():
        return "nothing is said from behaviour, since the questionnaires show that it does no better than guessing"
    name = BLEND if used[BLEND] else RULES
    verdict = "{name}, {accuracy:.0%} right on unseen students against {majority:.0%} by guessing"
    verdict = verdict.format(name=name, **details[name])
    if name == RULES:
        return f"{verdict}; no trained model clearly beats guessing yet, and more questionnaires may change that"
    dbn, mlp = ("{share:.0%} of it ({accuracy:.0%} right)".format(**details[net]) for net in ("dbn", "mlp"))
    return f"{verdict}; the DBN is {dbn}, and the MLP {mlp}"
