"""A course's class as it stood on chosen days, and how each student fared."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from studylens.ingest.course.calendar import in_class
from studylens.ingest.course.courses import Courses
from studylens.ingest.course.dates import LULL
from studylens.ingest.course.fates import fates
from studylens.ingest.features.risk.catalogue import features_at
from studylens.ingest.frames import lookup
from studylens.ingest.tables import DAY

CHECKPOINTS = (2, *(7 * week - 1 for week in (1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33, 42, 52, 78, 104, 156)))
"""The days on which every term is recorded. They thin out because, later on, a week changes less."""
_LAST_LOOK = 0.95
_BEGUN_SHARE, _BEGUN_STUDENTS = 0.2, 20


def describe_terms(courses: Courses, more_days: Collection[int] = ()) -> dict[str, pd.DataFrame]:
    """The tables `risk_term` (a row for each course), `risk_student` and `risk_snapshot`."""
    info, terms, calendar, students = courses.info, courses.terms, courses.calendar, fates(courses)
    days = _chosen_days(courses, more_days)
    snapshots = calendar.snapshots(days)
    features, enrolled = features_at(courses, snapshots), snapshots["enrolled"]
    # A class of which hardly anyone has come says nothing about the rest: it has not begun, or its log has been pruned.
    came = in_class(enrolled & (features["active_days"] > 0), snapshots)
    wanted = enrolled & (came >= np.minimum(_BEGUN_SHARE * in_class(enrolled, snapshots), _BEGUN_STUDENTS))
    wanted &= ~(lookup(courses.outcomes.students["completed"], snapshots["student"]) <= snapshots["time"])
    rows = snapshots[wanted].join(days[["reported", "learnt", "days_ago"]], on="moment")
    rows = rows.join(students[["learner", "failed", "grade"]], on="student").join(terms[["start", "end"]], on="course")
    first_event = courses.events.groupby("course")["time"].first().reindex(info.index).astype(float).fillna(np.inf)
    # A log that has been cut is still whole for those who joined since.
    is_logged = courses.of_their_course(courses.whole_log) | (courses.joined >= courses.of_their_course(first_event))
    start = rows["start"] + DAY * calendar.teaching_days.break_days(rows["course"], rows["day"])
    rows = rows.assign(
        student=lookup(students.groupby("course").cumcount(), rows["student"]),
        time=rows["time"].astype(float),
        whole_log=lookup(is_logged, rows["student"]),
        progress=((rows["time"] + 1 - start) / (rows["end"] - start).clip(lower=DAY)).clip(upper=1),
    )
    end = terms["end"].where(terms["finished"])
    facts = {
        "course": info.index,
        "start": np.maximum(terms["start"], info["since"]),
        "end": end,
        # An end that is read from the log can be known only after the lull that shows it.
        "finished": end + LULL * (terms["end_source"] == "class_gone"),
        "first_event": first_event,
        "withheld": courses.withheld,
        "family": info["name"].map(family),
    }
    rows = rows.drop(columns=["moment", "enrolled", "start", "end"])
    return {
        "risk_term": pd.DataFrame(facts),
        "risk_student": students,
        "risk_snapshot": pd.concat([features.astype(np.float32)[wanted], rows], axis=1),
    }


def _chosen_days(courses: Courses, more_days: Collection[int]) -> pd.DataFrame:
    """The days that other courses may see (`reported`), that training uses (`learnt`), or that are scored tonight."""
    terms, calendar, chosen = courses.terms, courses.calendar, []
    for course in terms.index[terms["started"]]:
        today = int(calendar.today[course])
        reported = {day for day in CHECKPOINTS if day < today}
        if terms["finished"][course]:
            # With its early log gone, a term would teach that students who passed never came.
            reported = reported if courses.whole_log[course] else set()
            learnt, scored = reported | ({int(_LAST_LOOK * today)} if courses.whole_log[course] else set()), set()
        else:
            reported, learnt, scored = reported | {today}, set(), {today - 7, today}
        chosen += [
            (course, day, day in reported, day in learnt, today - day if day in scored else np.nan)
            for day in sorted(reported | learnt | scored | set(more_days))
            if 0 <= day <= today
        ]
    types = {"course": int, "day": int, "reported": bool, "learnt": bool, "days_ago": float}
    return pd.DataFrame(chosen, columns=list(types)).astype(types)


def family(name: str) -> str:
    """What terms of one course share: its name without the words that hold a year, as in "Algebra 2025/26"."""
    without_years = re.sub(r"(?<![^\W_])(19|20)\d\d(\s*[/–-]\s*(20)?\d\d\b)?[a-z]?\d?(?![^\W_])", " ", name.casefold())
    words = " ".join(re.findall(r"[^\W_]+", without_years))
    return words or name
