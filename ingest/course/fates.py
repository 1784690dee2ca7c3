"""What training learns of each student, and of a term that ends before its time."""

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import final_scores
from studylens.ingest.course.courses import Courses
from studylens.ingest.course.dates import WEEK

_SHORTEST_TERM = 2 * WEEK
_NEARLY_OVER = 0.9
_LEAVING_EARLY = 0.9
"""Enrolments often lapse around the end of a term, which says nothing about the student."""
_WHOLE_COURSE = 0.8
"""Someone with this share of the usual number of marks has taken the whole course."""


def closed(courses: Courses, which: pd.Series) -> Courses:
    """As if these courses had ended with their teaching, for when no more of it will come."""
    terms, info = courses.terms, courses.stored["courses"]
    ends_now = which & ~terms["finished"] & terms["last_taught"].notna()
    return courses.with_info(
        chosen_start=info["chosen_start"].mask(ends_now, terms["start"]),
        chosen_end=info["chosen_end"].mask(ends_now, terms["last_taught"]),
        ongoing=info["ongoing"].mask(ends_now, 0),
    )


def was_cut_short(courses: Courses) -> pd.Series:
    """For terms that end now, before their time: whether too little of them was taught to judge anyone by."""
    terms = courses.terms
    too_early = courses.info["as_of"] - terms["start"] < _NEARLY_OVER * (terms["end"] - terms["start"])
    return ~(terms["last_taught"] - terms["start"] >= _SHORTEST_TERM) | (too_early & ~terms["class_has_gone"])


def fates(courses: Courses) -> pd.DataFrame:
    """What training learns of each student. `left` is when they dropped out.

    `failed` and `grade` (a percentage) are known once most of the class has a result.
    """
    students, results = courses.students, courses.outcomes.students
    term = students[["course"]].join(courses.terms, on="course")

    def in_class(values: pd.Series, how: str) -> pd.Series:
        return values.groupby(students["course"]).transform(how)

    took_part = ~(students["end"] <= term["start"])
    left = students["end"].where(took_part & (students["end"] <= students["as_of"]))
    left = left.mask(left >= term["start"] + _LEAVING_EARLY * (term["end"] - term["start"]))
    is_over = term["finished"] & in_class(took_part, "any")
    passed = results["passed"].where(is_over)
    dropped, has_result = left.notna(), passed.notna()
    # Enrolments of a fixed length lapse for those who pass too.
    lapse_for_all = in_class(dropped, "sum") > 0.5 * in_class(took_part, "sum")
    # A total that is the mean of the marks so far shows a pass for someone who left after one good mark.
    marks = courses.per_student(courses.work.facts, final_scores(courses, courses.work).notna())
    took_whole_course = marks >= _WHOLE_COURSE * in_class(marks.where(~dropped & has_result), "median").fillna(0)
    dropped &= ~((passed == 1) & (lapse_for_all | took_whole_course))
    stayed = ~dropped & took_part & (students["active"] | students["end"].notna())
    is_judged = is_over & (2 * in_class(has_result & stayed, "sum") > in_class(stayed, "sum"))
    # Unenrolling takes the grade away, so for one who left at the very end its absence means nothing.
    ungraded = students["active"] & results["grade"].isna()
    failed = np.select([~took_part | ~is_judged, dropped, has_result, ungraded], [np.nan, 1, 1 - passed, 1], np.nan)
    percentage = 100 * results["grade"] / results["grade_max"].where(results["grade_max"] > 0)
    return students[["course", "learner"]].assign(
        left=left.where(dropped),
        failed=failed,
        grade=percentage.clip(0, 100).where(is_judged & ~dropped),
        has_result=has_result,
    )
