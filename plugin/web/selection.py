"""Running the pages' SQL on a workspace's results, for one course and, if one is chosen, one group."""

import json
import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection

from studylens.plugin.pages.compile import shared
from studylens.plugin.pages.published import folded

Row = dict[str, Any]
Value = TypeVar("Value")
MOST_WORDS = 20


class Selection:
    def __init__(self, connection: Connection, cache: dict[Any, Any], course: str) -> None:
        """`cache` holds what has been worked out from whole classes since the results last changed."""
        self.connection, self._cache, self.course, self.group = connection, cache, course, ""

    def of(self, course: str) -> "Selection":
        return Selection(self.connection, self._cache, course)

    def rows(self, sql: str, params: Mapping[str, Any], listed: Sequence[str] = ()) -> list[Row]:
        in_group = " AND EXISTS (SELECT 1 FROM json_each(s.groups) WHERE value = :group)" if self.group else ""
        conditions = {
            "shown": f"s.courseid = :course{in_group}",
            "listed": "s.userid IN (SELECT value FROM json_each(:listed))",
        }
        sql = re.sub(r"\{(\w+)\}", lambda found: conditions.get(found[1], found[1]), sql)
        own = {"course": self.course, "group": self.group, "listed": json.dumps(listed)}
        found = self.connection.exec_driver_sql(sql, {**own, **params})
        names = list(found.keys())
        rows = [dict(zip(names, row, strict=True)) for row in found]
        for name in set(names).intersection(shared()["jsoncolumns"]):
            for row in rows:
                row[name] = row[name] and json.loads(row[name])
        return rows

    def totals(self, sql: str, params: Mapping[str, Any]) -> list[Row]:
        return self.cached((sql, *params.values()), lambda: self.rows(sql, params))

    def cached(self, name: Hashable, work_out: Callable[[], Value]) -> Value:
        key = (self.course, self.group, name)
        if key not in self._cache:
            self._cache[key] = work_out()
        return self._cache[key]


class Listing:
    """The students that a page's list finds: filtered, searched, sorted and paged by the database."""

    def __init__(self, selection: Selection, listing: Row, choices: Row, params: Row) -> None:
        self._selection, self._listing, self._choices = selection, listing, choices
        words = {f"word{i}": word for i, word in enumerate(folded(choices["search"] or "").split()[:MOST_WORDS])}
        conditions = ["{shown}", *(f"instr(s.searchname, :{name})" for name in words)]
        conditions += [f"({listing['filters'][choices['filter']]})"] if choices["filter"] else []
        self._where, self._params, self._searched = " AND ".join(conditions), params | words, bool(words)

    def page(self) -> Row:
        """The page that was asked for, or else the last."""
        read, size = self._selection.rows if self._searched else self._selection.totals, self._choices["size"]
        total = read(f"SELECT COUNT(*) AS n FROM local_studylens_summary s WHERE {self._where}", self._params)[0]["n"]
        pages = max(1, math.ceil(total / size))
        page = min(max(self._choices["page"] or 1, 1), pages)
        skipped = (page - 1) * size
        number = min(size, total - skipped)
        # The second half is read from the end, so that the last page is as quick as the first.
        if skipped > total / 2:
            ids = self.ids(total - skipped - number, number, backwards=True)[::-1]
        else:
            ids = self.ids(skipped, number)
        return {"ids": ids, "total": total, "pages": pages, "page": page, "skipped": skipped}

    def ids(self, skipped: int = 0, number: int = -1, *, backwards: bool = False) -> list[str]:
        """In order, and by default all of them. Those with nothing to sort by come last."""
        up, down = ("DESC", "ASC") if backwards else ("ASC", "DESC")
        sort, way = self._choices["sort"], down if self._choices["descending"] else up
        sql = f"""SELECT s.userid FROM local_studylens_summary s {self._listing["joins"].get(sort, "")}
                   WHERE {self._where}
                ORDER BY {self._listing["sorts"][sort]} {way} NULLS {"FIRST" if backwards else "LAST"}, s.nameorder {up}
                   LIMIT :number OFFSET :skipped"""
        return [
            row["userid"] for row in self._selection.rows(sql, self._params | {"number": number, "skipped": skipped})
        ]
