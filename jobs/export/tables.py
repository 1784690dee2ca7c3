"""The tables that `studylens export` prints, as frames."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import DONE
from studylens.ingest.errors import InputError
from studylens.ingest.features.checklist import activities, has_opened, shows_openings
from studylens.ingest.features.risk.catalogue import RISK_FEATURES, risk_features
from studylens.ingest.features.styles.catalogue import FEATURE_NAMES, behaviour_features
from studylens.ingest.frames import among, lookup
from studylens.ingest.store import DamagedStoreError
from studylens.ingest.tables import DAY
from studylens.jobs.export.names import TABLES
from studylens.jobs.export.pseudonyms import Pseudonyms
from studylens.jobs.pipeline.workers import parts_of
from studylens.jobs.workspace.folder import Workspace
from studylens.models.names import DIMENSIONS, MATERIAL_POLES
from studylens.models.styles.names import STRENGTHS
from studylens.plugin.pages.reasons import risk_reason, suggestion_reason
from studylens.plugin.results.database import Results

Chunks = Iterator[pd.DataFrame]


def whole_table(workspace: Workspace, name: str, pseudonyms: bool = False) -> pd.DataFrame:
    if name not in TABLES:
        raise InputError(f"there is no table {name!r}; there are {', '.join(TABLES)}")
    chunks = list(Exports(workspace, pseudonyms).chunks(name))
    return pd.concat([chunk for chunk in chunks if len(chunk)] or chunks[:1], ignore_index=True)


class Exports:
    """Each table comes in chunks, of which the first has every column."""

    def __init__(self, workspace: Workspace, pseudonyms: bool = False) -> None:
        self._workspace = workspace
        self.disguised: Callable[[pd.DataFrame], pd.DataFrame] = (
            Pseudonyms(workspace).apply if pseudonyms else lambda rows: rows
        )

    def chunks(self, table: str) -> Chunks:
        return map(self.disguised, getattr(self, table)())

    @cached_property
    def results(self) -> Results:
        return Results.workspace(self._workspace.results_path)

    def events(self) -> Chunks:
        def rows(courses: Courses) -> pd.DataFrame:
            events = courses.events[lookup(courses.listed, courses.events["student"])]
            return events.assign(
                time=_as_text(events["time"]),
                learner=courses.students["learner"].array.take(events["student"]),
                action=events["action"].astype("str"),
                object=events["object_id"].astype("str"),
            )

        return self._from_store(rows, ["learner", "time", "action", "object", "clicks", "stay"])

    def features(self) -> Chunks:
        def rows(courses: Courses) -> pd.DataFrame:
            rows = courses.students[["course", "learner"]][courses.listed]
            for part, features in (("styles", behaviour_features), ("risk", risk_features)):
                some = courses.taking_part_in(part)
                rows = rows.merge(some.students[["course", "learner"]].join(features(some)), "left")
            return rows

        return self._from_store(rows, ["learner", *FEATURE_NAMES, *RISK_FEATURES])

    def outcomes(self) -> Chunks:
        def rows(courses: Courses) -> pd.DataFrame:
            students = courses.students.join(courses.outcomes.students.drop(columns="completed"))
            return students[courses.listed | students["passed"].notna()]

        return self._from_store(rows, ["learner", "passed", "grade", "grade_max"])

    def work(self) -> Chunks:
        def rows(courses: Courses) -> pd.DataFrame:
            work = courses.work_now[lookup(courses.listed, courses.work_now["student"])]
            return work.assign(
                learner=courses.students["learner"].array.take(work["student"].to_numpy()),
                object=courses.objects["id"].array.take(work["object"].to_numpy()),
                state=work["state"].astype("str"),
                deadline=_as_text(work["due"]),
                handed_in=_as_text(work["last_handed_in"].where(work["done"])),
                mark=(100 * work["score"]).round(5),
            )

        return self._from_store(rows, ["learner", "object", "state", "deadline", "handed_in", "mark"])

    def activities(self) -> Chunks:
        def rows(courses: Courses) -> pd.DataFrame:
            opened, work = (
                some[lookup(courses.listed, some["student"])] for some in (has_opened(courses), courses.work_now)
            )
            objects, pieces = courses.objects[courses.objects["deleted"] != 1], courses.work.pieces
            done = work["object"][among(work["state"], *DONE)].value_counts().reindex(pieces.index, fill_value=0)
            can_be_opened = activities(courses).index.intersection(courses.objects.index[shows_openings(courses)])
            return objects.assign(
                object=objects["id"],
                opened=opened.groupby("object")["opened"].sum().reindex(can_be_opened, fill_value=0).astype("Int64"),
                handed_in=done.astype("Int64").mask(pieces["offline"] & (done == 0)),
                mean_mark=(100 * work.groupby("object")["score"].mean()).round(5),
            )

        return self._from_store(rows, ["object", "title", "opened", "handed_in", "mean_mark"])

    def styles(self) -> Chunks:
        rows = self.results.frame("style", only=["course", "learner", "dimension", "score", "confidence", "source"])
        scores = rows.pivot(index=["course", "learner"], columns="dimension", values="score").reindex(
            columns=DIMENSIONS
        )
        bits = ["".join(row) for row in np.where(scores > 0, "1", "0")]
        types = pd.Series(bits, index=scores.index, name="type", dtype="str").where(scores.notna().all(axis=1))
        rows = rows.join(types, on=["course", "learner"])
        heads = self.results.rows("course", only=["course", "nochoice"])
        lacking = [(head["course"], dimension) for head in heads for dimension in head["nochoice"] or ()]
        findings = {
            "leaning": rows["score"].abs() >= STRENGTHS["moderate"],
            "balanced": rows["score"].notna(),
            "no_choice": pd.MultiIndex.from_frame(rows[["course", "dimension"]]).isin(lacking),
        }
        rows["finding"] = pd.array(np.select(list(findings.values()), list(findings), "no_evidence"), "str")
        yield rows[["course", "learner", "dimension", "score", "confidence", "source", "type", "finding"]]

    def risk(self) -> Chunks:
        rows = self.results.frame("risk").rename(columns={"gradelow": "grade_low", "gradehigh": "grade_high"})
        rows["reasons"] = [" | ".join(map(risk_reason, reasons or ())) for reasons in rows["reasons"]]
        named = ["course", "learner", "score", "probability", "band", "reasons", "model"]
        yield rows[[*named, "trend", "grade", "grade_low", "grade_high"]]

    def risk_history(self) -> Chunks:
        columns = ["course", "learner", "day", "score", "probability", "band", "model"]
        yield pd.DataFrame(columns=columns)
        enrolments = self._workspace.store().frame("enrolments")
        withheld = enrolments["learner"][enrolments["withheld"] == 1].unique()
        for course in self.results.rows("course"):
            # History is kept while warnings are off, or consent is awaited, but nobody is to see it.
            if "risk" in (course["switchedoff"] or ()):
                continue
            rows = self.results.frame("riskday", course["course"]).sort_values(["learner", "day"])
            rows = rows[~rows["learner"].isin(withheld)]
            # From midday, in case an earlier run's day began in another zone.
            zone = self._last_run.get("timezone") or course["timezone"]
            midday = pd.to_datetime(rows["day"] + DAY // 2, unit="s", utc=True).dt.tz_convert(zone)
            yield rows.assign(day=midday.dt.strftime("%Y-%m-%d"))[columns]

    def objects(self) -> Chunks:
        rows = self.results.frame("object")
        rows["kinds"] = [" ".join(kinds or ()) for kinds in rows["kinds"]]
        yield rows[["course", "object", "title", *MATERIAL_POLES, "module", "section", "position", "kinds"]]

    def recommendations(self) -> Chunks:
        rows = self.results.frame("suggestion")
        titles: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.results.rows("object", only=["course", "object", "title"]):
            titles[row["course"]][row["object"]] = row["title"]
        rows["reason"] = [
            suggestion_reason(row.reason, row.details or {}, titles[row.course]) for row in rows.itertuples()
        ]
        yield rows[["course", "learner", "rank", "object", "reason"]]

    def evaluations(self) -> Chunks:
        yield self.results.frame("evaluation")[["task", "model", "target", "metric", "value", "n"]]

    def _from_store(self, rows: Callable[[Courses], pd.DataFrame], columns: list[str]) -> Chunks:
        """Each course as the last run saw it."""
        yield pd.DataFrame(columns=["course", *columns])
        store, visit_gap = self._workspace.store(), 60 * self._last_run.get("visit_gap", 30)
        as_of = {row["course"]: row["asof"] for row in self.results.rows("course")}
        for part in parts_of(store, [course for course in store.course_ids() if course in as_of]):
            try:
                with Courses.from_store(store, part, [as_of[course] for course in part], visit_gap) as courses:
                    found, ids = rows(courses), courses.info["id"].array
            except DamagedStoreError:
                if store.is_outdated():
                    raise InputError(f"{self._workspace.path}: a run changed it meanwhile; export again") from None
                raise
            yield found.assign(course=ids.take(found["course"]))[["course", *columns]]

    @cached_property
    def _last_run(self) -> dict[str, Any]:
        """The summary of the last run that published anything."""
        runs = [run["summary"] for run in self.results.rows("run") if run["status"] in ("ok", "partial")]
        return runs[-1] if runs else {}


def _as_text(times: pd.Series) -> pd.Series:
    spelt = pa.array(times.fillna(0).to_numpy(int), pa.timestamp("s"), mask=times.isna().to_numpy()).cast(pa.string())
    return pd.Series(pd.array(spelt, "str"), times.index).str.replace(" ", "T") + "Z"
