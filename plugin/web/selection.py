"""Running the pages' SQL on a workspace's results, for one course and, if one is chosen, one group."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from studylens.plugin.pages.compile import shared
from studylens.plugin.pages.published import folded

Row = dict[str, Any]
MOST_WORDS = 20
_MOST_KEPT = 2000


class Totals:
    """What has been worked out from whole classes since the results last changed."""

    def __init__(self) -> None:
        self._kept: dict[Any, Any] = {}

    def get(self, key: Any, work_out: Callable[[], Any]) -> Any:
        kept = self._kept
        if key not in kept:
            if len(kept) >= _MOST_KEPT:
                kept = self._kept = {}
            kept[key] = work_out()
        return kept[key]


class Selection:
    def __init__(self, connection: Connection, totals: Totals, course: str = "", group: str = "") -> None:
        self.connection, self.totals, self.course, self.group = connection, totals, course, group

    def rows(self, sql: str, params: Mapping[str, Any], listed: Sequence[str] = ()) -> list[Row]:
        in_group = " AND EXISTS (SELECT 1 FROM json_each(s.groups) WHERE value = :group)" if self.group else ""
        conditions = {
            "shown": f"s.courseid = :course{in_group}",
            "listed": "s.userid IN (SELECT value FROM json_each(:listed))",
            "gone": "",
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

    def kept_rows(self, sql: str, params: Mapping[str, Any]) -> list[Row]:
        key = (sql, self.course, self.group, *params.items())
        return self.totals.get(key, lambda: self.rows(sql, params))  # type: ignore[no-any-return]


class Found:
    """The students that a page's listing finds."""

    def __init__(self, selection: Selection, listing: Row, choices: Row, params: Row) -> None:
        self._selection, self._choices, self._key = selection, choices, listing["sorts"][choices["sort"]]
        words = {f"word{i}": word for i, word in enumerate(folded(choices["search"] or "").split()[:MOST_WORDS])}
        conditions = ["{shown}", *(f"instr(s.searchname, :{name})" for name in words)]
        conditions += [f"({listing['filters'][choices['filter']]})"] if choices["filter"] else []
        self._from, self._params = f"FROM local_studylens_summary s WHERE {' AND '.join(conditions)}", params | words
        self.total = selection.kept_rows(f"SELECT COUNT(*) AS total {self._from}", self._params)[0]["total"]

    @property
    def paging(self) -> Row:
        size = self._choices["size"]
        pages = max(1, math.ceil(self.total / size))
        page = min(max(self._choices["page"] or 1, 1), pages)
        return {"total": self.total, "pages": pages, "page": page, "skipped": (page - 1) * size}

    def on_page(self) -> list[str]:
        skipped = self.paging["skipped"]
        return self.ids(skipped, min(self._choices["size"], self.total - skipped))

    def ids(self, skipped: int, number: int) -> list[str]:
        """The second half is read from the end, so that the last page is as quick as the first."""
        backwards = skipped > self.total / 2
        up, down = ("DESC", "ASC") if backwards else ("ASC", "DESC")
        way = down if self._choices["descending"] else up
        order = f"{self._key} {way} NULLS {'FIRST' if backwards else 'LAST'}, s.nameorder {up}"
        limits = {"number": number, "skipped": self.total - skipped - number if backwards else skipped}
        sql = f"SELECT s.userid {self._from} ORDER BY {order} LIMIT :number OFFSET :skipped"
        ids = [row["userid"] for row in self._selection.rows(sql, self._params | limits)]
        return ids[::-1] if backwards else ids
