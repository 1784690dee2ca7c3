"""The people and courses that a run's logs have shown, for the files that refer to them in other ways."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from studylens.ingest.batch import Batch
from studylens.ingest.files.course_file import ActivitySettings, CourseSettings
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import plain
from studylens.ingest.store.rows import merge

_SEEN = pa.schema({"course": pa.string(), "learner": pa.string(), "time_min": pa.int64(), "time_max": pa.int64()})


def person_name(cell: str) -> str:
    """Without the apostrophe that Moodle puts before a name that a spreadsheet would take for a formula."""
    name = " ".join(unicodedata.normalize("NFC", html.unescape(cell) if ";" in cell else cell).split())
    return "" if name == "-" else tidy_code(re.sub(r"^'(?=[=+@-])", "", name))


def tidy_code(cell: str) -> str:
    """An id that a spreadsheet has turned into `17.0` or `1.7E+01`, or that was typed in full-width digits."""
    # With fewer decimals than its exponent, the number has lost digits, and might be someone else's.
    if (short := re.fullmatch(r"(\d)[.,](\d+)[eE]\+(\d\d?)", cell)) and len(short[2]) >= int(short[3]):
        cell = f"{short[1]}{short[2][: int(short[3])]}.{short[2][int(short[3]) :]}0"
    whole = re.fullmatch(r"(\d+)(?:[.,]0+)?", cell)
    return unicodedata.normalize("NFKC", whole[1]) if whole else cell


@lru_cache(2**16)
def name_parts(name: str) -> str:
    """The same for `García, Ana` and `ANA GARCIA`."""
    return " ".join(sorted(filter(None, map(plain, re.split(r"[\s,]+", name)))))


def _code(text: str) -> str:
    """A spreadsheet drops the zeros before a number."""
    return text.lstrip("0") or "0" if text.isdecimal() else text.casefold()


@dataclass
class People:
    """Those of one course, staff included. A search gives every learner that it fits."""

    names: dict[str, str | None] = field(default_factory=dict)
    enrolment_changed: dict[str, int] = field(default_factory=dict)
    listed: set[str] = field(default_factory=set)
    """Those whom a sheet names."""
    _index: dict[tuple[str, str], set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, learner: str, name: str | None = None) -> None:
        self.names[learner] = name or self.names.get(learner)
        self._index["id", _code(learner)].add(learner)
        if name:
            parts = name.split()
            self._index["name", name].add(learner)
            self._index["any case", name.casefold()].add(learner)
            self._index["parts", name_parts(name)].add(learner)
            # Chinese and Japanese names are written with no space, and in either order.
            for spelling in (parts, parts[::-1]):
                self._index["letters", plain("".join(spelling))].add(learner)

    def add_alias(self, learners: set[str], alias: str) -> None:
        """An e-mail address, user name or ID number."""
        self._index["alias", _code(alias)] |= learners

    def with_id(self, text: str) -> set[str]:
        return {text} if text in self.names else self._first(("id", _code(text)))

    def with_alias(self, text: str) -> set[str]:
        return self._first(("alias", _code(text)))

    def with_name(self, name: str) -> set[str]:
        return self._first(
            ("name", name), ("any case", name.casefold()), ("parts", name_parts(name)), ("letters", plain(name))
        )

    def called(self, text: str) -> set[str]:
        return self.with_id(text) or self.with_alias(text) or self.with_name(person_name(text))

    def absorb(self, other: "People") -> None:
        self.names |= other.names
        for key, learners in other._index.items():
            self._index[key] |= learners

    def _first(self, *keys: tuple[str, str]) -> set[str]:
        return set(next((self._index[key] for key in keys if key[1] and self._index.get(key)), ()))


@dataclass
class Backup:
    made: int
    has_users: bool
    pass_mark: float | None
    erased: set[str]
    """Deleted users and the guest account."""


@dataclass
class Directory:
    people: dict[str, People] = field(default_factory=lambda: defaultdict(People))
    marked: dict[str, dict[tuple[str, str], int]] = field(default_factory=dict)
    """By course, then by object and learner: when the log shows the work marked."""
    settings: dict[str, CourseSettings] = field(default_factory=lambda: defaultdict(CourseSettings))
    described: dict[tuple[str, str], ActivitySettings] = field(default_factory=dict)
    """By course and object: what course.toml says of it."""
    backups: dict[str, Backup] = field(default_factory=dict)
    _seen: pd.DataFrame | None = None
    _folders: list[Folder] = field(default_factory=list)

    def known_until(self, course: str) -> int:
        """Up to this time a backup has the course's people and work, and knows them better than any download."""
        backup = self.backups.get(course)
        return backup.made if backup and backup.has_users else 0

    def seen(self, batch: Batch) -> pd.DataFrame:
        """As `times_seen`, once the logs have been read."""
        if self._seen is None:
            self._seen = times_seen(batch)
        return self._seen

    def place(self, course: str, folder: Folder) -> None:
        if course not in folder.courses:
            folder.courses.append(course)
        if folder not in self._folders:
            self._folders.append(folder)

    def courses_in(self, folder: Folder, only: Callable[[Folder], bool] = lambda _: True) -> list[str]:
        """Those whose logs lie in it or below it."""
        inner = [folder, *(other for other in self._folders if folder in other.lineage() and only(other))]
        return list(dict.fromkeys(course for other in inner for course in other.courses))

    def courses_near(self, folder: Folder, batch: Batch) -> list[str]:
        nearest = (outer.courses or self.courses_in(outer) for outer in folder.lineage())
        return next(filter(None, nearest), None) or list(dict.fromkeys(batch.arrow("courses")["course"].to_pylist()))

    def of(self, course: str, batch: Batch) -> People:
        """Also for a course whose reader only filled `enrolments`."""
        if course not in self.people:
            for row in rows_so_far("enrolments", course, batch).itertuples():
                self.people[course].add(row.learner, row.name if isinstance(row.name, str) else None)
        return self.people[course]


def rows_so_far(table: str, course: str, batch: Batch) -> pd.DataFrame:
    return merge(table, batch.of_course(table, course)).to_pandas(use_threads=False)


def times_seen(batch: Batch) -> pd.DataFrame:
    """For each `course` and `learner`: the time of their `first` and `last` event."""
    key, parts = ["course", "learner"], []
    for path in batch.event_files:
        events = pq.ParquetFile(path, read_dictionary=key).read([*key, "time"]).unify_dictionaries()
        parts.append(events.group_by(key).aggregate([("time", "min"), ("time", "max")]).cast(_SEEN))
    rows = pa.concat_tables(parts or [_SEEN.empty_table()]).to_pandas()
    return rows.groupby(key, as_index=False).agg(first=("time_min", "min"), last=("time_max", "max"))


def objects_of(course: str, batch: Batch) -> pd.DataFrame:
    return rows_so_far("objects", course, batch).set_index("object")


def titled(title: str, objects: pd.DataFrame) -> list[str]:
    """Punctuation and accents count only where they tell two activities apart."""
    titles = [pair for pair in zip(objects.index.tolist(), objects["title"].tolist(), strict=True) if pd.notna(pair[1])]
    wanted = " ".join(title.split()).casefold()
    exact = [name for name, other in titles if other.casefold() == wanted]
    return exact or [name for name, other in titles if plain(other) == plain(title) != ""]
