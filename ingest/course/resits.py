"""Resits that no restriction marks as such: work that those who had passed did not need to do."""

import re

import numpy as np
import pandas as pd

from studylens.ingest.course.records import Records
from studylens.ingest.frames import lookup, ratio

RESIT_WORDS = re.compile(
    r"\b(?:re-?(?:sit|take|exam|assessment)s?|supplementary|(?:second|2nd) (?:sitting|session)|(?:sitting|session) 2"
    r"|rattrapages?|recuperaci[oó]n?|recupera[cç][aã]o|recupero|extraordin[aá]ri[ao]|nach(?:klausur|pr[uü]fung)"
    r"|wiederholung\w*|herkansing|remedial)\b|补考|追試|再試",
    re.IGNORECASE,
)
_ANOTHER_GO = re.compile(r"\b(?:re-?submission|make-?up|second chance)\b", re.IGNORECASE)
_USUAL_PASSES = [0.4, 0.5, 0.6]
"""Where the earlier work has no grade to pass, the one that best tells who sat the resit is taken."""
_ALL_EARLIER_WORK = -1
_FEWEST_PASSED, _FEWEST_SAT = 3, 2
_IMPROVERS = 0.1
"""Of those who sit a resit, this share may have passed already."""
_ROUNDING = 1e-6


def need_no_resit(courses: Records, pieces: pd.DataFrame, facts: pd.DataFrame) -> np.ndarray:
    """For each of `Work.facts`: whether the piece is a resit that the student left out, having passed before."""
    rows = _sittings(courses, pieces, facts)
    when = rows["time"].groupby(rows["object"]).median()
    later = rows[rows["object"].isin(_may_be_resits(courses, pieces, rows))]
    if later.empty:
        return np.zeros(len(facts), bool)
    marks = rows.loc[rows["score"].notna(), ["student", "object", "score", "weight"]]
    pairs = later[["student", "object", "sat"]].merge(marks.rename(columns={"object": "earlier"}), on="student")
    pairs = pairs[pairs["earlier"].map(when) < pairs["object"].map(when)]
    sums = pairs.assign(score=pairs["score"] * pairs["weight"]).groupby(["student", "object", "sat"], as_index=False)
    overall = sums[["score", "weight"]].sum()
    overall = overall.assign(score=ratio(overall["score"], overall["weight"]), earlier=_ALL_EARLIER_WORK)
    pairs = pd.concat([pairs, overall.dropna()]).merge(pd.DataFrame({"bar": _USUAL_PASSES}), how="cross")
    bar = pairs["earlier"].map(pieces["pass_score"]).fillna(pairs["bar"])
    pairs["passed"] = pairs["score"] >= bar - _ROUNDING
    found = _resits(courses, pieces, pairs, later.groupby("object")["sat"].sum())
    spared = pairs[pairs["passed"] & ~pairs["sat"]].merge(found)
    size = len(courses.objects)
    return np.isin(facts["student"] * size + facts["object"], spared["student"] * size + spared["object"])


def _sittings(courses: Records, pieces: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """Who `sat` each piece that was theirs, and at what `time`. A 0 for staying away is no sitting."""
    sat = facts["handed_in"].notna() | (facts["score"] > 0)
    weight = pieces["weight"].fillna(1).reindex(courses.objects.index)
    rows = facts[["student", "object", "score"]].assign(
        sat=sat, time=facts["handed_in"].fillna(facts["marked"]).where(sat), weight=lookup(weight, facts["object"])
    )
    return rows[sat | ((facts["theirs_from"] < np.inf) & ~facts["excused"])]


def _may_be_resits(courses: Records, pieces: pd.DataFrame, rows: pd.DataFrame) -> pd.Index:
    """Ordinary work is skipped by the weaker students, so only a few pieces need comparing with all the others."""
    own = (rows["score"] * rows["weight"]).fillna(0)
    on_the_rest = (lookup(courses.per_student(rows, own), rows["student"]) - own).round(6)
    on_the_rest = on_the_rest.where(rows["sat"] | (on_the_rest > 0))
    sat, skipped = (
        on_the_rest.where(chosen).groupby(rows["object"]).agg(["mean", "median"]).reindex(pieces.index)
        for chosen in (rows["sat"], ~rows["sat"])
    )
    is_hinted = _is_called_a_resit(pieces) | _best_of(courses, pieces).notna()
    is_likely = (sat < skipped).any(axis=1) | (is_hinted & (sat + skipped)["mean"].notna())
    return pieces.index[is_likely & pieces["optional"].isna()]


def _resits(courses: Records, pieces: pd.DataFrame, pairs: pd.DataFrame, all_who_sat: pd.Series) -> pd.DataFrame:
    """For each `object` that is a resit: the `earlier` work that it is a resit of, and the `bar` that was set."""
    passed, sat = pairs["passed"], pairs["sat"]
    heads = {"passed": passed, "failed": ~passed, "improvers": passed & sat, "resat": ~passed & sat}
    counts = pairs.assign(**heads).groupby(["object", "earlier", "bar"], as_index=False)[list(heads)].sum()
    passed, failed, improvers, resat = (counts[name] for name in heads)
    piece, best_of = counts["object"], _best_of(courses, pieces)
    sat = piece.map(all_who_sat)  # also those who missed the earlier work
    is_hinted = piece.map(_is_called_a_resit(pieces)) | (piece.map(best_of) == counts["earlier"].map(best_of))
    by_hint = is_hinted & (2 * improvers < passed) & (2 * improvers <= sat)
    by_turnout = (improvers <= _IMPROVERS * sat) & (resat >= _FEWEST_SAT) & (3 * resat >= 2 * failed)
    by_turnout &= passed - improvers >= _FEWEST_PASSED
    # The students whom this account of the piece does not explain.
    counts["odd"] = improvers + failed - resat + (sat - improvers - resat) / 2
    best = counts[by_hint | by_turnout].sort_values(["odd", "passed"], ascending=[True, False])
    return best.drop_duplicates("object")[["object", "earlier", "bar"]]


def _is_called_a_resit(pieces: pd.DataFrame) -> pd.Series:
    titles = pieces["title"].fillna("").astype(object)
    return titles.str.contains(RESIT_WORDS).astype(bool) | titles.str.contains(_ANOTHER_GO).astype(bool)


def _best_of(courses: Records, pieces: pd.DataFrame) -> pd.Series:
    """For each piece: a number for its category, if only one mark in that counts, which is the best."""
    categories = courses.stored["categories"].reset_index(names="number")
    held = pieces[["course", "category"]].rename(columns={"category": "category_id"})
    rows = held.merge(categories, how="left").set_axis(pieces.index)
    size = rows.groupby("number")["number"].transform("size")
    return rows["number"].where(
        (rows["method"] == "max") | (rows["keep_highest"] == 1) | (size - rows["drop_lowest"] == 1)
    )
