"""Which activity a loose record describes."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePosixPath

import pandas as pd

from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.lom.record import Record

_MOODLE_ADDRESS = re.compile(r"/mod/(\w+)/view\.php\?(?:[^#\s]*&)?id=(\d+)")
_OWN_CATALOGS = {"moodle", "cmid", "studylens"}
ActivityKey = tuple[str, str]
"""Course and object."""


class Evidence(IntEnum):
    """Where two records point at one activity, the stronger evidence wins."""

    TITLE = 1
    ADDRESS = 2
    TEACHER = 3


def title_key(title: str) -> str:
    """Signs count, since "C" is not "C++"; case, spacing and the underscores of file names do not."""
    return " ".join(title.replace("_", " ").casefold().split())


@dataclass(eq=False)
class Loose:
    """A record, or a whole package, in search of its activity."""

    record: Record
    folder: Folder
    path: str | None
    """Of the file or package, if the record is all that it holds."""
    other_titles: tuple[str, ...] = ()
    package: "Loose | None" = None

    def is_called(self, name: str) -> bool:
        path = "/" + name.replace("\\", "/").casefold().removeprefix("./").strip("/")
        if self.path and f"/{self.path}".casefold().removesuffix("/imsmanifest.xml").endswith(
            path.removesuffix("/imsmanifest.xml")
        ):
            return True
        entries = [entry for _, entry in self.record.identifiers]
        return title_key(name) in map(title_key, [*entries, *self.record.titles])


class ActivityIndex:
    """The activities that a record may describe."""

    def __init__(self, objects: pd.DataFrame, whole_site: bool = False) -> None:
        self.whole_site = whole_site
        self._modules: dict[str, dict[str, str | None]] = defaultdict(dict)
        self._titled: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for row in objects.groupby(["course", "object"], as_index=False)[["title", "module"]].last().itertuples():
            self._modules[row.object][row.course] = row.module if isinstance(row.module, str) else None
            if isinstance(row.title, str):
                self._titled[title_key(row.title)][row.course].add(row.object)

    def __bool__(self) -> bool:
        return bool(self._modules)

    def with_id(self, object: str, module: str | None = None) -> list[ActivityKey]:
        courses = self._modules.get(object, {})
        return [(course, object) for course, own in courses.items() if not (module and own) or own == module]

    def with_title(self, title: str) -> list[ActivityKey]:
        """A title that two activities of one course share names neither."""
        courses = self._titled.get(title_key(title), {})
        return [(course, min(objects)) for course, objects in courses.items() if len(objects) == 1]

    def described_by(self, loose: Loose) -> tuple[Evidence, list[ActivityKey]]:
        record, found = loose.record, []
        for catalog, entry in [*record.identifiers, *(("", location) for location in record.locations)]:
            if address := _MOODLE_ADDRESS.search(entry):
                found += self.with_id(address[2], address[1])
            elif plain(catalog) in _OWN_CATALOGS or not entry.isdigit():  # another catalog's 24 is not our 24
                found += self.with_id(entry)
        if found := near(found, loose.folder):
            return Evidence.ADDRESS, found
        stems = [PurePosixPath(loose.path.removesuffix("/imsmanifest.xml")).stem] if loose.path else []
        for title in [*record.titles, *loose.other_titles, *stems]:
            # Half the courses of a site have an "Introduction".
            if (found := near(self.with_title(title), loose.folder)) and not (self.whole_site and len(found) > 1):
                return Evidence.TITLE, found
        return Evidence.TITLE, []


def near(activities: list[ActivityKey], folder: Folder) -> list[ActivityKey]:
    """Those in the courses of the nearest folder that has any; all, if none has."""
    courses = next((outer.courses for outer in folder.lineage() if outer.courses), None)
    return [activity for activity in activities if courses is None or activity[0] in courses]


def teachers_links(
    file: File, folder: Folder, records: list[Loose], activities: ActivityIndex
) -> list[tuple[Loose, ActivityKey]]:
    """The links that a `lom.toml` asks for."""
    settings = {key.lower(): value for key, value in file.toml().items()}
    course, wanted = settings.pop("course", None), settings.pop("records", None)
    if settings or not isinstance(wanted, dict):
        raise file.error('should hold only `course` and a [records] table with lines such as "intro.xml" = 17')
    links = []
    inside = [loose for loose in records if folder in loose.folder.lineage()]
    for name, targets in wanted.items():
        if isinstance(targets, dict):
            raise file.error(f'put the name that begins with {name} in quotes, as in "intro.xml" = 17')
        called = [loose for loose in inside if loose.is_called(name)] or [
            loose for loose in records if loose.is_called(name)
        ]
        if len({loose.record.fingerprint for loose in called}) != 1:
            raise file.error(
                f"{name!r} is the file, identifier or title of {'several records' if called else 'no record'}"
            )
        for target in map(str, targets if isinstance(targets, list) else [targets]):
            links += [(called[0], activity) for activity in _named(file, folder, target, course, activities)]
    return links


def _named(file: File, folder: Folder, target: str, course: object, activities: ActivityIndex) -> list[ActivityKey]:
    address = _MOODLE_ADDRESS.search(target)
    object = address[2] if address else target
    found = activities.with_id(object) or activities.with_title(target)
    found = near(found, folder) if course is None else [activity for activity in found if activity[0] == str(course)]
    if len(found) == 1 or (found and not activities.whole_site):
        return found
    # An activity that nobody has opened is in no log, and neither is one whose course an earlier run read.
    courses = [str(course)] if course is not None else next((o.courses for o in folder.lineage() if o.courses), [])
    if object.isdigit() and len(set(courses)) == 1:
        return [(courses[0], object)]
    raise file.error(f"{target!r} is not the id or title of exactly one activity that has been read")
