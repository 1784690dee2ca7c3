"""Setting the nightly results of finished courses beside how their students fared."""

import pandas as pd

from studylens.ingest.course.dates import WEEK
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.models.risk.track import COLUMNS, track_record
from studylens.plugin.results.database import Results

_SETTLED_AFTER = 90 * DAY
"""By then a course's marks are in, and its history need not be read every night."""


def track_rows(run: Run) -> pd.DataFrame:
    results = Results.workspace(run.workspace.results_path)
    earlier, finished = results.frame("track"), run.extracts.frame("risk_term").dropna(subset=["start", "end"])
    is_settled = finished["course"].isin(earlier["course"]) & (finished["end"] < run.as_of - _SETTLED_AFTER)
    students = run.extracts.frame("risk_student")
    places, records = students.groupby("course").indices, []
    for course in finished[
        finished["course"].isin(results.scored_courses() & places.keys()) & ~is_settled
    ].itertuples():
        rows = results.frame("riskday", course.course)
        rows = rows[(rows["day"] > course.start - DAY) & (rows["day"] < course.end)]
        rows["week"] = ((rows["day"] - course.start).clip(lower=0) // WEEK + 1).astype(int)
        if len(rows := rows[rows["day"] == rows.groupby("week")["day"].transform("max")]):
            records.append(track_record(rows.merge(students.iloc[places[course.course]], on=["course", "learner"])))
    fresh = pd.concat(records) if records else pd.DataFrame(columns=COLUMNS)
    # Once a class has been unenrolled its grades are gone, and the record made before then stands.
    earlier = earlier[earlier["course"].isin(finished["course"]) & ~earlier["course"].isin(fresh["course"])]
    return pd.concat([fresh, earlier], ignore_index=True)
