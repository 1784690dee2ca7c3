"""Marks with the time at which each was given, and course totals."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

from studylens.ingest.sources.moodle.database.activities import Activities
from studylens.ingest.sources.moodle.database.database import Database

_HIDDEN = 1
"""A greater value of `hidden` is the time until which it is."""
_DELETED = 3
_WEIGHTED_MEAN, _SIMPLE_WEIGHTED_MEAN, _NATURAL = 10, 11, 13


class Gradebook:
    def __init__(self, db: Database, courses: Sequence[int], activities: Activities) -> None:
        """Also adds weights and pass scores to `activities`, and an entry for each mark that has no activity."""
        self._db = db
        items = db["grade_items"]
        query = select(items).where(items.c.courseid.in_(courses)).order_by(items.c.id)
        self._items = [row for row in db.many_rows(query) if _can_be_scored(row)]
        weights = self._weights(courses)
        self._objects: dict[int, str] = {}
        for item in (row for row in self._items if row.itemtype in ("mod", "manual")):
            activity = None if item.itemnumber else activities.get((item.itemmodule, item.iteminstance))
            if activity is None:
                activity = activities["grade_item", item.id] = {
                    "course": str(item.courseid),
                    "object": f"item:{item.id}",
                    "title": item.itemname,
                    "module": "grade_item",
                    "available": False,
                    "created": item.timecreated,
                }
            to_pass = (item.gradepass - item.grademin) / (item.grademax - item.grademin) if item.gradepass else None
            activity |= {"graded": True, "required": True, "weight": weights.get(item.id), "pass_score": to_pass}
            self._objects[item.id] = activity["object"]

    def hidden_objects(self, now: int) -> set[str]:
        hidden = (item.id for item in self._items if item.hidden == _HIDDEN or item.hidden > now)
        return {self._objects[item] for item in hidden if item in self._objects}

    def grades(self, courses: Sequence[int]) -> pd.DataFrame:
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
        rows = rows.merge(grades[[*key, "hidden", "excluded"]], on=key, how="left").merge(
            self._item_frame(self._objects)
        )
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

    def outcomes(self, grades: pd.DataFrame, pass_share: float) -> pd.DataFrame:
        totals = self._item_frame({item.id for item in self._items if item.itemtype == "course"})
        rows = grades.merge(totals)
        rows = rows[rows["finalgrade"].notna() & (rows["rawgrademax"] > 0)]
        # Ungraded items lower a student's own maximum; the fullest one in the class is what could be reached.
        maximum = rows.groupby("course")["rawgrademax"].transform("max")
        to_pass = rows["gradepass"].where(
            rows["gradepass"] > 0, rows["grademin"] + pass_share * (maximum - rows["grademin"])
        )
        passed = (rows["finalgrade"] >= to_pass).astype(float)
        return pd.DataFrame(
            {
                "course": rows["course"],
                "learner": rows["userid"],
                "grade": rows["finalgrade"],
                "grade_max": maximum,
                "passed": passed,
            }
        )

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

    def _weights(self, courses: Sequence[int]) -> dict[int, float]:
        """Each item's share of its course's total, through any nested categories."""
        table = self._db["grade_categories"]
        categories = {row.id: row for row in self._db.rows(select(table).where(table.c.courseid.in_(courses)))}
        siblings = defaultdict(list)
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
            for item, size in zip(children, sizes, strict=True):
                weights[item.id] = share * size / (sum(sizes) or 1)
                if item.itemtype == "category":
                    share_out(course, item.iteminstance, weights[item.id])

        for course, category in list(siblings):
            if category not in categories or not categories[category].parent:
                share_out(course, category, 1)
        return weights


def _can_be_scored(item: Any) -> bool:
    return item.gradetype in (1, 2) and item.grademax > item.grademin  # a value or a scale


def _size(item: Any, aggregation: int) -> float:
    sizes = {
        _NATURAL: item.aggregationcoef2,
        _WEIGHTED_MEAN: item.aggregationcoef,
        _SIMPLE_WEIGHTED_MEAN: item.grademax - item.grademin,
    }
    return float(sizes.get(aggregation, 1) or 0)
