"""Who has been erased, so that old logs and files cannot bring them back. Only a digest of each id is kept."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

Erasure = tuple[str | None, str | None, int | None]
"""A learner or everyone; one course or all; and up to what time, or for good."""
Enrolled = Callable[[], Sequence[str]]
FOR_GOOD = 2**53
_ALL = "*"


class Erasures:
    def __init__(self, saved: dict[str, dict[str, int]]) -> None:
        self.saved = saved
        """By digest of the learner, then course: the time up to which their rows are erased."""

    def add(self, learner: str | None, course: str | None, until: int | None) -> bool:
        """Whether this erases more than was erased before."""
        scopes = self.saved.setdefault(_ALL if learner is None else _digest(learner), {})
        scope, until = course or _ALL, FOR_GOOD if until is None else int(until)
        if scopes.get(scope, -1) >= until:
            return False
        scopes[scope] = until
        return True

    def until(self, learner: str, course: str) -> int | None:
        theirs = (self.saved.get(_digest(learner), {}), self.saved.get(_ALL, {}))
        return max((scopes[scope] for scopes in theirs for scope in (course, _ALL) if scope in scopes), default=None)

    def of(self, learners: Iterable[str]) -> list[Erasure]:
        """What has been erased of these learners, and of whole classes."""
        whose = [(None, _ALL), *((learner, _digest(learner)) for learner in learners)]
        return [
            (learner, None if scope == _ALL else scope, None if until == FOR_GOOD else until)
            for learner, key in whose
            for scope, until in self.saved.get(key, {}).items()
        ]

    def apply(self, table: str, course: str, rows: pa.Table, enrolled: Enrolled = lambda: ()) -> pa.Table:
        """Rows with no time, such as a final grade, go unless the learner has `enrolled` again since."""
        if not self.saved:
            return rows
        for column in ("replied_to", "learner", "recipient"):
            erased = self._erased(course, rows, column, enrolled) if column in rows.column_names else None
            if erased is None:
                continue
            if table == "posts":
                # The post stays, with no author: it is still a reply that someone else received.
                blanked = pc.if_else(erased, pa.scalar(None, pa.string()), rows[column])
                rows = rows.set_column(rows.column_names.index(column), column, blanked)
            else:
                rows = rows.filter(pc.invert(erased))
        return rows

    def _erased(self, course: str, rows: pa.Table, column: str, enrolled: Enrolled) -> pa.ChunkedArray | None:
        coded = rows[column].combine_chunks().dictionary_encode()
        people = coded.dictionary.cast(pa.string())
        limits = pa.array([self.until(person, course) for person in people.to_pylist()], pa.int64())
        if limits.null_count == len(limits):
            return None
        limit, is_back = limits.take(coded.indices), pc.is_in(people, pa.array(enrolled(), pa.string()))
        dated_by = next((name for name in ("time", "start") if name in rows.column_names), None)
        undated = pc.and_(limit.is_valid(), pc.invert(is_back.take(coded.indices).fill_null(False)))
        if dated_by is None:
            return undated
        # An enrolment that is made afresh is often set back to the start of the course.
        time = pc.max_element_wise(rows["start"], rows["added"]) if "added" in rows.column_names else rows[dated_by]
        return pc.coalesce(pc.less_equal(time, limit), undated)


@lru_cache(maxsize=200_000)
def _digest(learner: str) -> str:
    return hashlib.sha256(learner.encode()).hexdigest()[:20]
