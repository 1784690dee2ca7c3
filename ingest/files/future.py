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
_BREAK = 4 * DAY


def horizon() -> int:
    """The latest time that a log can hold, even one that was read in the wrong zone."""
    return int(time.time()) + 2 * DAY


def from_the_future(times: np.ndarray) -> np.ndarray:
    late = times > (limit := horizon())
    return times > _last_believable(times[late], times.max(where=~late, initial=0), len(times), limit)


def _last_believable(late: np.ndarray, last_past: int, total: int, limit: int) -> float:
    """A log that lies mostly past the limit, or runs on past it without a break, shows that this clock differs."""
    line = np.r_[last_past, np.sort(late)]
    breaks = np.flatnonzero(np.diff(line) > _BREAK)
    return max(line[breaks[0]], limit) if len(breaks) and 2 * len(late) <= total else np.inf


def leave_out_future_events(batch: Batch, logs: list[Tally]) -> None:
    """Of any source whose reader has not done so."""
    now, total, last_past, ahead = horizon(), 0, 0, {}
    for path in batch.event_files:
        times = pq.ParquetFile(path).read(["time"])["time"].to_numpy()
        total, last_past = total + len(times), times.max(where=times <= now, initial=last_past)
        ahead[path] = times[times > now]
    limit = _last_believable(np.concatenate([np.zeros(0, int), *ahead.values()]), last_past, total, now)
    late = {path: count for path, times in ahead.items() if (count := int((times > limit).sum()))}
    if not (count := sum(late.values())):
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
