"""Rows that restoring a backup copied into the log.

Moodle gives such a row a new id and the new course's activity, but keeps its time and origin. Left among the others it
would double each click, and as the "next event" of its original it would take that click's stay away.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.partitions import codes

_SLOWEST_REQUEST = 5
_ONE_RESTORE = 3600


def restores_of(times: np.ndarray, written: np.ndarray, restores_before: np.ndarray) -> np.ndarray:
    """For each row: 0 if it was `written` when it happened, else a number that the rows of one restore share."""
    restore = written // _ONE_RESTORE + restores_before  # one that fails half-way is never logged as done
    return np.where(written - times > _SLOWEST_REQUEST, restore, 0).astype(np.int32)


def without_copies(rows: pa.Table) -> tuple[pa.Table, pa.Table]:
    """One row for each thing that happened; and the copies, each with the `id` of its original.

    `rows` are all the rows of some learners, with a column `restore` from `restores_of`.
    """
    restore, rows = rows["restore"].to_numpy(), rows.drop_columns("restore")
    if not restore.any():
        return rows, rows[:0]
    times = rows["time"].to_numpy()
    places = np.flatnonzero(pd.Index(times).isin(times[restore > 0]))
    columns = ("id", "learner", "time", "meaning", "course", "object")
    keys = pd.DataFrame({name: codes(rows[name])[places] for name in columns})
    keys = keys.assign(restore=restore[places], place=places, is_live=restore[places] == 0).sort_values("id")
    click = ["learner", "time", "meaning"]
    together = keys.assign(course=keys["course"].mask(keys["is_live"], -1)).groupby([*click, "course", "restore"])
    # One second can hold several clicks. But a backup of a restored course also has some rows twice.
    live = keys.groupby(click)["is_live"].transform("sum")
    keys["repeat"] = (together.cumcount() % live).where(live > 0, together["object"].rank("dense"))
    keys["original"] = keys.groupby([*click, "repeat"])["id"].transform("first")
    copies = keys[(keys["id"] != keys["original"]) & (keys["restore"] > 0)]
    is_original = np.ones(len(rows), bool)
    is_original[copies["place"]] = False
    copied = rows.take(copies["place"].to_numpy())
    return rows.filter(is_original), copied.set_column(0, "id", pa.array(copies["original"].to_numpy()))


def with_copies(events: pa.Table, copies: pa.Table, activities: pa.Array) -> pa.Table:
    """Each event once in every course that has it, on an activity that still exists if there is a choice."""
    original = pd.Index(events["id"].to_numpy()).get_indexer(copies["id"].to_numpy())
    copies, repeated = copies.filter(original >= 0), events.take(original[original >= 0])
    for name in ("course", "object", "item"):
        repeated = repeated.set_column(repeated.column_names.index(name), name, copies[name])
    rows = pa.concat_tables([events, repeated]).combine_chunks()
    is_gone = pc.invert(pc.is_in(rows["object"], activities)).to_numpy()
    keys = pd.DataFrame({"id": rows["id"].to_numpy(), "course": codes(rows["course"]), "is_gone": is_gone})
    return rows.take(np.sort(keys.sort_values("is_gone", kind="stable").drop_duplicates(["id", "course"]).index))
