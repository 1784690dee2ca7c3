"""Setting the nightly results of finished courses beside how their students fared."""

import pandas as pd
from sqlalchemy import select

from studylens.ingest.course.dates import WEEK
from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.context import Run
from studylens.models.risk.track import COLUMNS, track_record
from studylens.plugin.results.database import Results


def track_rows(run: Run) -> pd.DataFrame:
    results = Results.workspace(run.workspace.results_path)
    table, finished = results.tables["riskday"], run.extracts.frame("risk_term").dropna(subset=["start", "end"])
    names = ["course", "learner", "day", "score", "band", "model"]
    students = run.extracts.frame("risk_student")
    places, records = students.groupby("course").indices, []
    with results.engine.connect() as connection:
        for course in finished.itertuples():
            during = table.c.course == course.course, table.c.day > course.start - DAY, table.c.day < course.end
            days = connection.scalars(select(table.c.day).where(*during).distinct().order_by(table.c.day))
            last_of = {int(max(day - course.start, 0) // WEEK) + 1: day for day in days}
            if last_of and course.course in places:
                chosen = select(*table.c[tuple(names)]).where(during[0], table.c.day.in_(last_of.values()))
                rows = pd.DataFrame(map(tuple, connection.execute(chosen)), columns=names)
                rows["week"] = rows["day"].map({day: week for week, day in last_of.items()})
                records.append(track_record(rows.merge(students.iloc[places[course.course]], on=["course", "learner"])))
    fresh = pd.concat(records) if records else pd.DataFrame(columns=COLUMNS)
    # Once a class has been unenrolled its grades are gone, and the record made before then stands.
    earlier = results.frame("track")
    earlier = earlier[earlier["course"].isin(finished["course"]) & ~earlier["course"].isin(fresh["course"])]
    return pd.concat([fresh, earlier], ignore_index=True)
