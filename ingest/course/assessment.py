"""Which work counts towards a course's results, and which marks are still to come."""

import numpy as np
import pandas as pd

from studylens.ingest.course.records import Records
from studylens.ingest.course.work import MARKS_ITSELF, Work
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import DAY

WEIGHTY = 0.2
"""Of a student's total."""
USUAL_PASS = 0.5
_MARKING_RESTS = 28 * DAY
"""By then, offline work that only a few have a mark for was only for them, as a resit is."""
_RATED = ("data", "forum", "glossary")
"""Not every post or entry is meant to get a mark, so one that has none is not waiting for it."""
_FARTHEST_DEADLINE = 365 * DAY


def assessment(courses: Records, work: Work) -> pd.DataFrame:
    """For each piece of work, by its row in `objects`.

    It `counts` for everyone that it was set for if most of them have a mark for it, and is `common` if they are most
    of the class too. The `main` piece outweighs all the rest. A piece is `awaited` while results cannot be known
    without its marks. A `deadline_ahead` may yet bring a silent class back, and so may work that is `untouched`, for
    which this is its share of the total.
    """
    pieces, score = work.pieces, final_scores(courses, work)
    rows, course = _head_counts(courses, work, score.notna()), pieces["course"]
    is_optional, is_demanded = (pieces["optional"] == 1) | (pieces["extra_credit"] == 1), pieces["optional"] == 0
    has_weights = pieces["weight"].notna().groupby(course).transform("any")
    weight = pieces["weight"].where(has_weights, pieces["graded"]).fillna(0) * ~is_optional
    # Work that is split among groups weighs as much for each student as if it were the only one.
    reach = ratio(rows["could"], rows["students"]).fillna(1)
    share = ratio(weight, (weight * reach).groupby(course).transform("sum"))
    # What outweighs all the rest is no resit and no extra, however many skip it.
    is_main = (share.round(6) > 0.5) & (reach > 0.5)
    has_marks, half_marked = rows["marked"] > 0, 2 * rows["marked"] >= rows["could"]
    mostly_marked = (2 * rows["marked"] > rows["could"]) | (is_main & has_marks & half_marked)
    unmarked = (share >= WEIGHTY) & ~mostly_marked & ((rows["could"] > 0) | (rows["students"] == 0))

    is_rated = pieces["module"].isin(_RATED)
    by_hand = unmarked & (pieces["offline"] | is_rated | (pieces["module"] == "assign"))
    if by_hand.any():
        by_hand &= _being_marked_by_hand(courses, work, rows, is_main)
    if (by_hand & has_marks).any():
        by_hand &= ~(has_marks & _only_for_the_failing(courses, work, score, weight * mostly_marked))
    being_marked = (2 * rows["waiting"] > rows["handed_in"]) & (3 * rows["handed_in"] >= rows["could"]) & ~is_rated
    in_doubt = is_main & has_marks & (3 * rows["marked"] >= rows["could"])
    is_ahead = (rows["due_later"] > 0) & pieces["available"] & ~is_optional
    counts = (mostly_marked | (is_demanded & has_marks)) & ~is_optional
    untouched = ~pieces["offline"] & ~is_rated & (rows["was_due"] == 0) & ~has_marks
    return pieces[["course"]].assign(
        counts=counts,
        common=counts & (2 * rows["marked"] > rows["students"]),
        main=is_main,
        weighty=share >= WEIGHTY,
        awaited=by_hand | (unmarked & (being_marked | is_ahead | in_doubt.mask(is_demanded, ~has_marks))),
        deadline_ahead=is_ahead,
        untouched=share.where(untouched, 0).fillna(0),
    )


def final_scores(courses: Records, work: Work) -> pd.Series:
    """For each of `work.facts`: the gradebook's mark, hidden or not, unless it was given later than now."""
    facts = work.facts
    is_known = facts["graded"] <= lookup(courses.info["as_of"], facts["course"])
    return facts["grade"].where(is_known, facts["score"]).mask(facts["excused"])


def _head_counts(courses: Records, work: Work, marked: pd.Series) -> pd.DataFrame:
    """For each piece: how many students stand in each way towards it."""
    facts = work.facts
    now, handed_in = lookup(courses.info["as_of"], facts["course"]), facts["handed_in"].notna()
    begun = marked | handed_in
    owes = ((facts["theirs_from"] <= now) & ~facts["excused"]) | begun
    in_class = lookup(_stayed(courses, facts, begun), facts["student"])
    lies_ahead = facts["due"].fillna(facts["opens"]).between(now + 1, now + _FARTHEST_DEADLINE)
    cases = {
        "students": in_class,
        "could": owes & in_class,
        "marked": marked & in_class,
        "handed_in": handed_in & in_class,
        "waiting": handed_in & ~marked & in_class,
        "due_later": owes & lies_ahead & ~begun,
        "was_due": facts["due"] <= now,
    }
    return pd.DataFrame(cases).groupby(facts["object"]).sum().reindex(work.pieces.index, fill_value=0)


def _being_marked_by_hand(courses: Records, work: Work, rows: pd.DataFrame, is_main: pd.Series) -> pd.Series:
    """Work that shows nothing until a teacher marks it. An assignment may be sat on paper, whatever its settings."""
    pieces, facts = work.pieces, work.facts
    graded = facts["graded"].where(facts["graded"] <= lookup(courses.info["as_of"], facts["course"]))
    last_mark = np.fmax(facts["marked"], graded).groupby(facts["object"]).max().reindex(pieces.index)
    lately = lookup(courses.info["as_of"], pieces["course"]) - _MARKING_RESTS
    is_assignment, on_offer = pieces["module"] == "assign", pieces["available"] | pieces["marks_only"]
    offline = (pieces["offline"] & ~pieces["module"].isin([*MARKS_ITSELF, "hvp"])) | pieces["module"].isin(_RATED)
    on_paper = is_assignment & (rows["marked"] > 2 * rows["handed_in"])
    under_way = (offline | on_paper) & (last_mark >= lately)
    # An exam that has yet to be marked looks just like a resit that nobody needed, so only time tells them apart.
    last_came = courses.seen["last"].groupby(courses.students["course"]).median()
    is_recent = pieces["due"].fillna(pieces["course"].map(last_came)) >= lately
    is_likely = np.where(is_main, on_offer | is_recent, on_offer & is_recent)
    may_be_an_exam = is_assignment & (rows["handed_in"] == 0) & is_likely
    return under_way | (last_mark.isna() & ((offline & on_offer) | may_be_an_exam))


def _only_for_the_failing(courses: Records, work: Work, score: pd.Series, weight: pd.Series) -> pd.Series:
    """For each piece: whether all who have a mark for it were failing on the weighted work, as with a resit."""
    facts = work.facts
    weights = facts["object"].map(weight).where(score.notna(), 0)
    standing = ratio(courses.per_student(facts, weights * score.fillna(0)), courses.per_student(facts, weights))
    by_another = score.notna() & ~lookup(standing < USUAL_PASS, facts["student"])
    return pd.Series(~work.pieces.index.isin(facts["object"][by_another]), work.pieces.index)


def _stayed(courses: Records, facts: pd.DataFrame, begun: pd.Series) -> pd.Series:
    """Those with a mark or a hand-in, less any who were last seen in the first half of the teaching."""
    took_part = courses.per_student(facts, begun) > 0
    seen = courses.seen.where(took_part).groupby(courses.students["course"])
    halfway = (seen["first"].transform("median") + seen["last"].transform("quantile", 0.8)) / 2
    return took_part & ~(courses.seen["last"] < halfway)
