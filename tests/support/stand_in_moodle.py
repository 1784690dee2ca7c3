"""A scratch machine for `studylens setup`: a few lines of PHP in Moodle's place, and stand-ins for system programs."""

import json
import os
import pwd
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path

from support.cli import studylens
from support.moodle_site import unique
from support.servers import AS_ROOT

ME = pwd.getpwuid(os.geteuid()).pw_name
WEB_USER = "daemon" if AS_ROOT else ME

_CONFIG = """<?php
file_put_contents(%s, 'config ' . posix_geteuid() . "\\n", FILE_APPEND);
echo "A stray line\\n";
global $CFG;
$CFG = (object) json_decode(file_get_contents(__DIR__ . '/values.json'), true);
require_once(__DIR__ . '/lib/setup.php');
"""
_SETUP = """<?php
if (!is_writable($CFG->dataroot)) exit(1);
class core_component {
    static function get_all_versions() { global $CFG; return $CFG->versions; }
}
"""
_SYSTEMCTL = """case $1 in
is-active) test -e {0};;
start|restart) touch {0};;
stop) rm {0};;
esac"""


class Machine:
    """Not under pytest's folder, which other users cannot enter."""

    def __init__(self, monkeypatch):
        self.root, self.name = Path(tempfile.mkdtemp(prefix="studylens-setup-")).resolve(), unique("sl")
        self.root.chmod(0o755)
        self.home = self.root / "var/lib" / self.name
        self.settings_file = self.home / "studylens.toml"
        self.unit = self.root / f"etc/systemd/system/{self.name}.service"
        self.log, self.active = self.root / "calls", self.root / "active"
        self.write("calls", "", 0o666)
        for folder in ("run/systemd/system", "etc/systemd/system", "etc/cron.d", "var/lib"):
            (self.root / folder).mkdir(parents=True)
        self.program("systemctl", _SYSTEMCTL.format(self.active))
        self.program("useradd", "")
        self.program("sudo", '[ "$1" = -u ] && shift 2; exec "$@"')
        monkeypatch.setenv("PATH", f"{self.root / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def write(self, name, text, mode=0o644):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)

    def program(self, name, script, folder="bin"):
        self.write(f"{folder}/{name}", f'#!/bin/sh\necho "{name} $*" >> {self.log}\n{script}\n', 0o755)

    def calls(self, program):
        lines = self.log.read_text().splitlines()
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{program} ")]

    def moodle(self, config, upgrade="true", public=False):
        """`upgrade` is the shell command that stands for Moodle's upgrade."""
        self.folder, self.data = self.root / "a moodle", self.root / "data"
        web = "a moodle/public" if public else "a moodle"
        log = json.dumps(str(self.log))
        self.write("a moodle/config.php", _CONFIG % log)
        self.write("a moodle/lib/setup.php", _SETUP)
        self.write(f"{web}/lib/moodlelib.php", "")
        self.write(f"{web}/version.php", "<?php\n$version = 2025100603;")
        self.write(f"{web}/local/readme.txt", "")
        self.write("upgrade.sh", upgrade)
        for script, command in (("upgrade", f"sh {self.root}/upgrade.sh"), ("purge_caches", "true")):
            record = f"file_put_contents({log}, '{script} ' . posix_geteuid() . \"\\n\", FILE_APPEND);"
            self.write(f"a moodle/admin/cli/{script}.php", f"<?php {record} passthru('{command}', $c); exit($c);")
        self.plugin = self.root / web / "local/studylens"
        (self.data / "filedir").mkdir(parents=True)
        shutil.chown(self.data, WEB_USER)
        self.config = {"prefix": "mdl_", "dataroot": str(self.data), "wwwroot": "https://moodle.test"}
        self.configure(**{"versions": {"core": 2025100603.00}} | config)

    def configure(self, **values):
        self.config |= values
        self.write("a moodle/values.json", json.dumps(self.config))

    def setup(self, *options, user=ME, expect=0):
        where = ["--root", self.root, "--name", self.name, *(["--user", user] if user else [])]
        return studylens("setup", self.folder, *where, *options, expect=expect)

    def obey(self, outcome):
        """Run the commands that the set-up has printed."""
        commands = outcome.out.partition("Someone with the right can run:")[2].partition("Then run")[0]
        assert commands.strip()
        subprocess.run(["sh", "-ec", f"PATH={self.root}/clients:$PATH{commands}"], check=True)

    @property
    def settings(self):
        return tomllib.loads(self.settings_file.read_text())

    def close(self):
        shutil.rmtree(self.root)


def piped(sql, client):
    return f"{shlex.join(['echo', sql])} | {shlex.join(map(str, client))}"


@contextmanager
def logged_in_as(name):
    """This process becomes another user, and keeps only the means to come back."""
    user, groups = pwd.getpwnam(name), os.getgroups()
    os.setgroups([])
    os.setresgid(user.pw_gid, user.pw_gid, 0)
    os.setresuid(user.pw_uid, user.pw_uid, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)
        os.setgroups(groups)
