"""Marks with the time at which each was given, how the gradebook adds them up, and its totals."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

from studylens.ingest.sources.moodle.database.activities import Activities
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.peer_assessment import PEER_ASSESSMENT
from studylens.ingest.tables import Basis

_HIDDEN = 1
"""A greater value of `hidden` is the time until which it is."""
_DELETED = 3
_MODE, _WEIGHTED_MEAN, _SIMPLE_WEIGHTED_MEAN, _MEAN_WITH_EXTRA, _NATURAL = 8, 10, 11, 12, 13
_METHODS = {2: "median", 4: "min", 6: "max", _NATURAL: "sum"}
"""Moodle's other aggregations are means."""
_SCALE = 2


class Gradebook:
    def __init__(self, db: Database, courses: Sequence[int], activities: Activities) -> None:
        """Also adds weights and pass scores to `activities`, and an entry for each mark that has no activity."""
        self._db = db
        items = db["grade_items"]
        query = select(items).where(items.c.courseid.in_(courses)).order_by(items.c.id)
        everything, table = db.many_rows(query), db["grade_categories"]
        self._items = [row for row in everything if _can_be_scored(row)]
        self._categories = {row.id: row for row in db.rows(select(table).where(table.c.courseid.in_(courses)))}
        self._totals = {row.iteminstance: row for row in everything if row.itemtype in ("course", "category")}
        self._weighted_by_hand = {self._parent(row) for row in self._items if row.weightoverride}
        weights = self._weights()
        self._objects: dict[int, str] = {}
        # A workshop's second item is for assessing others' work, which is owed even where it earns no marks.
        for item in (row for row in everything if row.itemmodule == "workshop" and row.itemnumber == 1):
            activities[PEER_ASSESSMENT, item.iteminstance] = _on_its_own(item, activities)
        rated = {row.iteminstance for row in self._items if row.itemmodule == "forum" and not row.itemnumber}
        for item in (row for row in self._items if row.itemtype in ("mod", "manual")):
            # A forum's first item is for ratings, and its second for grading the whole forum.
            is_main = not item.itemnumber or (item.itemmodule == "forum" and item.iteminstance not in rated)
            module = item.itemmodule if is_main else PEER_ASSESSMENT if item.itemmodule == "workshop" else ""
            if (activity := activities.get((module, item.iteminstance))) is None:
                activity = activities["grade_item", item.id] = _on_its_own(item, activities)
            to_pass = self._pass_score(item)
            activity |= {"graded": True, "required": True, "weight": weights.get(item.id), "pass_score": to_pass}
            activity |= self._place(item) | {"title": activity.get("title") or item.itemname}
            self._objects[item.id] = activity["object"]

    def hidden_objects(self, now: int) -> set[str]:
        hidden = (item.id for item in self._items if item.hidden == _HIDDEN or item.hidden > now)
        return {self._objects[item] for item in hidden if item in self._objects}

    def fetch_grades(self, courses: Sequence[int]) -> pd.DataFrame:
        items, grades = self._db["grade_items"].c, self._db["grade_grades"]
        return self._db.frame(select(grades).where(grades.c.itemid == items.id, items.courseid.in_(courses)))

    def marks(self, courses: Sequence[int], grades: pd.DataFrame) -> pd.DataFrame:
        history, items = self._db["grade_grades_history"], self._db["grade_items"].c
        past = self._db.frame(
            select(history).where(
                history.c.itemid == items.id,
                items.courseid.in_(courses),
                items.itemtype.in_(["mod", "manual"]),
                history.c.finalgrade.is_not(None),
            )
        ).sort_values(["timemodified", "id"])
        past.loc[past["action"] == _DELETED, "finalgrade"] = np.nan
        key = ["itemid", "userid"]
        # The present mark comes last. It adds a row only where the history is switched off, pruned or behind.
        rows = pd.concat([past, grades])[[*key, "finalgrade", "timemodified"]].sort_values(key, kind="stable")
        rows["timemodified"] = rows.groupby(key)["timemodified"].cummax()
        previous = rows.groupby(key)["finalgrade"].shift()
        rows = rows[(rows["finalgrade"] != previous) & (rows["finalgrade"].notna() | previous.notna())]
        rows = rows.merge(grades[[*key, "hidden", "excluded"]], on=key, how="left")
        rows = rows.merge(self._item_frame(self._objects))
        hidden = rows[["hidden", "item_hidden"]]
        rows["time"] = np.maximum(rows["timemodified"], hidden.max(axis=1))
        rows = rows[~hidden.eq(_HIDDEN).any(axis=1) & ~(rows["excluded"] > 0) & rows["time"].notna()]
        rows = rows.drop_duplicates([*key, "time"], keep="last")
        score = (rows["finalgrade"] - rows["grademin"]) / (rows["grademax"] - rows["grademin"])
        return pd.DataFrame(
            {
                "course": rows["course"],
                "object": rows["itemid"].map(self._objects),
                "learner": rows["userid"],
                "time": rows["time"],
                "score": score.clip(0, 1),
            }
        )

    def categories(self) -> list[dict[str, Any]]:
        return [
            {
                "course": row.courseid,
                "category_id": row.id,
                "method": _METHODS.get(row.aggregation, "mean"),
                "drop_lowest": row.droplow,
                "keep_highest": row.keephigh,
                "lowest": total.grademin if _can_be_scored(total) else 0,
                **self._place(total),
            }
            for row in self._categories.values()
            if (total := self._totals.get(row.id))
        ]

    def pass_marks(self) -> list[dict[str, Any]]:
        """Rows for `courses`."""
        totals = (item for item in self._items if item.itemtype == "course" and item.gradepass > 0)
        # A total on a scale is rounded to the nearest step.
        return [
            {"course": item.courseid, "pass_mark": item.gradepass - (0.5 if item.gradetype == _SCALE else 0)}
            for item in totals
        ]

    def grades(self, grades: pd.DataFrame) -> pd.DataFrame:
        rows = self._with_excluded_categories(grades[grades["finalgrade"].notna() | (grades["excluded"] > 0)])
        rows = rows.merge(self._item_frame(self._objects))
        score = (rows["finalgrade"] - rows["grademin"]) / (rows["grademax"] - rows["grademin"])
        return rows[["course"]].assign(
            object=rows["itemid"].map(self._objects),
            learner=rows["userid"],
            time=rows["timemodified"],
            score=self._with_scales_centred(score, rows["itemid"]),
            excused=rows["excluded"] > 0,
        )

    def outcomes(self, grades: pd.DataFrame) -> pd.DataFrame:
        """Moodle's own totals. They stand where they do not simply follow from the marks."""
        rows = grades.merge(self._item_frame({item.id for item in self._items if item.itemtype == "course"}))
        rows = rows[rows["finalgrade"].notna() & (rows["rawgrademax"] > 0)]
        with_formula = {total.courseid for total in self._totals.values() if total.calculation}
        with_formula |= {row.courseid for row in self._categories.values() if row.aggregation == _MODE}
        typed = grades[grades["overridden"] > 0].merge(self._item_frame({total.id for total in self._totals.values()}))
        who = ["course", "userid"]
        has_typed_part = pd.MultiIndex.from_frame(rows[who]).isin(pd.MultiIndex.from_frame(typed[who]))
        bases = {
            Basis.TYPED.value: rows["overridden"] > 0,
            Basis.FORMULA.value: rows["course"].isin(with_formula) | has_typed_part,
        }
        return rows[["course"]].assign(
            learner=rows["userid"],
            grade=rows["finalgrade"],
            grade_max=rows["rawgrademax"].mask(rows["overridden"] > 0, rows["grademax"]),
            basis=np.select(list(bases.values()), list(bases), Basis.MARKS.value),
        )

    def _with_excluded_categories(self, grades: pd.DataFrame) -> pd.DataFrame:
        """To exclude a student's total of a category is to excuse them from everything in it."""
        category_of = {total.id: category for category, total in self._totals.items() if total.itemtype == "category"}
        excluded = grades[(grades["excluded"] > 0) & grades["itemid"].isin(category_of)]
        if excluded.empty:
            return grades
        inside = pd.DataFrame(
            [(category, item.id) for item in self._items for category in self._categories_around(item)],
            columns=["category", "itemid"],
        )
        excused = excluded[["userid", "excluded"]].assign(category=excluded["itemid"].map(category_of)).merge(inside)
        return pd.concat([grades, excused]).groupby(["itemid", "userid"], as_index=False).last()

    def _categories_around(self, item: Any) -> list[int]:
        found: list[int] = []
        category = self._parent(item)
        while category and category in self._categories and category not in found:
            found.append(category)
            category = self._categories[category].parent
        return found

    def _with_scales_centred(self, score: pd.Series, item: pd.Series) -> pd.Series:
        """Where a course has no pass mark, a scale's passing step is worth half, so that a "Pass" passes."""
        with_pass_mark = {row["course"] for row in self.pass_marks()}
        scales = (row for row in self._items if row.gradetype == _SCALE and row.courseid not in with_pass_mark)
        to_pass = item.map({row.id: self._pass_score(row) or np.nan for row in scales}).astype(float)
        above = ((score - to_pass) / (1 - to_pass)).fillna(1)
        centred = (score / to_pass / 2).where(~(score >= to_pass), (1 + above) / 2)
        return centred.where(to_pass > 0, score)

    def _pass_score(self, item: Any) -> float | None:
        """With no grade to pass, a scale that is added up passes from the step that Moodle gives half its points."""
        grade = item.gradepass
        if not grade and item.gradetype == _SCALE and self._aggregation_around(item) == _NATURAL:
            grade = max(ceil(item.grademax / 2), item.grademin + 1)
        return (grade - item.grademin) / (item.grademax - item.grademin) if grade else None

    def _aggregation_around(self, item: Any) -> int | None:
        parent = self._parent(item)
        return self._categories[parent].aggregation if parent in self._categories else None

    def _item_frame(self, wanted: Any) -> pd.DataFrame:
        types = {
            "itemid": int,
            "course": int,
            "item_hidden": int,
            "grademin": float,
            "grademax": float,
            "gradepass": float,
        }
        rows = [
            (i.id, i.courseid, i.hidden, i.grademin, i.grademax, i.gradepass) for i in self._items if i.id in wanted
        ]
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def _parent(self, item: Any) -> int | None:
        is_total = item.itemtype in ("course", "category") and item.iteminstance in self._categories
        return (self._categories[item.iteminstance].parent if is_total else item.categoryid) or None

    def _place(self, item: Any) -> dict[str, Any]:
        """How an item, or a category's total, counts in the category that holds it."""
        parent, aggregation = self._parent(item), self._aggregation_around(item)
        allows_extra = aggregation in (_SIMPLE_WEIGHTED_MEAN, _MEAN_WITH_EXTRA, _NATURAL)
        is_extra = allows_extra and (item.aggregationcoef or 0) > 0
        coefficients = {
            _WEIGHTED_MEAN: item.aggregationcoef,
            _SIMPLE_WEIGHTED_MEAN: None,
            _MEAN_WITH_EXTRA: item.aggregationcoef if is_extra else 1,
            _NATURAL: item.aggregationcoef2 if parent in self._weighted_by_hand else None,
        }
        scored = _can_be_scored(item)
        # Adding up points, Moodle counts a scale's steps from 1.
        lowest = 0 if item.gradetype == _SCALE and aggregation == _NATURAL else item.grademin
        return {
            "category": parent and str(parent),
            "points": item.grademax - lowest if scored else 100,
            "coefficient": coefficients.get(aggregation or 0, 1) if scored else 0,
            "extra_credit": is_extra,
        }

    def _weights(self) -> dict[int, float]:
        """Each item's share of its course's total, through any nested categories."""
        categories, siblings = self._categories, defaultdict(list)
        for item in self._items:
            if item.itemtype in ("mod", "manual"):
                siblings[item.courseid, item.categoryid].append(item)
            elif item.itemtype == "category" and item.iteminstance in categories:
                siblings[item.courseid, categories[item.iteminstance].parent].append(item)
        weights: dict[int, float] = {}

        def share_out(course: int, category: int | None, share: float) -> None:
            children = siblings.pop((course, category), [])
            aggregation = categories[category].aggregation if category in categories else _SIMPLE_WEIGHTED_MEAN
            sizes = [_size(item, aggregation) for item in children]
            if aggregation == _NATURAL and not any(sizes):  # Moodle works the weights out when it next regrades
                sizes = [_size(item, _SIMPLE_WEIGHTED_MEAN) for item in children]
            for item, size in zip(children, sizes, strict=True):
                weights[item.id] = share * size / (sum(sizes) or 1)
                if item.itemtype == "category":
                    share_out(course, item.iteminstance, weights[item.id])

        for course, category in list(siblings):
            if category not in categories or not categories[category].parent:
                share_out(course, category, 1)
        return weights


def _on_its_own(item: Any, activities: Activities) -> dict[str, Any]:
    """A row of `objects` for a grade item. An activity's further items are meant for those whom the activity is."""
    return {
        "course": str(item.courseid),
        "object": f"item:{item.id}",
        "title": item.itemname,
        "module": "grade_item",
        "available": False,
        "takes_hand_ins": False,
        "created": item.timecreated,
        "conditions": activities.get((item.itemmodule, item.iteminstance), {}).get("conditions"),
    }


def _can_be_scored(item: Any) -> bool:
    return item.gradetype in (1, 2) and item.grademax > item.grademin  # a value or a scale


def _size(item: Any, aggregation: int) -> float:
    sizes = {
        _NATURAL: item.aggregationcoef2,
        _WEIGHTED_MEAN: item.aggregationcoef,
        _SIMPLE_WEIGHTED_MEAN: item.grademax - item.grademin,
    }
    return float(sizes.get(aggregation, 1) or 0)
