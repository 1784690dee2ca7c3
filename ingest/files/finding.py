"""Walking files, folders and archives, and offering what is there to the readers."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from studylens.ingest.errors import InputError
from studylens.ingest.files import archives, limits
from studylens.ingest.files.file import File
from studylens.ingest.files.reader import Folder, Reader

_DOWNLOADS = (".csv", ".xlsx", ".ods", ".mbz", ".zip")
_NAMES_LISTED = 8
_PICTURES_AND_SUCH = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF", b"RIFF", b"OggS", b"\x1aE\xdf\xa3", b"SQLite f")


@dataclass
class Claim:
    reader: Reader
    files: list[File]
    folder: Folder


@dataclass
class Finder:
    readers: Sequence[Reader]
    scratch: Path
    opened: ExitStack
    claims: list[Claim] = field(default_factory=list)
    unknown: list[File] = field(default_factory=list)
    _visited: set[Path] = field(default_factory=set)

    def search(self, paths: Iterable[Path]) -> None:
        paths = list(paths)
        for path in paths:
            if not path.exists():
                raise InputError(f"{path}: there is no such file or folder")
            if not (path.is_dir() or path.is_file()):
                raise InputError(f"{path}: is neither a file nor a folder; save it to a file first")
        # Outer folders first, so that a file keeps the company of its folder however else it is named.
        for path in sorted((path for path in paths if path.is_dir()), key=lambda path: len(path.resolve().parts)):
            if path.resolve() not in self._visited:
                self._search_whole(Folder(str(path), below=self._directory(path)))
        beside: dict[Path, list[Path]] = defaultdict(list)
        for path in paths:
            if path.is_file():
                beside[path.absolute().parent.resolve()].append(path)
        for named in beside.values():
            companions = [path for name in self._settings_files if (path := named[0].with_name(name)).is_file()]
            files = {path.name: self._file(path, named=path in named) for path in named if self._is_new(path)}
            files |= {path.name: self._file(path) for path in companions if files and path.name not in files}
            self._offer(Folder(str(named[0].parent), below=dict(sorted(files.items()))))

    @property
    def _settings_files(self) -> list[str]:
        return [reader.settings_file for reader in self.readers if reader.settings_file]

    def _is_new(self, path: Path) -> bool:
        is_new = path.resolve() not in self._visited
        self._visited.add(path.resolve())
        return is_new

    def _file(self, path: Path, named: bool = False) -> File:
        return File.on_disk(str(path), path, self.scratch, path.stat().st_mtime, named)

    def _directory(self, top: Path) -> dict[str, File]:
        def refuse(error: OSError) -> None:
            raise error

        self._is_new(top)
        files = {}
        for here, directories, names in os.walk(top, onerror=refuse, followlinks=True):
            directories[:] = [
                name
                for name in sorted(directories)
                if not _is_litter(name) and not self._is_workspace(Path(here, name)) and self._is_new(Path(here, name))
            ]
            for path in (Path(here, name) for name in sorted(names)):
                if path.is_file() and (self._is_new(path) or path.name in self._settings_files):
                    files[path.relative_to(top).as_posix()] = self._file(path)
        return files

    def _is_workspace(self, path: Path) -> bool:
        is_temporary_or_ours = path.resolve() == self.scratch.resolve() or (path / "results.sqlite").exists()
        return is_temporary_or_ours or path.name == "studylens-workspace"

    def _search_whole(self, folder: Folder) -> None:
        """Search a folder or archive that the user named, and which therefore has to hold something."""
        before, unknown_before = len(self.claims), len(self.unknown)
        self._offer(folder)
        if len(self.claims) == before:
            cause = "holds no log, grade sheet, questionnaire or LOM record that StudyLens can read"
            found = self.unknown[unknown_before:]
            raise InputError(f"{folder.name}: {f'{cause}, only {listed(found)}' if found else 'is empty'}")

    def _offer(self, folder: Folder) -> None:
        if len(folder.lineage()) > limits.FOLDER_DEPTH:
            raise InputError(f"{folder.name}: lies deeper than the limit of {limits.FOLDER_DEPTH} folders")
        left = {path: file for path, file in folder.below.items() if file.named or not _is_litter(path)}
        folder.below = dict(left)
        for path in [path for path in left if "/" not in path]:
            left[path] = folder.below[path] = archives.decompressed(left[path])
        here = [file for path, file in left.items() if "/" not in path]
        packed = [file for file in here if archives.is_archive(file)]
        folder.files = [file for file in here if file not in packed and not _is_picture_or_such(file)]
        taken: set[File] = set()
        for reader in self.readers:
            if folder.files and (claimed := [file for file in reader.claim(folder) if file not in taken]):
                self.claims.append(Claim(reader, claimed, folder))
                taken.update(claimed)
                folder.files = [file for file in folder.files if file not in taken]
        inner: dict[str, dict[str, File]] = defaultdict(dict)
        for path, file in left.items():
            name, _, rest = path.partition("/")
            if file in taken:
                continue
            if rest:
                inner[name][rest] = file
            elif file in packed:
                self._open(file, folder)
            elif not file.head and file.basename.endswith(_DOWNLOADS):
                raise file.error("is empty; its download may have failed")
            else:
                self.unknown.append(file)
        for name, files in inner.items():
            self._offer(Folder(f"{folder.name}/{name}", folder, below=files))

    def _open(self, archive: File, around: Folder) -> None:
        if sum(folder.is_archive for folder in around.lineage()) >= limits.ARCHIVE_DEPTH:
            raise archive.error(f"lies in more archives within archives than the limit of {limits.ARCHIVE_DEPTH}")
        folder = Folder(archive.name, around, below=archives.members(archive, self.opened), is_archive=True)
        (self._search_whole if archive.named else self._offer)(folder)


def listed(files: list[File]) -> str:
    names = ", ".join(file.name + (f" ({file.doubt})" if file.doubt else "") for file in files[:_NAMES_LISTED])
    return names + (f" and {len(files) - _NAMES_LISTED:,} more" if len(files) > _NAMES_LISTED else "")


def _is_litter(path: str) -> bool:
    """Hidden files, and what macOS, Windows and Office leave beside real ones."""
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in path.split("/"))


def _is_picture_or_such(file: File) -> bool:
    head = file.head
    return not head or head.startswith(_PICTURES_AND_SUCH) or head[4:8] == b"ftyp"
