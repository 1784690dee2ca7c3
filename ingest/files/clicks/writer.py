"""The canonical rows that learners' clicks give."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from studylens.ingest.batch import Batch
from studylens.ingest.files.clicks.click import NEVER, Click, Fact
from studylens.ingest.files.clicks.folding import FACTS
from studylens.ingest.files.ids import digest
from studylens.ingest.tables import SITE, TABLES, Action, Shows, Status

_CHUNK = 100_000
_POSTING = frozenset({Action.THREAD_START, Action.REPLY, Action.POST_DELETE, Action.THREAD_DELETE})
Row = dict[str, Any]


def event_row(click: Click, order: int) -> Row:
    return {
        "id": click.id,
        "course": click.course,
        "learner": click.learner,
        "time": int(click.time),
        "order": order,
        "object": click.object,
        "item": click.item,
        "parent": click.parent,
    }


class TableWriter:
    """Call `take` with each learner's clicks in time order, and then `finish`."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._waiting: dict[str, list[Row]] = defaultdict(list)
        self._posting: list[Click] = []
        self._members: set[tuple[str, str, str]] = set()
        self.enrolments: dict[tuple[str, str], Row] = {}
        self.done: dict[str, set[str]] = defaultdict(set)
        """The actions seen in each course."""
        self.hidden: dict[str, set[Shows]] = defaultdict(set)
        """What each course's log cannot show after all, since some rows do not say which thread they are about."""

    def take(self, click: Click, order: int) -> None:
        if click.course != SITE:
            self.done[click.course].add(click.action)
            self._enrol(click)
        if click.action in _POSTING:
            self._posting.append(click)
        elif click.action == Action.THREAD_READ and not click.item:
            self.hidden[click.course].add(Shows.THREAD_IDS)
        if click.action not in FACTS and not click.native_event:
            self._add("events", event_row(click, order) | {"action": click.action, "seconds": click.seconds})
        if click.action == Action.MESSAGE and (click.recipient or click.parent):
            self._message(click)
        elif click.action == Fact.GRADE:
            grade = None if click.score is None else round(100 * click.score, 4)
            passed = None if click.passed is None else float(click.passed)
            self._add(
                "outcomes",
                {"course": click.course, "learner": click.learner, "grade": grade, "grade_max": 100, "passed": passed},
            )
        elif click.object and (click.score is not None or click.question or click.action == Fact.COMPLETE):
            self._result(click)

    def _enrol(self, click: Click) -> None:
        key = click.course, click.learner
        if key not in self.enrolments:
            start = int(click.time) if click.action == Fact.ENROL else None
            self.enrolments[key] = {
                "course": click.course,
                "learner": click.learner,
                "start": start,
                "status": None,
                "end": None,
            }
        row = self.enrolments[key]
        if click.action == Fact.UNENROL:
            row |= {"status": Status.LEFT, "end": int(click.time)}
        elif click.action == Fact.ENROL or (click.object and click.action not in FACTS and row["end"]):
            # Whoever goes on studying is back. An unknown end would not replace the one that an earlier run has stored.
            row |= {"status": Status.ACTIVE, "end": row["end"] and NEVER}

    def _result(self, click: Click) -> None:
        row = {"course": click.course, "object": click.object, "learner": click.learner, "time": int(click.time)}
        if click.action == Fact.COMPLETE:
            self._add("completions", row)
        if click.question:
            answer = {"attempt": click.item or f"{click.id:x}", "question": click.question, "seconds": click.seconds}
            self._add("responses", row | answer | {"score": click.score})
        if click.score is not None and click.action not in (Fact.ANSWER, Action.QUIZ_ANSWER):
            self._add("marks", row | {"score": click.score})

    def _message(self, click: Click) -> None:
        conversation = click.parent or f"{abs(digest(str(sorted([click.learner, click.recipient or ''])))):x}"
        row = {"course": click.course, "conversation": conversation, "learner": click.learner}
        self._add(
            "messages",
            row | {"message": click.item or f"{click.id:x}", "recipient": click.recipient, "time": int(click.time)},
        )
        if not click.recipient and (key := (click.course, conversation, click.learner)) not in self._members:
            self._members.add(key)
            self._add("members", row)

    def _add(self, table: str, row: Row) -> None:
        self._waiting[table].append(row)
        if len(self._waiting[table]) >= _CHUNK:
            self._flush(table)

    def _flush(self, table: str) -> None:
        self._batch.add(table, pa.Table.from_pylist(self._waiting.pop(table), TABLES[table].schema))

    def finish(self) -> None:
        self._posts()
        for table in list(self._waiting):
            self._flush(table)

    def _posts(self) -> None:
        written = [click for click in self._posting if click.action in (Action.THREAD_START, Action.REPLY)]
        deleted = {_post(click) for click in self._posting if click.action not in (Action.THREAD_START, Action.REPLY)}
        authors = {_post(click): click.learner for click in written if click.item}
        for click in written:
            course, post = _post(click)
            opens = click.action == Action.THREAD_START
            thread = click.item if opens else click.parent
            answered = f"post-{click.answers}" if click.answers else f"thread-{thread}"
            author = authors.get((course, answered)) or authors.get((course, f"thread-{click.answers}"))
            if thread is None:
                self.hidden[course] |= {Shows.POSTS, Shows.THREAD_IDS}
            gone = not deleted.isdisjoint([(course, post), (course, f"thread-{thread}")])
            row = {"course": course, "post": post, "object": click.object, "thread": thread, "learner": click.learner}
            # Rows are only ever merged, so a deleted post is stored as one that is never written.
            when = {"time": NEVER if gone else int(click.time), "opens_thread": opens}
            self._add("posts", row | when | {"replied_to": None if opens else author})


def _post(click: Click) -> tuple[str, str]:
    """Threads and replies may be numbered apart, so their ids can clash."""
    kind = "thread" if click.action in (Action.THREAD_START, Action.THREAD_DELETE) else "post"
    return click.course, f"{kind}-{click.item or f'{click.id:x}'}"
