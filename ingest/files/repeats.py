"""Refuses logs that repeat stored clicks in another form, which the store would count twice.

The store knows an event by an id made from its course, person, activity and time. Files of one run are brought into
line before those ids are made. The rows of an earlier run are gone, so nothing can bring them into line any more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.files.clock_shifts import HOUR, ZONE_SHIFTS, KnownClicks, distinct_clicks, with_summer_time
from studylens.ingest.store import Store
from studylens.ingest.store.rows import merge
from studylens.ingest.tables import DAY, Shows

_COLUMNS = ["id", "learner", "time", "action"]
_YEARS = [sign * (365 * years + leap) * DAY for sign in (1, -1) for years in range(1, 11) for leap in range(4)]
_SHIFTS = np.array([*sorted(ZONE_SHIFTS, key=abs), *_YEARS])
_NEAR_MISSES = np.array([-11, -7, -4, 4, 7, 11]) * 60
"""Shifts that no zone makes. They show how many clicks meet by chance."""
_FEWEST_MATCHES, _LEAST_SHARE, _SAMPLE = 5, 0.8, 2000
_ANEW = "run all of the course's files together into a new --workspace"


@dataclass
class _Log:
    source: Batch | Store
    course: str
    title: str | None
    names: dict[str, str]
    """Everyone's name, or their id where it is unknown."""

    @cached_property
    def events(self) -> pd.DataFrame:
        if isinstance(self.source, Store):
            return self.source.arrow("events", self.course).select(_COLUMNS).to_pandas()
        own = pc.field("course") == self.course
        paths = self.source.files_by_course[self.course]
        return pa.concat_tables(pq.read_table(path, columns=_COLUMNS, filters=own) for path in paths).to_pandas()

    @property
    def people(self) -> set[str]:
        return {*self.names, *self.names.values()}


def refuse_repeats(batch: Batch, store: Store) -> None:
    """Raise InputError if committing `batch` would count stored clicks or people twice, or keep stale passes."""
    held = {row["course"]: row["name"] for row in store.arrow("courses").to_pylist()}
    if not held or not batch.event_files:
        return
    _refuse_stale_verdicts(batch, store)
    names, stored_names = _names(merge("enrolments", batch.arrow("enrolments"))), _names(store.arrow("enrolments"))
    for row in merge("courses", batch.arrow("courses")).to_pylist():
        course = row["course"]
        if course not in batch.files_by_course or Shows.STAYS not in (row["shows"] or ()):
            continue
        new = _Log(batch, course, row["name"], names.get(course, {}))
        # A course that is new here may be a stored one under another id.
        for other in [course] if course in held else sorted(held.keys() - batch.files_by_course.keys()):
            old = _Log(store, other, held[other], stored_names.get(other, {}))
            shared = len(new.people & old.people)
            if (other == course or 2 * shared >= min(len(new.names), len(old.names))) and (cause := _clash(new, old)):
                raise InputError(f"course {new.title or course!r}: {cause}")


def _refuse_stale_verdicts(batch: Batch, store: Store) -> None:
    """The store keeps what a new row leaves unknown, so a new grade would keep the old grade's pass or fail."""
    new = merge("outcomes", batch.arrow("outcomes")).to_pandas().dropna(subset="grade")
    both = new.merge(store.frame("outcomes").dropna(subset="passed"), on=["course", "learner"], suffixes=("", "_old"))
    if len(stale := both[both["passed"].isna() & (both["grade"] != both["grade_old"])]):
        raise InputError(
            f"course {stale['course'].iloc[0]!r}: final grades have changed since an earlier run judged who passed,"
            " so --pass-mark is needed again"
        )


def _names(enrolments: pa.Table) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for row in enrolments.select(["course", "learner", "name"]).to_pylist():
        found.setdefault(row["course"], {})[row["learner"]] = row["name"] or row["learner"]
    return found


def _clash(new: _Log, old: _Log) -> str | None:
    is_same_course = new.course in (old.course, old.title) or old.course == new.title
    if is_same_course and (twins := _twins(new, old) or _twins(old, new)):
        return (
            f"of the stored log and this one, one knows people such as {min(twins)!r} by id and the other only by name,"
            f" so they would count twice; keep the Description column in every download, or {_ANEW}"
        )
    fresh, stale = new.events[~new.events["id"].isin(old.events["id"])], old.events
    stale = stale[~stale["id"].isin(new.events["id"])]
    if fresh.empty or stale.empty:
        return None
    both = pd.concat([fresh, stale])
    person = both["learner"].map(old.names | new.names).fillna(both["learner"])
    deeds = both.groupby([person.to_numpy(), both["action"].to_numpy()]).ngroup().to_numpy()
    clicks = pd.DataFrame({"deed": deeds, "time": both["time"].to_numpy() // 60 * 60})  # some downloads lack seconds
    shift = _shift(distinct_clicks(clicks[: len(fresh)]), KnownClicks(clicks[len(fresh) :]))
    if shift is None:
        return None
    form, remedy = _difference(shift, new.course, old.course, {bool((r["time"] % 60).any()) for r in (fresh, stale)})
    return f"the workspace already has these clicks {form}, so they would count twice; {remedy}{_ANEW}"


def _difference(shift: int, course: str, stored_course: str, with_seconds: set[bool]) -> tuple[str, str]:
    if abs(shift) > DAY:
        return "in another year", "give the --year of the earlier run, or "
    if shift:
        hours = f"{abs(shift) / HOUR:g} h {'later' if shift > 0 else 'earlier'}"
        return f"in another time zone ({hours})", "give the --timezone of whoever downloaded this log, or "
    if course != stored_course:
        return f"under the course id {stored_course!r}", "put that id in course.toml, or "
    if len(with_seconds) > 1:
        return "with seconds on one side and only minutes on the other", ""
    return "under other ids or titles", ""


def _twins(with_ids: _Log, by_name: _Log) -> set[str]:
    """The names under which one log has the clicks of people whom the other knows by id."""
    names = {name for learner, name in with_ids.names.items() if learner != name and learner not in by_name.names}
    return names.intersection(by_name.events["learner"].unique()).difference(with_ids.events["learner"].unique())


def _shift(ours: pd.DataFrame, theirs: KnownClicks) -> int | None:
    """The seconds to add to our clicks to meet theirs; None unless nearly all meet where the logs then overlap."""
    by_time = ours.sort_values("time", kind="stable")
    # Downloads overlap at their ends, perhaps by very little.
    sample = pd.concat([by_time[:_SAMPLE], by_time[:: len(ours) // _SAMPLE + 1], by_time[-_SAMPLE:]])
    best = int(theirs.count_matches(sample.drop_duplicates(), _SHIFTS).idxmax())
    matched = theirs.match(ours, best)
    by_chance = np.mean([theirs.match(ours, best + miss).sum() for miss in _NEAR_MISSES])
    if matched.sum() < max(_FEWEST_MATCHES, 2 * by_chance):
        return None
    if best:
        matched = np.any([theirs.match(ours, shift) for shift in with_summer_time(best)], axis=0)
    our_times = ours["time"] + best
    first, last = max(our_times.min(), theirs.first), min(our_times.max(), theirs.last)
    overlapping = min(times.between(first, last).sum() for times in (our_times, theirs.clicks["time"]))
    return best if matched.sum() >= _LEAST_SHARE * overlapping else None
