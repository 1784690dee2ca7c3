"""The work that needs courses' own rows: one pure function, which can as well run on another machine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.course.courses import Courses
from studylens.ingest.course.work import MISSING
from studylens.ingest.features.attendance import attendance
from studylens.ingest.features.audiences import audiences
from studylens.ingest.features.checklist import activities, checklist, slots
from studylens.ingest.features.outreach import outreach
from studylens.ingest.features.risk.snapshots import describe_terms
from studylens.ingest.features.work_list import work_list
from studylens.ingest.frames import among, lookup
from studylens.ingest.store.bundle import Bundle
from studylens.jobs.pipeline.extracts import as_tables
from studylens.jobs.pipeline.steps.styles.extract import describe_styles
from studylens.jobs.pipeline.steps.suggest.extract import describe_study
from studylens.jobs.pipeline.steps.suggest.objects import object_records


@dataclass(frozen=True)
class Description:
    tables: dict[str, pa.Table]
    """As `Extracts` has them."""
    lasts: dict[str, bool]
    """By course: whether it holds for any later time too, as long as the stored course does not change."""


def describe(bundles: Sequence[Bundle], as_of: Sequence[int], visit_gap: int) -> Description:
    with Courses.from_bundles(bundles, as_of, visit_gap) as courses:
        lasts = courses.terms["finished"] & ~_has_more_to_come(courses)
        return Description(describe_courses(courses), dict(zip(courses.info["id"], lasts.tolist(), strict=True)))


def describe_courses(courses: Courses) -> dict[str, pa.Table]:
    of_students, of_objects = audiences(courses)
    frames = {
        "course": heads(courses),
        "object": _objects(courses).join(of_objects.rename("audiences")),
        "work": work_list(courses),
        "learner": _learners(courses).join(of_students.rename("audience")),
    }
    if len(courses.stored["contacts"]):
        frames["outreach"] = outreach(courses)
    records = object_records(courses)
    frames |= describe_styles(courses.taking_part_in("styles"), records)
    frames |= describe_terms(courses.taking_part_in("risk"))
    frames |= describe_study(courses.taking_part_in("suggestions"), records)
    return as_tables(courses, frames)


def heads(courses: Courses) -> pd.DataFrame:
    info, terms, students, counts = courses.info, courses.terms, courses.students, courses.event_counts
    results = courses.outcomes.courses
    size, events = courses.per_course(students), courses.per_student(courses.events)
    by_students, by_active = (
        courses.per_course(students, own).astype(int) for own in (events, events * students["active"])
    )
    states = {"upcoming": terms["start"].notna() & ~terms["started"], "empty": size == 0, "finished": terms["finished"]}
    return info[["name", "timezone"]].assign(
        course=info.index,
        state=np.select(list(states.values()), list(states), "running"),
        timestart=terms["start"],
        timeend=terms["end"],
        timereset=info["reset"],
        timechosen=info["chosen_at"],
        startsource=terms["start_source"],
        endsource=terms["end_source"],
        passpercent=(100 * results["pass_share"]).round(5),
        passsource=results["pass_source"],
        awaited=results["awaited"],
        whole_log=courses.whole_log,
        students=size,
        withheld=courses.withheld,
        **{f"{part}_off": courses.is_off(part) for part in ("risk", "styles", "suggestions")},
        active=courses.per_course(students[students["active"]]),
        events_used=by_active,
        events_of_inactive=by_students - by_active,
        events_of_others=counts["known"] - by_students,
        events_out_of_time=counts["stored"] - counts["known"],
    )


def _has_more_to_come(courses: Courses) -> pd.Series:
    settled_by, more = courses.info["as_of"] - courses.visit_gap, courses.info["reset_later"]
    for table, rows in courses.stored.items():
        for name in (
            ()
            if table == "courses"
            else rows.columns.intersection(["time", "start", "end", "created", "completed", "due"])
        ):
            more = more | more.index.isin(
                rows["course"][rows[name].between(lookup(settled_by, rows["course"]), np.inf, inclusive="neither")]
            )
    # Results that are awaited can be settled by time alone.
    return more | courses.outcomes.courses["awaited"]


def _objects(courses: Courses) -> pd.DataFrame:
    objects = activities(courses)
    kinds = pa.array([sorted(kinds) for kinds in objects["kinds"]], pa.list_(pa.string()))
    return objects[["course", "title", "module", "section", "position", "available"]].assign(
        object=objects["id"],
        sectiontitle=objects["section_title"],
        kinds=pd.arrays.ArrowExtensionArray(kinds),
        kindsource=objects["kind_source"],
        slot=slots(objects),
    )


def _learners(courses: Courses) -> pd.DataFrame:
    students, came = courses.students, attendance(courses)
    learner = (
        students[["course", "learner", "name", "groups"]]
        .join([came, checklist(courses)])
        .join(courses.outcomes.students.rename(columns={"grade": "finalgrade", "grade_max": "finalgrademax"}))
    )
    missing = courses.per_student(courses.work_now, among(courses.work_now["state"], *MISSING))
    learner = learner.assign(
        missing=missing.where(courses.of_their_course(courses.work.can_be_missed)),
        active=students["active"],
        awaited=courses.outcomes.awaited,
    )
    return learner[courses.listed]
