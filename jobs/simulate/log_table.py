"""Moodle's standard log table, in full: reading it costs what its real width and order cost."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from sqlalchemy import BigInteger, Column, MetaData, SmallInteger, String, Table, Text

from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.sql import duck
from studylens.jobs.simulate.course import Played
from studylens.jobs.simulate.events import COURSE, EVENTS, MODULE, SYSTEM
from studylens.jobs.simulate.moodle_rows import context_id

_ROWS_AT_ONCE = 200_000
_TEACHING = ("user_graded", "submission_graded", "course_module_created")


def log_table(prefix: str, metadata: MetaData) -> Table:
    def numbers(*names: str) -> list[Column[int]]:
        return [Column(name, BigInteger) for name in names]

    return Table(
        prefix + LOG,
        metadata,
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("eventname", String(255)),
        *(Column(name, String(100)) for name in ("component", "action", "target")),
        Column("objecttable", String(50)),
        *numbers("objectid"),
        Column("crud", String(1)),
        Column("edulevel", SmallInteger),
        *numbers("contextid", "contextlevel", "contextinstanceid", "userid", "courseid", "relateduserid"),
        Column("anonymous", SmallInteger),
        Column("other", Text),
        *numbers("timecreated"),
        Column("origin", String(10)),
        Column("ip", String(45)),
        *numbers("realuserid"),
    )


def narrow_log(played: Played) -> pa.Table:
    """Numbers only, to be kept on disk until every course is played."""
    log = played.log
    cmids = played.syllabus.objects["cmid"].to_numpy()[log["object"]]
    columns = {name: log[name] for name in ("time", "event", "user", "related", "item")}
    return pa.table(columns | {"cmid": cmids, "course": np.full(len(log), played.syllabus.id), "place": log.index})


def log_rows(folder: Path) -> Iterator[pa.Table]:
    """The narrow logs in `folder` as the table's rows, with ids that rise with time across all courses."""
    first_id = 1
    with duck(folder) as db:
        files = [str(path) for path in folder.glob("*.parquet")]
        for rows in db.read_parquet(files).order("time, course, place").to_arrow_reader(_ROWS_AT_ONCE):
            yield _widened({name: rows[name].to_numpy() for name in rows.column_names}, first_id)
            first_id += len(rows)


def _widened(rows: dict[str, np.ndarray], first_id: int) -> pa.Table:
    events, which = list(EVENTS.values()), rows["event"]
    words = {
        "eventname": [event.full_name for event in events],
        "component": [event.component for event in events],
        "action": [event.name.rpartition("_")[2] for event in events],
        "target": [event.name.rpartition("_")[0] for event in events],
        "objecttable": [event.table for event in events],
        "crud": [event.crud for event in events],
        "edulevel": [0 if event.level == SYSTEM else 1 if event.name in _TEACHING else 2 for event in events],
        "anonymous": [0] * len(events),
        "other": ["null"] * len(events),
        "origin": ["web"] * len(events),
        "ip": ["192.0.2.1"] * len(events),
    }
    level = np.array([event.level for event in events])[which]
    instance = np.select([level == MODULE, level == COURSE], [rows["cmid"], rows["course"]], 0)
    return pa.table(
        {
            "id": first_id + np.arange(len(which)),
            **{name: pa.array(values).take(which) for name, values in words.items()},
            "objectid": pa.array(rows["item"], mask=np.array([not event.table for event in events])[which]),
            "contextid": np.where(level == SYSTEM, 1, context_id(level, instance)),
            "contextlevel": level,
            "contextinstanceid": instance,
            "userid": rows["user"],
            "courseid": np.where(level == SYSTEM, 0, rows["course"]),
            "relateduserid": pa.array(rows["related"], mask=np.array([not event.affects for event in events])[which]),
            "timecreated": rows["time"],
        }
    )
