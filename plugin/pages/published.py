"""What a run publishes for the pages' sake: a summary row for each enrolment, and a few facts about each class."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from studylens.models.names import DIMENSIONS
from studylens.models.styles.names import STRENGTHS, SURE

PAGE_VERSION = 2
"""Raise it when the pages can no longer read what an earlier release published. They then wait for the next run."""
_SUMMED_UP = [
    "groups",
    "lastseen",
    "passed",
    "missing",
    "completed",
    "awaited",
    "audience",
    "opened",
    "states",
    "markbands",
]
SOURCES = {
    "course": ["course", "state", "asof", "timezone"],
    "learner": ["course", "learner", "name", *_SUMMED_UP, "weekly", "features"],
    "risk": ["course", "learner", "score", "band", "trend", "needsince", "absent"],
    "style": ["course", "learner", "dimension", "score", "confidence", "source", "detectedscore", "cluster"],
}
"""The columns that it is made from."""
_WHOSE = ["course", "learner"]


def with_page_data(frames: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The same frames, with `summary` added and more columns in `course`."""
    course, learner, risk, style = (_source(frames, name) for name in SOURCES)
    summary = _summary(learner, risk, style)
    ids, by_course = course["course"], summary.groupby("course")
    has_bands, has_scores = (ids.map(by_course[name].count()) > 0 for name in ("band", "score"))
    mode = pd.Series("none", ids.index).case_when(
        [(course["state"] == "finished", "finished"), (has_bands, "bands"), (has_scores, "starter")]
    )
    typical = class_medians(learner)
    facts = {
        "pageversion": PAGE_VERSION,
        "mode": mode.to_numpy(),
        "classsize": ids.map(by_course.size()).fillna(0).to_numpy(),
        "typical": [typical.get(each, {"weekly": [], "features": {}}) for each in ids],
        "awaybefore": list(map(_away_before, course["asof"], course["timezone"].astype("str").fillna("UTC"))),
    }
    return {**frames, "course": frames["course"].assign(**facts), "summary": summary}


def class_medians(learners: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """By course: the median of each week's activity, and of each feature among those for whom it is known."""
    weekly, features = _by_course(learners, "weekly"), _by_course(learners, "features")
    return {
        course: {"weekly": list(weekly.get(course, {}).values()), "features": features.get(course, {})}
        for course in learners["course"].unique()
    }


def _by_course(learners: pd.DataFrame, column: str) -> dict[str, dict[Any, float]]:
    """The medians of a column of lists by position, or of one of dicts by name."""
    cells = pa.chunked_array(pa.array(learners[column], from_pandas=True)) if len(learners) else pa.nulls(0)
    if pa.types.is_struct(cells.type):
        table = pa.Table.from_struct_array(cells).to_pandas().astype(float)
    elif pa.types.is_list(cells.type):
        lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
        grid = np.full((len(lengths), lengths.max()), np.nan)
        grid[np.arange(lengths.max()) < lengths[:, None]] = pc.list_flatten(cells).to_numpy()
        table = pd.DataFrame(grid)
    else:
        return {}
    medians = table.groupby(learners["course"].to_numpy()).median().to_dict("index")
    return {course: {key: n for key, n in row.items() if pd.notna(n)} for course, row in medians.items()}


def folded(text: str) -> str:
    """Without case or accents, so that "jose" finds José. The plugin's `classes/search.php` does the same."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if unicodedata.category(c) != "Mn")


def _search_name(name: str) -> str:
    """With its spelling in ASCII too, so that "bjorn" finds Bjørn."""
    return name.lower() if name.isascii() else " ".join(dict.fromkeys([folded(name), anyascii(name).lower()]))


def _source(frames: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    rows = frames.get(name, pd.DataFrame()).reindex(columns=SOURCES[name]).reset_index(drop=True)
    return rows.astype({key: "str" for key in _WHOSE if key in rows})


def _summary(learner: pd.DataFrame, risk: pd.DataFrame, style: pd.DataFrame) -> pd.DataFrame:
    rows = learner[[*_WHOSE, *_SUMMED_UP]].copy()
    names = learner["name"].astype("str")
    names = names.where(names.str.len() > 0, "Learner " + learner["learner"])
    rows["searchname"] = names.map(_search_name)
    by_name = rows.assign(name=names.map(str.casefold)).sort_values(["name", "learner"])
    rows["nameorder"] = by_name.groupby("course").cumcount()

    rows = rows.merge(risk.astype({"score": float}), "left", on=_WHOSE)
    rows["place"] = rows.groupby("course")["score"].rank(method="min", ascending=False)
    return rows.join(_preferences(style), on=_WHOSE)


def _away_before(as_of: float, zone: str) -> float | None:
    """By the course's own days, as "Last seen 7 days ago" is counted."""
    if pd.isna(as_of):
        return None
    today = datetime.fromtimestamp(as_of, ZoneInfo(zone))
    return datetime.combine(today.date() - timedelta(days=6), time(), today.tzinfo).timestamp()


def _preferences(style: pd.DataFrame) -> pd.DataFrame:
    """By course and learner. A summary has no confidence, so a score that is not sure stops short of strong."""
    score, limit = style["score"].astype(float), STRENGTHS["strong"] - 0.1
    style = style.assign(score=score.mask(style["confidence"].astype(float) < SURE, score.clip(-limit, limit)))
    wide = style.set_index([*_WHOSE, "dimension"]).unstack("dimension")

    def each(column: str) -> pd.DataFrame:
        return wide.reindex(columns=pd.MultiIndex.from_product([[column], DIMENSIONS]))[column]

    found = each("score").add_prefix("score").join(each("source").add_prefix("source"))
    return found.assign(cluster=each("cluster").astype(float).max(axis=1), detected=each("detectedscore").count(axis=1))
