"""The lines of a log, understood."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any

import numpy as np
import pyarrow as pa

from studylens.ingest.tables import Action

NOBODY = "by nobody who was signed in"
NO_COURSE = "outside every course"
NOT_JSON = "not valid JSON"
NOT_A_CLICK = "written by the platform, not for a click"
NEVER = 4_102_444_800  # 2100


class Player(StrEnum):
    """What happens to a video after `Action.VIDEO_PLAY`."""

    PAUSE = "pause"  # or stop; with no object, the page was closed
    SEEK = "seek"
    SPEED = "speed"


class Fact(StrEnum):
    """What a log tells about a learner that is no click of theirs."""

    ENROL = "enrol"
    UNENROL = "unenrol"
    COMPLETE = "complete"
    MARK = "mark"
    ANSWER = "answer"
    GRADE = "grade"


ACTIONS = (*Action, *Player, *Fact)
_CODED, _TEXT, _NUMBER, _FLAG = pa.dictionary(pa.int32(), pa.string()), pa.string(), pa.float64(), pa.bool_()
SCHEMA = pa.schema(
    {
        "part": pa.int32(),  # which file it came from
        "course": _CODED,
        "learner": _CODED,
        "time": _NUMBER,
        "action": _CODED,  # one of ACTIONS, or else the reason why the line is left out
        "object": _CODED,
        "item": _TEXT,
        "parent": _TEXT,
        "seconds": _NUMBER,
        "score": _NUMBER,  # from 0 to 1
        "passed": _NUMBER,  # 1 or 0
        "question": _TEXT,
        "post": _TEXT,  # its key in `posts`, where that does not follow from `action` and `item`
        "answers": _TEXT,  # the post that a reply answers, if not the thread's first
        "recipient": _TEXT,
        "position": _NUMBER,  # seconds into the video; before the jump, for a seek
        "jump_to": _NUMBER,
        "length": _NUMBER,
        "speed": _NUMBER,
        "echo": _FLAG,  # a second trace of a click, which counts only where the first is missing
        "redirects": _FLAG,  # the page that follows at once was not chosen
        "native_event": _CODED,  # the platform's own name for it, where that platform has `NativeRules`
        "sequence": pa.int8(),  # order among a learner's clicks with one time, where the file's cannot be trusted
        "may_recur": _FLAG,  # a second line like it in one file is a second click; not so with an id or an exact time
    }
)


def distinct(rows: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    """Each combination of values once, in the order of last use. Rows where the first is unknown are passed over."""
    rows = rows.select(columns).append_column("row", [np.arange(len(rows))]).filter(rows[columns[0]].is_valid())
    found = rows.group_by(columns, use_threads=False).aggregate([("row", "max")]).sort_by("row_max")
    return zip(*(found[name].to_pylist() for name in columns), strict=True)
