"""Answers to quiz questions. Moodle keeps several steps for each, which on a large site is tens of millions of rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Select, func, select

from studylens.ingest.batch import Batch
from studylens.ingest.moodle_db.database import IDS_PER_QUERY, Database, arrow_schema, in_groups
from studylens.ingest.moodle_db.scan import scan
from studylens.ingest.piles import ROWS_IN_HAND
from studylens.ingest.sql import duck

QUIZZES = pa.schema({"quiz": pa.int64(), "course": pa.string(), "object": pa.string(), "hidden": pa.bool_()})
WORTH_A_SCAN = 0.3
"""With this share of the site's attempts wanted, reading every step costs the server less than looking theirs up."""

# A layout lists slots, with 0 for a page break. Questions that share a page have no time of their own.
# Scores are withheld where a quiz's marks are hidden, since learners see the behaviour behind their profile.
_RESPONSES = """
    SELECT course, attempts.id AS attempt, questionid AS question, object, userid AS learner, time, tags, has_image,
        CASE WHEN contains(',0,' || layout || ',0,', ',0,' || slot || ',0,') THEN seconds END AS seconds,
        CASE WHEN NOT hidden THEN least(greatest(fraction, 0), 1) END AS score
    FROM (
        SELECT questionattemptid,
            arg_max(fraction, sequencenumber) AS fraction,
            arg_max(CASE WHEN fraction IS NOT NULL THEN timecreated END, sequencenumber) AS time,
            max(CASE sequencenumber WHEN 1 THEN timecreated END)
                - max(CASE sequencenumber WHEN 0 THEN timecreated END) AS seconds
        FROM steps GROUP BY ALL
    )
    JOIN asked ON asked.id = questionattemptid
    JOIN attempts ON uniqueid = questionusageid
    JOIN quizzes USING (quiz)
    JOIN questions USING (questionid)
    WHERE fraction IS NOT NULL
    ORDER BY course, asked.id
"""
_ASKED = "SELECT DISTINCT questionid FROM asked SEMI JOIN attempts ON uniqueid = questionusageid"


class Responses:
    """Making one copies the courses' attempts and their steps to files in `folder`."""

    def __init__(self, db: Database, courses: Sequence[int], folder: Path) -> None:
        self._db, self._folder = db, folder
        quiz, attempt = db["quiz"].c, db["quiz_attempts"].c
        asked, step = db["question_attempts"].c, db["question_attempt_steps"].c

        def looked_up(query: Select, *joins: Any) -> Iterable[pa.Table]:
            query = query.where(attempt.quiz == quiz.id, attempt.preview == 0, *joins)
            return (db.arrow(query.where(quiz.course.in_(some))) for some in in_groups(courses))

        query = select(*attempt["id", "quiz", "userid", "uniqueid", "layout"])
        self._attempts = self._keep("attempts", query, looked_up(query))
        if not self._attempts:
            return
        most = self._attempts >= WORTH_A_SCAN * db.value(select(func.count(attempt.id)))
        in_attempt, of_question = asked.questionusageid == attempt.uniqueid, step.questionattemptid == asked.id
        query = select(*asked["id", "questionusageid", "slot", "questionid"])
        self._keep("asked", query, scan(db, query, asked.id) if most else looked_up(query, in_attempt))
        query = select(*step["questionattemptid", "sequencenumber", "fraction", "timecreated"])
        self._keep("steps", query, scan(db, query, step.id) if most else looked_up(query, in_attempt, of_question))

    def add_to(self, batch: Batch, quizzes: Sequence[dict[str, Any]]) -> None:
        """`quizzes` are rows of `QUIZZES`."""
        if not self._attempts:
            return
        with duck(self._folder) as sql:
            for path in self._folder.glob("*.parquet"):
                sql.read_parquet(str(path)).create_view(path.stem)
            sql.register("quizzes", pa.Table.from_pylist(quizzes, QUIZZES))
            sql.register("questions", _questions(self._db, sorted(item for (item,) in sql.sql(_ASKED).fetchall())))
            for rows in sql.sql(_RESPONSES).to_arrow_reader(ROWS_IN_HAND):
                batch.add("responses", pa.Table.from_batches([rows]))

    def _keep(self, name: str, query: Select, parts: Iterable[pa.Table]) -> int:
        path = self._folder / f"{name}.parquet"
        with pq.ParquetWriter(path, arrow_schema(query), use_dictionary=False, write_statistics=False) as file:
            for rows in parts:
                file.write_table(rows)
        return pq.read_metadata(path).num_rows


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
            "questionid": pa.array(ids, pa.int64()),
            "tags": pa.array([tags[item] for item in ids], pa.list_(pa.string())),
            "has_image": pa.array([item in with_image for item in ids], pa.bool_()),
        }
    )
