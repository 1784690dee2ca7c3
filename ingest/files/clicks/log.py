"""All of a run's files from one source, read as one log."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from studylens.ingest.batch import OUTSIDE_COURSES, Tally
from studylens.ingest.files.clicks.click import Click, Fact
from studylens.ingest.files.clicks.folding import fold
from studylens.ingest.files.clicks.spool import Spool
from studylens.ingest.files.clicks.writer import TableWriter, event_row
from studylens.ingest.files.course_file import course_file, settings_of
from studylens.ingest.files.directory import Directory
from studylens.ingest.files.file import File
from studylens.ingest.files.ids import digest, event_ids
from studylens.ingest.files.reader import Folder, Ingestion
from studylens.ingest.tables import SITE, Shows


@dataclass
class _Part:
    file: File
    folder: Folder
    tally: Tally


@dataclass
class Source:
    """Where one course's clicks came from, to judge what they can show."""

    course: str
    folders: list[Folder]
    actions: set[str]


class NativeRules(Protocol):
    """Turns the clicks that have a `native_event` into events, and counts each in its file's tally."""

    def add(self, row: dict[str, Any], tally: Tally) -> None: ...

    def finish(self) -> None: ...


@dataclass
class ClickLog:
    """Call `begin` for each file and `add` for each of its clicks, and then `finish`."""

    ingestion: Ingestion
    source: str
    aliases: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    staff: set[tuple[str, str]] = field(default_factory=set)
    """Course and person."""
    titles: dict[str, str] = field(default_factory=dict)
    """Of courses."""
    objects: dict[tuple[str, str], dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        self._spool = Spool(self.ingestion.scratch)
        self._voided: set[int] = set()
        self._parts: list[_Part] = []
        self._met: dict[tuple[str, Folder], None] = {}

    @classmethod
    def of(cls, ingestion: Ingestion, source: str) -> "ClickLog":
        logs = ingestion.state(_Logs)
        if source not in logs:
            logs[source] = cls(ingestion, source)
        return logs[source]

    def begin(self, file: File, folder: Folder, what: str) -> Tally:
        self.ingestion.batch.progress(f"Reading {file.name}")
        self._parts.append(_Part(file, folder, self.ingestion.batch.tally(file.name, what)))
        return self._parts[-1].tally

    def add(self, click: Click, content: str, may_recur: bool = True) -> None:
        """`content` is what makes two lines the same line. One that has its own id or an exact time cannot recur."""
        click.part = len(self._parts) - 1
        self._met[click.course, self._parts[-1].folder] = None
        self._spool.add(click, content, may_recur)

    def void(self, content: str) -> None:
        """Take back the click that has, or will be given, this content."""
        self._voided.add(int(event_ids(np.array([digest(content)]), np.zeros(1))[0]))

    def describe(self, course: str, object: str, **columns: Any) -> None:
        """Give columns of an object's row; those that are None stay as they were."""
        self.objects[course, object].update((name, value) for name, value in columns.items() if value is not None)

    def finish(self, shows: Callable[[Source], Iterable[Shows]], native: NativeRules | None = None) -> None:
        ids = self._course_ids()
        writer = TableWriter(self.ingestion.batch)
        self._fold_all(writer, ids, native)
        writer.finish()
        folders: dict[tuple[str, str], list[Folder]] = defaultdict(list)
        for (course, folder), id in ids.items():
            if id in writer.done:
                folders[course, id].append(folder)
        for (course, id), own in folders.items():
            self._add_course(course, id, own, set(shows(Source(course, own, writer.done[id]))) - writer.hidden[id])
        logged_as = {id: course for course, id in folders}
        self._add_people(writer.enrolments, logged_as)
        self._add_objects(logged_as)
        # A server starts a new log every hour or day, and one in which nobody studied is no fault.
        if folders:
            self.ingestion.pardoned += [part.tally for part in self._parts if not part.file.named]

    def _course_ids(self) -> dict[tuple[str, Folder], str]:
        """A course.toml may give its course another id than the log does."""
        below = defaultdict(set)
        for course, folder in self._met:
            below[course_file(folder)].add(course)
        renamed = {file: file.renamed(courses - {SITE}) for file, courses in below.items()}
        return {(course, folder): renamed[course_file(folder)].get(course, course) for course, folder in self._met}

    def _fold_all(self, writer: TableWriter, ids: dict[tuple[str, Folder], str], native: NativeRules | None) -> None:
        for clicks in self._spool.by_learner(self.aliases):
            for click in clicks:
                click.course = ids[click.course, self._parts[click.part].folder]
                if click.id in self._voided:
                    self._drop(click, "voided")
            second, order = 0, 0
            for click in fold([click for click in clicks if click.id not in self._voided], self._drop):
                second, order = int(click.time), order + 1 if int(click.time) == second else 0
                tally = self._parts[click.part].tally
                if click.action == Fact.GRADE and not settings_of(self._parts[click.part].folder).end:
                    # Nothing in the log tells a final grade from that of a student who has only begun.
                    tally.drop("a grade so far; it counts once course.toml gives the course's end")
                    continue
                writer.take(click, order)
                if native and click.native_event:
                    native.add(event_row(click, order) | {"event": click.native_event}, tally)
                elif click.course == SITE:
                    tally.drop(OUTSIDE_COURSES)
                else:
                    tally.kept += 1
        if native:
            native.finish()

    def _drop(self, click: Click, reason: str) -> None:
        self._parts[click.part].tally.drop(reason)

    def _add_course(self, course: str, id: str, folders: list[Folder], shows: set[Shows]) -> None:
        for folder in folders:
            self.ingestion.state(Directory).place(id, folder)
        zone = settings_of(folders[0]).zone(self.ingestion.options)
        row = {"course": id, "name": self.titles.get(course), "source": self.source, "timezone": zone}
        self.ingestion.batch.add("courses", [row | {"shows": sorted(map(str, shows))}])

    def _add_people(self, enrolments: dict[tuple[str, str], dict[str, Any]], logged_as: dict[str, str]) -> None:
        staff = {(course, self.aliases.get(person, person)) for course, person in self.staff}
        for (id, learner), row in enrolments.items():
            is_staff = (logged_as[id], learner) in staff
            self.ingestion.state(Directory).people[id].add(learner, self.names.get(learner))
            # An unknown role is a student's, and does not undo what an earlier log showed of a teacher.
            row |= {"role": "staff"} if is_staff else {"name": self.names.get(learner)}
        self.ingestion.batch.add("enrolments", list(enrolments.values()))

    def _add_objects(self, logged_as: dict[str, str]) -> None:
        by_course = defaultdict(list)
        for (course, object), row in self.objects.items():
            by_course[course].append({"object": object} | row)
        self.ingestion.batch.add(
            "objects", [{"course": id} | row for id, course in logged_as.items() for row in by_course[course]]
        )


class _Logs(dict[str, ClickLog]):
    """By source."""
