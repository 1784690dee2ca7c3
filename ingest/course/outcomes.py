"""Whether each student passed, judged on what was expected of them."""

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import final_scores
from studylens.ingest.course.gradebook import totals
from studylens.ingest.course.records import Records
from studylens.ingest.course.work import Work
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import Basis

USUAL_PASS = 0.5
_ROUNDING = 1e-6


class Outcomes:
    students: pd.DataFrame
    """For each student: `grade`, `grade_max` and `passed`, unknown until the term has finished; and `completed`."""
    courses: pd.DataFrame
    """For each course: `pass_share` and its `pass_source`, and whether results are `awaited`."""

    def __init__(self, courses: Records, work: Work, assessment: pd.DataFrame, terms: pd.DataFrame) -> None:
        info, students = courses.info, courses.students
        stated = courses.recorded("outcomes").query("student >= 0").set_index("student")
        stated = stated[["grade", "grade_max", "passed", "basis"]].reindex(students.index)
        has_gradebook = courses.per_course(courses.stored["categories"]) > 0
        from_gradebook = courses.of_their_course(has_gradebook) & (stated["basis"] != Basis.STATED)
        completed = students["completed"].where(students["completed"].between(students["since"], students["as_of"]))
        awaited = has_gradebook & (courses.per_course(assessment, assessment["awaited"]) > 0)

        judged = _judged(courses, work, assessment, stated, completed.notna())
        passes = judged["share"] >= judged["pass_share"] - _ROUNDING
        from_marks = judged[["grade", "grade_max"]].assign(passed=passes.astype(float).where(judged["share"].notna()))
        results = from_marks.where(from_gradebook, stated[from_marks.columns], axis=0)
        is_known = courses.of_their_course(_results_are_final(courses, terms))
        is_known = is_known & ~(courses.of_their_course(awaited) & from_gradebook & (stated["basis"] != Basis.TYPED))
        shown = results.where(is_known | completed.notna(), axis=0)
        # Completing a course is a pass unless a grade says otherwise, which a total can do only once it is final.
        passed = shown["passed"].where(is_known).mask(completed.notna() & (results["passed"] != 0), 1)
        self.students = shown.assign(passed=passed, completed=completed)

        sources = {"teacher": info["chosen_pass"].notna(), "gradebook": info["pass_mark"].notna()}
        usual_bar = judged["pass_share"].groupby(students["course"]).median().reindex(info.index)
        self.courses = pd.DataFrame(
            {
                "pass_share": usual_bar.fillna(_pass_shares(courses, info.index.to_series(), np.nan)).where(
                    has_gradebook
                ),
                "pass_source": np.select([~has_gradebook, *sources.values()], ["sheet", *sources], "assumed"),
                "awaited": awaited & terms["finished"],
            }
        )


def _results_are_final(courses: Records, terms: pd.DataFrame) -> pd.Series:
    """A course with no end date cannot say when its grade sheet was made, so the sheet counts from its last event."""
    info = courses.info
    sheet_is_final = (info["source"] != "moodle") & info["end"].isna() & (info["ongoing"] != 1)
    last_event = courses.stored["events"].groupby("course")["time"].last().reindex(info.index)
    return ~info["reset_later"] & (terms["finished"] | (sheet_is_final & ~(last_event > info["as_of"])))


def _judged(
    courses: Records, work: Work, assessment: pd.DataFrame, stated: pd.DataFrame, has_completed: pd.Series
) -> pd.DataFrame:
    """For each student of a course with a gradebook: their `share` of the total, as a grade too, and what passes."""
    students, facts, categories = courses.students, work.facts, courses.stored["categories"]
    rows = facts[["course", "student"]].assign(score=final_scores(courses, work))
    rows = rows.assign(
        **{name: lookup(courses.objects[name], facts["object"]) for name in ("points", "coefficient", "extra_credit")}
    )
    rows["category"] = courses.objects["category"].array.take(facts["object"].to_numpy())
    marked = rows["score"].notna()
    counts = lookup(assessment["counts"].reindex(courses.objects.index, fill_value=False), facts["object"])
    set_for_them = counts & (marked | (facts["theirs_from"] <= lookup(courses.info["as_of"], facts["course"])))
    let_off = facts["excused"] | (facts["due"] < lookup(courses.joined, facts["student"])) | (facts["opens"] == np.inf)
    # A piece that was handed in and has no mark was not skipped. The teacher's own criteria speak for who completed.
    let_off |= (facts["handed_in"].notna() & facts["withdrawn"].isna()) | lookup(has_completed, facts["student"])
    expected = set_for_them & (marked | ~let_off) & (lookup(courses.per_student(facts, marked), facts["student"]) > 0)
    rows = rows.fillna({"score": 0})

    def total(chosen: pd.Series) -> pd.DataFrame:
        return totals(rows[chosen & rows["category"].notna()], categories).reindex(students.index)

    # Work beyond what was expected can raise a student's result, but never lowers it.
    best = total(expected | (marked & (rows["extra_credit"] == 1)))
    if (marked & ~expected).any():
        with_extras = total(expected | marked)
        best = best.where(best["score"] >= with_extras["score"].fillna(0), with_extras, axis=0)
    whole = (
        categories[categories["category"].isna()]
        .drop_duplicates("course")
        .set_index("course")
        .reindex(courses.info.index)
    )
    whole = students[["course"]].join(whole[["method", "lowest"]], on="course")
    lowest, is_fixed = (
        whole["lowest"].fillna(0),
        stated["basis"].isin([Basis.TYPED, Basis.FORMULA]) | (best["score"].isna() & stated["grade"].notna()),
    )
    grade_max = (lowest + best["points"]).mask(is_fixed, stated["grade_max"])
    grade = (lowest + best["score"] * best["points"]).round(5).mask(is_fixed, stated["grade"])
    # A gradebook that adds up points has its pass mark in points too: out of what was set, excused or not.
    out_of = courses.per_student(facts, rows["points"].fillna(0) * set_for_them).where(
        (whole["method"] == "sum") & ~is_fixed
    )
    pass_share = _pass_shares(courses, students["course"], out_of)
    share = ratio(grade - lowest, grade_max - lowest)
    has_the_points = (whole["method"] == "sum") & (
        stated["grade"] >= courses.of_their_course(courses.info["pass_mark"])
    )
    has_the_points &= courses.of_their_course(courses.info["chosen_pass"].isna())
    return pd.DataFrame(
        {
            "share": share.mask(has_the_points, np.fmax(share, pass_share)),
            "grade": grade,
            "grade_max": grade_max,
            "pass_share": pass_share,
        }
    )


def _pass_shares(courses: Records, course: pd.Series, out_of: pd.Series | float) -> pd.Series:
    """The teacher's word, else the gradebook's pass mark, else the site's share."""
    categories = courses.stored["categories"]
    whole = categories[categories["category"].isna()].drop_duplicates("course").set_index("course")
    rows = (
        course.to_frame("course")
        .join(courses.info[["chosen_pass", "pass_mark", "pass_share"]], on="course")
        .join(whole[["lowest", "points"]], on="course")
    )
    points = rows["pass_mark"] - rows["lowest"]
    from_gradebook = ratio(points, np.where(points < out_of, out_of, rows["points"]))
    return rows["chosen_pass"].fillna(from_gradebook).fillna(rows["pass_share"]).fillna(USUAL_PASS)
