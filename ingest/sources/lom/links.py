"""Gives each activity the record that describes it best, once all files are read."""

from dataclasses import dataclass, field

from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion
from studylens.ingest.sources.lom.activities import ActivityIndex, ActivityKey, Evidence, Loose, teachers_links

LINKS_FILE = "lom.toml"
_NO_COURSE = "lom"


@dataclass
class Found:
    """All the records read so far, and the files in which teachers link them."""

    records: dict[Loose, str | None] = field(default_factory=dict)
    """With the id that each is stored under while it is linked to no activity; a package as a whole has none."""
    link_files: list[tuple[File, Folder]] = field(default_factory=list)


def link_records(ingestion: Ingestion) -> None:
    found, activities = ingestion.state(Found), ActivityIndex(ingestion.batch.frame("objects"))
    if not activities and ingestion.stored:
        stored = ingestion.stored("objects")
        activities = ActivityIndex(stored[stored["course"] != _NO_COURSE], whole_site=True)
    best: dict[ActivityKey, tuple[Evidence, Loose]] = {}
    for loose in found.records:
        evidence, described = activities.described_by(loose)
        for activity in described:
            if activity not in best or evidence > best[activity][0]:
                best[activity] = evidence, loose
    asked = []
    for file, folder in found.link_files:
        links = teachers_links(file, folder, list(found.records), activities)
        ingestion.batch.tally(file.name, "ties of LOM records").kept = len(links)
        asked += links
    moved = {loose.record.fingerprint for loose, _ in asked}
    best = {activity: link for activity, link in best.items() if link[1].record.fingerprint not in moved}
    best |= {activity: (Evidence.TEACHER, loose) for loose, activity in asked}
    ingestion.batch.add("lom", [loose.record.activity_row(*activity) for activity, (_, loose) in best.items()])
    linked = {loose.record.fingerprint for _, loose in best.values()}
    unlinked = {
        id: loose
        for loose, id in found.records.items()
        if id
        and loose.record.fingerprint not in linked
        and not (loose.package and loose.package.record.fingerprint in linked)
    }
    if unlinked:
        _set_apart(unlinked, ingestion)
        example = next(iter(unlinked.values()))
        name = example.path or next(iter(example.record.titles), example.folder.name)
        ingestion.batch.notes.append(
            f"LOM records that match no activity: {len(unlinked):,}, such as {name}. A {LINKS_FILE} can tie them"
        )


def _set_apart(unlinked: dict[str, Loose], ingestion: Ingestion) -> None:
    """In a course of their own, they are classified like any material."""
    rows = [loose.record.row(_NO_COURSE, id, id) for id, loose in unlinked.items()]
    ingestion.batch.add("courses", [{"course": _NO_COURSE, "name": "LOM records of no course", "source": "lom"}])
    ingestion.batch.add(
        "objects",
        [{name: row[name] for name in ("course", "object", "title")} | {"module": "resource"} for row in rows],
    )
    ingestion.batch.add("lom", rows)
