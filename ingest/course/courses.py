"""Some courses as they stood at one moment, with the facts that everything else reads here and decides nowhere else."""

from functools import cached_property

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import assessment
from studylens.ingest.course.calendar import Calendar
from studylens.ingest.course.dates import terms_of
from studylens.ingest.course.outcomes import Outcomes
from studylens.ingest.course.records import Records
from studylens.ingest.course.work import Work
from studylens.ingest.frames import lookup
from studylens.ingest.tables import DAY

_A_WEEK = 7 * DAY


class Courses(Records):
    def is_off(self, part: str) -> pd.Series:
        """For each course: whether risk, styles or suggestions are switched off."""
        return pd.Series([isinstance(off, list) and part in off for off in self.info["off"].tolist()], dtype=bool)

    def taking_part_in(self, part: str) -> "Courses":
        """The same courses, with no students in those where that is switched off."""
        if not (is_off := self.is_off(part)).any():
            return self
        enrolments = self.stored["enrolments"]
        stored = {**self.stored, "enrolments": enrolments[~lookup(is_off, enrolments["course"])]}
        others = Courses(stored, self.info["as_of"], self.visit_gap)
        others.terms = self.terms
        return others

    @cached_property
    def work(self) -> Work:
        """What each student owes."""
        return Work(self)

    @cached_property
    def assessment(self) -> pd.DataFrame:
        """Which work counts towards results, and which marks are still to come."""
        return assessment(self, self.work)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """When each course runs."""
        return terms_of(self, self.assessment)

    @cached_property
    def outcomes(self) -> Outcomes:
        """Who passed."""
        return Outcomes(self, self.work, self.assessment, self.terms)

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self, self.terms)

    @cached_property
    def work_now(self) -> pd.DataFrame:
        """Each student's state for every piece of work, as `Work.at` gives it."""
        now = self.calendar.today_snapshots()
        # Marks keep coming after the end of a term, and whatever has no deadline has fallen due by then.
        is_over = lookup(self.terms["finished"], now["course"])
        now["time"] = np.where(is_over, lookup(self.info["as_of"], now["course"]), now["time"])
        return self.work.at(now, term_is_over=is_over, everything=True)

    @cached_property
    def whole_log(self) -> pd.Series:
        """For each course: whether its log goes back to the start of its term, or has been cut."""
        info, start, facts = self.info, self.terms["start"], self.work.facts
        first = self.events.groupby("course")["time"].first().reindex(info.index)
        handed_in = facts["handed_in"].where(facts["handed_in"] > lookup(start, facts["course"]))
        is_cut = handed_in.groupby(facts["course"]).quantile(0.1).reindex(info.index) < first - DAY
        # A class that came at once when the log begins was there before. Files do not say when theirs does.
        is_cut |= (
            (first < info["log_from"] + _A_WEEK)
            & ~(info["start"] >= info["log_from"] - _A_WEEK)
            & (info["since"] < info["log_from"])
        )
        return ~(is_cut | ((info["source"] != "moodle") & (first > start + 2 * _A_WEEK)))

    @cached_property
    def listed(self) -> pd.Series:
        """The students whom pages and exports show: the active ones, and those whose enrolment lapsed with the term."""
        has_result = self.outcomes.students[["passed", "grade"]].notna().any(axis=1)
        term = self.students[["course"]].join(self.terms, on="course")
        stayed = self.students["end"] >= term["end"]
        return self.students["active"] | (
            term["finished"] & (has_result | (stayed & (self.students["status"] != "left")))
        )
