"""The work that is done course by course: one pure function, which can as well run on another machine."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from studylens.ingest.columns import Coded, Rows, texts
from studylens.ingest.course.courses import Course
from studylens.ingest.course.dates import WEEK
from studylens.ingest.course.days import local_date, midnights
from studylens.ingest.features.risk.snapshots import describe_run
from studylens.ingest.features.styles.catalogue import behaviour_features
from studylens.ingest.store.bundle import course_from
from studylens.jobs.pipeline.extracts import as_tables
from studylens.jobs.pipeline.steps.suggest.extract import describe_study

_MOST_WEEKS = 1040


@dataclass(frozen=True)
class Description:
    tables: dict[str, bytes]
    """Each as an Arrow stream."""
    lasts: bool
    """It holds for any later time too, as long as the stored course does not change."""


def describe(bundle: Mapping[str, bytes], as_of: int, visit_gap: int) -> Description:
    course = course_from(bundle, as_of, visit_gap)
    streams = {name: _stream(table) for name, table in describe_course(course).items()}
    return Description(streams, lasts=course.span.finished and not _has_more_to_come(course))


def describe_course(course: Course) -> dict[str, pa.Table]:
    parts = {"course": head(course), "object": _objects(course), **_learners(course)}
    return as_tables(course.id, parts | describe_run(course) | describe_study(course))


def _stream(table: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue().to_pybytes()


def _has_more_to_come(course: Course) -> bool:
    times = (
        rows[name]
        for rows in course.stored.values()
        for name in rows.columns.keys() & {"time", "start", "end", "created"}
    )
    return course.reset != course.info["reset"] or any(
        (column > course.as_of - course.visit_gap).any() for column in times
    )


def head(course: Course) -> Rows:
    span, events = course.span, course.student_events
    if span.start is not None and not span.started:
        state = "upcoming"
    elif not len(course.students):
        state = "empty"
    else:
        state = "finished" if span.finished else "running"
    by_active = np.count_nonzero(course.students["active"].take(events["student"]))
    words = {"name": course.info["name"] or course.id, "timezone": course.timezone, "state": state}
    times = {"timestart": span.start, "timeend": span.end, "timereset": course.reset}
    counts = {
        "students": len(course.students),
        "active": len(course.active),
        "events_used": by_active,
        "events_of_inactive": len(events) - by_active,
        "events_of_others": len(course.events) - len(events),
        "events_out_of_time": len(course.stored["events"]) - len(course.events),
    }
    return Rows(
        {name: texts(word) for name, word in words.items()}
        | {name: np.array([time], float) for name, time in times.items()}
        | {name: np.array([count]) for name, count in counts.items()}
    )


def _objects(course: Course) -> Rows:
    objects = course.objects.where(~course.objects["module"].among("grade_item"))
    return objects.only("object", "title", "module", "section", "position", "available").assign(
        sectiontitle=objects["section_title"],
        kinds=Coded.of(pa.array([sorted(kinds) for kinds in objects["kinds"]], pa.list_(pa.string()))),
        kindsource=objects["kind_source"],
    )


def _learners(course: Course) -> dict[str, Rows]:
    students, events = course.students, course.student_events
    total = np.bincount(events["student"], events["clicks"], minlength=len(students)).astype(int)
    last_seen = np.full(len(students), np.nan)
    last_seen[events["student"]] = events["time"]  # events are in time order, so each student's last is written last
    learner = students.only("learner", "name", "groups").assign(
        lastseen=last_seen,
        events=total,
        activedays=_active_days(course),
        passed=course.outcomes["passed"],
        weekly=_weekly(course),
    )
    features = behaviour_features(course).assign(active=students["active"], events=total)
    return {"learner": learner.where(students["active"]), "features": features}


def _active_days(course: Course) -> np.ndarray:
    time, student, size = course.student_events["time"], course.student_events["student"], len(course.students)
    if not len(time):
        return np.zeros(size, int)
    days = midnights(*(local_date(end, course.timezone) for end in time[[0, -1]]), course.timezone)
    events_by_day = np.diff(np.unique(time.searchsorted(days)))
    came = np.zeros((len(events_by_day), size), bool)
    came[np.repeat(np.arange(len(came)), events_by_day), student] = True
    return came.sum(axis=0)


def _weekly(course: Course) -> Coded:
    span, events, size = course.span, course.student_events, len(course.students)
    weeks, clicks = 0, np.zeros(0, int)
    if span.start is not None and span.started:
        end = span.end if span.finished and span.end is not None else course.as_of
        weeks = int(np.clip((end - span.start) // WEEK + 1, 1, _MOST_WEEKS))
        bounds = events["time"].searchsorted(np.ceil(span.start + WEEK * np.arange(weeks + 1)).astype(np.int64))
        inside, week = slice(bounds[0], bounds[-1]), np.repeat(np.arange(weeks), np.diff(bounds))
        clicks = np.bincount(events["student"][inside] * weeks + week, events["clicks"][inside], size * weeks)
    return Coded.of(pa.ListArray.from_arrays(weeks * np.arange(size + 1), clicks.astype(int)))
