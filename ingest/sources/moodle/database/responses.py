"""Quiz attempts and their answers. Moodle keeps several steps for each answer: tens of millions on a large site."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Select, func, select

from studylens.ingest.batch import Batch
from studylens.ingest.partitions import ROWS_IN_HAND
from studylens.ingest.sources.moodle.database.database import IDS_PER_QUERY, Database, arrow_schema, in_groups
from studylens.ingest.sources.moodle.database.scan import ranges_of_rows, scan
from studylens.ingest.tables import conform

QUIZZES = pa.schema({"quiz": pa.int64(), "course": pa.string(), "object": pa.string(), "hidden": pa.bool_()})
Checksums = Mapping[str, Sequence[Any]]
"""By course: `until` and `digest`."""
_CHECKSUM = pa.schema({"course": pa.int64(), "until": pa.int64(), "digest": pa.string()})
WORTH_A_SCAN = 0.3
"""With this share of the site's attempts wanted, reading every step costs the server less than looking theirs up."""

# A checksum sums up a course's finished attempts up to a time. Regrading, marking by hand or deleting one changes it.
_CHECKSUMS = """
    SELECT course, max(timemodified) AS until, bit_xor(hash(id, timemodified, sumgrades))::VARCHAR AS digest
    FROM {} WHERE state = 'finished' GROUP BY course
"""
_CHECKSUMS_TODAY = _CHECKSUMS.format("attempts")
_UNCHANGED = (
    _CHECKSUMS.format("(FROM attempts JOIN checksums USING (course) WHERE timemodified <= until)")
    + "INTERSECT FROM checksums"
)
# An answer with no score was read while its quiz was hidden.
_SETTLED = f"""
    CREATE TABLE settled AS
    SELECT uniqueid, id AS attempt, question::BIGINT AS question, time, seconds, score
    FROM attempts JOIN ({_UNCHANGED}) USING (course) JOIN stored ON id = attempt::BIGINT
    WHERE state = 'finished' AND timemodified <= until AND score IS NOT NULL
    ORDER BY uniqueid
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
    known AS (SELECT * EXCLUDE uniqueid FROM settled WHERE uniqueid BETWEEN $first AND $last),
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
        FROM marked JOIN these ON uniqueid = questionusageid ANTI JOIN known ON attempt = id
        WHERE fraction IS NOT NULL
        UNION ALL BY NAME FROM known
    )
    SELECT quizzes.course, attempt, question, object, userid AS learner, time, seconds, tags, has_image,
        CASE WHEN NOT hidden THEN score END AS score
    FROM answers JOIN these ON id = attempt JOIN quizzes USING (quiz) JOIN questions USING (question)
    ORDER BY attempt, slot
"""
# The log lacks the hand-in of an attempt that Moodle closed when time ran out, or that came with a restored course.
_HAND_INS = """
    SELECT quizzes.course, object, userid AS learner,
        CASE WHEN bool_or(state IN ('submitted', 'finished')) THEN 'submitted' ELSE 'draft' END AS status,
        coalesce(min(timefinish) FILTER (state IN ('submitted', 'finished')), max(timemodified)) AS time
    FROM attempts JOIN quizzes USING (quiz)
    WHERE state IN ('submitted', 'finished', 'inprogress', 'overdue') AND quiz BETWEEN $first AND $last
    GROUP BY ALL
"""


@dataclass(frozen=True)
class Stored:
    """What an earlier night has read."""

    files: Callable[[Iterable[str], Path], list[Path]] = lambda courses, scratch: []
    """Those of some courses' `responses`."""
    checksums: Checksums = field(default_factory=dict)
    """Of the attempts that they came from."""


class Responses:
    """The courses' attempts and their steps, which wait in `folder` and in a DuckDB connection."""

    def __init__(self, db: Database, sql: Any, folder: Path) -> None:
        self._db, self._sql, self._folder = db, sql, folder

    def fetch(self, courses: Sequence[int], stored: Stored) -> Checksums:
        """Only the steps of attempts that are new, or whose checksum has changed, are read."""
        db, sql = self._db, self._sql
        quiz, attempt = db["quiz"].c, db["quiz_attempts"].c
        columns = attempt[
            "id", "quiz", "userid", "uniqueid", "layout", "state", "sumgrades", "timefinish", "timemodified"
        ]
        query = select(quiz.course, *columns).where(attempt.quiz == quiz.id, attempt.preview == 0)
        self._keep("attempts", query, (db.arrow(query.where(quiz.course.in_(some))) for some in db.groups_of(courses)))
        files = list(
            map(str, stored.files((str(each) for each in courses if str(each) in stored.checksums), self._folder))
        )
        (sql.read_parquet(files) if files else sql.from_arrow(conform("responses", []))).create_view("stored")
        checksums = [
            {"course": int(course), "until": checksum[0], "digest": checksum[1]}
            for course, checksum in stored.checksums.items()
        ]
        sql.register("checksums", pa.Table.from_pylist(checksums, _CHECKSUM))
        sql.execute(_SETTLED)
        usages = sql.sql(_UNSETTLED).fetchnumpy()["uniqueid"]
        most = len(usages) > WORTH_A_SCAN * db.value(select(func.count(attempt.id)))

        def parts(query: Select, key: Any, *joins: Any) -> Iterable[pa.Table]:
            if most:
                return scan(db, query, key, ranges_of_rows(db, key))
            groups = in_groups(usages.tolist(), IDS_PER_QUERY)
            return (db.arrow(query.where(asked.questionusageid.in_(some), *joins)) for some in groups)

        asked, step = db["question_attempts"].c, db["question_attempt_steps"].c
        query = select(*asked["id", "questionusageid", "slot", "questionid"])
        self._keep("asked", query, parts(query, asked.id))
        query = select(*step["questionattemptid", "sequencenumber", "fraction", "timecreated"])
        self._keep("steps", query, parts(query, step.id, step.questionattemptid == asked.id))
        sql.register("questions", _questions(db, sql.sql(_QUESTIONS).fetchnumpy()["question"].tolist()))
        return {str(course): checksum for course, *checksum in sql.sql(_CHECKSUMS_TODAY).fetchall()}

    def add_to(self, batch: Batch, quizzes: Sequence[dict[str, Any]]) -> None:
        """`quizzes` are rows of `QUIZZES`. Some attempts at a time, so that memory does not grow with the site."""
        sql = self._sql
        sql.register("quizzes", pa.Table.from_pylist(quizzes, QUIZZES))
        for ids in in_groups(sorted(quiz["quiz"] for quiz in quizzes), IDS_PER_QUERY):
            batch.add("submissions", sql.sql(_HAND_INS, params={"first": ids[0], "last": ids[-1]}).to_arrow_table())
        usages = np.sort(sql.sql("SELECT uniqueid FROM attempts").fetchnumpy()["uniqueid"])
        [(answers,)] = sql.sql("SELECT (SELECT count(*) FROM asked) + (SELECT count(*) FROM settled)").fetchall()
        for some in filter(len, np.array_split(usages, answers // ROWS_IN_HAND + 1)):
            bounds = {"first": int(some[0]), "last": int(some[-1])}
            batch.add("responses", sql.sql(_RESPONSES, params=bounds).to_arrow_table())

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
