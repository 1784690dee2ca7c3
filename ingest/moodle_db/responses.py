"""Answers to quiz questions. Moodle keeps several steps for each, which on a large site is tens of millions of rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Select, func, select

from studylens.ingest.batch import Batch
from studylens.ingest.moodle_db.database import IDS_PER_QUERY, Database, arrow_schema, in_groups
from studylens.ingest.moodle_db.scan import scan
from studylens.ingest.piles import ROWS_IN_HAND
from studylens.ingest.tables import conform

QUIZZES = pa.schema({"quiz": pa.int64(), "course": pa.string(), "object": pa.string(), "hidden": pa.bool_()})
WORTH_A_SCAN = 0.3
"""With this share of the site's attempts wanted, reading every step costs the server less than looking theirs up."""

# Moodle dates a finished attempt anew when it is regraded or marked by hand. One without a score was read while hidden.
_SETTLED = """
    CREATE VIEW settled AS
    SELECT attempt::BIGINT AS attempt, question::BIGINT AS question, time, seconds, score FROM stored
    SEMI JOIN (FROM attempts WHERE state = 'finished' AND timemodified < {before:d}) ON id = attempt::BIGINT
    WHERE score IS NOT NULL
"""
_UNSETTLED = "SELECT uniqueid FROM attempts ANTI JOIN settled ON attempt = id ORDER BY uniqueid"
_QUESTIONS = """
    SELECT questionid AS question FROM asked SEMI JOIN attempts ON uniqueid = questionusageid
    UNION SELECT question FROM settled ORDER BY ALL
"""
# A layout lists slots, with 0 for a page break. Questions that share a page have no time of their own.
# Scores are withheld where a quiz's marks are hidden, since learners see the behaviour behind their profile.
_RESPONSES = """
    WITH these AS (FROM attempts WHERE uniqueid BETWEEN $first AND $last),
    marked AS (
        SELECT questionusageid, slot, questionid AS question,
            arg_max(fraction, sequencenumber) AS fraction,
            arg_max(CASE WHEN fraction IS NOT NULL THEN timecreated END, sequencenumber) AS time,
            max(CASE sequencenumber WHEN 1 THEN timecreated END)
                - max(CASE sequencenumber WHEN 0 THEN timecreated END) AS seconds
        FROM steps JOIN asked ON id = questionattemptid
        WHERE questionusageid BETWEEN $first AND $last
        GROUP BY ALL
    ),
    answers AS (
        SELECT id AS attempt, question, time, slot, least(greatest(fraction, 0), 1) AS score,
            CASE WHEN contains(',0,' || layout || ',0,', ',0,' || slot || ',0,') THEN seconds END AS seconds
        FROM marked JOIN these ON uniqueid = questionusageid ANTI JOIN settled ON attempt = id
        WHERE fraction IS NOT NULL
        UNION ALL BY NAME FROM settled
    )
    SELECT course, attempt, question, object, userid AS learner, time, seconds, tags, has_image,
        CASE WHEN NOT hidden THEN score END AS score
    FROM answers JOIN these ON id = attempt JOIN quizzes USING (quiz) JOIN questions USING (question)
    ORDER BY attempt, slot
"""


@dataclass(frozen=True)
class Stored:
    """What an earlier night has read."""

    files: Callable[[str], Path | None] = lambda course: None
    """Each course's `responses`."""
    before: int = 0
    """They are up to date with whatever Moodle changed before this time."""


class Responses:
    """The courses' attempts and their steps, which wait in `folder` and in a DuckDB connection."""

    def __init__(self, db: Database, sql: Any, folder: Path) -> None:
        self._db, self._sql, self._folder = db, sql, folder

    def fetch(self, courses: Sequence[int], stored: Stored) -> None:
        db, sql = self._db, self._sql
        quiz, attempt = db["quiz"].c, db["quiz_attempts"].c
        query = select(*attempt["id", "quiz", "userid", "uniqueid", "layout", "state", "timemodified"])
        query = query.where(attempt.quiz == quiz.id, attempt.preview == 0)
        self._keep("attempts", query, (db.arrow(query.where(quiz.course.in_(some))) for some in in_groups(courses)))
        files = [str(path) for course in courses if stored.before and (path := stored.files(str(course)))]
        (sql.read_parquet(files) if files else sql.from_arrow(conform("responses", []))).create_view("stored")
        sql.execute(_SETTLED.format(before=stored.before))
        usages = sql.sql(_UNSETTLED).fetchnumpy()["uniqueid"]
        most = len(usages) > WORTH_A_SCAN * db.value(select(func.count(attempt.id)))

        def parts(query: Select, key: Any, *joins: Any) -> Iterable[pa.Table]:
            if most:
                return scan(db, query, key)
            groups = in_groups(usages.tolist(), IDS_PER_QUERY)
            return (db.arrow(query.where(asked.questionusageid.in_(some), *joins)) for some in groups)

        asked, step = db["question_attempts"].c, db["question_attempt_steps"].c
        query = select(*asked["id", "questionusageid", "slot", "questionid"])
        self._keep("asked", query, parts(query, asked.id))
        query = select(*step["questionattemptid", "sequencenumber", "fraction", "timecreated"])
        self._keep("steps", query, parts(query, step.id, step.questionattemptid == asked.id))
        sql.register("questions", _questions(db, sql.sql(_QUESTIONS).fetchnumpy()["question"].tolist()))

    def add_to(self, batch: Batch, quizzes: Sequence[dict[str, Any]]) -> None:
        """`quizzes` are rows of `QUIZZES`. Some attempts at a time, so that memory does not grow with the site."""
        sql = self._sql
        sql.register("quizzes", pa.Table.from_pylist(quizzes, QUIZZES))
        usages = np.sort(sql.sql("SELECT uniqueid FROM attempts").fetchnumpy()["uniqueid"])
        [(answers,)] = sql.sql("SELECT (SELECT count(*) FROM asked) + (SELECT count(*) FROM stored)").fetchall()
        for some in filter(len, np.array_split(usages, answers // ROWS_IN_HAND + 1)):
            batch.add(
                "responses", sql.execute(_RESPONSES, {"first": int(some[0]), "last": int(some[-1])}).to_arrow_table()
            )

    def _keep(self, name: str, query: Select, parts: Iterable[pa.Table]) -> None:
        path = str(self._folder / f"{name}.parquet")
        with pq.ParquetWriter(path, arrow_schema(query), use_dictionary=False) as file:
            for rows in parts:
                file.write_table(rows)
        self._sql.read_parquet(path).create_view(name)


def _questions(db: Database, ids: list[int]) -> pa.Table:
    question, tag, tagged = db["question"].c, db["tag"].c, db["tag_instance"].c
    tags: dict[int, list[str]] = defaultdict(list)
    with_image: set[int] = set()
    for some in in_groups(ids, IDS_PER_QUERY):
        query = select(tagged.itemid, tag.name).where(
            tagged.itemtype == "question", tagged.itemid.in_(some), tag.id == tagged.tagid
        )
        for item, word in db.rows(query.order_by(tagged.id)):
            tags[item].append(word.lower())
        pictured = select(question.id).where(question.id.in_(some), question.questiontext.contains("<img"))
        with_image.update(row.id for row in db.rows(pictured))
    return pa.table(
        {
            "question": pa.array(ids, pa.int64()),
            "tags": pa.array([tags[item] for item in ids], pa.list_(pa.string())),
            "has_image": pa.array([item in with_image for item in ids], pa.bool_()),
        }
    )
