"""One line of a log, understood."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from enum import StrEnum

import pyarrow as pa

NOBODY = "by nobody who was signed in"
NO_COURSE = "outside every course"
NOT_JSON = "not valid JSON"
_EARLIEST, NEVER = 631_152_000, 4_102_444_800  # 1990 and 2100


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


@dataclass(slots=True)
class Click:
    course: str
    learner: str
    time: float
    action: str
    """An Action, Player or Fact."""
    object: str | None = None
    item: str | None = None
    parent: str | None = None
    seconds: float | None = None
    score: float | None = None
    """From 0 to 1."""
    passed: bool | None = None
    question: str | None = None
    answers: str | None = None
    """The post that a reply answers, if not the thread's first."""
    recipient: str | None = None
    position: float | None = None
    """Seconds into the video; before the jump, for a seek."""
    jump_to: float | None = None
    length: float | None = None
    speed: float | None = None
    echo: bool = False
    """A second trace of a click, which counts only where the first is missing."""
    redirects: bool = False
    """The page that follows at once was not chosen."""
    native_event: str | None = None
    """The platform's own name for it, where that platform has `NativeRules` for which rows are clicks."""
    sequence: int = 0
    """Order among a learner's clicks with one time, where the file's order cannot be trusted."""
    id: int = 0
    part: int = 0
    """Which file it came from."""


_TEXT, _NUMBER, _FLAG, _WHOLE = pa.string(), pa.float64(), pa.bool_(), pa.int64()
_TYPES = {
    str: _TEXT,
    str | None: _TEXT,
    float: _NUMBER,
    float | None: _NUMBER,
    bool: _FLAG,
    bool | None: _FLAG,
    int: _WHOLE,
}
SCHEMA = pa.schema({name: _TYPES[kind] for name, kind in Click.__annotations__.items()})


def by_name(meanings: dict[str, str]) -> dict[str, str]:
    """From each meaning's names, apart by spaces, to each name's meaning."""
    return {name: meaning for meaning, names in meanings.items() for name in names.split()}


def unix_time(text: str, zone: tzinfo = UTC) -> float | None:
    """ISO 8601, or Unix time in seconds, milliseconds or microseconds."""
    try:
        if text.replace(".", "", 1).isdigit() and len(text) not in (8, 14):
            time = float(text)
            while NEVER < time < 1e20:
                time /= 1000
        else:
            moment = datetime.fromisoformat(f"{text[:8]}T{text[8:]}" if text.isdigit() else text.upper())
            time = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        return None
    return plausible(time)


def plausible(time: float) -> float | None:
    return time if _EARLIEST <= time < NEVER else None


def share(score: float | None, highest: float | None, lowest: float | None = 0) -> float | None:
    lowest = lowest or 0
    if score is None or highest is None or highest <= lowest:
        return None
    return min(1.0, max(0.0, (score - lowest) / (highest - lowest)))
