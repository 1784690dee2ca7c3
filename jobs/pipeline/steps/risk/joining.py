"""Snapshots as the models take them: with each student's fate, and with what only their other courses can tell."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.jobs.pipeline.extracts import Extracts
from studylens.models.risk.record import standing_elsewhere
from studylens.models.risk.standing import SIGNS, standing


class Snapshots:
    """It holds one number for each of the site's snapshots. The rest is read for one part at a time."""

    def __init__(self, extracts: Extracts) -> None:
        students, runs = extracts.frame("risk_student"), extracts.frame("risk_run").set_index("course")
        self._families = runs["family"]
        students["learner"] = pd.factorize(students["learner"])[0].astype(np.int32)
        students["run"] = runs.index.get_indexer(students["course"]).astype(np.int32)
        ended = np.where(students["failed"].notna(), runs["end"].to_numpy()[students["run"]], np.nan)
        endings = students[["run", "learner"]].assign(
            time=students["left"].where(students["left"].notna(), ended),
            failed=students["failed"].where(students["left"].isna(), 1),
        )
        first_student = students["run"].searchsorted(np.arange(len(runs)))

        def standings(part: Extracts) -> pd.DataFrame:
            rows = part.frame("risk_snapshot", ["course", "student", "day", "time", "reported", *SIGNS])
            run, courses = pd.factorize(rows["course"])
            rows["run"] = runs.index.get_indexer(courses).astype(np.int32)[run]
            learner = students["learner"].to_numpy()[first_student[rows["run"]] + rows["student"]]
            return rows[["run", "time", "reported"]].assign(learner=learner, standing=standing(rows))

        rows = pd.concat(map(standings, extracts.parts), ignore_index=True)
        elsewhere = standing_elsewhere(rows, endings.dropna()).astype(np.float32)
        by_run = np.split(elsewhere, rows["run"].searchsorted(np.arange(1, len(runs))))
        self._elsewhere = dict(zip(runs.index, by_run, strict=True))

    def learnt(self, part: Extracts) -> pd.DataFrame:
        return self.where(part, pc.field("learnt"))

    def scored(self, part: Extracts) -> pd.DataFrame:
        return self.where(part, pc.field("days_ago") >= 0)

    def where(self, part: Extracts, condition: pc.Expression) -> pd.DataFrame:
        """`run` is the course's id."""
        rows = part.arrow("risk_snapshot").rename_columns({"course": "run"})
        rows = rows.append_column(
            "standing_elsewhere", [np.concatenate([self._elsewhere[run] for run in part.courses])]
        )
        rows = rows.filter(condition)
        place = pc.index_in(rows["run"], pa.array(part.courses))
        return rows.append_column("family", pa.array(self._families[part.courses]).take(place)).to_pandas()
