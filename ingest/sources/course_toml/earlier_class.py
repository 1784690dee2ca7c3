"""A course that is used again keeps its log, and with it last year's students."""

import numpy as np

from studylens.ingest.files.directory import Directory, rows_so_far
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.tables import DAY, Status

_LONG_BEFORE = 60 * DAY
_NAMED = 10


def leave_out_earlier_class(course: str, start: float, named: set[str], source: str, ingestion: Ingestion) -> None:
    """Those last seen long before the `start`, unless course.toml has `named` them or a sheet lists them."""
    directory = ingestion.state(Directory)
    seen = directory.seen(ingestion.batch)
    seen = seen[seen["course"] == course].set_index("learner")[["first", "last"]]
    if directory.known_until(course) or not (
        seen["first"].min() < start - _LONG_BEFORE and seen["last"].max() >= start
    ):
        return
    rows = rows_so_far("enrolments", course, ingestion.batch).set_index("learner").join(seen)
    rows = rows[(rows["role"] != "staff") & rows["status"].isna()]
    people = directory.of(course, ingestion.batch)
    is_theirs = rows.index.isin(named | people.listed) | (np.fmax(rows["last"], rows["start"]) >= start - _LONG_BEFORE)
    earlier = rows["first"] < start - _LONG_BEFORE
    # Whoever never came belongs to the class in whose time they were enrolled.
    earlier |= rows["first"].isna() & (rows["start"] < rows["last"][earlier & ~is_theirs].median())
    # An earlier run may have left out someone who has since come back.
    status = np.where(is_theirs[earlier], Status.ACTIVE.value, Status.LEFT.value)
    ingestion.batch.add("enrolments", {"course": course, "learner": rows.index[earlier], "status": status})
    if gone := sorted(people.names.get(learner) or learner for learner in rows.index[earlier & ~is_theirs]):
        ingestion.batch.notes.append(
            f"{source}: {len(gone):,} people were last seen long before its start, so they count as an earlier class:"
            f" {', '.join(gone[:_NAMED])}{', ...' * (len(gone) > _NAMED)}. List any who are not under students"
        )
