"""Adds marks up through a gradebook's categories, as Moodle does."""

import numpy as np
import pandas as pd

from studylens.ingest.frames import ratio

_NODE = ["student", "course", "category"]
_COLUMNS = [*_NODE, "score", "points", "coefficient", "extra_credit"]
_DEEPEST = 20


def totals(marks: pd.DataFrame, categories: pd.DataFrame) -> pd.DataFrame:
    """By student: their `score` in the whole course, and the `points` that it is out of.

    `marks` has exactly the marks that count, each with its place in the gradebook.
    """
    categories = categories.set_index(["course", "category_id"])
    depth = pd.Series(0, categories.index)
    parent = pd.MultiIndex.from_arrays([categories.index.get_level_values("course"), categories["category"]])
    for _ in range(_DEEPEST):
        deeper = pd.Series(depth.reindex(parent).to_numpy(), categories.index).add(1).fillna(0)
        if (deeper == depth).all():
            break
        depth = deeper
    rules = categories[["method", "drop_lowest", "keep_highest"]].assign(depth=depth)
    rows = marks[_COLUMNS].join(rules, on=["course", "category"], how="inner")
    for level in range(int(depth.max()) if len(depth) else 0, 0, -1):
        combined = _combined(rows[rows["depth"] == level], categories)
        parents = combined.join(rules, on=["course", "category"])
        rows = pd.concat([rows[rows["depth"] < level], parents], ignore_index=True)
    return _combined(rows, categories).set_index("student")[["score", "points"]]


def _combined(rows: pd.DataFrame, categories: pd.DataFrame) -> pd.DataFrame:
    """Each student's mark for each of these rows' categories, as a row of the category that holds it."""
    extra = rows["extra_credit"] == 1
    if (rows[["drop_lowest", "keep_highest"]] > 0).any(axis=None):
        ordinary = rows[~extra].sort_values(["score", "points"], ascending=[True, False]).groupby(_NODE)
        from_bottom, from_top = (ordinary.cumcount(ascending=way).reindex(rows.index) for way in (True, False))
        dropped = (from_bottom < rows["drop_lowest"]) | (from_top >= rows["keep_highest"].replace(0, np.nan))
        rows, extra = rows[~dropped], extra[~dropped]
    weight = rows["coefficient"].fillna(rows["points"])
    counted = rows["points"] * (~extra & (weight > 0))
    terms = rows[[*_NODE, "score"]].assign(earned=rows["score"] * weight, weight=weight * ~extra, counted=counted)
    grouped = terms.groupby(_NODE)
    sums = grouped[["earned", "weight", "counted"]].sum()
    found = sums.rename_axis(["student", "course", "category_id"]).reset_index()
    found = found.join(categories, on=["course", "category_id"])
    score = ratio(found["earned"], found["weight"]).clip(upper=1)
    for method in {"median", "min", "max"}.intersection(found["method"].unique()):
        score = score.mask(found["method"] == method, grouped["score"].agg(method).to_numpy())
    found = found.assign(score=score, points=found["counted"].where(found["method"] == "sum", found["points"]))
    return found[_COLUMNS].dropna(subset="score")
