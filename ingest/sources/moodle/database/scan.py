"""Reads a large table by ranges of its primary key, so that no query is long."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
from sqlalchemy import Select, func, select

from studylens.ingest.sources.moodle.database.database import CONNECTIONS, Database

CHUNK = 200_000
Ranges = Iterator[tuple[int, int]]


def ranges_of_ids(db: Database, key: Any, first: int, last: int) -> Ranges:
    """For a table with few gaps in its key."""
    while (start := db.value(select(func.min(key)).where(key >= first))) is not None and start <= last:
        first = start + CHUNK
        yield start, min(first - 1, last)


def ranges_of_rows(db: Database, key: Any) -> Ranges:
    """For a whole table that may have many. Finding each range's end costs less than a query for a few rows."""
    first, last = 0, db.value(select(func.max(key))) or 0
    while first <= last:
        end = db.value(select(key).where(key >= first).order_by(key).offset(CHUNK).limit(1)) or last
        yield first, end
        first = end + 1


def scan(
    db: Database, query: Select, key: Any, ranges: Ranges, then: Callable[[pa.Table], pa.Table] = lambda rows: rows
) -> Iterator[pa.Table]:
    """The rows of each range, passed through `then` as they arrive."""

    def fetch(first: int, last: int) -> pa.Table:
        return then(db.arrow_of_range(query.where(key.between(first, last))))

    # The server works on the next ranges while we work on this one.
    pending: deque[Future[pa.Table]] = deque()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        for bounds in ranges:
            pending.append(pool.submit(fetch, *bounds))
            if len(pending) > CONNECTIONS:
                yield pending.popleft().result()
        yield from (rows.result() for rows in pending)
