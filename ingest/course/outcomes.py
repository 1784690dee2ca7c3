"""Whether each student passed, judged on what was expected of them."""

import numpy as np
import pandas as pd

from studylens.ingest.course.assessment import USUAL_PASS, final_scores
from studylens.ingest.course.calendar import EARLY_DAYS
from studylens.ingest.course.gradebook import totals
from studylens.ingest.course.records import Records
from studylens.ingest.course.work import Work
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import DAY, Basis

_ROUNDING = 1e-6


class Outcomes:
    students: pd.DataFrame
    """For each student: `grade`, `grade_max` and `passed`, unknown until the term has finished; and `completed`."""
    courses: pd.DataFrame
    """For each course: `pass_share` and its `pass_source`, and whether results are `awaited`."""
    awaited: pd.Series
    """For each student: whether their result waits for marks, of the whole class or their own."""

    def __init__(self, courses: Records, work: Work, assessment: pd.DataFrame, terms: pd.DataFrame) -> None:
        info, students = courses.info, courses.students
        stated = courses.recorded("outcomes").query("student >= 0").set_index("student")
        stated = stated[["grade", "grade_max", "passed", "basis"]].reindex(students.index)
        has_gradebook = courses.per_course(courses.stored["categories"]) > 0
        from_gradebook = courses.of_their_course(has_gradebook) & (stated["basis"] != Basis.STATED)
        completed = students["completed"].where(students["completed"].between(students["since"], students["as_of"]))
        awaited = has_gradebook & (courses.per_course(assessment, assessment["awaited"]) > 0)

        whole = _whole_course(courses)
        rules = students[["course"]].join(info[["chosen_pass", "pass_mark", "pass_share"]].join(whole), on="course")
        marks = _marks(courses, work, assessment, completed.notna())
        judged = _judged(marks, courses, rules, stated)
        passes = judged["share"] >= judged["pass_share"] - _ROUNDING
        from_marks = judged[["grade", "grade_max"]].assign(passed=passes.astype(float).where(judged["share"].notna()))
        results = from_marks.where(from_gradebook, stated[from_marks.columns], axis=0)
        is_known = courses.of_their_course(_results_are_final(courses, terms))
        is_known = is_known & ~(courses.of_their_course(awaited) & from_gradebook & (stated["basis"] != Basis.TYPED))
        shown = results.where(is_known | completed.notna(), axis=0)
        # Completing a course is a pass unless a grade says otherwise, which a total can do only once it is final.
        passed = shown["passed"].where(is_known).mask(completed.notna() & (results["passed"] != 0), 1)
        self.students = shown.assign(passed=passed, completed=completed)
        marks_to_come = courses.of_their_course(awaited) | (courses.per_student(marks, marks["pending"]) > 0)
        self.awaited = passed.isna() & marks_to_come & courses.of_their_course(terms["finished"])

        sources = {"teacher": info["chosen_pass"].notna(), "gradebook": info["pass_mark"].notna()}
        # A Moodle course has no gradebook until someone first needs it, but its pass mark is known before that.
        has_bar = has_gradebook | info["pass_share"].notna()
        usual_bar = judged["pass_share"].groupby(students["course"]).median().reindex(info.index)
        usual_bar = usual_bar.fillna(_pass_shares(info.join(whole), np.nan))
        self.courses = pd.DataFrame(
            {
                "pass_share": usual_bar.where(has_bar),
                "pass_source": np.select([~has_bar, *sources.values()], ["sheet", *sources], "assumed"),
                "awaited": awaited & terms["finished"],
            }
        )


def _results_are_final(courses: Records, terms: pd.DataFrame) -> pd.Series:
    """A course with no end date cannot say when its grade sheet was made, so the sheet counts from its last event."""
    info = courses.info
    sheet_is_final = (info["source"] != "moodle") & info["end"].isna() & (info["ongoing"] != 1)
    last_event = courses.stored["events"].groupby("course")["time"].last().reindex(info.index)
    return ~info["reset_later"] & (terms["finished"] | (sheet_is_final & ~(last_event > info["as_of"])))


def _whole_course(courses: Records) -> pd.DataFrame:
    """By course: the `method`, `lowest` and `points` of its gradebook's top category."""
    categories = courses.stored["categories"]
    whole = categories[categories["category"].isna()].drop_duplicates("course").set_index("course")
    return whole[["method", "lowest", "points"]].reindex(courses.info.index)


def _marks(courses: Records, work: Work, assessment: pd.DataFrame, has_completed: pd.Series) -> pd.DataFrame:
    """Each student's `score` for each item of the gradebook, which is 0 unless it is `marked`.

    Of what was `set_for_them`, the `expected` is what they were not let off. A `pending` mark is weighty, and to come.
    """
    facts, objects = work.facts, courses.objects
    student, item, now = facts["student"], facts["object"].to_numpy(), lookup(courses.info["as_of"], facts["course"])
    kinds = assessment[["counts", "common", "main", "weighty"]].reindex(objects.index, fill_value=False)
    counts, common, main, weighty = (lookup(kinds[name], item) for name in kinds)
    score = final_scores(courses, work)
    marked = score.notna()
    # What most of the class went on to is expected of those whom marks kept out too, unless they had work instead.
    unmet, fell_short = facts["opens"] == np.inf, facts["fell_short"]
    is_theirs = (facts["theirs_from"] <= now) & ~unmet & ~facts["needs_no_resit"]
    is_own_work = is_theirs & marked & ~common & lookup(objects["restricted"] == 1, item)
    had_other_work = lookup(courses.per_student(facts, is_own_work) > 0, student)
    is_theirs |= common & np.where(fell_short, main, unmet) & ~had_other_work
    set_for_them = counts & (marked | is_theirs)
    # The teacher's own criteria speak for whoever completed the course.
    let_off = facts["excused"] | lookup(has_completed, student)
    is_left_over = facts["due"] < lookup(courses.info["start"], facts["course"]) - EARLY_DAYS * DAY
    let_off |= (facts["due"] < lookup(courses.joined, student)) & ~is_left_over
    is_handed_in = facts["handed_in"].notna() & facts["withdrawn"].isna()
    not_skipped = is_handed_in | ((facts["due"] > now) & (facts["due"] > lookup(objects["due"], item)))
    has_a_mark = lookup(courses.per_student(facts, marked) > 0, student)
    rows = facts[["course", "student"]].assign(
        **{name: lookup(objects[name], item) for name in ("points", "coefficient", "extra_credit")},
        category=objects["category"].array.take(item),
        score=score.fillna(0),
        marked=marked,
        set_for_them=set_for_them,
        expected=set_for_them & has_a_mark & (marked | ~(let_off | not_skipped)),
        pending=set_for_them & weighty & not_skipped & ~marked & ~let_off,
    )
    return rows[rows["category"].notna()]


def _judged(marks: pd.DataFrame, courses: Records, rules: pd.DataFrame, stated: pd.DataFrame) -> pd.DataFrame:
    """For each student of a course with a gradebook: their `share` of the total, as a grade too, and what passes."""
    nothing = pd.DataFrame(np.nan, rules.index, ["score", "points"])

    def total(chosen: pd.Series, students: pd.Series | None = None) -> pd.DataFrame:
        chosen = chosen.to_numpy() & (True if students is None else lookup(students, marks["student"]))
        if not chosen.any():
            return nothing
        return totals(marks[chosen], courses.stored["categories"]).reindex(rules.index)

    def have(chosen: pd.Series) -> pd.Series:
        return courses.per_student(marks, chosen) > 0

    marked, expected, pending = marks["marked"], marks["expected"], marks["pending"]
    counted = expected | (marked & (marks["extra_credit"] == 1))
    # Work beyond what was expected can raise a student's result, but never lowers it.
    plain, with_extras = total(counted), total(expected | marked, have(marked & ~counted))
    best = plain.mask(with_extras["score"] > plain["score"].fillna(-1), with_extras, axis=0)
    is_fixed = stated["basis"].isin([Basis.TYPED, Basis.FORMULA]) | (best["score"].isna() & stated["grade"].notna())
    lowest = rules["lowest"].fillna(0)
    grade_max = (lowest + best["points"]).mask(is_fixed, stated["grade_max"])
    grade = (lowest + best["score"] * best["points"]).round(5).mask(is_fixed, stated["grade"])

    # A gradebook that adds up points has its pass mark in points too: out of what was set, excused or not.
    in_points = (rules["method"] == "sum") & rules["pass_mark"].notna() & rules["chosen_pass"].isna()
    were_let_off = in_points & have(marks["set_for_them"] & ~expected)
    out_of = total(marks["set_for_them"], were_let_off)["points"].fillna(plain["points"])
    pass_share = _pass_shares(rules, out_of.where(in_points & ~is_fixed))

    # With a weighty mark to come, a student has a result only if they pass whatever it is.
    is_waiting = have(pending) & (stated["basis"] != Basis.TYPED)
    at_worst = total(counted | pending, is_waiting)["score"]
    share = ratio(grade - lowest, grade_max - lowest).mask(is_waiting & ~(at_worst >= pass_share - _ROUNDING))
    has_the_points = in_points & (stated["grade"] >= rules["pass_mark"])
    share = share.mask(has_the_points, np.fmax(share, pass_share))
    return pd.DataFrame({"share": share, "grade": grade, "grade_max": grade_max, "pass_share": pass_share})


def _pass_shares(rules: pd.DataFrame, out_of: pd.Series | float) -> pd.Series:
    """The teacher's word, else the gradebook's pass mark, else the site's share."""
    points = rules["pass_mark"] - rules["lowest"]
    from_gradebook = ratio(points, np.where(points <= out_of, out_of, rules["points"]))
    return rules["chosen_pass"].fillna(from_gradebook).fillna(rules["pass_share"]).fillna(USUAL_PASS)
