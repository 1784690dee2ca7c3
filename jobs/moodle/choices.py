"""What administrators, teachers and students have told the Moodle plugin."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, select

from studylens.ingest.batch import Batch
from studylens.ingest.questionnaire import sheet_scores
from studylens.ingest.store.erasures import Erasure


@dataclass(frozen=True)
class Choices:
    """The defaults are those of a site without the plugin."""

    courses: set[str] | None = None
    """The courses that take part; None for all."""
    private_messages: bool = False
    pass_share: float | None = None
    erasures: list[Erasure] = field(default_factory=list)
    answers: list[dict[str, Any]] = field(default_factory=list)
    materials: list[dict[str, Any]] = field(default_factory=list)

    def add_to(self, batch: Batch) -> None:
        """Call this after the database has been read, so that a choice about a deleted activity invents none."""
        if self.answers:
            batch.add("answers", self.answers)
        objects = batch.arrow("objects")
        known = set(zip(objects["course"].to_pylist(), objects["object"].to_pylist(), strict=True))
        if materials := [row for row in self.materials if (row["course"], row["object"]) in known]:
            batch.add("objects", materials)


def read_choices(connection: Connection, config: Mapping[str, str], tables: Mapping[str, Table]) -> Choices:
    """`config` is the plugin's settings, and `tables` are Moodle's and the plugin's input tables by short name."""

    def rows(name: str) -> Sequence[Any]:
        return connection.execute(select(tables[name]).order_by(tables[name].c.id)).all()

    return Choices(
        courses=_courses(connection, config, tables),
        private_messages=config.get("privatemessages") == "1",
        pass_share=int(percent) / 100 if (percent := config.get("passpercent")) else None,
        erasures=[
            # Moodle erases a person from the whole site only as it deletes the account, so that is for good.
            (_id(row.userid), _id(row.courseid), row.timecreated if row.courseid else None)
            for row in rows("erasure")
            if row.userid or row.courseid
        ],
        answers=[*(_sheet(row) for row in rows("answer") if row.sheet.strip("-")), *_corrections(rows("correction"))],
        materials=[
            {
                "course": str(row.courseid),
                "object": str(row.cmid),
                "chosen_kinds": json.loads(row.kinds or "null"),
                "chosen_poles": json.loads(row.poles or "null"),
            }
            for row in rows("material")
        ],
    )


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
