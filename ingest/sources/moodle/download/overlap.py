"""Counting a row once, however many downloads hold it, in whatever format, language, zone or precision."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import Batch
from studylens.ingest.files.clock_shifts import HOUR, ZONE_SHIFTS, KnownClicks, distinct_clicks, with_summer_time
from studylens.ingest.files.ids import digests, event_ids
from studylens.ingest.sources.moodle.download.condensed import Condensed
from studylens.ingest.sources.moodle.download.frames import as_arrow, counted, derived, grouped
from studylens.ingest.sources.moodle.download.rows import Download
from studylens.ingest.sources.moodle.events import meaning

_FEWEST_MATCHES, _SAMPLE = 20, 5000
_DEED = ["course", "learner", "object", "action"]
"""What was done, rather than what it was called, since that differs with the source and the language."""


class Overlap:
    """Of the rows for one click, that of the earliest download in the list stands."""

    def __init__(self, log: Condensed, downloads: list[Download]) -> None:
        self._log, self._units = log, [1 if download.has_seconds else 60 for download in downloads]
        self._names = [download.tally.source for download in downloads]
        self._what = log.deeds[_DEED[:-1]].assign(
            action=derived(log.deeds, "event", lambda event: meaning(event).action or "")
        )
        self._deed = grouped(self._what, _DEED)[0].astype(np.int32)
        self._related: dict[int, list[int]] = defaultdict(list)
        """For each download, the earlier ones that share a course with it."""
        holders: dict[str, list[int]] = defaultdict(list)
        for place, course, _ in sorted(counted(log.deeds, "download course")):
            self._related[place] = sorted({*self._related[place], *holders[course]})
            holders[course].append(place)

    def align_clocks(self, batch: Batch) -> None:
        rows, deeds = self._log.rows, self._log.deeds
        starts = np.r_[0, np.bincount(deeds["download"], deeds["count"]).cumsum()].astype(int)
        for place, related in sorted(self._related.items()):
            own = rows[starts[place] : starts[place + 1]]
            for other in related:
                theirs = self._clicks(rows[starts[other] : starts[other + 1]], self._units[place])
                if (shift := _shift(self._clicks(own), KnownClicks(theirs))) is None:
                    continue
                if shift.any():
                    rows.loc[own.index, "time"] += shift
                    batch.notes.append(
                        f"{self._names[place]}: has the rows of {self._names[other]} in another time zone;"
                        f" its times were moved by {np.median(shift) / HOUR:+g} h to match"
                    )
                break

    def parts(self) -> Iterator[pd.DataFrame]:
        """All the rows of some learners at a time, with `download`, `learner`, `repeat`, `id` and `order`."""
        deeds = self._log.deeds
        for places in self._log.parts(deeds["learner"].array):
            rows = self._log.rows.take(places).reset_index(drop=True)
            rows = rows.assign(**{name: deeds[name].array.take(rows["deed"]) for name in ("download", "learner")})
            by_download, repeat = rows.groupby("download").indices, np.zeros(len(rows), bool)
            for place, own in by_download.items():
                for other in filter(by_download.__contains__, self._related[place]):
                    theirs = self._clicks(rows.take(by_download[other]), self._units[place])
                    repeat[own] |= _among(self._clicks(rows.take(own)), theirs)
            rows = rows.assign(repeat=repeat, id=self._ids(rows))
            yield rows.assign(order=_order(rows))

    def _clicks(self, rows: pd.DataFrame, unit: int = 1) -> pd.DataFrame:
        deeds = self._deed[rows["deed"]].astype(np.int64)
        return pd.DataFrame({"deed": deeds, "time": rows["time"].to_numpy() // unit * unit})

    def _ids(self, rows: pd.DataFrame) -> np.ndarray:
        """0 for a row that can never become an event."""
        what, ids = self._what.take(rows["deed"]), np.zeros(len(rows), np.int64)
        wanted = (what["action"] != "").to_numpy()
        cells = [as_arrow(what[name].array[wanted], unknown=None).dictionary_decode() for name in _DEED]
        times = pa.array(rows["time"].to_numpy()[wanted]).cast(pa.string())
        found = digests(pc.binary_join_element_wise(*cells, times, "\t"))
        like = pd.DataFrame({"download": rows["download"].to_numpy()[wanted], "digest": found})
        twins, occurrence = like[like["digest"].duplicated(keep=False)], np.zeros(len(like), int)
        occurrence[twins.index] = twins.groupby(list(twins), sort=False).cumcount()
        ids[wanted] = event_ids(found, occurrence)
        return ids


def _order(rows: pd.DataFrame) -> np.ndarray:
    """Each row's place among its learner's rows of that second, in the download that has the most of them."""
    second = rows.groupby(grouped(rows, ["download", "learner", "time"])[0], sort=False)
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
