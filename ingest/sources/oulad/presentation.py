"""One presentation, which is a term of a module: its dates, students, activities and work."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import Batch
from studylens.ingest.tables import Action, Shows, Status

_SHOWS = [shows.value for shows in (Shows.OVERVIEW, Shows.CONTENTS, Shows.HAND_INS, Shows.MARKS)]
_MODULES = {
    "oucontent": "page",
    "dualpane": "page",
    "forumng": "forum",
    "ouwiki": "wiki",
    "externalquiz": "quiz",
    "tma": "assign",
    "cma": "quiz",
}
PAGE_ACTIONS = {"homepage": Action.COURSE_VIEW, "subpage": Action.SECTION_VIEW, "sharedsubpage": Action.SECTION_VIEW}
MAX_DAYS = 2000
MAX_ID = 2**40


@dataclass
class Presentation:
    id: str
    first_day: pd.Timestamp
    zone: str
    clicks: list[np.ndarray] = field(default_factory=list)
    """Blocks whose four rows are day, student, site and clicks."""

    def times(self, days: object, hour: int = 12) -> np.ndarray:
        local = self.first_day + pd.to_timedelta(np.asarray(days, dtype=float) * 24 + hour, unit="h")
        instants = local.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return ((instants - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy()


def add_course(batch: Batch, course: Presentation, length: float, students: pd.DataFrame) -> None:
    start, end = course.times([0, length], hour=0)
    row = {"course": course.id, "name": course.id, "source": "oulad", "start": start, "end": end}
    # Withdrawals are known as they happen, so only the others can show that the results are in.
    results = students["passed"][students["date_unregistration"].isna()]
    row["ongoing"] = bool(results.isna().mean() > 0.5)
    batch.add("courses", [row | {"timezone": course.zone, "shows": _SHOWS}])
    who = {"course": course.id, "learner": ids_as_text(students["id_student"])}
    start, end = (course.times(students[f"date_{name}"]) for name in ("registration", "unregistration"))
    status = np.where(np.isnan(end), Status.ACTIVE.value, Status.LEFT.value)
    batch.add("enrolments", who | {"role": "student", "status": status, "start": start, "end": end})
    batch.add("outcomes", who | {"passed": students["passed"].to_numpy()})


def add_objects(batch: Batch, course: Presentation, sites: pd.DataFrame, assessments: pd.DataFrame) -> None:
    def described(ids: pd.Series, types: pd.Series, prefix: str = "") -> dict[str, object]:
        return {
            "course": course.id,
            "object": ids_as_text(ids, prefix),
            "title": (types.fillna("activity").str.lower() + " " + ids_as_text(ids)).array,
            "module": types.str.lower().replace(_MODULES).array,
        }

    sites = sites[~sites["activity_type"].str.lower().isin(PAGE_ACTIONS)]
    batch.add("objects", described(sites["id_site"], sites["activity_type"]))
    terms = {"graded": True, "due": course.times(assessments["date"], 24) - 1, "weight": assessments["weight"].array}
    batch.add("objects", described(assessments["id_assessment"], assessments["assessment_type"], "assessment-") | terms)


def add_work(batch: Batch, course: Presentation, work: pd.DataFrame) -> None:
    """OULAD does not say when a mark was given, so it counts from the hand-in."""
    rows = pd.DataFrame(
        {
            "course": course.id,
            "object": ids_as_text(work["id_assessment"], "assessment-"),
            "learner": ids_as_text(work["id_student"]),
            "time": course.times(work["date_submitted"]),
        }
    )
    batch.add("submissions", rows.assign(status="submitted"))
    batch.add("marks", rows.assign(score=work["score"].to_numpy() / 100).dropna(subset="score"))


def ids_as_text(numbers: object, prefix: str = "") -> pd.api.extensions.ExtensionArray:
    digits = pa.array(np.asarray(numbers, dtype=np.int64)).cast(pa.string())
    return pd.array(pc.utf8_replace_slice(digits, 0, 0, prefix), dtype="str")
