"""Counting a row once, however many downloads hold it, in whatever format, language, zone or precision."""

import numpy as np
import pandas as pd

from studylens.ingest.batch import Batch
from studylens.ingest.files.clock_shifts import HOUR, ZONE_SHIFTS, KnownClicks, distinct_clicks, with_summer_time
from studylens.ingest.files.ids import EventIds
from studylens.ingest.sources.moodle.download.frames import derived
from studylens.ingest.sources.moodle.download.rows import Download
from studylens.ingest.sources.moodle.events import meaning

_FEWEST_MATCHES, _SAMPLE = 20, 5000


def mark_repeats(rows: pd.DataFrame, downloads: list[Download], batch: Batch) -> pd.DataFrame:
    """Add `id` and `repeat`. Of the rows for one click, that of the earliest download in the list stands."""
    # What was done, rather than what it was called, since that differs with the source and the language.
    deed = derived(
        rows, "course learner object event", lambda *row: "\t".join([*row[:3], meaning(row[3]).action or ""])
    )
    deeds, times = deed.codes.astype(np.int64), rows["time"].to_numpy().copy()
    ids, repeat = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)

    def clicks(places: np.ndarray, unit: int = 1) -> pd.DataFrame:
        return pd.DataFrame({"deed": deeds[places], "time": times[places] // unit * unit})

    earlier: list[tuple[Download, np.ndarray, set[str]]] = []
    for place, own in sorted(rows.groupby("download").indices.items()):
        download, courses = downloads[place], set(rows["course"].iloc[own].unique())
        related = [(other, theirs) for other, theirs, held in earlier if held & courses]
        unit = 1 if download.has_seconds else 60
        for other, theirs in related:
            shift = _shift(clicks(own), KnownClicks(clicks(theirs, unit)))
            if shift is None:
                continue
            if shift.any():
                times[own] += shift
                batch.notes.append(
                    f"{download.tally.source}: has the rows of {other.tally.source} in another time zone;"
                    f" its times were moved by {np.median(shift) / HOUR:+g} h to match"
                )
            break
        for _, theirs in related:
            repeat[own] |= _among(clicks(own), clicks(theirs, unit))
        contents = zip(deed.take(own), times[own].tolist(), strict=True)
        ids[own] = EventIds().take(f"{what}\t{time}" for what, time in contents)
        earlier.append((download, own, courses))
    rows = rows.assign(time=times, id=ids, repeat=repeat)
    return rows.assign(order=_order(rows))


def _order(rows: pd.DataFrame) -> np.ndarray:
    """Each row's place among its learner's rows of that second, in the download that has the most of them."""
    second = rows.groupby(["download", "learner", "time"], observed=True)
    order = second.cumcount()
    if rows["repeat"].any():
        fullest_first = (-second["id"].transform("size")).sort_values(kind="stable").index
        order = order[fullest_first].groupby(rows["id"]).transform("first").sort_index()
    return order.to_numpy()


def _among(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Which of our clicks they have too. Of three like clicks in one minute, they may have only two."""
    if ours["time"].min() > theirs["time"].max() or theirs["time"].min() > ours["time"].max():
        return np.zeros(len(ours), bool)
    ours, theirs = (
        pd.MultiIndex.from_frame(clicks.assign(nth=clicks.groupby(["deed", "time"], sort=False).cumcount()))
        for clicks in (ours, theirs)
    )
    return ours.isin(theirs)


def _shift(ours: pd.DataFrame, theirs: KnownClicks) -> np.ndarray | None:
    """What to add to each time to meet the same rows in another download; None if few rows are the same."""
    distinct = distinct_clicks(ours)
    step = len(distinct) // _SAMPLE + 1
    matches = theirs.count_matches(distinct[::step], ZONE_SHIFTS) * step
    if matches[0] * 10 >= matches.max():
        return np.zeros(len(ours), np.int64) if matches[0] >= _FEWEST_MATCHES else None
    shifts = pd.Series(np.nan, ours.index)
    for shift in with_summer_time(matches.idxmax()):
        if matches.get(shift, 0) * 50 >= matches.max():
            shifts[theirs.match(ours, shift)] = shift
    matched = len(ours[shifts.notna()].drop_duplicates())
    if matched < max(_FEWEST_MATCHES, min(len(distinct), len(theirs.clicks)) / 2):
        return None
    return shifts.rolling(9, center=True, min_periods=1).quantile(0.5, "nearest").ffill().bfill().to_numpy(np.int64)
