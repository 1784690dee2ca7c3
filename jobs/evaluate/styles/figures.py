"""The figures of the styles report."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, roc_curve

from studylens.jobs.evaluate.report import new_figure, plain
from studylens.models.styles.examples import Examples, Predictions, type_codes
from studylens.models.styles.groups import GROUP_COUNTS, k_means
from studylens.models.styles.names import BEST, MAJORITY
from studylens.models.styles.scaling import RangeScaler

Poles = dict[str, tuple[str, str]]
_MOST_POINTS = 400
_LINES: dict[str, dict[str, Any]] = {BEST: {"color": "black", "lw": 1.8}, MAJORITY: {"color": "grey", "ls": ":"}}
_MARKERS = "os^Dv"


def roc_curves(tested: Examples, predictions: Predictions) -> Figure:
    figure, panels = _panels(tested.targets, 2.7)
    for column, (axes, y) in enumerate(zip(panels, tested.Y.T, strict=True)):
        known = ~np.isnan(y)
        for model, probabilities in predictions.items():
            looks = _LINES.get(model, {"lw": 1})
            axes.plot(*roc_curve(y[known], probabilities[known, column].round(3))[:2], label=model, **looks)
        axes.set(xlabel="1 - specificity", aspect="equal")
    panels[0].set_ylabel("sensitivity")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=8, frameon=False)
    return figure


def calibration(tested: Examples, probabilities: np.ndarray) -> Figure:
    figure, panels = _panels(tested.targets, 2.5)
    for axes, y, p in zip(panels, tested.Y.T, probabilities.T, strict=True):
        order = np.flatnonzero(~np.isnan(y))
        parts = np.array_split(order[np.argsort(p[order])], np.clip(len(order) // 50, 2, 10))
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.plot([p[part].mean() for part in parts], [y[part].mean() for part in parts], "o-", ms=4)
        axes.set(xlabel="probability given", aspect="equal")
    panels[0].set_ylabel("share that was so")
    return figure


def confusions(tested: Examples, probabilities: np.ndarray, poles: Poles) -> Figure:
    figure, panels = _panels(tested.targets, 2.3)
    for axes, target, y, p in zip(panels, tested.targets, tested.Y.T, probabilities.T, strict=True):
        known = ~np.isnan(y)
        _counts(axes, confusion_matrix(y[known], p[known] > 0.5, labels=[0, 1]), list(map(plain, poles[target])), 10)
        axes.tick_params(axis="y", rotation=90)
        for label in axes.get_yticklabels():
            label.set_verticalalignment("center")
    return figure


def type_confusion(tested: Examples, probabilities: np.ndarray) -> Figure:
    complete, bits = ~np.isnan(tested.Y).any(axis=1), len(tested.targets)
    counts = np.zeros((2**bits, 2**bits), int)
    np.add.at(counts, (type_codes(tested.Y[complete]), type_codes(probabilities[complete] > 0.5)), 1)
    figure = new_figure(3.5 + len(counts) / 6, 3.5 + len(counts) / 6)
    axes = figure.subplots()
    _counts(axes, counts, [f"{code:0{bits}b}" for code in range(len(counts))], 7)
    axes.tick_params(axis="x", rotation=90)
    return figure


def label_balance(tested: Examples, poles: Poles) -> Figure:
    figure, panels = _panels(tested.targets, 2.1)
    for axes, target, y in zip(panels, tested.targets, tested.Y.T, strict=True):
        bars = axes.bar(list(map(plain, poles[target])), [(y == 0).sum(), (y == 1).sum()], color=["C0", "C1"])
        axes.bar_label(bars)
        axes.margins(y=0.2)
    panels[0].set_ylabel("rows")
    return figure


def maps(tested: Examples, poles: Poles, seed: int) -> tuple[Figure, Figure]:
    """The labelled rows on their first two principal components: by k-means group, and by label."""
    points = RangeScaler().fit_transform(tested.X)
    pca = PCA(2, svd_solver="full").fit(points)
    shown = np.random.default_rng(seed).permutation(len(points))[:_MOST_POINTS]
    places = pca.transform(points[shown])
    by_group, group_panels = _panels(tuple(map(str, GROUP_COUNTS)), 2.7)
    for axes, (k, groups, separation) in zip(group_panels, k_means(points, seed), strict=False):
        _scatter(axes, places, groups[shown] - 1, [""] * k)
        axes.set_title(f"k = {k}, silhouette {separation:.2f}", fontsize=10)
    by_label, label_panels = _panels(tested.targets, 2.7)
    for axes, target, y in zip(label_panels, tested.targets, tested.Y.T, strict=True):
        _scatter(axes, places, y[shown], list(map(plain, poles[target])))
        axes.legend(fontsize=8, handletextpad=0)
    for figure in (by_group, by_label):
        figure.supxlabel(f"component 1 ({pca.explained_variance_ratio_[0]:.0%} of the variance)", fontsize=10)
        figure.supylabel(f"component 2 ({pca.explained_variance_ratio_[1]:.0%})", fontsize=10)
    return by_group, by_label


def _panels(titles: tuple[str, ...], height: float) -> tuple[Figure, list[Axes]]:
    across, down = min(len(titles), 5), -(-len(titles) // 5)
    figure = new_figure(max(2.3 * across, 8), height * down + 0.3)
    panels = [figure.add_subplot(down, across, place + 1) for place in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(plain(title), fontsize=10)
        axes.tick_params(labelsize=8)
    return figure, panels


def _counts(axes: Axes, counts: np.ndarray, names: list[str], size: int) -> None:
    axes.pcolormesh(counts, cmap=colormaps["Blues"], vmin=0)
    for row, column in np.argwhere((counts > 0) | (len(counts) == 2)):
        colour = "white" if counts[row, column] > 0.6 * counts.max() else "black"
        axes.text(column + 0.5, row + 0.5, counts[row, column], ha="center", va="center", color=colour, size=size)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, size=8)
    axes.set_yticks(middles, names, size=8)
    axes.set(xlabel="predicted", ylabel="labelled", aspect="equal", ylim=(len(names), 0))


def _scatter(axes: Axes, places: np.ndarray, kinds: np.ndarray, names: list[str]) -> None:
    for kind, name in enumerate(names):
        axes.plot(*places[kinds == kind].T, _MARKERS[kind], ms=3, mew=0, alpha=0.7, label=name)
    axes.set(xticks=[], yticks=[])
