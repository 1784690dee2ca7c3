"""From all the traces of one learner, in time order, to one for each thing that they chose to do."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator

from studylens.ingest.batch import PART_OF_A_CLICK, REDIRECT
from studylens.ingest.files.clicks.click import Click, Fact
from studylens.ingest.files.clicks.playback import measure_plays
from studylens.ingest.files.reader import ALREADY_READ
from studylens.ingest.tables import Action

REPEATED = "a copy of an earlier row"
FACTS = frozenset(Fact)
_AT_ONCE = 5
_PAGES = frozenset({Action.VIEW, Action.PAGE_VIEW, Action.THREAD_READ, Action.QUIZ_REVIEW, Action.COURSE_VIEW})
Drop = Callable[[Click, str], None]


def fold(clicks: list[Click], drop: Drop) -> list[Click]:
    folded = []
    for click, reason in measure_plays(_chosen(list(_once(clicks, drop)), drop)):
        if reason:
            drop(click, reason)
        else:
            folded.append(click)
    return folded


def _once(clicks: list[Click], drop: Drop) -> Iterator[Click]:
    first: dict[int, Click] = {}
    for click in sorted(clicks, key=lambda click: click.part):
        first.setdefault(click.id, click)
    for click in clicks:
        if first[click.id] is click:
            yield click
        else:
            drop(click, REPEATED if first[click.id].part == click.part else ALREADY_READ)


def _chosen(clicks: list[Click], drop: Drop) -> Iterator[Click]:
    heard = defaultdict(list)
    for click in clicks:
        if not click.echo:
            heard[click.action].append(click.time)
    sent_on: Click | None = None
    for click in clicks:
        if click.action in FACTS:
            yield click
            continue
        follows = sent_on is not None and click.time - sent_on.time <= _AT_ONCE
        if click.echo and _has_near(heard[click.action], click.time):
            drop(click, PART_OF_A_CLICK)
            continue
        if (
            sent_on
            and follows
            and click.action in _PAGES
            and (sent_on.object is None or sent_on.object == click.object)
        ):
            drop(click, REDIRECT)
        else:
            yield click
        sent_on = click if click.redirects else None


def _has_near(times: list[float], time: float) -> bool:
    index = bisect_left(times, time - _AT_ONCE)
    return index < len(times) and times[index] <= time + _AT_ONCE
