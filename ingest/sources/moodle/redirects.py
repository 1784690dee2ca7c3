"""Tells the rows that Moodle logs on the way from one page to the next from what a person chose to do."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from studylens.ingest.partitions import codes, time_order
from studylens.ingest.sources.moodle.events import Meaning
from studylens.ingest.tables import Action

SECONDS_BEFORE, SECONDS_AFTER = 1800, 10
"""No row is judged by one that is further from it than this."""

_SAVES = (Action.DRAFT, Action.SUBMIT)
_WRITES = (
    *(Action.THREAD_START, Action.REPLY, Action.POST_EDIT, Action.POST_DELETE, Action.THREAD_DELETE),
    *(Action.WIKI_EDIT, Action.QUIZ_START, Action.QUIZ_ANSWER, Action.QUIZ_SUBMIT, Action.CONTRIBUTE, *_SAVES),
)


def without_redirects(rows: pa.Table, meanings: Sequence[Meaning]) -> pa.Table:
    """`rows` are all the rows of some learners. Their `meaning`, a place in `meanings`, gives way to `action`."""
    order = time_order(rows, by="learner")
    learner, place, time, meaning = (codes(rows[name])[order] for name in ("learner", "object", "time", "meaning"))
    meaning = meaning.astype(np.intp)

    def plays(role: str) -> np.ndarray:
        return np.array([own.role == role for own in meanings])[meaning]

    def seconds_until(step: int) -> np.ndarray:
        return np.where(_rows_later(learner, step) == learner, _rows_later(time, step) - time, np.inf)

    # The first row's neighbour is the last, which is infinitely far away.
    until, until_third = seconds_until(1), seconds_until(3)
    until[-1:] = until_third[-3:] = np.inf
    since = _rows_later(until, -1)
    until_here = np.where(_rows_later(place, 1) == place, until, np.inf)
    since_here = _rows_later(until_here, -1)

    def did(*actions: Action, step: int = 0) -> np.ndarray:
        return _rows_later(np.array([own.action in actions for own in meanings])[meaning], step)

    request, lesson = plays("request"), plays("lesson")
    asks_for_form = request & _rows_later(plays("form"), 1)
    page_after_saving = (
        did(Action.VIEW, Action.PAGE_VIEW, Action.THREAD_READ, Action.QUIZ_REVIEW)
        & did(*_WRITES, step=-1)
        & (since_here <= np.where(did(Action.QUIZ_SUBMIT, Action.SUBMIT, step=-1), 10, 5))
    )
    page_after_login = plays("landing") & did(Action.LOGIN, step=-1) & (since <= 5)
    first_page = did(Action.PAGE_VIEW) & did(Action.VIEW, step=-1) & (since_here <= 2)
    carries_form = (request | lesson) & did(*_WRITES, step=1) & (until_here <= 5)
    carries_form |= asks_for_form & did(*_SAVES, step=3) & (until_third <= 1)
    # One save is logged by each kind of submission, and then as a hand-in.
    saved_again = did(Action.DRAFT) & did(*_SAVES, step=1) & (until_here <= 5)
    marker = np.array([own.left_out is not None for own in meanings])[meaning]
    dropped = marker | page_after_saving | page_after_login | first_page | carries_form | saved_again

    turns_page = asks_for_form & (until_here <= 2)
    turns_page |= lesson & did(Action.PAGE_VIEW, step=-1) & (since_here <= SECONDS_BEFORE)
    chosen, actions = np.flatnonzero(~dropped), [str(own.action) for own in meanings]
    named = pa.array([*actions, Action.PAGE_VIEW.value]).dictionary_encode()
    action = named.take(np.where(turns_page, len(actions), meaning)[chosen])
    return rows.drop_columns("meaning").take(order[chosen]).append_column("action", action)


def _rows_later(values: np.ndarray, rows: int) -> np.ndarray:
    return np.roll(values, -rows) if rows else values
