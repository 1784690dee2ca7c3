"""What administrators, teachers and students have told the Moodle plugin."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Table, select

from studylens.ingest.batch import Batch
from studylens.ingest.questionnaire import sheet_scores
from studylens.ingest.store.erasures import Erasure
from studylens.ingest.store.rows import merge
from studylens.ingest.tables import DAY
from studylens.jobs.moodle.permissions import Permissions

_SETTLING = 14 * DAY
"""A reset this soon after the start is still part of getting that term ready."""


@dataclass(frozen=True)
class Choices:
    """The defaults are those of a site without the plugin."""

    courses: set[str] | None = None
    """The courses that take part; None for all."""
    private_messages: bool = False
    pass_share: float | None = None
    erasures: list[Erasure] = field(default_factory=list)
    answers: list[dict[str, Any]] = field(default_factory=list)
    objects: list[dict[str, Any]] = field(default_factory=list)
    """Teachers' word on activities and grade items."""
    settings: Sequence[Any] = ()
    """Rows of the plugin's table `setting`."""
    contacts: list[dict[str, Any]] = field(default_factory=list)
    permissions: Permissions = field(default_factory=Permissions)
    retention_days: int | None = None

    def add_to(self, batch: Batch) -> None:
        """Call this after the database has been read, so that a choice about a deleted activity invents none."""
        if self.answers:
            batch.add("answers", self.answers)
        self.permissions.add_to(batch)
        if self.contacts:
            batch.add("contacts", self.contacts)
        objects = batch.arrow("objects")
        known = set(zip(objects["course"].to_pylist(), objects["object"].to_pylist(), strict=True))
        if chosen := [row for row in self.objects if (row["course"], row["object"]) in known]:
            batch.add("objects", chosen)
        if self.settings:
            batch.add("courses", list(self._course_rows(batch)))

    def _course_rows(self, batch: Batch) -> Iterator[dict[str, Any]]:
        courses = merge("courses", batch.arrow("courses")).to_pandas().set_index("course")
        enrolments = batch.arrow("enrolments").select(["course", "role", "start"]).to_pandas()
        students = enrolments[enrolments["role"] == "student"]
        joined, places = students["start"].to_numpy(), students.groupby("course").indices
        for setting in self.settings:
            if (course := str(setting.courseid)) in courses.index:
                share = setting.passpercent and setting.passpercent / 100
                row = {"course": course, "chosen_pass": share, "chosen_at": setting.timechosen}
                if not _are_of_an_earlier_term(setting, courses.loc[course], joined[places.get(course, [])]):
                    row |= {"chosen_start": setting.timestart, "chosen_end": setting.timeend}
                yield row


def _are_of_an_earlier_term(dates: Any, course: pd.Series, joined: np.ndarray) -> bool:
    """Whether, since they were chosen, the course was reset, its start moved past them, or a new class came."""
    was_reset = course["reset"] > max(dates.timechosen, (dates.timestart or dates.coursestart) + _SETTLING)
    last = dates.timeend or (dates.timestart or 0) + _SETTLING
    has_moved = course["start"] > dates.coursestart and course["start"] >= last
    end = dates.timeend or (course["end"] if course["end"] > last else np.inf)
    newcomers = np.count_nonzero(joined > max(dates.timechosen, end))
    return bool(was_reset or has_moved or 3 * newcomers > len(joined))


def read_choices(connection: Connection, config: Mapping[str, str], tables: Mapping[str, Table]) -> Choices:
    """`tables` are Moodle's and the plugin's input tables by short name."""

    def rows(name: str) -> Sequence[Any]:
        return connection.execute(select(tables[name]).order_by(tables[name].c.id)).all()

    return Choices(
        courses=_courses(connection, config, tables),
        private_messages=config.get("privatemessages") == "1",
        pass_share=float(percent.replace(",", ".")) / 100 if (percent := config.get("passpercent")) else None,
        erasures=[
            # A request to erase a person from the whole site is for good.
            (_id(row.userid), _id(row.courseid), row.timecreated if row.courseid else None)
            for row in rows("erasure")
            if row.userid or row.courseid
        ],
        answers=[*(_sheet(row) for row in rows("answer") if row.sheet.strip("-")), *_corrections(rows("correction"))],
        objects=[*map(_material, rows("material")), *map(_work, rows("workchoice"))],
        settings=rows("setting"),
        permissions=Permissions.of(config, rows("stance"), rows("switchedoff")),
        retention_days=int(config.get("retention", 0)) or None,
        contacts=[
            *(_contact(row, "contact") for row in rows("contact")),
            *(_contact(row, "held" if row.held else "reminder", row.trialend) for row in rows("reminder")),
        ],
    )


def _contact(row: Any, kind: str, trial_end: int | None = None) -> dict[str, Any]:
    whose = {"course": str(row.courseid), "learner": str(row.userid)}
    return whose | {"time": row.timecreated, "kind": kind, "trial_end": trial_end}


def _material(row: Any) -> dict[str, Any]:
    return {
        "course": str(row.courseid),
        "object": str(row.cmid),
        "chosen_kinds": json.loads(row.kinds or "null"),
        "chosen_poles": json.loads(row.poles or "null"),
    }


def _work(row: Any) -> dict[str, Any]:
    return {"course": str(row.courseid), "object": _id(row.cmid) or f"item:{row.itemid}", "optional": not row.expected}


def _id(number: int) -> str | None:
    return str(number) if number else None


def _courses(connection: Connection, config: Mapping[str, str], tables: Mapping[str, Table]) -> set[str] | None:
    if config.get("scope") != "chosen":
        return None
    courses, categories = (set((config.get(name) or "").split(",")) - {""} for name in ("courses", "categories"))
    course, category = tables["course"], tables["course_categories"]
    paths = connection.execute(select(course.c.id, category.c.path).join(category, category.c.id == course.c.category))
    return {str(found) for found, path in paths if str(found) in courses or categories.intersection(path.split("/"))}


def _sheet(row: Any) -> dict[str, Any]:
    """Students save as they go, so a dimension counts only once its eleven items are all answered."""
    answer = {"learner": str(row.userid), "source": "questionnaire", "time": row.timemodified, "sheet": row.sheet}
    return answer | sheet_scores(row.sheet)


def _corrections(rows: Sequence[Any]) -> list[dict[str, Any]]:
    by_user: dict[int, dict[str, Any]] = {}
    for row in sorted(rows, key=lambda row: row.timemodified):
        theirs = by_user.setdefault(row.userid, {"learner": str(row.userid), "source": "correction"})
        theirs |= {"time": row.timemodified, row.dimension: row.score}
    return list(by_user.values())
