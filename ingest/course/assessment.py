"""Which work counts towards a course's results, and which marks are still to come."""

import numpy as np
import pandas as pd

from studylens.ingest.course.records import Records
from studylens.ingest.course.work import Work
from studylens.ingest.frames import lookup, ratio
from studylens.ingest.tables import DAY

WEIGHTY = 0.2
"""Of a student's total."""
_MARKS_ITSELF = ("h5pactivity", "hvp", "lesson", "scorm")
_MARKING_RESTS = 28 * DAY
"""By then, offline work that only a few have a mark for was only for them, as a resit is."""
_FARTHEST_DEADLINE = 365 * DAY


def assessment(courses: Records, work: Work) -> pd.DataFrame:
    """For each piece of work, by its row in `objects`.

    It `counts` for everyone if most of the class has a mark for it. It is `awaited` while results cannot be known
    without its marks. A `deadline_ahead` may yet bring a silent class back, and so may work that is `untouched`, for
    which this is its share of the total.
    """
    pieces, facts = work.pieces, work.facts
    now = lookup(courses.info["as_of"], facts["course"])
    score = final_scores(courses, work)
    marked, handed_in = score.notna(), facts["handed_in"].notna()
    owes = ((facts["theirs_from"] <= now) & ~facts["excused"]) | marked | handed_in
    in_class = lookup(_stayed(courses, facts, marked), facts["student"])
    counts = pd.DataFrame(
        {
            "students": in_class,
            "could": owes & in_class,
            "marked": marked & in_class,
            "handed_in": handed_in & in_class,
            "waiting": handed_in & ~marked & in_class,
            "due_later": owes
            & facts["due"].where(facts["due"].notna(), facts["opens"]).between(now + 1, now + _FARTHEST_DEADLINE)
            & ~marked
            & ~handed_in,
            "was_due": facts["due"] <= now,
        }
    )
    rows = counts.groupby(facts["object"]).sum().reindex(pieces.index, fill_value=0)
    last_mark = np.fmax(facts["marked"], facts["graded"].where(facts["graded"] <= now)).groupby(facts["object"]).max()
    is_optional, is_demanded = (pieces["optional"] == 1) | (pieces["extra_credit"] == 1), pieces["optional"] == 0
    # Work that is split among groups weighs as much for each student as if it were the only one.
    has_weights = pieces["weight"].notna().groupby(pieces["course"]).transform("any")
    weight = pieces["weight"].where(has_weights, pieces["graded"]).fillna(0) * ~is_optional
    share = ratio(
        weight, (weight * ratio(rows["could"], rows["students"]).fillna(1)).groupby(pieces["course"]).transform("sum")
    )
    weighty = share >= WEIGHTY
    mostly_marked = 2 * rows["marked"] > rows["could"]
    unmarked = weighty & ~mostly_marked & ((rows["could"] > 0) | (rows["students"] == 0))
    has_rested = last_mark.reindex(pieces.index) < lookup(courses.info["as_of"], pieces["course"]) - _MARKING_RESTS
    on_offer = pieces["available"] | pieces["marks_only"]
    by_hand = pieces["offline"] & on_offer & ~pieces["module"].isin(_MARKS_ITSELF) & ~has_rested
    being_marked = (2 * rows["waiting"] > rows["handed_in"]) & (3 * rows["handed_in"] >= rows["could"])
    is_ahead = (rows["due_later"] > 0) & pieces["available"] & ~is_optional
    awaited = unmarked & (by_hand | being_marked | is_ahead | (is_demanded & (rows["marked"] == 0)))
    untouched = ~pieces["offline"] & (rows["was_due"] == 0) & (rows["marked"] == 0)
    return pieces[["course"]].assign(
        counts=(mostly_marked | (is_demanded & (rows["marked"] > 0))) & ~is_optional,
        awaited=awaited,
        deadline_ahead=is_ahead,
        untouched=share.where(untouched, 0).fillna(0),
    )


def final_scores(courses: Records, work: Work) -> pd.Series:
    """For each of `work.facts`: the gradebook's mark, hidden or not, unless it was given later than now."""
    facts = work.facts
    is_known = facts["graded"] <= lookup(courses.info["as_of"], facts["course"])
    return facts["grade"].where(is_known, facts["score"]).mask(facts["excused"])


def _stayed(courses: Records, facts: pd.DataFrame, marked: pd.Series) -> pd.Series:
    """Those with a mark, less any who were last seen in the first half of the teaching: they say nothing of its end."""
    students = courses.students
    has_mark = courses.per_student(facts, marked) > 0
    seen = courses.seen.where(has_mark).groupby(students["course"])
    halfway = (seen["first"].transform("median") + seen["last"].transform("quantile", 0.8)) / 2
    return has_mark & ~(courses.seen["last"] < halfway)
