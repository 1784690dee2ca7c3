"""Snapshots as the models take them: with each student's fate, and with what only their other courses can tell."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.jobs.pipeline.extracts import Extracts
from studylens.jobs.workspace.risk_archive import VALUES, Columns, Entry
from studylens.models.risk.record import standing_elsewhere
from studylens.models.risk.standing import SIGNS, standing


class Snapshots:
    """It holds one number for each of the site's snapshots. The rest is read for one part at a time."""

    def __init__(self, extracts: Extracts) -> None:
        students, terms = extracts.frame("risk_student"), extracts.frame("risk_term").set_index("course")
        self._families = terms["family"]
        students["learner"] = pd.factorize(students["learner"])[0].astype(np.int32)
        students["term"] = terms.index.get_indexer(students["course"]).astype(np.int32)
        ended = np.where(students["failed"].notna(), terms["end"].to_numpy()[students["term"]], np.nan)
        endings = students[["term", "learner"]].assign(
            time=students["left"].where(students["left"].notna(), ended),
            failed=students["failed"].where(students["left"].isna(), 1),
        )
        first_student = students["term"].searchsorted(np.arange(len(terms)))

        def standings(part: Extracts) -> pd.DataFrame:
            rows = part.frame("risk_snapshot", ["course", "student", "day", "time", "reported", *SIGNS])
            term, courses = pd.factorize(rows["course"])
            rows["term"] = terms.index.get_indexer(courses).astype(np.int32)[term]
            learner = students["learner"].to_numpy()[first_student[rows["term"]] + rows["student"]]
            return rows[["term", "time", "reported"]].assign(learner=learner, standing=standing(rows))

        rows = pd.concat(map(standings, extracts.parts), ignore_index=True)
        elsewhere = standing_elsewhere(rows, endings.dropna()).astype(np.float32)
        by_term = np.split(elsewhere, rows["term"].searchsorted(np.arange(1, len(terms))))
        self._elsewhere = dict(zip(terms.index, by_term, strict=True))

    def learnt(self, part: Extracts) -> pd.DataFrame:
        return self.where(part, pc.field("learnt"))

    def scored(self, part: Extracts) -> pd.DataFrame:
        return self.where(part, pc.field("days_ago") >= 0)

    def where(self, part: Extracts, condition: pc.Expression) -> pd.DataFrame:
        """`term` is the course's id."""
        rows = part.arrow("risk_snapshot").rename_columns({"course": "term"})
        rows = rows.append_column(
            "standing_elsewhere", [np.concatenate([self._elsewhere[term] for term in part.courses])]
        )
        rows = rows.filter(condition)
        place = pc.index_in(rows["term"], pa.array(part.courses))
        return rows.append_column("family", pa.array(self._families[part.courses]).take(place)).to_pandas()


def training_terms(snapshots: Snapshots, extracts: Extracts) -> Iterator[tuple[Entry, Columns]]:
    """The rows of each finished term that has results."""
    for part in extracts.parts:
        yield from _training_terms(snapshots.learnt(part), part)


def _training_terms(rows: pd.DataFrame, extracts: Extracts) -> Iterator[tuple[Entry, Columns]]:
    everything, students = rows[VALUES].to_numpy(np.float32), rows["student"].to_numpy()
    terms = extracts.frame("risk_term").set_index("course").to_dict("index")
    results = extracts.frame("risk_student").groupby("course")["has_result"].sum()
    for course, places in rows.groupby("term").indices.items():
        values = everything[places]
        if np.isnan(values[:, VALUES.index("failed")]).all():
            continue
        hashes = _row_hashes(values)
        student = pd.factorize(students[places])[0]
        # Seats go by content, so that not even their order tells who is who.
        content = np.zeros(student.max() + 1, np.uint64)
        np.add.at(content, student, hashes)
        seat = content.argsort().argsort()[student]
        order = np.lexsort((seat, values[:, 0]))
        part = dict(zip(VALUES, values[order].T, strict=True), seat=seat[order].astype(np.int32))
        digest = hashlib.sha256(hashes[order].tobytes() + terms[course]["family"].encode()).hexdigest()
        facts = terms[course] | {
            "results": int(results[course]),
            "seen_elsewhere": int(np.count_nonzero(~np.isnan(part["standing_elsewhere"]))),
        }
        yield Entry(course=course, digest=digest, **facts), part


def _row_hashes(values: np.ndarray) -> np.ndarray:
    cells = pd.util.hash_array(np.nan_to_num(values, nan=np.inf).ravel()).reshape(values.shape)
    return (cells * pd.util.hash_array(np.arange(1, values.shape[1] + 1))).sum(axis=1)
