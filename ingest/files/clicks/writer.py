"""The canonical rows that learners' clicks give."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from studylens.ingest.batch import Batch
from studylens.ingest.files.clicks.click import NEVER, Fact
from studylens.ingest.files.ids import digest
from studylens.ingest.frames import among
from studylens.ingest.tables import SITE, Action, Shows, Status

EVENT_COLUMNS = ["id", "course", "learner", "time", "order", "object", "item", "parent"]
_WRITING, _DELETING = (Action.THREAD_START, Action.REPLY), (Action.POST_DELETE, Action.THREAD_DELETE)
_WHO, _RESULT = ["course", "learner"], ["course", "object", "learner", "time", "statement"]


class TableWriter:
    """Call `take` with all the clicks of some learners, each one's in time order, and in the end `finish`."""

    def __init__(self, batch: Batch, can_be_voided: bool) -> None:
        self._batch, self._can_be_voided = batch, can_be_voided
        self._posting: list[pd.DataFrame] = []
        self.enrolments: list[pd.DataFrame] = []
        self.done: dict[str, set[str]] = defaultdict(set)
        """The actions seen in each course."""
        self.hidden: dict[str, set[Shows]] = defaultdict(set)
        """What each course's log cannot show after all, since some rows do not say which thread they are about."""

    def take(self, clicks: pd.DataFrame) -> None:
        clicks = clicks.assign(statement=clicks["id"].astype("str") if self._can_be_voided else None)
        action = clicks["action"]
        for course, done in clicks.groupby(["course", "action"]).size().drop(SITE, errors="ignore").index:
            self.done[course].add(done)
        for course in clicks["course"][among(action, Action.THREAD_READ) & clicks["item"].isna()].unique():
            self.hidden[course].add(Shows.THREAD_IDS)
        is_event = ~among(action, *Fact) & clicks["native_event"].isna()
        self._batch.add("events", clicks[[*EVENT_COLUMNS, "action", "seconds"]][is_event])
        self.enrolments.append(_enrolments(clicks[[*_WHO, "action", "object", "time"]][clicks["course"] != SITE]))
        posting = clicks[among(action, *_WRITING, *_DELETING)][
            [*EVENT_COLUMNS, "action", "post", "answers", "statement"]
        ]
        self._posting.append(posting.astype(dict.fromkeys([*_WHO, "object", "action"], "str")))
        self._messages(clicks[among(action, Action.MESSAGE) & (clicks["recipient"].notna() | clicks["parent"].notna())])
        grades = clicks[among(action, Fact.GRADE)]
        grade = (100 * grades["score"]).round(4)
        self._add("outcomes", grades[[*_WHO, "passed", "statement"]].assign(grade=grade, grade_max=100))
        self._results(clicks)

    def _results(self, clicks: pd.DataFrame) -> None:
        action, placed = clicks["action"], clicks["object"].notna()
        self._add("completions", clicks[_RESULT][placed & among(action, Fact.COMPLETE)])
        is_mark = placed & clicks["score"].notna() & ~among(action, Fact.ANSWER, Action.QUIZ_ANSWER)
        self._add("marks", clicks[[*_RESULT, "score"]][is_mark])
        answers = clicks[placed & clicks["question"].notna()]
        self._add("responses", answers[[*_RESULT, "question", "seconds", "score"]].assign(attempt=_item(answers)))

    def _messages(self, sent: pd.DataFrame) -> None:
        pairs = list(zip(sent["learner"], sent["recipient"].fillna(""), strict=True))
        between = {pair: f"{abs(digest(str(sorted(pair)))):x}" for pair in set(pairs)}
        conversation = sent["parent"].fillna(pd.Series(map(between.get, pairs), sent.index, "str"))
        rows = sent[[*_WHO, "recipient", "time"]].assign(conversation=conversation, message=_item(sent))
        self._add("messages", rows)
        self._add("members", rows.loc[rows["recipient"].isna(), [*_WHO, "conversation"]].drop_duplicates())

    def _add(self, table: str, rows: pd.DataFrame) -> None:
        if len(rows):
            self._batch.add(table, rows)

    def finish(self, stored_posts: Callable[[], pd.DataFrame]) -> None:
        """A reply or a deletion may be about a post that an earlier run has stored, and the other way round."""
        if not any(map(len, self._posting)):
            return
        rows = pd.concat(self._posting, ignore_index=True)
        # Threads and replies may be numbered apart, so their ids can clash.
        is_thread = rows["action"].isin([Action.THREAD_START, Action.THREAD_DELETE])
        rows["post"] = rows["post"].fillna(("thread-" + _item(rows)).where(is_thread, "post-" + _item(rows)))
        rows["opens_thread"], rows["thread"] = is_thread, rows["item"].where(is_thread, rows["parent"])
        is_written, stored = rows["action"].isin(_WRITING), stored_posts()
        stored = stored[stored["course"].isin(rows["course"])].astype({"opens_thread": bool})
        deleted = pd.concat([rows[~is_written], stored[stored["time"] == NEVER].assign(learner="")])
        rows = pd.concat([stored, rows[is_written]], ignore_index=True)

        def whose(posts: pd.Series, known: pd.DataFrame) -> pd.Series:
            people = known.drop_duplicates(["course", "post"], keep="last")[["course", "post", "learner"]]
            return rows[["course"]].assign(post=posts).merge(people, how="left")["learner"].set_axis(rows.index)

        thread = "thread-" + rows["thread"]
        author = whose(("post-" + rows["answers"]).fillna(thread), rows).fillna(
            whose("thread-" + rows["answers"], rows)
        )
        author = rows["replied_to"].fillna(author).mask(rows["opens_thread"])
        # Rows are only ever merged, so a deleted post is stored as one that is never written.
        gone = whose(rows["post"], deleted).notna() | whose(thread, deleted).notna()
        posts = rows[[*_WHO, "post", "object", "thread", "opens_thread", "statement"]]
        self._add("posts", posts.assign(time=rows["time"].mask(gone, NEVER), replied_to=author))
        for course, opens_thread in stored[["course", "opens_thread"]].drop_duplicates().itertuples(index=False):
            self.done[course].add(Action.THREAD_START if opens_thread else Action.REPLY)
        for course in rows["course"][rows["thread"].isna()].unique():
            self.hidden[course] |= {Shows.POSTS, Shows.THREAD_IDS}


def _item(clicks: pd.DataFrame) -> pd.Series:
    """The click's own id where the log gives none."""
    return clicks["item"].fillna(clicks["id"][clicks["item"].isna()].map("{:x}".format).astype("str"))


def _enrolments(clicks: pd.DataFrame) -> pd.DataFrame:
    joins, leaves = among(clicks["action"], Fact.ENROL), among(clicks["action"], Fact.UNENROL)
    studies = clicks["object"].notna() & ~among(clicks["action"], *Fact)
    row = pd.Series(np.arange(len(clicks)), clicks.index)
    marks = {"first": row, "joined": row.where(joins), "left": row.where(leaves), "seen": row.where(joins | studies)}
    own = clicks[_WHO].assign(**marks, time=clicks["time"], end=clicks["time"].where(leaves)).groupby(_WHO)
    first, last = own[["first", "joined", "time"]].first(), own[["left", "seen", "end"]].last()
    # Whoever goes on studying is back. An unknown end would not replace the one that an earlier run has stored.
    is_back = last["seen"] > last["left"]
    status = pd.Series(Status.LEFT.value, last.index).where(last["left"].notna())
    status = status.mask(is_back | (first["joined"].notna() & last["left"].isna()), Status.ACTIVE.value)
    start = first["time"].where(first["joined"] == first["first"])
    rows = pd.DataFrame({"start": start, "status": status, "end": last["end"].mask(is_back, NEVER)})
    return rows.reset_index().astype(dict.fromkeys(_WHO, "str"))
