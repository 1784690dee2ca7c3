"""Rows dated after today, by a wrong clock or a slip. Files are as of their last row, so one would end a course."""

import time
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from studylens.ingest.batch import Batch, Tally
from studylens.ingest.tables import DAY

IN_THE_FUTURE = "dated in the future"


def horizon() -> int:
    """The latest time that a log can hold, even one that was read in the wrong zone."""
    return int(time.time()) + 2 * DAY


def from_the_future(times: np.ndarray) -> np.ndarray:
    """None are where most would be: then it is this machine's clock that differs, or the log is a simulated one."""
    late = times > horizon()
    return late & (2 * late.sum() <= len(times))


def leave_out_future_events(batch: Batch, logs: list[Tally]) -> None:
    """Of any source whose reader has not done so."""
    limit, total, late = horizon(), 0, {}
    for path in batch.event_files:
        times = pq.ParquetFile(path).read(["time"])["time"].to_numpy()
        total += len(times)
        if count := int((times > limit).sum()):
            late[path] = count
    if not late or 2 * (count := sum(late.values())) > total:
        return
    found = []
    for path in late:
        events = pq.read_table(path)
        found.append(events.filter(pc.field("time") > limit)[:1])
        batch.drop_event_file(path)
        batch.add("events", events.filter(pc.field("time") <= limit))
    if len(logs) == 1:
        logs[0].kept -= count
        logs[0].drop(IN_THE_FUTURE, count)
    first = pa.concat_tables(found).to_pylist()[0]
    where = logs[0].source if len(logs) == 1 else f"course {first['course']}"
    batch.notes.append(f"{where}: {future_note(count, first['time'])}, by {first['learner']}")


def future_note(count: int, example: int) -> str:
    when = datetime.fromtimestamp(min(example, 253_402_214_400), UTC)  # Python's dates end with the year 9999
    return f"left out {count:,} row{'s' * (count > 1)} {IN_THE_FUTURE}, such as that of {when:%Y-%m-%d %H:%M} UTC"
