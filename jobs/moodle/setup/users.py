"""Doing things as another user of the machine, which only root can."""

import os
import pwd
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from studylens.jobs.moodle.setup.steps import SetupError, shell

User = pwd.struct_passwd


def is_root() -> bool:
    return os.geteuid() == 0


def me() -> User:
    return numbered(os.geteuid())


def named(name: str) -> User | None:
    with suppress(KeyError):
        return pwd.getpwnam(name)
    return numbered(int(name)) if name.isdecimal() else None


def numbered(uid: int) -> User:
    """In a container, a file's owner often has no name."""
    with suppress(KeyError):
        return pwd.getpwuid(uid)
    return User((str(uid), "x", uid, uid, "", "/", ""))


def owner(path: Path) -> User:
    return numbered(path.stat().st_uid)


def can_be(user: User) -> bool:
    return is_root() or user.pw_uid == os.geteuid()


@contextmanager
def acting_as(user: User) -> Iterator[None]:
    """Files are opened with this user's rights, and a database's socket sees this user. Only root is changed."""
    if not is_root() or user.pw_uid == 0:
        yield
        return
    group, groups = os.getegid(), os.getgroups()
    try:
        os.initgroups(user.pw_name, user.pw_gid)
        os.setegid(user.pw_gid)
        os.seteuid(user.pw_uid)
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def run_as(user: User, command: Sequence[object], cwd: Path, **options: Any) -> "subprocess.CompletedProcess[str]":
    """The caller's own StudyLens variables are left out, since the service will not have them."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("STUDYLENS_")}
    if user.pw_uid != os.geteuid():
        env = {name: value for name, value in env.items() if not name.startswith(("XDG_", "TMPDIR"))}
        env |= {"HOME": user.pw_dir, "USER": user.pw_name, "LOGNAME": user.pw_name}
        options |= {"user": user.pw_uid, "group": user.pw_gid}
        options["extra_groups"] = os.getgrouplist(user.pw_name, user.pw_gid)
    options.setdefault("input", "")
    sys.stdout.flush()
    return subprocess.run(list(map(str, command)), cwd=cwd, env=env, text=True, errors="replace", **options)


def run_quietly(user: User, *command: object) -> None:
    """Its output is shown only if it fails."""
    done = run_as(user, command, Path("/"), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        print(done.stdout.strip(), file=sys.stderr)
        raise SetupError(f"`{shell(*command)}` failed; mend what it reports above, and run the set-up again")


def engine_command() -> list[str]:
    """This very installation, whatever the PATH of the user who runs it."""
    script = Path(sys.executable).with_name("studylens")
    return [str(script)] if script.is_file() else [sys.executable, "-m", "studylens.jobs"]
