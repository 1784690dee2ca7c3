"""The HTML report of `evaluate styles`."""

import numpy as np
import pandas as pd

from studylens.jobs.evaluate.report import Report
from studylens.jobs.evaluate.styles import figures
from studylens.jobs.evaluate.styles.sources import Source
from studylens.models.styles.checks import CHECKS
from studylens.models.styles.examples import Examples, Predictions
from studylens.models.styles.names import BEST, MAJORITY

METRICS = {
    "accuracy": "Accuracy",
    "no_information_rate": "No-information rate",
    "accuracy_p": "p (accuracy > no-information rate)",
    "kappa": "Kappa",
    "mcnemar_p": "p (McNemar: errors lean one way)",
    "sensitivity": "Sensitivity (recall)",
    "specificity": "Specificity",
    "ppv": "Positive predictive value (precision)",
    "npv": "Negative predictive value",
    "prevalence": "Prevalence",
    "detection_rate": "Detection rate",
    "detection_prevalence": "Detection prevalence",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "F1",
    "auc": "ROC AUC",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
}
MODELS = {
    BEST: "The blend",
    "dbn": "Deep belief network",
    "mlp": "Multi-target MLP",
    "logistic": "Logistic regression",
    "bayes": "Naive Bayes",
    "trees": "Random forest",
    "rules": "Rules",
    MAJORITY: "Always guessing the commoner pole",
}


def worded(rows: pd.DataFrame) -> pd.DataFrame:
    """Evaluation rows with `text`: the value, and its interval where it has one."""
    values = rows.set_index(["model", "target", "metric"])["value"].to_dict()

    def text(model: str, target: str, metric: str) -> str:
        value, low, high = (values.get((model, target, metric + end)) for end in ("", "_low", "_high"))
        if metric.endswith("_p") and value < 0.001:
            return "< 0.001"
        return f"{value:.3f}" + ("" if low is None else f" ({low:.3f}, {high:.3f})")

    return rows.assign(text=[text(*key) for key in values])


def metrics_of(cells: pd.DataFrame, model: str) -> pd.DataFrame:
    """From worded rows: a line per metric and a column per target."""
    return _grid(cells[(cells["model"] == model) & cells["metric"].isin(METRICS)], "metric", "target", METRICS)


def checks_report(source: Source, rows: pd.DataFrame, summary: list[str]) -> Report:
    report, cells = Report(f"Learning styles: {source.name}"), worded(rows)
    for line in summary:
        report.text(line)
    if source.checks:
        report.heading("Do the rules find real habits?")
        caption = (
            "Shuffling deals each day's clicks out again at random, so hardly any leaning should be left."
            " A habit that is real also shows on the same side in odd weeks and in even weeks."
        )
        report.table(_grid(cells[cells["metric"].isin(CHECKS)], "metric", "target", CHECKS), caption, index=True)
    return report


def styles_report(
    source: Source, tested: Examples, predictions: Predictions, rows: pd.DataFrame, summary: list[str], seed: int
) -> Report:
    report, cells = checks_report(source, rows, summary), worded(rows)

    def table(metrics: dict[str, str], down: str, across: str, caption: str) -> None:
        if len(chosen := cells[cells["metric"].isin(metrics)]):
            grid = _grid(
                chosen, down, across, MODELS | {"nopretraining": "Without pre-training"} if down == "model" else metrics
            )
            report.table(grid.rename(columns=metrics if across == "metric" else {}), caption, index=True)

    report.heading("The contest")
    table({"accuracy": ""}, "model", "target", "Accuracy on learners that the model has not seen, with 95% intervals.")
    overall = {"mean_accuracy": "Mean accuracy", "type_accuracy": "Every dimension right"}
    table(overall, "model", "metric", "Across the dimensions.")
    report.figure(figures.roc_curves(tested, predictions), "ROC curves. The dotted line is guessing.")
    report.figure(
        figures.calibration(tested, predictions[BEST]), "The blend's confidence is honest on the dotted line."
    )

    report.heading("The labels")
    report.text("No model can be better than its labels. An alpha under about 0.7 means that the items agree poorly.")
    labels = {"imbalance_ratio": "Imbalance ratio", "alpha": "Cronbach's alpha"}
    missing = "" if source.reliability else " Alpha needs the answers to the items, which this source lacks."
    table(labels, "metric", "target", f"The ratio is the commoner pole's count over the rarer's.{missing}")
    report.figure(
        figures.label_balance(tested, source.poles), "Label balance. The right-hand pole is the positive class."
    )

    report.heading("Does pre-training help?")
    spread = {"seeds_mean": "Mean accuracy", "seeds_sd": "Standard deviation over seeds"}
    table(
        spread,
        "model",
        "metric",
        "The same network of 32 and 16 units, taught by the labels alone, from several seeds.",
    )

    for model in (name for name in MODELS if name in predictions):
        report.heading(MODELS[model])
        report.table(metrics_of(cells, model), index=True)
        if model in (BEST, "dbn", "mlp"):
            report.figure(figures.confusions(tested, predictions[model], source.poles), "Confusion matrices.")
        if model in (BEST, "dbn") and 1 < len(tested.targets) <= 5 and (~np.isnan(tested.Y)).all(axis=1).any():
            caption = f"The {2 ** len(tested.targets)} types: a bit each for {', '.join(tested.targets)}."
            report.figure(figures.type_confusion(tested, predictions[model]), caption)

    report.heading("Groups of learners")
    if (np.ptp(np.nan_to_num(tested.X), axis=0) > 0).sum() >= 2:
        by_group, by_label = figures.maps(tested, source.poles, seed)
        report.figure(by_group, "k-means groups of behaviour on the PCA map. A silhouette near 1 means clear groups.")
        report.figure(by_label, "The PCA map by label. Both maps draw a sample of the rows.")
    else:
        report.text("A map needs two features that vary.")
    report.heading("Features")
    report.text(", ".join(source.features))
    return report


def _grid(cells: pd.DataFrame, down: str, across: str, names: dict[str, str]) -> pd.DataFrame:
    grid = cells.pivot(index=down, columns=across, values="text")
    grid = grid.reindex(index=[name for name in names if name in grid.index], columns=cells[across].unique())
    return grid.rename(index=names).rename_axis(index=None, columns=None).fillna("")
