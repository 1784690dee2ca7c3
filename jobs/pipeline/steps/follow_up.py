"""From a warning to help: since when each student has been in need, and what came of getting in touch."""

import pandas as pd
from sqlalchemy import select

from studylens.jobs.pipeline.context import Run
from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.pipeline.steps import Frames
from studylens.models.risk.trial import trial_result
from studylens.plugin.results.database import Results

_WHOSE = ["course", "learner"]


class FollowUp:
    def __init__(self, run: Run, shown: Results) -> None:
        """`shown` has what teachers have seen until tonight."""
        self._run, risk = run, shown.tables["risk"].c
        with shown.engine.connect() as connection:
            found = connection.execute(select(*risk[(*_WHOSE, "needsince")]).where(risk.needsince <= run.day))
            rows = pd.DataFrame(found.all(), columns=[*_WHOSE, "needsince"])
        self._since = rows.astype({"course": "str", "learner": "str", "needsince": float})

    def for_courses(self, part: Extracts, earlier: Frames) -> Frames:
        frames = {}
        if "risk" in earlier:
            risk = earlier["risk"].merge(self._since, "left", on=_WHOSE)
            today = self._run.day_in(risk["course"])
            frames["risk"] = risk.assign(needsince=risk["needsince"].fillna(today).where(risk["need"]))
        if part.has("outreach") and len(rows := part.frame("outreach")):
            latest = rows[rows["trial_end"] == rows.groupby("course")["trial_end"].transform("max")]
            trials = {course: trial_result(own, self._run.as_of) for course, own in latest.groupby("course")}
            frames["course"] = earlier["course"].assign(
                trial=[trials.get(each) for each in earlier["course"]["course"]]
            )
            shown = rows[rows["kind"] != "held"].drop_duplicates([*_WHOSE, "time"]).merge(earlier["learner"][_WHOSE])
            frames["outreach"] = shown.rename(columns={"time": "timecontact"})
        return frames

    def for_site(self) -> Frames:
        return {}
