"""The engine's own user and folder, which holds its settings and its workspace."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from studylens.ingest.errors import InputError
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.site import Site
from studylens.jobs.moodle.setup.steps import NeedsRightsError, SetupError, Step, shell
from studylens.jobs.moodle.setup.users import User
from studylens.jobs.settings import read_settings_file


class Home:
    def __init__(self, folder: Path, user: str | None, name: str) -> None:
        """With no user named, a folder that is in use keeps its owner."""
        self.folder, self.file = folder, folder / "studylens.toml"
        if not str(folder).isprintable() or (folder.exists() and not folder.is_dir()):
            raise InputError(f"--home: {str(folder)!r} cannot be used as a folder")
        if not user and folder.exists() and (users.owner(folder).pw_uid or self.file.exists()):
            user = users.owner(folder).pw_name
        self.user_name = user or (name if users.is_root() else users.me().pw_name)
        if not users.is_root() and self.user != users.me():
            raise PermissionError(0, "Permission denied", str(folder))
        self.settings: dict[str, Any] = {}
        if self.file.exists():
            with users.acting_as(self.owner):
                self.settings = read_settings_file(self.file)

    @property
    def user(self) -> User | None:
        return users.named(self.user_name)

    @property
    def owner(self) -> User:
        """The user, who by now must exist."""
        if not self.user:
            raise SetupError(f"there is no user {self.user_name}")
        return self.user

    @property
    def workspace(self) -> Path:
        return self.folder / self.settings.get("workspace", "studylens-workspace")

    def steps(self, site: Site, url: str) -> list[Step]:
        if self.folder.resolve().is_relative_to(site.folder):
            raise InputError(f"{self.folder}: inside Moodle's folder, the web server could give out students' data")
        self._check_engine()
        steps = [] if self.user else [Step(f"Create the system user {self.user_name}", self._create_user)]
        if not self.folder.exists() or not any(self.folder.iterdir()):
            steps.append(Step(f"Make the folder {self.folder}, open only to {self.user_name}", self._make_folder))
        elif not self._is_writable():
            raise InputError(
                f"{self.folder}: not empty, and {self.user_name} cannot write to it; choose another --home"
            )
        if self.settings.get("moodle"):
            return [*steps, Step(f"Keep the settings in {self.file}", self._close_settings)]
        return [*steps, Step(f"Write the settings to {self.file}", lambda: self._write_settings(site, url))]

    def _is_writable(self) -> bool:
        if not self.user:
            return False
        with users.acting_as(self.user):
            return os.access(self.folder, os.W_OK | os.X_OK, effective_ids=True)

    def _check_engine(self) -> None:
        """An installation in someone's home folder is often closed to other users."""
        user = self.user or users.named("nobody")
        if not user or user == users.me():
            return
        try:
            trial = [sys.executable, "-c", "import studylens.jobs"]
            works = users.run_as(user, trial, Path("/"), capture_output=True).returncode == 0
        except PermissionError:
            works = False
        if not works:
            raise InputError(
                f"{sys.prefix}: the user {self.user_name} could not run StudyLens from here; install it, and its"
                " Python, where every user can read them, such as /opt/studylens"
            )

    def _create_user(self) -> None:
        options = ["--system", "--user-group", "--no-create-home", "--home-dir", self.folder, "--shell", "/bin/sh"]
        if not (program := shutil.which("useradd") or shutil.which("useradd", path="/usr/sbin")):
            raise SetupError(f"this machine has no useradd; create the user {self.user_name}, or name one with --user")
        users.run_quietly(users.me(), program, *options, self.user_name)

    def _make_folder(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.chown(self.folder, self.owner.pw_uid, self.owner.pw_gid if users.is_root() else -1)
            self.folder.chmod(0o700)
        except PermissionError:
            raise NeedsRightsError(
                f"This user cannot make {self.folder}. You can also name another folder with --home.",
                shell("sudo", "install", "-d", "-m", "700", "-o", self.user_name, self.folder),
            ) from None

    def _write_settings(self, site: Site, url: str) -> None:
        """Above whatever the administrator has already written."""
        values = {"moodle": url, "prefix": site.prefix}
        with users.acting_as(self.owner):
            theirs = self.file.read_text(encoding="utf-8-sig") if self.file.exists() else ""
            if os.access(site.data / "filedir", os.R_OK | os.X_OK, effective_ids=True):
                values["moodle_data"] = str(site.data)
            else:
                print(f"{self.user_name} cannot read {site.data}, so LOM records inside packages will not be used.")
        if self.settings.get("prefix", site.prefix) != site.prefix or "moodle" in self.settings:
            raise InputError(f"{self.file}: remove `moodle` and `prefix`, so that Moodle's own can be filled in")
        new = {name: value for name, value in values.items() if name not in self.settings}
        lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in new.items()]
        self.write(self.file.name, "".join(lines) + theirs)

    def _close_settings(self) -> None:
        if users.owner(self.file) == self.owner:  # else it may be readable only through its group
            with users.acting_as(self.owner):
                self.file.chmod(0o600)

    def write(self, name: str, text: str) -> Path:
        """With mode 600 from the start, and as the folder's user, whose links root must not follow."""
        with users.acting_as(self.owner):
            handle, partial = tempfile.mkstemp(dir=self.folder)
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                file.write(text)
            return Path(partial).replace(self.folder / name)

    def remove(self, name: str) -> None:
        with users.acting_as(self.owner):
            (self.folder / name).unlink(missing_ok=True)

    def studylens(self, *arguments: str) -> bool:
        """Run a command as the service would, with its output shown. Gives whether it succeeded."""
        return users.run_as(self.owner, [*users.engine_command(), *arguments], self.folder).returncode == 0
