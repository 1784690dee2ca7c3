"""One log's rows in a compact form, with their times, events and people worked out as far as that file allows."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from studylens.ingest.batch import NO_TIME, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files import dates
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.directory import person_name
from studylens.ingest.files.future import IN_THE_FUTURE, from_the_future, future_note
from studylens.ingest.files.reader import Folder, Ingestion
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.moodle import terms
from studylens.ingest.sources.moodle.database.schema import MODULES_WITH_NAMES
from studylens.ingest.sources.moodle.download.columns import Log
from studylens.ingest.sources.moodle.download.descriptions import Described, describe
from studylens.ingest.sources.moodle.download.frames import categorical, counted, derived, joined, where

_PEOPLE = ("actor", "name", "related", "related_name")
TEXT_COLUMNS = ("event", *_PEOPLE, "course", "place", "title", "module", "activity", "item", "parent", "origin")
"""`event` is a full name. `place` is COURSE, OUTSIDE or ACTIVITY, and `title` the name of that course or activity."""
COURSE, OUTSIDE, ACTIVITY = "course", "outside", "activity"
_CHUNK_ROWS = 50_000
_SAYS_VIEWED = re.compile(
    r"\b(?:viewed|consultée?s?|vist[oa]s?|visualizad[oa]s?|angezeigt|visualizzat[oaie]|dilihat)\b|查看", re.IGNORECASE
)
_OUTSIDE_EVENTS = re.compile(r"\\core\\event\\(user_logged(in|out)|(dashboard|mycourses)_viewed|(group_)?message_sent)")


@dataclass
class Download:
    rows: pd.DataFrame
    """Oldest first: TEXT_COLUMNS, `time`, and the flags `impersonated` and `anonymous`."""
    tally: Tally
    folder: Folder
    from_backup: bool = False

    @property
    def has_seconds(self) -> bool:
        return bool((self.rows["time"] % 60).any())


class Downloads(list[Download]):
    """All of a run's, since they may overlap and one may have the ids that another lacks."""


def read_download(log: Log, folder: Folder, ingestion: Ingestion) -> None:
    tally = ingestion.batch.tally(log.name, "a Moodle log")
    chunks = []
    while cells := list(islice(log.rows, _CHUNK_ROWS)):
        chunks.append(_chunk(cells, log.language or "en"))
        ingestion.batch.progress(f"Reading {log.name}: {sum(map(len, chunks)):,} rows")
    if not chunks:
        return
    rows = joined(chunks)
    calendar = settings_of(folder).calendar(ingestion.options, log.language)
    try:
        rows["time"] = dates.unix_times(rows["day"], rows["clock"].to_numpy(), rows["utc"].to_numpy(), calendar)
    except dates.UnclearDatesError as error:
        raise InputError(f"{log.name}: {error}") from None
    if not rows["clock"].any() and (rows["time"] != dates.UNREADABLE).sum() > 1:
        raise InputError(f"{log.name}: its Time column has days but no times of day; download the log again")
    rows = _leave_out(rows, rows["time"] == dates.UNREADABLE, NO_TIME, tally, ingestion)
    if (late := from_the_future(rows["time"].to_numpy())).any():
        tally.drop(IN_THE_FUTURE, late.sum())
        ingestion.batch.notes.append(f"{log.name}: {future_note(int(late.sum()), int(rows['time'][late].iloc[0]))}")
        rows = rows[~late]
    rows = _leave_out(rows, rows["event"] == "", "an event name that StudyLens does not know", tally, ingestion)
    if len(rows):
        rows = _without_blanked_ids(_oldest_first(rows))
        rows = rows.assign(impersonated=_impersonated(rows, log.language or "en"), anonymous=_perhaps_anonymous(rows))
        ingestion.state(Downloads).append(
            Download(rows[[*TEXT_COLUMNS, "time", "impersonated", "anonymous"]], tally, folder)
        )


def _leave_out(rows: pd.DataFrame, which: pd.Series, reason: str, tally: Tally, ingestion: Ingestion) -> pd.DataFrame:
    tally.drop(reason, which.sum())
    if len(rows) and which.mean() > 0.2:
        ingestion.batch.notes.append(f"{tally.source}: {which.mean():.0%} of the rows were left out for {reason}")
    return rows[~which]


def _chunk(cells: list[tuple[str, ...]], language: str) -> pd.DataFrame:
    times, users, affected, contexts, components, names, descriptions, origins = zip(*cells, strict=True)
    days, clocks, in_utc = zip(*map(dates.split_time, times), strict=True)
    texts = dict(zip(Described._fields, zip(*map(describe, descriptions), strict=True), strict=True))
    texts |= {"day": days, "name": users, "related_name": affected, "origin": origins}
    texts |= {"context": contexts, "component": components, "event_name": names}
    rows = pd.DataFrame({name: categorical(values) for name, values in texts.items()})
    rows["module"] = derived(rows, "module event context component", lambda *row: _module(language, *row))
    rows["event"] = derived(rows, "event event_name module", lambda *row: _event(language, *row))
    rows["place"] = derived(rows, "context event activity module", _place)
    rows["title"] = derived(rows, "context place", _title)
    for column, tidy in (("name", person_name), ("related_name", person_name), ("origin", str.lower)):
        rows[column] = derived(rows, column, tidy)
    return rows[[*TEXT_COLUMNS, "day"]].assign(clock=np.array(clocks, np.int32), utc=np.array(in_utc))


@lru_cache(2**12)
def _split(context: str) -> tuple[str, str]:
    """`Page: Sampling` as its kind of place and its name."""
    kind, _, title = html.unescape(context).replace("：", ": ", ": " not in context).partition(":")
    return kind.strip(), " ".join(title.split())


def _module(language: str, described: str, event: str, context: str, component: str) -> str:
    kind, title = _split(context)
    found = (
        described
        or _module_of(event.partition(" ")[0])
        or (title and terms.module_named(kind, language))
        or terms.module_named(component, language)
    )
    return found or (plain(kind) if title and kind == component else "")  # the latter is another author's module


def _event(language: str, described: str, name: str, module: str) -> str:
    """The full name, from the description if it settles it, else from the Event name; empty if neither does."""
    component, _, event = described.partition(" ")
    if component in ("", "?"):
        if called := terms.events_named(name, language):
            # Modules share names such as "Submission created".
            component, event = max(called, key=lambda pair: (_module_of(pair[0]) == module, pair[0] == "core"))
            if event == "course_module_viewed" or (module and _module_of(component) not in ("", module)):
                component = "mod"
        elif component or _SAYS_VIEWED.search(name):
            component, event = "mod" if module else "core", f"something_{event or 'viewed'}"
            # A download lacks Moodle's own verdict on an add-on's event. What a student does in one is taking part.
            if event == "something_other" and module and module not in MODULES_WITH_NAMES:
                event = "work_submitted"
    if component == "mod":
        component = f"mod_{module or 'unknown'}"
    return event and f"\\{component}\\event\\{event}"


def _module_of(component: str) -> str:
    kind, _, name = component.partition("_")
    return {"mod": name, "assignsubmission": "assign", "booktool": "book"}.get(kind, "")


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


def _oldest_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of one second or minute keep their order, which is the only record of what led to what."""
    steps = np.diff(rows["time"].to_numpy())
    rows = rows if (steps > 0).sum() > (steps < 0).sum() else rows.iloc[::-1]
    return rows.sort_values("time", kind="stable", ignore_index=True)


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
