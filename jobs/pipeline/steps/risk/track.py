"""Setting the nightly results of finished courses beside how their students fared."""

import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
from pandas.util import hash_pandas_object

from studylens.ingest.course.dates import WEEK
from studylens.ingest.store.blobs import write_atomically
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.models.risk.track import COLUMNS, track_record
from studylens.plugin.results.database import Results

_SETTLED_AFTER = 90 * DAY
"""By then a course's marks are in, and its history is read again only if a student's result changes."""


def track_rows(run: Run) -> pd.DataFrame:
    results = Results.workspace(run.workspace.results_path)
    earlier, finished = results.frame("track"), run.extracts.frame("risk_term").dropna(subset=["start", "end"])
    students, path = run.extracts.frame("risk_student"), run.workspace.cache_dir / "track.json"
    is_old = finished["course"].isin(earlier["course"]) & (finished["end"] < run.as_of - _SETTLED_AFTER)
    unchanged = [course for course, _ in _digests(students, earlier).items() & _noted(path).items()]
    places, records = students.groupby("course").indices, []
    has_history = finished["course"].isin(results.scored_courses() & places.keys())
    for course in finished[has_history & ~(is_old & finished["course"].isin(unchanged))].itertuples():
        rows = results.frame("riskday", course.course)
        rows = rows[(rows["day"] > course.start - DAY) & (rows["day"] < course.end)]
        rows["week"] = ((rows["day"] - course.start).clip(lower=0) // WEEK + 1).astype(int)
        if len(rows := rows[rows["day"] == rows.groupby("week")["day"].transform("max")]):
            records.append(track_record(rows.merge(students.iloc[places[course.course]], on=["course", "learner"])))
    fresh = pd.concat(records, ignore_index=True) if records else pd.DataFrame(columns=COLUMNS)
    # As a class is unenrolled its grades go, and so in time does its history. The record made before then stands.
    before, now = (rows.groupby("course")["students"].sum() for rows in (earlier, fresh))
    has_shrunk = before.reindex(now.index) > now
    fresh = fresh[~fresh["course"].isin(now.index[has_shrunk].intersection(finished["course"][is_old]))]
    earlier = earlier[earlier["course"].isin(finished["course"]) & ~earlier["course"].isin(fresh["course"])]
    track = pd.concat([fresh, earlier], ignore_index=True)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, json.dumps(_digests(students, track)).encode())
    return track


def _digests(students: pd.DataFrame, track: pd.DataFrame) -> dict[str, str]:
    """By course. The record is part of it, so that one which was worked out but never published is made again."""
    of_results, of_record = (
        hash_pandas_object(rows, index=False).groupby(rows["course"]).sum().to_dict()
        for rows in (
            students[["course", "learner", "failed"]],
            track[COLUMNS[:-1]].astype(dict.fromkeys(COLUMNS[1:-1], float)),
        )
    )
    return {course: f"{of_results.get(course)} {digest}" for course, digest in of_record.items()}


def _noted(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}
