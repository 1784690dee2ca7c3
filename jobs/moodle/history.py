"""The history of results is kept twice, in the workspace and in Moodle. Each copy repairs the other."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import func, select

from studylens.ingest.sources.moodle.database.database import IDS_PER_QUERY, in_groups
from studylens.ingest.store import Store
from studylens.ingest.tables import DAY
from studylens.models.styles.names import CORRECTION, QUESTIONNAIRE
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.database import Results
from studylens.plugin.results.packed_history import PackedHistory
from studylens.plugin.results.rows import as_id, data_columns, encode

_KEYS = {"riskday": ["learner", "day"], "styleday": ["learner", "day", "dimension"]}
_STATED = (CORRECTION, QUESTIONNAIRE)


def repair_history(ours: Results, moodles: Results, store: Store) -> None:
    """Give each what only the other has, and take from both what a person has had deleted."""
    _drop_replaced_answers(ours, moodles, store)
    existing = store.existing_courses()
    for name in (*_KEYS, "track"):
        sizes = {results: _sizes(results, name) for results in (ours, moodles)}
        for course in sorted(existing):
            if sizes[ours].get(course) == sizes[moodles].get(course):
                continue
            rows = {results: _rows(results, name, course) for results in sizes}
            for source, target in permutations(sizes):
                if name == "track":
                    lacking = rows[source][: 0 if len(rows[target]) else None]
                else:
                    lacking = _not_in(_without_erased(source, name, rows[source], store), rows[target], name)
                    lacking = lacking[lacking["day"] >= _term_from(source, course, store)]
                with target.engine.begin() as connection:
                    insert(connection, target.tables[name], encode(data_columns(target.tables[name]), lacking))


def drop_withdrawn_answers(results: Results, store: Store) -> None:
    """A questionnaire or a correction that has been taken back leaves no trace in the learner's history."""
    rows = _stated_rows(results, store)
    _delete(results, "styleday", rows["id"][rows["answered"].isna()])


def drop_future_days(results: Results, now: int) -> None:
    """What a night with a wrong clock wrote."""
    run = results.tables["run"].c
    with results.engine.begin() as connection:
        if connection.scalar(select(run.id).where(run.timestarted > now + DAY).limit(1)):
            PackedHistory(connection, results.tables).unpack(results.tables["riskpast"].c.lastday > now + DAY)
            for table in map(results.tables.__getitem__, _KEYS):
                connection.execute(table.delete().where(table.c.day > now + DAY))


def _drop_replaced_answers(ours: Results, moodles: Results, store: Store) -> None:
    """Where a student has deleted their answers and given new ones, only Moodle's copy shows that they did."""
    rows = _stated_rows(ours, store)
    if len(earlier := rows[rows["answered"] > rows["day"] + DAY]):
        key = ["course", *_KEYS["styleday"]]
        theirs = pd.MultiIndex.from_frame(_stated_rows(moodles, store)[key])
        _delete(ours, "styleday", earlier["id"][~pd.MultiIndex.from_frame(earlier[key]).isin(theirs)])


def _stated_rows(results: Results, store: Store) -> pd.DataFrame:
    """The history's rows that repeat what a learner said, with the time at which they last `answered` that."""
    rows = _select(results, "styleday", results.tables["styleday"].c.source.in_(_STATED))
    answers = store.frame("answers").fillna({"time": 0})
    dimensions = answers.columns.intersection(rows["dimension"].unique())
    given = answers.melt(["learner", "source", "time"], dimensions, "dimension").dropna(subset="value")
    answered = given.groupby(["learner", "source", "dimension"])["time"].max()
    key = pd.MultiIndex.from_frame(rows[["learner", "source", "dimension"]])
    return rows.assign(answered=answered.reindex(key).to_numpy(float))


def _sizes(results: Results, name: str) -> dict[str, int]:
    table = results.tables[name]
    query = select(table.c.course, func.count()).where(*_really_published(results, name)).group_by(table.c.course)
    with results.engine.connect() as connection:
        sizes = Counter({str(course): size for course, size in connection.execute(query)})
        if name == "riskday":
            packed = results.tables["riskpast"].c
            query = select(packed.course, func.sum(packed.days)).group_by(packed.course)
            sizes.update({str(course): int(days) for course, days in connection.execute(query)})
    return sizes


def _rows(results: Results, name: str, course: str) -> pd.DataFrame:
    column = results.tables[name].c.course
    if name == "riskday":
        with results.engine.begin() as connection:
            PackedHistory(connection, results.tables).unpack(
                results.tables["riskpast"].c.course == as_id(column, course)
            )
    return _select(results, name, column == as_id(column, course), *_really_published(results, name))


def _select(results: Results, name: str, *conditions: Any) -> pd.DataFrame:
    table = results.tables[name]
    with results.engine.connect() as connection:
        found = connection.execute(select(table).where(*conditions).order_by(table.c.id)).all()
    rows = pd.DataFrame(map(tuple, found), columns=table.c.keys())
    return rows.astype({key: "str" for key in ("course", "learner") if key in rows})


def _really_published(results: Results, name: str) -> Iterator[Any]:
    if "replayed" in (columns := results.tables[name].c):
        yield columns.replayed.is_(None)


def _without_erased(results: Results, name: str, rows: pd.DataFrame, store: Store) -> pd.DataFrame:
    """Erased rows are also deleted where they were found, as after Moodle's database has been restored."""
    if rows.empty:
        return rows
    erasures, course = store.erasures, rows["course"].iloc[0]
    until = rows["learner"].map({learner: erasures.until(learner, course) for learner in rows["learner"].unique()})
    is_erased = rows["day"] <= until.astype(float)
    _delete(results, name, rows["id"][is_erased])
    return rows[~is_erased]


def _not_in(rows: pd.DataFrame, others: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[~pd.MultiIndex.from_frame(rows[_KEYS[name]]).isin(pd.MultiIndex.from_frame(others[_KEYS[name]]))]


def _term_from(source: Results, course: str, store: Store) -> float:
    """A copy that has not yet heard of a new term still has the old one's history."""
    (reset,) = store.arrow("courses", course)["reset"].to_pylist() or [None]
    is_known = any(head["timereset"] == reset for head in source.rows("course", course, only=["timereset"]))
    return -np.inf if reset is None or is_known else reset


def _delete(results: Results, name: str, ids: pd.Series) -> None:
    table = results.tables[name]
    with results.engine.begin() as connection:
        for some in in_groups(ids.tolist(), IDS_PER_QUERY):
            connection.execute(table.delete().where(table.c.id.in_(some)))
