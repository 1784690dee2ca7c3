"""Would it have worked here? Finished terms, scored by models that never saw their course."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from studylens.ingest.frames import in_parts
from studylens.jobs.pipeline.extracts import PART_ENROLMENTS
from studylens.jobs.workspace.risk_archive import Archive, Entry
from studylens.models.names import EVALUATION_COLUMNS
from studylens.models.risk.metrics import SMALLEST_GROUP
from studylens.models.risk.names import REPLAYED_DAYS
from studylens.models.risk.track import replay_record
from studylens.models.risk.warnings import scores

if TYPE_CHECKING:
    from studylens.models.risk.predictor import RiskPredictor

COUNTS = ["students", "failed", "warned", "warnedfailed", "away", "awayfailed"]
COLUMNS = ["course", "family", "timestart", "timeend", "week", "model", *COUNTS]


def replay(archive: Archive, entries: Sequence[Entry], without: "Mapping[str, RiskPredictor]") -> pd.DataFrame:
    """A row for each term and week. A course that no model was trained `without` is scored by the shipped one."""
    found, by_name = [pd.DataFrame(columns=COLUMNS)], {entry.name: entry for entry in entries}
    for model in {id(model): model for model in (None, *without.values())}.values():
        sizes = {name: entry.results for name, entry in by_name.items() if without.get(entry.course) is model}
        for names in in_parts(sizes, 5 * PART_ENROLMENTS):
            rows = archive.read([by_name[name] for name in names], list(REPLAYED_DAYS.values()))
            if len(rows):
                facts = {name: (e.course, e.family, e.start, e.end) for name in names for e in [by_name[name]]}
                terms = pd.DataFrame.from_dict(facts, "index", columns=COLUMNS[:4])
                found.append(replay_record(rows, scores(rows, model)).join(terms, on="term")[COLUMNS])
    return pd.concat(found[len(found) > 1 :], ignore_index=True)


def site_replay(terms: pd.DataFrame) -> pd.DataFrame:
    """As rows of `evaluations`."""
    weeks = terms.groupby("week")[COUNTS].sum().assign(n=terms.groupby("week").size()).reset_index()
    rows = weeks.melt(["week", "n"], var_name="metric")
    return rows.assign(task="risk", model="replay", target="week " + rows["week"].astype("str"))[EVALUATION_COLUMNS]


def course_replays(terms: pd.DataFrame, courses: pd.DataFrame) -> pd.DataFrame:
    """For each course: the rows of its own last term, or else of the last course with its name.

    A small class of another course is left out, since its counts would tell on students who are not this teacher's.
    """
    terms = terms.astype({"course": "str", "family": "str"})
    own = courses[["course"]].merge(terms).assign(own=1)
    others = terms[terms["students"] >= SMALLEST_GROUP].drop(columns="course")
    others = others[others["timeend"] == others.groupby("family")["timeend"].transform("max")].drop_duplicates(
        ["family", "week"]
    )
    borrowed = courses.loc[~courses["course"].isin(own["course"]), ["course", "family"]].merge(others).assign(own=0)
    return pd.concat([own[own["timeend"] == own.groupby("course")["timeend"].transform("max")], borrowed])
