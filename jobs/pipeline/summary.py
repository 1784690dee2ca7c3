"""What a run did, for its record and for the person who started it."""

import shlex
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from studylens.ingest.batch import Tally

_NOT_SHOWN = {
    "events_of_others": "by staff or others who are not students",
    "events_of_inactive": "by students who are suspended, expired or unenrolled",
    "events_out_of_time": "before a course reset or after the as-of time",
}
_COURSES_NAMED = 5


@dataclass
class Summary:
    workspace: Path
    dry_run: bool
    tallies: list[Tally]
    notes: list[str]
    as_of: datetime | None = None
    has_earlier_courses: bool = False
    """Whether some are as of an earlier time, at which their own files end."""
    courses: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["state", "active", "events_used", *_NOT_SHOWN])
    )
    failed: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """By course: what its source has lost. Its results rest on the rows stored earlier."""
    warnings: list[str] = field(default_factory=list)
    """What an administrator must hear of, although the results are whole."""
    written_to_moodle: bool = False
    visit_gap: int = 0
    erased_events: int = 0
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds[stage] = round(self.seconds.get(stage, 0) + time.monotonic() - started, 2)

    @property
    def students(self) -> int:
        return int(self.courses["active"].sum())

    @property
    def status(self) -> str:
        return "ok" if not self.failed and not self.doubts else "partial" if len(self.courses) else "failed"

    @property
    def message(self) -> str:
        failures = [f"course {course} keeps its last results: {why}" for course, why in self.failed.items()]
        return "; ".join([*failures[:_COURSES_NAMED], *self._concerns])

    @property
    def _concerns(self) -> list[str]:
        if not self.doubts:
            return self.warnings
        losses = [f"course {course} has {what}" for course, what in sorted(self.doubts.items())[:_COURSES_NAMED]]
        doubt = (
            f"Moodle's database has lost rows in {len(self.doubts):,} course(s), and its log does not say that anyone"
            f" deleted them ({', '.join(losses)}). The rows from before are used. Repair the database or, if they are"
            " meant to be gone, run `studylens run --accept-losses` once."
        )
        return [doubt, *self.warnings]

    @property
    def record(self) -> dict[str, Any]:
        return {
            "courses": len(self.courses),
            "students": self.students,
            "events": int(self.courses["events_used"].sum()),
            "failed": self.failed,
            "visit_gap": self.visit_gap,
            "timezone": self.as_of and str(self.as_of.tzinfo),
            "seconds": self.seconds,
        }

    def lines(self, brief: bool = False) -> Iterator[str]:
        for tally in () if brief else self.tallies:
            left_out = f", {tally.left_out.total():,} left out:" if tally.left_out else ""
            yield f"{tally.source} ({tally.what}): {tally.read:,} rows read, {tally.kept:,} kept{left_out}"
            yield from _reasons(tally.left_out)
        yield ""
        states = ", ".join(f"{count:,} {state}" for state, count in self.courses["state"].value_counts().items())
        earlier = ", or the end of a course's own log where that is earlier" * self.has_earlier_courses
        yield f"As of {self.as_of:%Y-%m-%d %H:%M %Z}{earlier}"
        yield f"Courses: {states or 'none'}"
        yield f"Active students: {self.students:,} enrolments"
        others = Counter({reason: int(self.courses[column].sum()) for column, reason in _NOT_SHOWN.items()})
        others["by people who have been erased or deleted"] = self.erased_events
        yield f"Their events: {self.record['events']:,}" + (", leaving out:" if others.total() else "")
        yield from _reasons(+others)
        yield ""
        yield from self.notes
        yield from self._concerns
        for course, why in self.failed.items():
            yield f"Course {course} failed, and keeps its last results: {why}"
        yield ""
        if self.dry_run:
            yield "This was a dry run: nothing was saved."
            return
        if self.written_to_moodle:
            yield "The results are in Moodle."
            return
        yield f"Open the panel with: {shlex.join([_program(), 'serve', '--workspace', str(self.workspace)])}"


def _reasons(counts: Counter[str]) -> Iterator[str]:
    for reason, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        yield f"  {count:>10,}  {reason}"


def _program() -> str:
    """The command as this user can type it: an environment that is not activated is not on their PATH."""
    return sys.argv[0] if Path(sys.argv[0]).name == "studylens" and not shutil.which("studylens") else "studylens"
