"""The report's figures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from studylens.jobs.evaluate.report import Report, new_figure, plain
from studylens.models.risk.paper import Experiment

_MOST_IN_HEAT_MAP = 24


def add_experiment(report: Report, experiment: Experiment) -> None:
    report.table(experiment.scores, f"Scores on {experiment.tested:,} test students.", index=True)
    kept = ", ".join(map(str, experiment.inputs.kept_))
    report.figure(
        _heat_map(experiment.inputs.correlations_), f"Pearson correlations in the training rows. Kept: {kept}."
    )
    report.figure(_curves(experiment.curves), "Loss and accuracy of the BP network, with and without L2.")


def _heat_map(correlations: pd.DataFrame) -> Figure:
    strength = correlations.iloc[:-1, -1].abs().reset_index(drop=True)
    order = [len(correlations) - 1, *strength.nlargest(_MOST_IN_HEAT_MAP).index]
    shown = correlations.iloc[order, order]
    figure = new_figure(9, 8)
    axes = figure.subplots()
    figure.colorbar(axes.pcolormesh(shown.to_numpy(), cmap="RdBu", vmin=-1, vmax=1), shrink=0.6)
    places, names = [place + 0.5 for place in range(len(shown))], [plain(name)[:40] for name in shown]
    axes.set_xticks(places, names, rotation=90, fontsize=8)
    axes.set_yticks(places, [f"{name}  {r:+.2f}" for name, r in zip(names, shown.iloc[0], strict=True)], fontsize=8)
    axes.invert_yaxis()
    return figure


def _curves(curves: pd.DataFrame) -> Figure:
    figure = new_figure(9, 5.5)
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    for column, (model, title) in enumerate((("bp_no_l2", "Without L2"), ("bp", "With L2"))):
        for row, metric in enumerate(("loss", "accuracy")):
            for name, points in curves[curves["model"] == model].groupby("rows", sort=False):
                grid[row, column].plot(points["epoch"], points[metric], label=name)
            grid[row, 0].set_ylabel(metric)
        grid[0, column].set_title(title)
        grid[1, column].set_xlabel("epoch")
    grid[0, 1].legend()
    return figure


def calibration(tables: Mapping[str, pd.DataFrame]) -> Figure:
    figure = new_figure(5.5, 5)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for label, table in tables.items():
        axes.plot(table["predicted"], table["observed"], marker="o", label=label)
    axes.set(xlabel="probability given", ylabel="share who did not pass")
    axes.legend()
    return figure


def intervals(grades: pd.Series, predicted: pd.DataFrame) -> Figure:
    rows = predicted.assign(actual=grades.to_numpy()).sort_values("grade").reset_index(drop=True)
    rows = rows.iloc[:: len(rows) // 1000 + 1]
    figure = new_figure()
    axes = figure.subplots()
    axes.fill_between(rows.index, rows["gradelow"], rows["gradehigh"], alpha=0.3, linewidth=0, label="90% interval")
    axes.plot(rows["grade"], label="predicted")
    axes.plot(rows["actual"], ".", color="black", markersize=3, label="actual")
    axes.set(xlabel="students, in order of predicted grade", ylabel="final grade, %")
    axes.xaxis.set_major_locator(NullLocator())
    axes.legend()
    return figure
