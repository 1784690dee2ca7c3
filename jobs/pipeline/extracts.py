"""Courses' descriptions as the modelling steps read them: a few thousand enrolments at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import pandas as pd
import pyarrow as pa

from studylens.ingest.columns import Rows

PART_ENROLMENTS = 4000
"""Memory goes by this, whatever the size of the site. A part is also published in one transaction."""


class Extracts:
    """Every table has a `course` column. Only those with a row or so for each enrolment should be read site-wide.

    - `course`: name, timezone, state, timestart, timeend, timereset, and counts of students and events
    - `features`: learner, active, events, and one column per feature, for everyone who has been a student
    - `learner`, `object`: rows for the result tables of those names
    - those of `risk.snapshots` and `suggest.extract`
    """

    def __init__(self, described: Mapping[str, Mapping[str, pa.Table]]) -> None:
        self._described = described

    @property
    def courses(self) -> list[str]:
        return list(self._described)

    def has(self, name: str) -> bool:
        return any(name in tables for tables in self._described.values())

    def arrow(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        tables = (tables[name] for tables in self._described.values() if name in tables)
        return pa.concat_tables(table if columns is None else table.select(columns) for table in tables)

    def frame(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Lists stay in Arrow, rather than become an object each."""
        rows = self.arrow(name, columns)
        return rows.to_pandas(types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_list(kind) else None)

    @cached_property
    def parts(self) -> list["Extracts"]:
        return [Extracts({course: self._described[course] for course in courses}) for courses in self._groups()]

    def _groups(self) -> Iterator[list[str]]:
        courses: list[str] = []
        size = 0
        for course, students in zip(self._described, self.arrow("course")["students"].to_pylist(), strict=True):
            if courses and size + students > PART_ENROLMENTS:
                yield courses
                courses, size = [], 0
            courses.append(course)
            size += students
        yield courses


def as_tables(course: str, parts: Mapping[str, Rows]) -> dict[str, pa.Table]:
    return {name: rows.arrow().add_column(0, "course", pa.repeat(course, len(rows))) for name, rows in parts.items()}
