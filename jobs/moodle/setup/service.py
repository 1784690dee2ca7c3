"""What starts the nightly run: a systemd service, or the administrator's own line for cron."""

import re
from datetime import time
from pathlib import Path

from pydantic import TypeAdapter

from studylens.ingest.errors import InputError
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.home import Home
from studylens.jobs.moodle.setup.steps import NeedsRightsError, Step, shell

_UNIT = """\
[Unit]
Description=StudyLens nightly run
After=network-online.target

[Service]
User={user}
WorkingDirectory={folder}
ExecStart={program} schedule
Restart=on-failure
RestartPreventExitStatus=2
OOMPolicy=continue
Nice=10
NoNewPrivileges=yes
ProtectSystem=full

[Install]
WantedBy=multi-user.target
"""
_PROGRAM = re.compile(r"^(ExecStart=).*?(?= schedule\b)", re.MULTILINE)
_SETTINGS_ELSEWHERE = re.compile(
    r"^[^#;\n]*(EnvironmentFile|STUDYLENS_(CONFIG|MOODLE\b|WORKSPACE|PREFIX)|--(moodle|workspace|prefix)\b)", re.M
)


class Service:
    """A unit that exists is the administrator's. Only the program that it starts is ever changed."""

    def __init__(self, name: str, root: Path) -> None:
        self.file, self.cron = root / f"etc/systemd/system/{name}.service", root / "etc/cron.d" / name
        self.has_systemd = (root / "run/systemd/system").is_dir()
        self.unit = self.file.read_text() if self.file.exists() else ""
        self.stopped = False
        overrides = sorted(self.file.with_suffix(".service.d").glob("*.conf"))
        self._whole = "\n".join([self.unit, *(path.read_text() for path in overrides)])
        self._jobs = self.cron.read_text() if self.cron.exists() else ""
        for path, text in ((self.file, self._whole), (self.cron, self._jobs)):
            if _SETTINGS_ELSEWHERE.search(text):
                raise InputError(
                    f"{path}: it takes settings from options or variables, which the set-up would not see; move them"
                    " to studylens.toml in the folder where it runs, or upgrade by hand"
                )

    def value(self, key: str) -> str | None:
        found = re.findall(rf"^{key}=(.*\S)", self._whole, re.MULTILINE)
        return found[-1].replace("%%", "%") if found else None

    def before(self) -> list[Step]:
        if self.unit and self.has_systemd and users.is_root() and self._is("active"):
            return [Step(f"Stop {self.file.name} for now", self._stop)]
        return []

    def after(self, home: Home, upgraded: bool) -> list[Step]:
        if self._jobs and not self.unit:
            return [Step(f"Leave the nightly run to {self.cron}, which must name {shell(*users.engine_command())}")]
        if not self.has_systemd:
            return [Step("Print a line for cron, since systemd is not running", lambda: self._hand_to_cron(home))]
        program = shell(*users.engine_command()).replace("%", "%%")
        unit = _PROGRAM.sub(lambda found: found[1] + program, self.unit) or _UNIT.format(
            user=home.user_name, folder=str(home.folder).replace("%", "%%"), program=program
        )
        verb = "Keep" if unit == self.unit else "Name this engine in" if self.unit else "Write"
        if users.is_root():
            return [Step(f"{verb} {self.file}, then enable and start it", lambda: self._start(unit))]
        if unit == self.unit and not upgraded and self._is("active"):
            return [Step(f"Keep {self.file}, which is running")]
        return [Step("Print the commands with which root starts the service", lambda: self._hand_to_root(home, unit))]

    def resume(self) -> None:
        """After a set-up that did not finish. A service that is running reports its failures, and tries again."""
        if self.stopped:
            users.run_as(users.me(), ["systemctl", "start", self.file.name], Path("/"))

    def _is(self, state: str) -> bool:
        command = ["systemctl", f"is-{state}", "--quiet", self.file.name]
        return users.run_as(users.me(), command, Path("/"), capture_output=True).returncode == 0

    def _stop(self) -> None:
        self.stopped = True
        users.run_quietly(users.me(), "systemctl", "stop", self.file.name)

    @property
    def _starting(self) -> list[list[str]]:
        return [
            ["systemctl", "daemon-reload"],
            *(["systemctl", verb, self.file.name] for verb in ("enable", "restart")),
        ]

    def _start(self, unit: str) -> None:
        if unit != self.unit:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_text(unit)
            self.file.chmod(0o644)
        for command in self._starting:
            users.run_quietly(users.me(), *command)
        self.stopped = False

    def _hand_to_root(self, home: Home, unit: str) -> None:
        copy = (
            [] if unit == self.unit else [["install", "-m644", str(home.write(self.file.name, unit)), str(self.file)]]
        )
        commands = (shell("sudo", *command) for command in (*copy, *self._starting))
        raise NeedsRightsError("Only root can start the nightly service.", *commands)

    def _hand_to_cron(self, home: Home) -> None:
        at = TypeAdapter(time).validate_python(home.settings.get("at", "02:30"))
        job = f"{shell('cd', home.folder)} && {shell(*users.engine_command())} run >last-run.log 2>&1"
        line = f"{at.minute} {at.hour} * * * {home.user_name} " + job.replace("%", r"\%")
        raise NeedsRightsError(
            "Nothing starts the nightly run yet, since systemd is not running. Cron can do it, as below. Or keep"
            f" `studylens schedule` running as {home.user_name} in {home.folder}, and add --no-service from now on.",
            f"{shell('echo', line)} | {shell('sudo', 'tee', self.cron)}",
        )
