"""One log's rows in a compact form, with their times, events and people worked out as far as that file allows."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.batch import NO_TIME, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files import dates
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.directory import person_name
from studylens.ingest.files.future import IN_THE_FUTURE, from_the_future, future_note
from studylens.ingest.files.reader import Folder, Ingestion
from studylens.ingest.files.sheets import plain
from studylens.ingest.partitions import ROWS_IN_HAND
from studylens.ingest.sources.moodle import terms
from studylens.ingest.sources.moodle.database.schema import MODULES_WITH_NAMES
from studylens.ingest.sources.moodle.download.assumptions import Assumptions
from studylens.ingest.sources.moodle.download.columns import Log
from studylens.ingest.sources.moodle.download.condensed import Condensed, as_ids
from studylens.ingest.sources.moodle.download.descriptions import describe_all
from studylens.ingest.sources.moodle.download.frames import categorical, counted, derived, where

_PEOPLE = ("actor", "name", "related", "related_name")
TEXT_COLUMNS = ("event", *_PEOPLE, "course", "place", "title", "module", "activity", "origin")
"""`event` is a full name. `place` is COURSE, OUTSIDE or ACTIVITY, and `title` the name of that course or activity."""
COURSE, OUTSIDE, ACTIVITY = "course", "outside", "activity"
_FROM_COLUMNS = {"name": "user", "related_name": "affected", "event_name": "event"} | {
    name: name for name in ("origin", "context", "component")
}
_person = lru_cache(2**16)(person_name)
_SAYS_VIEWED = re.compile(
    r"\b(?:viewed|consultée?s?|vist[oa]s?|visualizad[oa]s?|angezeigt|visualizzat[oaie]|dilihat)\b|查看", re.IGNORECASE
)
_OUTSIDE_EVENTS = re.compile(r"\\core\\event\\(user_logged(in|out)|(dashboard|mycourses)_viewed|(group_)?message_sent)")


@dataclass
class Download:
    log: Condensed
    """Oldest first. Its deeds have TEXT_COLUMNS, and the flags `impersonated` and `anonymous`."""
    tally: Tally
    folder: Folder
    has_ids: bool = False
    """Whether it comes from the log table itself, by way of a backup or a dump."""
    has_seconds: bool = field(init=False)

    def __post_init__(self) -> None:
        times = self.log.rows["time"].to_numpy()
        self.has_seconds = any((some % 60).any() for some in np.array_split(times, len(times) // ROWS_IN_HAND + 1))

    @property
    def deeds(self) -> pd.DataFrame:
        return self.log.deeds


class Downloads(list[Download]):
    """All of a run's, since they may overlap and one may have the ids that another lacks."""


def read_download(source: Log, folder: Folder, ingestion: Ingestion) -> None:
    tally, language = ingestion.batch.tally(source.name, "a Moodle log"), source.language or "en"

    def pieces() -> Iterator[Condensed]:
        rows = 0
        for cells in source.pieces:
            yield _piece(cells, language)
            ingestion.batch.progress(f"Reading {source.name}: {(rows := rows + len(cells['time'])):,} rows")

    if (log := Condensed.gather(pieces())) is None:
        return
    has_zone = ingestion.options.timezone_is_given or settings_of(folder).timezone or log.rows["utc"].any()
    usable_rows(log, source.language, tally, folder, ingestion)
    if len(log.rows):
        _put_oldest_first(log)
        deeds = _without_blanked_ids(log.deeds)
        log.deeds = deeds.assign(impersonated=_impersonated(deeds, language), anonymous=_perhaps_anonymous(deeds))
        ingestion.state(Downloads).append(Download(log, tally, folder))
        if not has_zone:
            ingestion.state(Assumptions).in_utc.append(source.name)
        if (deeds["actor"] == "").all():
            ingestion.state(Assumptions).by_name.append(source.name)


def usable_rows(log: Condensed, language: str, tally: Tally, folder: Folder, ingestion: Ingestion) -> None:
    """Turn `day`, `clock` and `utc` into `time`, and leave out the rows that have no time or no event."""
    days, clock, in_utc = (log.rows.pop(name) for name in ("day", "clock", "utc"))
    calendar, notes = settings_of(folder).calendar(ingestion.options, language), ingestion.batch.notes
    try:
        times = dates.unix_times(days, clock.to_numpy(), in_utc.to_numpy(), calendar)
    except dates.UnclearDatesError as error:
        raise InputError(f"{tally.source}: {error}") from None
    timeless, late = times == dates.UNREADABLE, from_the_future(times)
    if not clock.any() and (~timeless).sum() > 1:
        raise InputError(f"{tally.source}: its Time column has days but no times of day; download the log again")
    unknown = log.each_row(log.deeds["event"] == "") & ~timeless & ~late
    for which, reason in ((timeless, NO_TIME), (unknown, "an event name that StudyLens does not know")):
        tally.drop(reason, which.sum())
        if which.mean() > 0.2:
            notes.append(f"{tally.source}: {which.mean():.0%} of the rows were left out for {reason}")
    if slips := [day.strip(" ,") for day in days[timeless].unique() if re.search(r"\d\W\d", day)]:
        notes.append(f"{tally.source}: left out the rows of {len(slips):,} impossible date(s), such as {slips[0][:30]}")
    if count := int(late.sum()):
        tally.drop(IN_THE_FUTURE, count)
        notes.append(f"{tally.source}: {future_note(count, int(times[late.argmax()]))}")
    log.rows["time"] = pd.Series(times, copy=False)
    del times, days, clock, in_utc
    log.leave_out(timeless | late | unknown)


def _piece(cells: dict[str, pa.DictionaryArray], language: str) -> Condensed:
    descriptions, times = cells["description"], cells["time"]
    described, description = describe_all(descriptions.dictionary), descriptions.indices.to_numpy()
    ids = {name: as_ids(described.pop(name))[description] for name in ("item", "parent")}
    texts = {name: categorical(values).take(description) for name, values in described.items()}
    texts |= {name: categorical(cells[column]) for name, column in _FROM_COLUMNS.items()}
    split = dates.split_times(times.dictionary).take(times.indices.to_numpy()).reset_index(drop=True)
    log = Condensed.of(pd.DataFrame(texts), **ids, **split)
    rows = log.deeds
    rows["module"] = derived(rows, "module event context component", lambda *row: _module(language, *row))
    rows["event"] = derived(rows, "event event_name module", lambda *row: _event(language, *row))
    rows["place"] = derived(rows, "context event activity module", _place)
    rows["title"] = derived(rows, "context place", _title)
    for column, tidy in (("name", _person), ("related_name", _person), ("origin", str.lower)):
        rows[column] = derived(rows, column, tidy)
    return Condensed(rows[list(TEXT_COLUMNS)], log.rows)


@lru_cache(2**12)
def _split(context: str) -> tuple[str, str]:
    """`Page: Sampling` as its kind of place and its name."""
    kind, _, title = html.unescape(context).replace("：", ": ", ": " not in context).partition(":")
    return kind.strip(), " ".join(title.split())


@lru_cache(2**16)
def _module(language: str, described: str, event: str, context: str, component: str) -> str:
    kind, title = _split(context)
    found = (
        described
        or module_of(event.partition(" ")[0])
        or (title and terms.module_named(kind, language))
        or terms.module_named(component, language)
    )
    return found or (plain(kind) if title and kind == component else "")  # the latter is another author's module


@lru_cache(2**12)
def _event(language: str, described: str, name: str, module: str) -> str:
    """The full name, from the description if it settles it, else from the Event name; empty if neither does."""
    component, _, event = described.partition(" ")
    if component in ("", "?"):
        if called := terms.events_named(name, language):
            # Modules share names such as "Submission created".
            component, event = max(called, key=lambda pair: (module_of(pair[0]) == module, pair[0] == "core"))
            if event == "course_module_viewed" or (module and module_of(component) not in ("", module)):
                component = "mod"
        elif component or _SAYS_VIEWED.search(name):
            component, event = "mod" if module else "core", f"something_{event or 'viewed'}"
            # A download lacks Moodle's own verdict on an add-on's event. What a student does in one is taking part.
            if event == "something_other" and module and module not in MODULES_WITH_NAMES:
                event = "work_submitted"
    if component == "mod":
        component = f"mod_{module or 'unknown'}"
    return event and f"\\{component}\\event\\{event}"


def module_of(component: str) -> str:
    kind, _, name = component.partition("_")
    return {"mod": name, "assignsubmission": "assign", "booktool": "book"}.get(kind, "")


@lru_cache(2**16)
def _place(context: str, event: str, activity: str, module: str) -> str:
    kind, title = _split(context)
    if _OUTSIDE_EVENTS.fullmatch(event) or (not title and plain(kind) in terms.words("system", "front_page")):
        return OUTSIDE
    if activity or (title and module and plain(kind) not in terms.words("course", "block")):
        return ACTIVITY
    if plain(kind) in terms.words("person", "category"):
        return OUTSIDE
    is_course = plain(kind) in terms.words("course") or event.endswith(("\\course_viewed", "\\section_viewed"))
    return COURSE if is_course else ACTIVITY if module and not kind else ""


def _title(context: str, place: str) -> str:
    return _split(context)[1] if place in (COURSE, ACTIVITY) else ""


def _put_oldest_first(log: Condensed) -> None:
    """Rows of one second or minute keep their order, which is the only record of what led to what."""
    times = log.rows["time"].to_numpy()
    forward, back = (times[1:] > times[:-1]).sum(), (times[1:] < times[:-1]).sum()
    if forward <= back:
        log.rows = log.rows.iloc[::-1].reset_index(drop=True)
    if forward and back:
        log.keep(np.argsort(log.rows["time"].to_numpy(), kind="stable").astype(np.uint32))


def _without_blanked_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """Whoever anonymises a log may turn its ids into `x`, or give everyone the same one."""
    named = counted(rows[rows["name"] != ""], "actor name")
    names_per_id = Counter(actor for actor, _, _ in named if actor)
    is_shared = (
        len({name for _, name, _ in named}) > 2 * len(names_per_id) and max(names_per_id.values(), default=0) > 2
    )

    def usable(id_: str) -> str:
        return id_ if id_ in ("0", "-1") or not named or (id_.isdecimal() and not is_shared) else ""

    return rows.assign(actor=derived(rows, "actor", usable), related=derived(rows, "related", usable))


def _impersonated(rows: pd.DataFrame, language: str) -> np.ndarray:
    """Only the name shows "log in as": `Teacher as Student`."""
    names_of = defaultdict(list)
    for actor, name, _ in counted(rows[rows["name"] != ""], "actor name"):
        names_of[actor].append(name)
    names = {name for own in names_of.values() for name in own}

    def is_two_names(actor: str, name: str) -> bool:
        for separator in terms.logged_in_as(language):
            teacher, found, student = name.partition(separator)
            if found and (teacher in names or student in names or (" " in teacher and " " in student)):
                return True
        # In any language, it is the student's own name and at least three words more.
        others = names_of[actor] if actor else []
        return any(other in name and len(name.split()) > len(other.split()) + 2 for other in others)

    return where(rows, "actor name", is_two_names)


def _perhaps_anonymous(rows: pd.DataFrame) -> np.ndarray:
    """A teacher's download omits anonymous feedback. A site's has it, with names, and does not say which it is."""
    is_of_site = (rows["event"] == r"\core\event\user_loggedin").any()
    return where(rows, "event", lambda event: is_of_site and event.startswith("\\mod_feedback\\"))
