"""Any other platform's log, as CSV, JSON Lines or an access log, read through a mapping.toml."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from studylens.ingest.files.clicks import ClickLog, Source
from studylens.ingest.files.clicks.shows import shown_by
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.mapped.layouts import Layout, is_access_log
from studylens.ingest.sources.mapped.mapping import NAME, Mapping
from studylens.ingest.sources.mapped.reading import FolderReading
from studylens.ingest.tables import Shows

SOURCE = "mapped log"


@dataclass
class _Here:
    mapping: Mapping | None = None
    layouts: dict[File, Layout] = field(default_factory=dict)


@dataclass
class _Usage:
    columns: dict[Mapping, set[str]] = field(default_factory=dict)
    """Those found in the files that each mapping has read."""
    partly_seen: set[Mapping] = field(default_factory=set)
    """JSON has only the keys that its events need, and a file that the user names may be one log of several."""
    timed: set[Folder] = field(default_factory=set)
    """Those whose logs give more than the day."""
    actions: dict[Folder, set[str]] = field(default_factory=dict)


def _mapping(folder: Folder) -> Mapping | None:
    return next(filter(None, (outer.state(_Here).mapping for outer in folder.lineage())), None)


def _claim(folder: Folder) -> list[File]:
    here = folder.state(_Here)
    own = [file for file in folder.files if file.basename == NAME]
    here.mapping = Mapping(own[0]) if own else None
    if (mapping := _mapping(folder)) is None:
        if log := next(filter(is_access_log, folder.files), None):
            raise log.error(f"is a web server's access log; a {NAME} beside it has to say what its addresses mean")
        return []
    for file in folder.files:
        wanted = any(fnmatchcase(file.basename, name.lower().removesuffix(".gz")) for name in mapping.files)
        if file.basename.endswith((".toml", ".md")) or (mapping.files and not wanted):
            continue
        if (layout := Layout(file, mapping)).fits:
            here.layouts[file] = layout
            continue
        columns = " and ".join(name for field in ("learner", "time") for name in mapping.headings.get(field, []))
        file.doubt = (
            f"lacks the columns {columns} that {NAME} names"
            if "time" in mapping.fields
            else f"{NAME} names no time column for it"
        )
        if wanted or layout.nearly_fits:
            raise file.error(file.doubt)
    return [*own, *here.layouts]


def _read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    log, usage, mapping = ClickLog.of(ingestion, SOURCE), ingestion.state(_Usage), _mapping(folder)
    layouts = folder.state(_Here).layouts
    # One that merely lies beside a file which the user named was not asked for.
    if mapping is None or (
        not layouts and any(file.named for file in folder.below.values()) and not mapping.file.named
    ):
        return
    columns = usage.columns.setdefault(mapping, set())
    usage.actions[folder] = mapping.actions()
    if not layouts:
        return
    reading = FolderReading(mapping, folder, log)
    reading.read({log.begin(file, folder, READER.what): layout for file, layout in layouts.items()})
    for file, layout in layouts.items():
        columns |= layout.columns
        if layout.is_json or file.named:
            usage.partly_seen.add(mapping)
    if reading.has_clock:
        usage.timed.add(folder)
    ingestion.batch.notes += [
        f"{log.parts[part].file.name}: private messages are counted only with private_messages = true in {NAME}"
        for part in sorted(reading.with_private_messages)
    ]


def _finish(ingestion: Ingestion) -> None:
    usage = ingestion.state(_Usage)
    for mapping, columns in usage.columns.items():
        if not columns:
            raise mapping.file.error("no file beside or below it has rows with the learner and time that it names")
        named = [name for names in mapping.headings.values() for name in names]
        named += sorted(name for rule in mapping.rules for name in rule.columns())
        if missing := [name for name in dict.fromkeys(named) if plain(name) not in columns]:
            error = mapping.file.error(f"names columns that no log has: {', '.join(missing)}")
            if mapping not in usage.partly_seen:
                raise error
            ingestion.batch.notes.append(str(error))

    def shows(source: Source) -> set[Shows]:
        shown = shown_by(source.actions.union(*(usage.actions[folder] for folder in source.folders)))
        return shown - {Shows.STAYS} if usage.timed.isdisjoint(source.folders) else shown

    ClickLog.of(ingestion, SOURCE).finish(shows)


READER = Reader(f"a log that a {NAME} describes", Stage.LOGS, _claim, _read, _finish, NAME)
