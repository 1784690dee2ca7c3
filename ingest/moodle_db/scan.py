"""Reads a large table by ranges of its primary key, so that no query is long."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
from sqlalchemy import Select, func, select

from studylens.ingest.moodle_db.database import CONNECTIONS, Database

CHUNK_IDS = 200_000


def scan(
    db: Database,
    query: Select,
    key: Any,
    first: int = 0,
    last: int | None = None,
    then: Callable[[pa.Table], pa.Table] = lambda rows: rows,
) -> Iterator[pa.Table]:
    """The rows from the `first` key to the `last`, in parts. Each is passed through `then` as it arrives."""
    end = (db.value(select(func.max(key))) or 0) if last is None else last

    def fetch(start: int) -> pa.Table:
        return then(db.arrow(query.where(key.between(start, min(start + CHUNK_IDS - 1, end)))))

    # The server works on the next ranges while we work on this one.
    pending: deque[Future[pa.Table]] = deque()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        while (start := db.value(select(func.min(key)).where(key >= first))) is not None and start <= end:
            pending.append(pool.submit(fetch, start))
            if len(pending) > CONNECTIONS:
                yield pending.popleft().result()
            first = start + CHUNK_IDS
        yield from (rows.result() for rows in pending)
