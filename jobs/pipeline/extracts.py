"""Courses' descriptions as the modelling steps read them: a few thousand enrolments at a time."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.course.courses import Courses
from studylens.ingest.frames import in_parts
from studylens.ingest.store.bundle import lists_stay_in_arrow

PART_ENROLMENTS = 4000
"""Memory goes by this, whatever the size of the site. A part is also published in one transaction."""


@dataclass(frozen=True)
class Described:
    """The tables of some courses that were described together."""

    courses: Collection[str]
    tables: Mapping[str, pa.Table]


class Extracts:
    """Every table has a `course` column. Only those with a row or so for each enrolment should be read site-wide.

    - `course`: name, timezone, state, timestart, timeend, timereset, and counts of students and events
    - `features`: learner, active, events, and one column per feature, for everyone who has been a student
    - `learner`, `object`: rows for the result tables of those names
    - those of `describe_terms` and `describe_study`
    """

    def __init__(self, courses: Sequence[str], described: Iterable[Described]) -> None:
        self.courses, wanted = list(courses), set(courses)
        self._described = [some for some in described if not wanted.isdisjoint(some.courses)]

    @classmethod
    def of(cls, tables: Mapping[str, pa.Table]) -> "Extracts":
        courses = tables["course"]["course"].to_pylist()
        return cls(courses, [Described(courses, tables)])

    def has(self, name: str) -> bool:
        return any(name in some.tables for some in self._described)

    def arrow(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """In the order of `courses`, however they were grouped to be described."""
        tables = (some.tables[name] for some in self._described if name in some.tables)
        rows = pa.concat_tables(
            table if columns is None else table.select(["course", *(set(columns) - {"course"})]) for table in tables
        )
        place = pc.index_in(rows["course"], pa.array(self.courses))
        order = pc.sort_indices(place)[: len(place) - place.null_count]
        return (rows if columns is None else rows.select(columns)).take(order)

    def frame(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self.arrow(name, columns).to_pandas(types_mapper=lists_stay_in_arrow)

    @cached_property
    def parts(self) -> list["Extracts"]:
        sizes = dict(zip(self.courses, self.arrow("course")["students"].to_pylist(), strict=True))
        return [Extracts(courses, self._described) for courses in in_parts(sizes, PART_ENROLMENTS)]


def as_tables(courses: Courses, frames: Mapping[str, pd.DataFrame]) -> dict[str, pa.Table]:
    """With each course's id in place of its row number."""
    ids = courses.info["id"].array
    return {
        name: pa.Table.from_pandas(
            rows.assign(course=ids.take(rows["course"])), preserve_index=False, nthreads=1
        ).replace_schema_metadata()
        for name, rows in frames.items()
    }
