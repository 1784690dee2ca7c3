"""What the conditions of "Restrict access" mean for each student, following Moodle's availability API."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

from studylens.ingest.sources.moodle.database.activities import Conditions
from studylens.ingest.sources.moodle.database.database import IDS_PER_QUERY, Database, in_groups
from studylens.ingest.sources.moodle.database.schema import PROFILE_FIELDS

FELL_SHORT, UNREAD = 0.25, 0.5
"""Between not theirs and theirs: only a higher grade would let them in; the condition cannot be read."""
_INCOMPLETE, _COMPLETE, _PASSED, _FAILED = range(4)
_PREVIOUS_ACTIVITY = -1
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "doesnotcontain": lambda theirs, value: value in ("", "0") or value not in theirs,
    "isequalto": str.__eq__,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "isempty": lambda theirs, _: theirs in ("", "0"),
    "isnotempty": lambda theirs, _: theirs not in ("", "0"),
}


@dataclass(frozen=True)
class Verdict:
    """Each field is one value for everyone, or an array with one for each student."""

    theirs: Any = 1.0
    """1, 0, `FELL_SHORT` or `UNREAD`."""
    opens: Any = -np.inf
    """Infinite while it waits for a mark."""
    closes: Any = np.inf
    locked: Any = False

    def __and__(self, other: "Verdict") -> "Verdict":
        return Verdict(
            np.minimum(self.theirs, other.theirs),
            np.maximum(self.opens, other.opens),
            np.minimum(self.closes, other.closes),
            np.logical_or(self.locked, other.locked),
        )

    def __or__(self, other: "Verdict") -> "Verdict":
        """Each student goes by whichever way lets them in sooner."""
        mine, others = (np.where(way.locked, np.finfo(float).max, way.opens) for way in (self, other))
        by_mine = (self.theirs > other.theirs) | ((self.theirs == other.theirs) & (mine <= others))
        closes = np.maximum(
            *(np.where(np.greater(way.theirs, FELL_SHORT), way.closes, -np.inf) for way in (self, other))
        )
        chosen = {
            name: np.where(by_mine, getattr(self, name), getattr(other, name)) for name in ("theirs", "opens", "locked")
        }
        return Verdict(closes=closes, **chosen)


class Class:
    """One course's students, and whatever its conditions ask about them."""

    def __init__(self, db: Database, course: int, students: Sequence[int], members: pd.DataFrame) -> None:
        """`members` has the course's rows of `groupid` and `userid`."""
        self._db, self._course, self._members = db, course, members
        self.students = pd.Index(students, dtype=int)

    def verdict(self, conditions: Conditions) -> Verdict:
        verdict = Verdict()
        for tree, activity in conditions.trees:
            try:
                verdict &= self._tree(json.loads(tree), False, activity, conditions.grouping)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                verdict &= Verdict(UNREAD)
        return verdict

    def _tree(self, node: dict[str, Any], negated: bool, activity: int, grouping: int | None) -> Verdict:
        if "type" not in node:
            negated ^= node["op"].startswith("!")
            children = [self._tree(child, negated, activity, grouping) for child in node["c"]] or [Verdict()]
            return reduce(Verdict.__and__ if node["op"].endswith("&") != negated else Verdict.__or__, children)
        match node["type"]:
            case "date":
                is_opening = (node["d"] == ">=") != negated
                return Verdict(opens=float(node["t"])) if is_opening else Verdict(closes=float(node["t"]))
            case "grade":
                return self._grade(node, negated)
            case "completion":
                return self._completion(node, negated, activity)
            case "group":
                members = self._members[self._members["groupid"] == node["id"]] if node.get("id") else self._members
                met = self.students.isin(members["userid"])
            case "grouping":
                members = members_of_grouping(self._db, self._members, node.get("id") or grouping)
                met = self.students.isin(members["userid"])
            case "profile" if (values := self._profile(node)) is not None:
                met = np.array([_COMPARISONS[node["op"]](value, node.get("v", "")) for value in values], bool)
            case _:
                return Verdict(UNREAD)
        return Verdict((met != negated).astype(float))

    def _grade(self, node: dict[str, Any], negated: bool) -> Verdict:
        grades = self._db["grade_grades"]
        rows = self._db.frame(select(grades).where(grades.c.itemid == int(node["id"])))
        rows = rows.set_index("userid").reindex(self.students)
        scale = (rows["rawgrademax"] - rows["rawgrademin"]).replace(0, np.nan)
        percent = 100 * (rows["finalgrade"] - rows["rawgrademin"]) / scale
        met = (percent >= node.get("min", -np.inf)) & (percent < node.get("max", np.inf))
        if negated:
            return Verdict((~met).to_numpy(float))
        # In a range, as for a resit, a grade that is too low is another way through the course, not a bar.
        fell_short = (percent < node.get("min", -np.inf)) & ("max" not in node)
        theirs = np.select([met | percent.isna(), fell_short], [1.0, FELL_SHORT], 0.0)
        return Verdict(theirs, rows["timemodified"].fillna(0).where(met, np.inf).to_numpy())

    def _completion(self, node: dict[str, Any], negated: bool, activity: int) -> Verdict:
        done = self._db["course_modules_completion"].c
        source = self._previous[activity] if node["cm"] == _PREVIOUS_ACTIVITY else int(node["cm"])
        rows = self._db.frame(select(done.userid, done.completionstate).where(done.coursemoduleid == source))
        state = rows.set_index("userid")["completionstate"].reindex(self.students, fill_value=_INCOMPLETE).to_numpy()
        if node["e"] in (_INCOMPLETE, _COMPLETE):
            complete = np.isin(state, [_COMPLETE, _PASSED])
            must_complete = (node["e"] == _COMPLETE) != negated
            return Verdict(locked=~complete) if must_complete else Verdict((~complete).astype(float))
        # To need a pass, or a fail, is to need a grade.
        met = state == node["e"]
        if negated:
            return Verdict((~met).astype(float))
        theirs = np.select([met | (state < _PASSED), state == _FAILED], [1.0, FELL_SHORT], 0.0)
        return Verdict(theirs, np.where(met, -np.inf, np.inf))

    def _profile(self, node: dict[str, Any]) -> list[str] | None:
        """Each student's value of the field. It is compared, and never stored."""
        db, user, default = self._db, self._db["user"].c, ""
        if node.get("sf") in PROFILE_FIELDS:
            whose, query = user.id, select(user.id, user[node["sf"]])
        else:
            field, data = db["user_info_field"].c, db["user_info_data"].c
            if not (found := db.rows(select(field.id, field.defaultdata).where(field.shortname == node.get("cf", "")))):
                return None
            whose, query = data.userid, select(data.userid, data.data).where(data.fieldid == found[0].id)
            default = found[0].defaultdata
        groups = in_groups(self.students.tolist(), IDS_PER_QUERY)
        values = {person: value for some in groups for person, value in db.rows(query.where(whose.in_(some)))}
        return [values.get(person, default) or "" for person in self.students]

    @cached_property
    def _previous(self) -> dict[int, int]:
        """For each activity, the last one before it that tracks completion."""
        cm, section = self._db["course_modules"].c, self._db["course_sections"].c
        query = select(cm.id).where(cm.course == self._course, cm.completion > 0, cm.deletioninprogress == 0)
        tracked, previous, last = {row.id for row in self._db.rows(query)}, {}, 0
        in_order = select(section.sequence).where(section.course == self._course).order_by(section.section)
        for row in self._db.rows(in_order):
            for activity in map(int, filter(None, (row.sequence or "").split(","))):
                previous[activity], last = last, activity if activity in tracked else last
        return previous


def members_of_grouping(db: Database, members: pd.DataFrame, grouping: int | None) -> pd.DataFrame:
    """Those of the rows that are about the grouping's groups."""
    link = db["groupings_groups"].c
    groups = [row.groupid for row in db.rows(select(link.groupid).where(link.groupingid == grouping))]
    return members[members["groupid"].isin(groups)]
