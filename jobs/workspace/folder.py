"""The folder that holds one site's store, models and results."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from filelock import FileLock, Timeout

from studylens.ingest.errors import InputError
from studylens.ingest.store import Store, small_tables, write_atomically
from studylens.jobs.workspace.migrations import FORMAT, MIGRATIONS, refresh_derived

FILES = "files"
"""The site of a workspace that is fed from files."""
_MIGRATION_SECONDS = 120


class BusyError(Exception):
    """Another run holds the lock."""


class ReadOnlyError(Exception):
    """The workspace cannot be changed by this user."""


@dataclass(frozen=True)
class Workspace:
    path: Path

    @classmethod
    def open(cls, path: Path) -> "Workspace":
        """A workspace that a run has already made, in today's format."""
        workspace = cls(path)
        if workspace.site is None:
            raise InputError(f"{path}: no workspace here; make one with `studylens run`, or name it with --workspace")
        if workspace.needs_migration:
            if not os.access(path, os.W_OK):
                raise InputError(
                    f"{path}: an earlier release made this workspace, and it cannot be migrated while it is read-only;"
                    " run this command as its owner, or on a copy of the folder"
                )
            with workspace.locked(wait=_MIGRATION_SECONDS):
                workspace.migrate()
        return workspace

    @property
    def models_dir(self) -> Path:
        return self.path / "models"

    @property
    def training_dir(self) -> Path:
        return self.path / "training"

    @property
    def cache_dir(self) -> Path:
        """Can be deleted at any time, and must be when a learner is erased."""
        return self.path / "cache"

    @property
    def results_path(self) -> Path:
        return self.path / "results.sqlite"

    @property
    def _marker(self) -> Path:
        return self.path / "workspace.json"

    def store(self) -> Store:
        return Store(self.path / "store")

    @property
    def site(self) -> str | None:
        """Whose data this is; None until the first run."""
        return self._read_marker().get("site")

    @property
    def needs_migration(self) -> bool:
        marker = self._read_marker()
        return marker["format"] < FORMAT or "migrated_to" in marker

    def migrate(self) -> None:
        """Bring an earlier release's workspace to today's format. The caller holds the lock."""
        if not self.needs_migration:
            return
        marker = self._read_marker()
        # The new format is marked first, so that the earlier release refuses a workspace that is half-way.
        for reached in range(marker.get("migrated_to", marker["format"]), FORMAT):
            self._write_marker(site=marker["site"], migrated_to=reached)
            MIGRATIONS[reached - 1](self.path)
        refresh_derived(self.path)
        self._write_marker(site=marker["site"])

    def _read_marker(self) -> dict[str, Any]:
        if not self._marker.is_file():
            return {"format": FORMAT}
        try:
            marker = json.loads(self._marker.read_bytes())
            if marker["format"] > FORMAT:
                raise InputError(
                    f"{self.path}: made by a newer StudyLens (format {marker['format']}); upgrade to open it"
                )
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self._marker} is damaged; restore the workspace from a backup") from None
        return marker

    def _write_marker(self, **facts: Any) -> None:
        write_atomically(self._marker, json.dumps({"format": FORMAT, **facts}).encode())

    def check(self, site: str) -> None:
        """Refuse to mix two sites' data."""
        if (held := self.site) not in (None, site):
            source = "files" if held == FILES else "a Moodle database" if site == FILES else "another Moodle site"
            raise InputError(f"{self.path}: this workspace holds data from {source}; choose another with --workspace")

    def claim(self, site: str) -> None:
        self.check(site)
        if self.site is None:
            self.path.chmod(0o700)
            self._write_marker(site=site)
        self.models_dir.mkdir(exist_ok=True)
        self.training_dir.mkdir(exist_ok=True)

    def forget_training(self) -> None:
        for folder in (self.models_dir, self.training_dir):
            shutil.rmtree(folder)
            folder.mkdir()

    def check_usable(self) -> None:
        """Refuse a folder that holds something else, or that this user could change only in part or not at all."""
        if self.path.exists() and self.site is None:
            ours = {"lock", "scratch", "workspace.json.partial"}
            if not self.path.is_dir() or any(entry.name not in ours for entry in self.path.iterdir()):
                raise InputError(f"{self.path}: not a workspace, and not an empty folder")
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{self.path}: {nearest} is a file, so no workspace can be made in it")
        inside = (self.path / "lock", self.results_path, self.path / "store", self.models_dir, self.training_dir)
        for path in (nearest, *inside):
            if path.exists() and not os.access(path, os.W_OK):
                raise ReadOnlyError(
                    f"{self.path}: the workspace is read-only, since this user cannot write to {path.absolute()};"
                    " check its owner and how its disk is mounted, or choose another with --workspace"
                )

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[Path]:
        """Keep other runs out, and give a scratch folder. A folder made here goes again unless it was claimed."""
        is_new = not self.path.exists()
        self.check_usable()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path / "lock", timeout=wait)
            lock.acquire()
        except Timeout:
            raise BusyError(f"{self.path}: another run is using this workspace") from None
        scratch = self.path / "scratch"
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            if not self._marker.exists():
                (self.path / "lock").unlink(missing_ok=True)
                if is_new:
                    shutil.rmtree(self.path, ignore_errors=True)
            elif os.geteuid() == 0:
                self._hand_back()
            lock.release()

    def _hand_back(self) -> None:
        """What `sudo studylens` wrote must stay open to the nightly service."""
        owner = self.path.stat()
        if owner.st_uid != 0:
            for _, folders, files, parent in os.fwalk(self.path):
                for name in (*folders, *files):
                    if os.stat(name, dir_fd=parent, follow_symlinks=False).st_uid == 0:
                        os.chown(name, owner.st_uid, owner.st_gid, dir_fd=parent, follow_symlinks=False)

    def rehearsal(self, scratch: Path) -> "Workspace":
        """A throwaway copy for a dry run."""
        copy = Workspace(Path(mkdtemp(dir=scratch)))
        if self.site is None:
            return copy
        shutil.copy(self._marker, copy._marker)

        def link_or_copy(source: str, target: str) -> None:
            """The store's other files are replaced, never changed."""
            (shutil.copy2 if Path(source).name == small_tables.FILE_NAME else os.link)(source, target)

        for folder, copy_file in (("store", link_or_copy), ("models", shutil.copy2), ("training", shutil.copy2)):
            if (self.path / folder).exists():
                shutil.copytree(self.path / folder, copy.path / folder, copy_function=copy_file)
        if self.results_path.exists():
            with (
                closing(sqlite3.connect(self.results_path)) as source,
                closing(sqlite3.connect(copy.results_path)) as to,
            ):
                source.backup(to)
        return copy
