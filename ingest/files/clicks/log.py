"""All of a run's files from one source, read as one log."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import OUTSIDE_COURSES, Tally
from studylens.ingest.files.clicks.click import ACTIONS, Fact, distinct
from studylens.ingest.files.clicks.folding import fold
from studylens.ingest.files.clicks.sites import ON_SITE, Sites, bare
from studylens.ingest.files.clicks.spool import Spool
from studylens.ingest.files.clicks.writer import EVENT_COLUMNS, TableWriter
from studylens.ingest.files.course_file import course_file, settings_of
from studylens.ingest.files.directory import Directory
from studylens.ingest.files.file import File
from studylens.ingest.files.ids import digests, event_ids
from studylens.ingest.files.reader import VOIDED, Folder, Ingestion
from studylens.ingest.frames import among, lookup, only
from studylens.ingest.tables import SITE, Shows, conform

_SO_FAR = "a grade so far; it counts once course.toml gives the course's end"


@dataclass
class Part:
    file: File
    folder: Folder
    tally: Tally


@dataclass
class Source:
    """Where one course's clicks came from, to judge what they can show."""

    logged_as: set[str] = field(default_factory=set)
    folders: list[Folder] = field(default_factory=list)
    actions: set[str] = field(default_factory=set)


class NativeRules(Protocol):
    """Turns the clicks that have a `native_event` into events, and counts each in its file's tally."""

    def add(self, rows: pd.DataFrame, tally: Tally) -> None: ...

    def finish(self) -> None: ...


@dataclass
class ClickLog:
    """Call `begin` for each file and `add` for each chunk of lines, and then `finish`."""

    ingestion: Ingestion
    source: str
    parts: list[Part] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """The id of those whom some lines call otherwise."""
    names: dict[str, str] = field(default_factory=dict)
    objects: dict[tuple[str, str], dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    def __post_init__(self) -> None:
        self._spool, self._sites = Spool(self.ingestion.scratch), Sites()
        self._voided: list[np.ndarray] = []
        """Empty for a source that knows no voiding."""
        self._met: dict[tuple[str, Folder], None] = {}
        self._staff: set[tuple[str, str]] = set()
        self._titles: dict[str, str] = {}

    @classmethod
    def of(cls, ingestion: Ingestion, source: str) -> "ClickLog":
        logs = ingestion.state(_Logs)
        if source not in logs:
            logs[source] = cls(ingestion, source)
        return logs[source]

    def begin(self, file: File, folder: Folder, what: str) -> int:
        """Returns the file's `part`."""
        self.parts.append(Part(file, folder, self.ingestion.batch.tally(file.name, what)))
        return len(self.parts) - 1

    def add(self, lines: pa.Table) -> None:
        """Take any of the columns of `SCHEMA`, and `content`, which is what makes two lines the same line.

        These columns are heard even in a line that is left out: the learner's `name`; someone who is `staff` in the
        course; the `course_title`; the object's `module`, `title` and `section_title`; and the content that it `voids`.
        """
        self._hear(lines)
        is_click = pc.is_in(lines["action"], pa.array(ACTIONS))
        left_out = lines.select(["part", "action"]).filter(pc.invert(is_click))
        for row in left_out.group_by(["part", "action"], use_threads=False).aggregate([([], "count_all")]).to_pylist():
            self.parts[row["part"]].tally.drop(row["action"], row["count_all"])
        if len(clicks := lines.filter(is_click) if len(left_out) else lines):
            self._met |= {
                (course, self.parts[part].folder): None for course, part in distinct(clicks, "course", "part")
            }
            if any(
                pc.any(pc.match_substring(pc.unique(clicks[name]), ON_SITE)).as_py() for name in ("learner", "course")
            ):
                self._sites.see(clicks)
            self._spool.add(clicks)

    def _hear(self, lines: pa.Table) -> None:
        def heard(*columns: str) -> Iterable[tuple[Any, ...]]:
            return distinct(lines, *columns) if columns[0] in lines.column_names else ()

        self.names |= {learner: name for name, learner in heard("name", "learner")}
        self._staff |= {(course, person) for person, course in heard("staff", "course")}
        self._titles |= {course: title for title, course in heard("course_title", "course") if title}
        columns = [name for name in ("title", "section_title") if name in lines.column_names]
        for module, course, object, *more in heard("module", "course", "object", *columns):
            self.describe(course, object, module=module, **dict(zip(columns, more, strict=True)))
        if "voids" in lines.column_names:
            self._voided.append(digests(lines["voids"].drop_null().combine_chunks()))

    def describe(self, course: str, object: str | None, **columns: Any) -> None:
        """Give columns of an object's row; those that are empty stay as they were."""
        if object:
            self.objects[course, object].update((name, value) for name, value in columns.items() if value)

    def finish(self, shows: Callable[[Source], Iterable[Shows]], native: NativeRules | None = None) -> None:
        courses, people = self._settle("course", "courses"), self._settle("learner", "enrolments")
        self.aliases |= people["id"].to_dict()
        ids = self._course_ids(courses["id"].to_dict())
        writer, voided = TableWriter(self.ingestion.batch, can_be_voided=bool(self._voided)), self._all_voided()
        for clicks in self._spool.by_learner(lambda course, part: ids[course, self.parts[part].folder], self._id):
            self._write(self._drop(clicks, clicks["id"].isin(voided).to_numpy(), VOIDED), writer, native)
        if native:
            native.finish()
        writer.finish(lambda: self._stored("posts"))
        sources: dict[str, Source] = defaultdict(Source)
        for (course, folder), id in ids.items():
            if id in writer.done:
                sources[id].logged_as.add(course)
                sources[id].folders.append(folder)
                sources[id].actions = writer.done[id]
        if not sources:
            return
        # A few days' files need not have every kind of line that earlier ones had.
        earlier = self._stored("courses").query("source == @self.source").set_index("course")["shows"].dropna()
        shown = {id: {*shows(own), *earlier.get(id, ())} - writer.hidden[id] for id, own in sources.items()}
        self._add_courses(sources, shown, courses)
        self._add_people(pd.concat(writer.enrolments), sources, people)
        self._add_objects(sources)
        # A server starts a new log every hour or day, and one in which nobody studied is no fault.
        self.ingestion.pardoned += [part.tally for part in self.parts if not part.file.named]

    def _stored(self, table: str) -> pd.DataFrame:
        return self.ingestion.stored(table) if self.ingestion.stored else conform(table, []).to_pandas()

    def _all_voided(self) -> np.ndarray:
        """The store keeps them, since a statement may be read long before or after the one that voids it."""
        if not self._voided:
            return np.zeros(0, np.int64)
        ids = event_ids(np.concatenate(self._voided), np.zeros(1))
        self.ingestion.batch.add("voided", {"id": ids})
        return np.union1d(ids, self._stored("voided")["id"])

    def _settle(self, column: str, table: str) -> pd.DataFrame:
        settled = self._sites.settle(column, lambda: self._stored(table))
        if apart := [id for logged, id in settled["id"].items() if id != bare(logged)]:
            self.ingestion.batch.notes.append(
                f"{column.title()}s whose id is also in use on another site are kept apart, as {min(apart)} is"
            )
        return settled

    def _id(self, person: str) -> str:
        return self.aliases.get(person, person)

    def _course_ids(self, settled: dict[str, str]) -> dict[tuple[str, Folder], str]:
        """A course.toml may give its course another id than the log does."""
        ids = {(course, folder): settled.get(course, course) for course, folder in self._met}
        below = defaultdict(set)
        for (_, folder), id in ids.items():
            below[course_file(folder)].add(id)
        renamed = {file: file.renamed(courses - {SITE}) for file, courses in below.items()}
        return {key: renamed[course_file(key[1])].get(id, id) for key, id in ids.items()}

    def _write(self, clicks: pd.DataFrame, writer: TableWriter, native: NativeRules | None) -> None:
        clicks = fold(clicks, self._drop)
        # Nothing in the log tells a final grade from that of a student who has only begun.
        is_over = lookup(np.array([bool(settings_of(part.folder).end) for part in self.parts]), clicks["part"])
        clicks = self._drop(clicks, among(clicks["action"], Fact.GRADE) & ~is_over, _SO_FAR)
        clicks["time"] = clicks["time"].astype(np.int64)
        if len(clicks):
            writer.take(clicks)
        is_native = clicks["native_event"].notna()
        if native:
            for part, rows in clicks[is_native].rename(columns={"native_event": "event"}).groupby("part"):
                native.add(rows[[*EVENT_COLUMNS, "event"]], self.parts[part].tally)
        others = clicks[["part", "course"]][~is_native]
        kept = self._drop(others, among(others["course"], SITE), OUTSIDE_COURSES)
        for part, count in kept["part"].value_counts().items():
            self.parts[part].tally.kept += count

    def _drop(self, clicks: pd.DataFrame, unwanted: np.ndarray, reason: str) -> pd.DataFrame:
        for part, count in clicks["part"][unwanted].value_counts().items():
            self.parts[part].tally.drop(reason, count)
        return only(clicks, ~unwanted)

    def _add_courses(self, sources: dict[str, Source], shows: dict[str, set[Shows]], settled: pd.DataFrame) -> None:
        rows, sites = [], settled["site"].dropna().to_dict()
        for id, own in sources.items():
            for folder in own.folders:
                self.ingestion.state(Directory).place(id, folder)
            zone = settings_of(own.folders[0]).zone(self.ingestion.options)
            row = {"course": id, "source": self.source, "timezone": zone, "shows": sorted(map(str, shows[id]))}
            rows += [row | {"name": self._titles.get(name), "site": sites.get(name)} for name in sorted(own.logged_as)]
        self.ingestion.batch.add("courses", rows)

    def _add_people(self, rows: pd.DataFrame, sources: dict[str, Source], settled: pd.DataFrame) -> None:
        staff = {(course, self._id(person)) for course, person in self._staff}
        names = {self._id(person): name for person, name in self.names.items()}
        logged = dict(zip(settled["id"], settled.index, strict=True))
        enrolled, is_staff = list(zip(rows["course"], rows["learner"], strict=True)), []
        earlier = set()
        for id, learner in enrolled:
            is_staff.append(any((course, learner) in staff for course in sources[id].logged_as))
            self.ingestion.state(Directory).people[id].add(learner, names.get(learner))
            if learner in logged:
                moved = [bare(course) for course in sources[id].logged_as if id.startswith(f"{bare(course)}@")]
                earlier |= {(course, bare(logged[learner])) for course in [id, *moved]}
        # An earlier release enrolled those who are now kept apart under their namesakes' ids.
        self.ingestion.batch.superseded |= (earlier - set(enrolled)) & self._sites.stored_without_site
        # An unknown role is a student's, and does not undo what an earlier log showed of a teacher.
        rows["role"] = ["staff" if teaches else None for teaches in is_staff]
        rows["name"] = rows["learner"].map(names).mask(np.array(is_staff))
        rows["site"] = rows["learner"].map(dict(settled.dropna().to_numpy()))
        self.ingestion.batch.add("enrolments", rows)

    def _add_objects(self, sources: dict[str, Source]) -> None:
        by_course = defaultdict(list)
        for (course, object), row in self.objects.items():
            by_course[course].append({"object": object, "module": "page"} | row)
        own = ((id, course) for id, source in sources.items() for course in sorted(source.logged_as))
        self.ingestion.batch.add("objects", [{"course": id} | row for id, course in own for row in by_course[course]])


class _Logs(dict[str, ClickLog]):
    """By source."""
