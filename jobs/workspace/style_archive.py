"""Training rows without learner ids, which outlive a course's reset and the pruning of its log."""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from studylens.ingest.store import write_atomically
from studylens.jobs.pipeline.context import Run

TERM_KEY = ["course", "reset"]
INTACT = 0.9
"""A term that is over has lost part of its log once it has less than this share of its events."""

log = logging.getLogger(__name__)


def carry_over(run: Run, live: pd.DataFrame, totals: pd.DataFrame, *, keep: bool) -> pd.DataFrame:
    """The archived rows of terms that the store no longer shows in full. With `keep`, the `live` rows join the file.

    `totals` has a row per course: reset, running, ended, withheld and course_events. Running courses are archived too,
    since a reset can come on any day.
    Until then a term's rows are replaced nightly, so a withdrawn answer or erased learner drops out.
    """
    path = run.workspace.training_dir / "styles.parquet"
    archived = _read(path, live, keep)
    has_expired = archived["ended"].fillna(archived["asof"]) < run.kept_from
    archived = archived[archived["course"].isin(run.store.existing_courses()) & ~has_expired]
    now = archived[TERM_KEY].merge(totals, on=TERM_KEY, how="left").set_axis(archived.index)
    over = now["running"].ne(True)
    has_new_objections = now["withheld"] > archived["withheld"].fillna(0)
    lost = over & ~(now["course_events"] >= INTACT * archived["course_events"]) & ~has_new_objections
    if keep:
        rows = archived
        if run.settings.as_of is None:  # a look at the past must not replace what is known of the present
            peaks = archived[over & ~lost].groupby("course")["course_events"].max()
            fresh = live[~replaced(live, archived[lost])]
            # Pruning takes a little each night, so the loss is measured from the most that there ever was.
            fresh = fresh.assign(
                course_events=fresh["course_events"].clip(lower=peaks.reindex(fresh["course"]).to_numpy())
            )
            rows = pd.concat([archived[lost], fresh])
        _write(path, rows)
    courses = run.extracts.frame("course")
    in_scope = set(run.store.course_ids()).difference(courses["course"][courses["styles_off"]])
    return archived[lost & (archived["asof"] <= run.as_of) & archived["course"].isin(in_scope)]


def replaced(live: pd.DataFrame, archived: pd.DataFrame) -> pd.Series:
    """Which live rows belong to a term that archived rows stand in for."""
    return live["reset"] == live["course"].map(archived.groupby("course")["reset"].max().to_dict()).astype(float)


def _read(path: Path, like: pd.DataFrame, keep: bool) -> pd.DataFrame:
    if not path.exists():
        return like.iloc[:0]
    content = path.read_bytes()  # a failing disk is no damage to the file, and stops the run
    with suppress(OSError, KeyError, ValueError, pa.ArrowException):
        rows = pd.read_parquet(pa.BufferReader(content))
        return rows.reindex(columns=like.columns)  # a feature that is newer than a row is empty in it
    log.warning("%s is damaged, so its rows do not train the style models", path)
    if keep:  # these rows may exist nowhere else
        aside = path.replace(path.with_suffix(f".unreadable-{hashlib.sha256(content).hexdigest()[:8]}"))
        log.warning("It is now %s; restore it from a backup, or delete it", aside)
    return like.iloc[:0]


def _write(path: Path, rows: pd.DataFrame) -> None:
    if rows.empty:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(exist_ok=True)
    # Left in the order of the class list, the rows would give away whose they are.
    rows = rows.sort_values(list(rows.columns))
    write_atomically(path, rows.to_parquet(index=False))
