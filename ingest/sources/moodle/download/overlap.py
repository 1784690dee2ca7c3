"""Counting a row once, however many downloads hold it, in whatever format, language, zone or precision."""

import numpy as np
import pandas as pd

from studylens.ingest.batch import Batch
from studylens.ingest.files.ids import EventIds
from studylens.ingest.sources.moodle.download.frames import derived
from studylens.ingest.sources.moodle.download.rows import Download
from studylens.ingest.sources.moodle.events import meaning

_SHIFTS = np.arange(-80, 81) * 900
"""By which the clocks of two downloaders can differ."""
_FEWEST_MATCHES = 20


def mark_repeats(rows: pd.DataFrame, downloads: list[Download], batch: Batch) -> pd.DataFrame:
    """Add `id` and `repeat`. Of the rows for one click, that of the earliest download in the list stands."""
    # What was done, rather than what it was called, since that differs with the source and the language.
    deed = derived(
        rows, "course learner object event", lambda *row: "\t".join([*row[:3], meaning(row[3]).action or ""])
    )
    deeds, times = deed.codes.astype(np.int64), rows["time"].to_numpy().copy()
    ids, repeat = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    earlier: list[tuple[Download, np.ndarray, set[str]]] = []
    for place, own in sorted(rows.groupby("download").indices.items()):
        download, courses = downloads[place], set(rows["course"].iloc[own].unique())
        related = [(other, theirs) for other, theirs, held in earlier if held & courses]
        unit = 1 if download.has_seconds else 60
        for other, theirs in related:
            shift = _shift(deeds[own], times[own], deeds[theirs], times[theirs] // unit * unit)
            if shift is None:
                continue
            if shift.any():
                times[own] += shift
                batch.notes.append(
                    f"{download.tally.source}: has the rows of {other.tally.source} in another time zone;"
                    f" its times were moved by {np.median(shift) / 3600:+g} h to match"
                )
            break
        for _, theirs in related:
            known = _numbered(deeds[theirs], times[theirs] // unit * unit)
            repeat[own] |= _numbered(deeds[own], times[own]).isin(known)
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


def _keys(deeds: np.ndarray, times: np.ndarray) -> np.ndarray:
    return deeds * 2**34 + times


def _numbered(deeds: np.ndarray, times: np.ndarray) -> pd.MultiIndex:
    keys = pd.Series(_keys(deeds, times))
    return pd.MultiIndex.from_arrays([keys, keys.groupby(keys).cumcount()])


def _shift(deeds: np.ndarray, times: np.ndarray, their_deeds: np.ndarray, their_times: np.ndarray) -> np.ndarray | None:
    """What to add to each time to meet the same rows in another download; None if few rows are the same."""
    ours, theirs = _keys(deeds, times), np.unique(_keys(their_deeds, their_times))

    def among_theirs(keys: np.ndarray) -> np.ndarray:
        return theirs[theirs.searchsorted(keys).clip(max=len(theirs) - 1)] == keys

    distinct = np.unique(ours)
    step = len(distinct) // 5000 + 1
    matches = np.array([among_theirs(distinct[::step] + shift).sum() * step for shift in _SHIFTS])
    unshifted, best = matches[_SHIFTS == 0][0], _SHIFTS[matches.argmax()]
    if unshifted * 10 >= matches.max():
        return np.zeros(len(times), np.int64) if unshifted >= _FEWEST_MATCHES else None
    # The two zones may change their clocks on different days.
    shifts = pd.Series(np.nan, range(len(times)))
    for shift in (best + 3600, best - 3600, best):
        if matches[shift == _SHIFTS].sum() * 50 >= matches.max():
            shifts[among_theirs(ours + shift)] = shift
    if len(np.unique(ours[shifts.notna()])) < max(_FEWEST_MATCHES, min(len(distinct), len(theirs)) / 2):
        return None
    return shifts.rolling(9, center=True, min_periods=1).quantile(0.5, "nearest").ffill().bfill().to_numpy(np.int64)
