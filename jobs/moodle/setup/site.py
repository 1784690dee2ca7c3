"""A Moodle's configuration as PHP sees it, and the user that Moodle runs as."""

import grp
import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from studylens.ingest.errors import InputError
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.users import User

_USUAL_WEB_USERS = ("www-data", "apache", "nginx", "http", "wwwrun", "www", "daemon", "nobody")
_WRITTEN_BY_THE_WEB_SERVER = ("sessions", "localcache", "cache", ".")


@dataclass(frozen=True, repr=False)
class Site:
    folder: Path
    php: str
    web_user: User
    config: dict[str, Any]
    ini: dict[str, Any]
    versions: dict[str, float | str | None] | None
    """Of the code on disk, by component. Moodle tells only a user who can write to its data directory."""

    @property
    def prefix(self) -> str:
        return self.config.get("prefix") or ""

    @property
    def data(self) -> Path:
        return Path(self.config["dataroot"])

    def script(self, name: str) -> list[str]:
        """Moodle's upgrade insists on a limit that only matters on the web, and is seldom set for the command line."""
        renamed = self.folder / self.config.get("admin", "admin") / "cli" / name
        path = renamed if renamed.is_file() else self.folder / "admin/cli" / name
        return [self.php, "-d", "max_input_vars=5000", str(path)]


def read_site(folder: Path, php: str, web_user: str | None) -> Site:
    folder = folder.resolve()
    if folder.name == "public" and (folder.parent / "admin/cli").is_dir():
        folder = folder.parent
    file = folder / "config.php"
    if not file.is_file() or not any((root / "lib/moodlelib.php").is_file() for root in (folder, folder / "public")):
        raise InputError(f"{folder}: not an installed Moodle; give the folder that holds config.php")
    if not os.access(file, os.R_OK):
        raise PermissionError(0, "Permission denied", str(file))
    if not (program := shutil.which(php)):
        raise InputError(f"{php}: no such program; name Moodle's PHP with --php")
    program = str(Path(program).absolute())
    chosen = users.named(web_user) if web_user else None
    if web_user and not chosen:
        raise InputError(f"--web-user: there is no user {web_user}")

    reader = (chosen or _reader(file)) if users.is_root() else users.me()
    answer = _ask(program, file, reader)
    if not answer["config"].get("dataroot"):
        where = f" (it stops at {answer['failed']})" if answer["failed"] else ""
        raise InputError(
            f"{file}: PHP finds no data directory there as {reader.pw_name}{where};"
            " check the file, or name the web server's user with --web-user"
        )
    web = chosen or _data_owner(Path(answer["config"]["dataroot"]))
    web = web or (reader if answer["versions"] else users.numbered(0))
    # Whoever can change config.php must not get to choose, unseen, as whom root runs it.
    if users.is_root() and not chosen and users.owner(file).pw_uid and web not in _likely_users(file):
        raise InputError(f"{folder}: Moodle seems to run as {web.pw_name}; name the web server's user with --web-user")
    if web != reader and users.can_be(web):
        answer = _ask(program, file, web)
    if answer["failed"]:
        raise InputError(f"{file}: PHP stops at {answer['failed']}; if Moodle uses another PHP, name it with --php")
    if users.can_be(web) and not answer["versions"]:
        raise InputError(
            f"{folder}: Moodle does not start as {web.pw_name}; name the web server's user with --web-user"
        )
    return Site(folder, program, web, answer["config"], answer["ini"], answer["versions"])


def _likely_users(file: Path) -> list[User]:
    likely = [users.owner(file), _user_of_group(file), *map(users.named, _USUAL_WEB_USERS)]
    return [user for user in likely if user and user.pw_uid]


def _reader(file: Path) -> User:
    """Who runs config.php until it has told us the web server's user. That is root only if nobody else can."""
    for user in _likely_users(file):
        with users.acting_as(user):
            if os.access(file, os.R_OK, effective_ids=True):
                return user
    return users.owner(file)


def _data_owner(data: Path) -> User | None:
    for name in _WRITTEN_BY_THE_WEB_SERVER:
        with suppress(OSError):
            if (user := users.owner(data / name)).pw_uid:
                return user
    return _user_of_group(data)


def _user_of_group(path: Path) -> User | None:
    """For the likes of root:www-data."""
    with suppress(KeyError, OSError):
        if group := path.stat().st_gid:
            return users.named(grp.getgrgid(group).gr_name)
    return None


def _ask(php: str, file: Path, user: User) -> dict[str, Any]:
    code = Path(__file__).with_name("read_config.php").read_text()
    done = users.run_as(user, [php, "--", file], file.parent, input=code, capture_output=True)
    try:
        return json.loads(done.stdout.split("\x1e")[-2])
    except (IndexError, ValueError):
        raise InputError(f"{php}: gave no answer about {file}; name PHP's command-line program with --php") from None
