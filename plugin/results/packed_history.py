"""Older days of the risk history, packed into one row for each student.

A row a day takes about a hundred bytes, of which four are news. So every week a course's rows of `riskday` move
into `riskpast`, as runs of consecutive days with one model and band: `{"day", "model", "band", "scores"}`. Scores are
in ten-thousandths, and one that has a band is also the probability.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Table, func, select

from studylens.plugin.results.as_json import json_text
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.rows import as_id, data_columns, encode

SCALE = 10_000
_DAY = 86_400
_PACKED_AFTER = 7 * _DAY

Run = dict[str, Any]


class PackedHistory:
    def __init__(self, connection: Connection, tables: Mapping[str, Table]) -> None:
        self._connection, self._loose, self._packed = connection, tables["riskday"], tables["riskpast"]

    def days(self, *conditions: Any) -> Iterator[dict[str, Any]]:
        """The packed days of the students whose rows of `riskpast` meet the conditions, as rows of `riskday`."""
        for (course, learner), runs in self._runs(*conditions).items():
            for run in runs:
                for number, points in enumerate(run["scores"]):
                    score = None if points is None else points / SCALE
                    yield {
                        "course": course,
                        "learner": learner,
                        "day": run["day"] + number * _DAY,
                        "score": score,
                        "probability": run.get("probability", score if run["band"] else None),
                        "band": run["band"],
                        "model": run["model"],
                    }

    def pack_if_due(self, courses: Collection[str], today: int) -> None:
        """Tonight's rows stay loose, since another run of today replaces them. So do those of a look at the past."""
        loose = self._loose.c
        earlier = [loose.day < today, *([loose.replayed.is_(None)] if "replayed" in loose else [])]
        oldest = select(loose.course).where(self._of(self._loose, courses), *earlier).group_by(loose.course)
        if due := self._connection.scalars(oldest.having(func.min(loose.day) <= today - _PACKED_AFTER)).all():
            theirs = (self._of(self._loose, due), *earlier)
            days = self._connection.execute(
                select(*(column.label(column.key) for column in loose)).where(*theirs).order_by(loose.day)
            )
            self._replace(self._of(self._packed, due), self._runs(self._of(self._packed, due)), days.mappings())
            self._connection.execute(self._loose.delete().where(*theirs))

    def unpack(self, *conditions: Any) -> None:
        """For whatever has to change single days. The next run packs them again."""
        if rows := list(self.days(*conditions)):
            insert(self._connection, self._loose, encode(data_columns(self._loose), pd.DataFrame(rows)))
            self._connection.execute(self._packed.delete().where(*conditions))

    def delete_before(self, time: int, *conditions: Any) -> None:
        packed = self._packed.c
        self._connection.execute(self._packed.delete().where(packed.lastday < time, *conditions))
        for course in self._connection.scalars(
            select(packed.course).where(packed.firstday < time, *conditions).distinct()
        ).all():
            theirs = (packed.course == course) & (packed.firstday < time)
            self._replace(theirs, {}, [row for row in self.days(theirs) if row["day"] >= time])

    def _runs(self, *conditions: Any) -> dict[tuple[str, str], list[Run]]:
        found = self._connection.execute(select(*self._packed.c["course", "learner", "runs"]).where(*conditions))
        return {(str(course), str(learner)): json.loads(runs) for course, learner, runs in found}

    def _replace(self, old: Any, runs: dict[tuple[str, str], list[Run]], more: Iterable[Mapping[Any, Any]]) -> None:
        for row in more:
            _add(runs.setdefault((str(row["course"]), str(row["learner"])), []), row)
        rows = pd.DataFrame(
            {
                "course": course,
                "learner": learner,
                "firstday": min(run["day"] for run in theirs),
                "lastday": max(map(_last_day, theirs)),
                "days": sum(len(run["scores"]) for run in theirs),
                "runs": json_text(theirs),
            }
            for (course, learner), theirs in runs.items()
        )
        self._connection.execute(self._packed.delete().where(old))
        insert(self._connection, self._packed, encode(data_columns(self._packed), rows))

    @staticmethod
    def _of(table: Table, courses: Iterable[Any]) -> Any:
        return table.c.course.in_([as_id(table.c.course, course) for course in courses])


def _add(runs: list[Run], row: Mapping[Any, Any]) -> None:
    kind, score = {"model": row["model"], "band": row["band"]}, row["score"]
    if row["probability"] != (score if row["band"] else None):
        kind["probability"] = row["probability"]
    last = runs[-1] if runs else None
    if (
        not last
        or row["day"] != _last_day(last) + _DAY
        or kind != {key: last[key] for key in last.keys() - {"day", "scores"}}
    ):
        runs.append({"day": row["day"], **kind, "scores": []})
    points = score and score * SCALE
    runs[-1]["scores"].append(round(points) if points is not None and round(points) / SCALE == score else points)


def _last_day(run: Run) -> int:
    return int(run["day"] + (len(run["scores"]) - 1) * _DAY)
