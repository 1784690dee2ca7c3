"""Some courses' new rows, and how they take the place of the old ones."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Table, func, select

from studylens.models.styles.names import CORRECTION, QUESTIONNAIRE, STRENGTHS
from studylens.plugin.pages.published import PAGE_VERSION, with_page_data
from studylens.plugin.results.as_json import TEXT, duckdb_cursor, json_text
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.packed_history import PackedHistory
from studylens.plugin.results.rows import as_id, data_columns, encode
from studylens.plugin.results.tables import COURSE_TABLES, HISTORY_TABLES, result_tables

_WHOSE = ["course", "learner"]
_DAY = 86_400
_LEAST_MOVE = 2
_IDS_A_STATEMENT = 5000


class Publication:
    """The rows of the courses in `frames["course"]`, encoded once for every database that gets them.

    A `replayed` one is a look at a past day of a live site. It leaves alone what was really published that day.
    """

    def __init__(
        self, frames: Mapping[str, pd.DataFrame], day: int | Mapping[str, int], replayed: bool = False
    ) -> None:
        frames, tables, self.replayed = with_page_data(frames), result_tables(), replayed
        if replayed:
            frames |= {name: frames[name].assign(replayed=1) for name in HISTORY_TABLES if name in frames}
        self._rows = {
            name: encode(data_columns(tables[name]), frames.get(name)) for name in COURSE_TABLES + HISTORY_TABLES
        }
        self.heads = {head["course"]: head for head in self._rows["course"].to_pylist()}
        self._days = day if isinstance(day, Mapping) else dict.fromkeys(self.heads, day)
        compared = {name: self._rows[name] for name in COURSE_TABLES[1:]}
        compared |= {"styleday": self._rows["styleday"].drop_columns("day")}
        self.digests = {name: _digests(rows) for name, rows in compared.items()}
        """By table and course, so that unchanged rows are not written again."""

    def by_day(self, courses: Collection[str]) -> dict[int, list[str]]:
        """Courses from files each have their own."""
        found = defaultdict(list)
        for course in courses:
            found[int(self._days[course])].append(course)
        return found

    def rows(self, table: str, courses: Collection[str]) -> pa.Table:
        rows = self._rows[table]
        wanted = pc.is_in(rows["course"], pa.array(list(courses), TEXT))
        return rows if pc.all(wanted).as_py() else rows.filter(wanted)


def _digests(rows: pa.Table) -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    rows = rows.sort_by("course").combine_chunks()
    sizes = rows["course"].to_pandas().value_counts(sort=False)
    for (course, size), end in zip(sizes.items(), sizes.cumsum(), strict=True):
        own = pa.concat_batches(rows.slice(end - size, size).to_batches())  # a copy has nothing of its neighbours
        found[course] = hashlib.sha256(own.serialize()).hexdigest()[:32]
    return found


def row_digests(rows: pa.Table) -> np.ndarray:
    """63 bits each, which every database can hold."""
    with duckdb_cursor() as db:
        return (
            db.from_arrow(rows)
            .set_alias("cells")
            .select("(hash(to_json(cells)) >> 1)::BIGINT")
            .to_arrow_table()[0]
            .to_numpy()
        )


def _is_news(score: float | None, source: str, new_score: float | None, new_source: str) -> bool:
    """An estimate that moves by a point, and is still worded the same, is not."""
    if source != new_source or score is None or new_score is None or source in (CORRECTION, QUESTIONNAIRE):
        return (score, source) != (new_score, new_source)
    return abs(new_score - score) >= _LEAST_MOVE or any(
        (abs(score) >= at) != (abs(new_score) >= at) for at in STRENGTHS.values()
    )


class Swap:
    """A publication's way into one database, within the transaction of `connection`.

    `ordered` gives summary rows their host's own order of names, once the other rows are in place.
    """

    def __init__(
        self,
        connection: Connection,
        tables: Mapping[str, Table],
        news: Publication,
        ordered: Callable[[Connection, pa.Table], pa.Table],
    ) -> None:
        self._connection, self._tables, self._news, self._ordered = connection, tables, news, ordered

    def run(self) -> None:
        news, head = self._news, self._tables["course"]
        query = select(*head.c["course", "digests", "timereset", "pageversion"]).where(self._of("course", news.heads))
        before = {str(row.course): row for row in self._connection.execute(query)}
        old = {
            course: json.loads(row.digests or "{}") for course, row in before.items() if row.pageversion == PAGE_VERSION
        }
        changed = {
            name: {course for course in news.heads if digests[course] != old.get(course, {}).get(name)}
            for name, digests in news.digests.items()
        }
        for name in (name for name in COURSE_TABLES[1:] if changed[name]):
            rows = news.rows(name, changed[name])
            rows = self._ordered(self._connection, rows) if name == "summary" else rows
            if "digest" in self._tables[name].c:
                self._write_changed_rows(name, changed[name], rows, trusted=[each for each in old if old[each]])
            else:
                self._replace(name, changed[name], rows)
        resets, past = self._new_terms(before), PackedHistory(self._connection, self._tables)
        for course, reset in resets.items():
            past.delete_before(reset, self._of("riskpast", [course]))
        for day, own in news.by_day(news.heads).items():
            past.unpack(self._of("riskpast", own), self._tables["riskpast"].c.lastday >= day)
        for name in HISTORY_TABLES:
            for course, reset in resets.items():
                table = self._tables[name]
                self._connection.execute(table.delete().where(self._of(name, [course]), table.c.day < reset))
        for day, own in news.by_day(news.heads).items():
            self._extend_history("riskday", own, day)
            past.pack_if_due(own, day)
        for day, own in news.by_day(changed["styleday"].union(resets)).items():
            self._extend_history("styleday", own, day)
        self._replace("course", news.heads, self._heads(looked_back=self._with_later_styles(changed["styleday"])))

    def _replace(self, name: str, courses: Collection[str], rows: pa.Table, *only: Any) -> None:
        self._connection.execute(self._tables[name].delete().where(self._of(name, courses), *only))
        insert(self._connection, self._tables[name], rows)

    def _write_changed_rows(
        self, name: str, courses: Collection[str], rows: pa.Table, trusted: Collection[str]
    ) -> None:
        """Only in a `trusted` course are the rows as a run left them."""
        table = self._tables[name]
        rows = rows.select([key for key in rows.column_names if key in table.c])
        digests = row_digests(rows)
        if others := set(courses).difference(trusted):
            self._connection.execute(table.delete().where(self._of(name, others)))
        found = self._connection.execute(
            select(table.c.id, func.coalesce(table.c.digest, 0)).where(self._of(name, courses))
        )
        ids, held = np.array(list(map(tuple, found)), np.int64).reshape(-1, 2).T
        gone = ids[~np.isin(held, digests)].tolist()
        for first in range(0, len(gone), _IDS_A_STATEMENT):
            self._connection.execute(table.delete().where(table.c.id.in_(gone[first : first + _IDS_A_STATEMENT])))
        insert(self._connection, table, rows.append_column("digest", pa.array(digests)).filter(~np.isin(digests, held)))

    def _heads(self, looked_back: Collection[str]) -> pa.Table:
        news, rows = self._news, []
        for course, head in news.heads.items():
            digests = {name: by_course[course] for name, by_course in news.digests.items()}
            if course in looked_back:
                del digests["styleday"]  # a look at the past does not tell how the history ends
            rows.append(head | {"digests": json_text(digests), "timeupdated": head["timeupdated"] or int(time.time())})
        return encode(
            data_columns(self._tables["course"]),
            pd.DataFrame(rows).astype(dict.fromkeys(["digests", "typical", "nochoice", "trial", "switchedoff"], "str")),
        )

    def _with_later_styles(self, courses: Collection[str]) -> set[str]:
        history = self._tables["styleday"].c
        later = (
            select(history.course).where(self._of("styleday", own), history.day > day).distinct()
            for day, own in self._news.by_day(courses).items()
        )
        return {str(course) for query in later for course in self._connection.scalars(query)}

    def _new_terms(self, before: Mapping[str, Any]) -> dict[str, int]:
        """By course: the time before which its history belongs to a term that has been replaced."""
        resets = {course: head["timereset"] for course, head in self._news.heads.items() if head["timereset"]}
        # A day's row is dated before a reset of that morning, yet may have been made after it.
        return {
            course: reset if course in before else reset - _DAY
            for course, reset in resets.items()
            if course not in before or before[course].timereset != reset
        }

    def _extend_history(self, name: str, courses: Collection[str], day: int) -> None:
        history = self._tables[name].c
        if self._news.replayed:
            real = select(history.course).where(self._of(name, courses), history.day == day, history.replayed.is_(None))
            courses = set(courses).difference(self._connection.scalars(real))
        rows = self._news.rows(name, courses)
        days = {day, *pc.unique(rows["day"]).to_pylist()}
        rows = self._changes_of_style(courses, rows, day) if name == "styleday" else rows
        self._replace(name, courses, rows, history.day.in_(days))

    def _changes_of_style(self, courses: Collection[str], rows: pa.Table, day: int) -> pa.Table:
        history, names = self._tables["styleday"].c, (*_WHOSE, "dimension", "score", "source")
        earlier = select(*history[names]).where(self._of("styleday", courses), history.day < day)
        if "replayed" in history and not self._news.replayed:
            earlier = earlier.where(history.replayed.is_(None))
        last = {
            (str(course), str(learner), dimension): (score, source)
            for course, learner, dimension, score, source in self._connection.execute(earlier.order_by(history.day))
        }
        if not last or not len(rows):
            return rows
        tonight = zip(*rows.select(names).to_pydict().values(), strict=True)
        return rows.filter([row[:3] not in last or _is_news(*last[row[:3]], *row[3:]) for row in tonight])

    def _of(self, name: str, courses: Collection[str]) -> Any:
        column = self._tables[name].c.course
        return column.in_([as_id(column, course) for course in courses])
