"""The report of `studylens evaluate adaptation`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from studylens.jobs.evaluate.report import Report, new_figure
from studylens.models.adaptation.experiments import GOALS, OURS, PAPERS
from studylens.models.adaptation.measures import LEARNING, SELECTORS, STAYS_RIGHT, Trials
from studylens.models.adaptation.selectors import SURE
from studylens.models.names import DIMENSIONS, MATERIAL_POLES, POLES

METRICS = ["sessions", "gap_closed", "sessions_to_right", "accuracy", "strength_order", "decided", "undecided"]
MATERIAL_METRICS = ["agreement", "centres_at_own_pole", "iterations"]
_COLOURS = {"random": "#999999", "markov": "#0072b2", "genetic": "#e69f00", "bayes": "#009e73", "oracle": "#333333"}
_STRENGTHS = ("no preference", "weak", "moderate", "strong")
_ABOUT = {
    "experiment1": "The profile starts wrong on two strong preferences.",
    "experiment2": "Nothing is known at the start.",
    "experiment3": "The profile starts right.",
    "experiment4": "The profile starts wrong on every dimension.",
    "changing": "Every preference turns to its opposite once half of the goals are reached.",
    "indifferent": "Results do not depend on style.",
}


def adaptation_report(trials: Trials, selectors: pd.DataFrame, materials: pd.DataFrame, summary: list[str]) -> Report:
    report = Report("Adapting to a simulated learner")
    report.text(
        f"A simulated learner has {GOALS} goals. Each session is taught in one of 16 combinations of styles, and is"
        " less likely to be passed for each preference that it does not meet. The figures compare ways of choosing"
        " the combination. They are no evidence that real students learn more when taught to a style."
    )
    for line in summary:
        report.text(line)
    report.figure(_sessions(selectors), "Mean sessions to reach every goal, with 95% intervals. Fewer is better.")
    for target in PAPERS | OURS:
        report.heading(target.capitalize().replace("Experiment", "Experiment "))
        caption = f"{_ABOUT[target]} Lines are the median profile over the repeats, and bands the middle half."
        report.figure(_paths(trials, target), caption)
        report.table(_table(selectors[selectors["target"].str.startswith(target)], METRICS))
    report.text(
        "gap_closed: the share of the way from random choice to the oracle, in sessions. sessions_to_right: until"
        f" every moderate and strong preference is on its true side for {STAYS_RIGHT} sessions in a row. accuracy:"
        " dimensions on their true side at the end. strength_order: pairs of preferences whose strengths end in the"
        f" right order. decided: moderate and strong preferences that end with a probability of {SURE} or more."
        " undecided: dimensions on which neither pole does. The mismatched learner passes less often, and depends less"
        " on style."
    )
    report.heading("Which styles an object suits")
    report.table(
        _table(materials, [*MATERIAL_METRICS, *MATERIAL_POLES]),
        "Plain and anchored fuzzy c-means on 8 topics of 12 random objects. agreement: with the paper's table, wherever"
        " that is one-sided. Under each pole: the objects whose highest membership is there.",
    )
    return report


def _table(rows: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    table = rows.pivot_table("value", ["target", "model"], "metric", sort=False)
    return table[[name for name in metrics if name in table]].rename_axis(columns=None).reset_index()


def _sessions(rows: pd.DataFrame) -> Figure:
    table = rows.pivot_table("value", ["model", "target"], "metric", sort=False)
    figure = new_figure(11, 3.5)
    axes = figure.subplots()
    for number, model in enumerate(SELECTORS):
        own = table.loc[model]
        places = np.arange(len(own)) + 0.17 * (number - 2)
        margin = own["sessions_high"] - own["sessions"]
        axes.bar(places, own["sessions"], 0.16, yerr=margin, color=_COLOURS[model], label=model)
    axes.set_xticks(range(len(own)), [name.replace("_", "\n") for name in own.index], fontsize=9)
    axes.set_ylabel("sessions")
    figure.legend(loc="outside upper center", ncols=len(SELECTORS), frameon=False)
    return figure


def _paths(trials: Trials, target: str) -> Figure:
    figure = new_figure(11, 2.8)
    styles = trials[target, LEARNING[0]].styles[[0, -1], 0]
    for dimension, axes in enumerate(figure.subplots(1, 4)):
        poles = POLES[DIMENSIONS[dimension]]
        for model in LEARNING:
            paths = trials[target, model]
            profiles = paths.profiles[: int(np.median(paths.sessions)), :, dimension]
            shown = np.arange(0, len(profiles), 2)
            low, middle, high = np.percentile(profiles[shown], [25, 50, 75], axis=1)
            axes.plot(shown, middle, color=_COLOURS[model], label=model if dimension == 0 else None)
            axes.fill_between(shown, low, high, color=_COLOURS[model], alpha=0.15, linewidth=0)
        truth = [f"{_STRENGTHS[abs(n)]} {poles[int(n > 0)] if n else ''}".strip() for n in styles[:, dimension]]
        axes.set_title("True: " + ",\nthen ".join(dict.fromkeys(truth)), fontsize=10)
        axes.axhline(0.5, color="#999999", linewidth=0.7)
        axes.set(ylim=(0, 1), xlabel="session", ylabel=f"P({poles[1]})")
    figure.legend(loc="outside lower center", ncols=len(LEARNING), frameon=False)
    return figure
