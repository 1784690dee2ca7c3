"""The whole set-up. Making the plan only looks; carrying it out makes the changes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import PLUGIN
from studylens.ingest.sources.moodle.database.connect import shown
from studylens.jobs.moodle.setup.account import Account
from studylens.jobs.moodle.setup.home import Home
from studylens.jobs.moodle.setup.plugin import plugin_steps
from studylens.jobs.moodle.setup.server import Server
from studylens.jobs.moodle.setup.service import Service
from studylens.jobs.moodle.setup.site import read_site
from studylens.jobs.moodle.setup.steps import SetupError, Step
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.package import plugin_version


@dataclass(frozen=True)
class Wishes:
    moodle_dir: Path
    name: str
    home: Path | None
    user: str | None
    web_user: str | None
    php: str
    service: bool
    root: Path


class Plan:
    def __init__(self, wishes: Wishes) -> None:
        for option, name in (("--name", wishes.name), ("--user", wishes.user)):
            if name is not None and not re.fullmatch(r"\w[\w.-]{0,29}", name, re.ASCII):
                raise InputError(f"{option}: use up to 30 letters, digits, dots, hyphens and underscores")
        root = wishes.root.absolute()
        self.site = read_site(wishes.moodle_dir, wishes.php, wishes.web_user)
        self.server = Server(self.site)
        self.service = service = Service(wishes.name, root)
        self.home = _home(wishes, service, root)
        account = Account(self.server, self.home, wishes.name)
        upgraded = self.server.versions.get(PLUGIN) != str(plugin_version())
        self.has_results = False
        self.steps = [
            *self.home.steps(self.site, account.text),
            *(service.before() if wishes.service else []),
            *plugin_steps(self.site, self.server.versions),
            *account.steps(),
            Step("Check everything with `studylens doctor`", self._check),
            Step(self._about_the_run(), self._run),
            *(service.after(self.home, upgraded) if wishes.service else []),
        ]

    def lines(self) -> Iterator[str]:
        yield f"Moodle    {self.site.config.get('wwwroot')}, in {self.site.folder}, run by {self.site.web_user.pw_name}"
        yield f"Database  {shown(self.server.url)}, with the prefix {self.site.prefix}"
        yield f"Engine    {self.home.folder}, run by {self.home.user_name}"
        yield ""
        yield from (f"{number:>2}. {step.text}" for number, step in enumerate(self.steps, 1))

    def carry_out(self, announce: Callable[[str], None]) -> None:
        try:
            for number, step in enumerate(self.steps, 1):
                if step.do:
                    announce(f"[{number}/{len(self.steps)}] {step.text}")
                    step.do()
        finally:
            self.service.resume()
        if not self.has_results:
            raise SetupError("everything is set up, but the run did not wholly succeed; its message is above")

    def _about_the_run(self) -> str:
        workspace = Workspace(self.home.workspace)
        if workspace.needs_migration:
            return f"Do a run, which migrates {workspace.path}; only a backup can undo that"
        return f"Do a run, with the data in {workspace.path}" if workspace.site else "Do the first run"

    def _check(self) -> None:
        if not self.home.studylens("doctor"):
            raise SetupError("`doctor` found a problem; mend it, and run the set-up again")

    def _run(self) -> None:
        """The service is started even after a failure, since it tries again."""
        self.has_results = self.home.studylens("run", "--brief", "--workspace", str(self.home.workspace))


def _home(wishes: Wishes, service: Service, root: Path) -> Home:
    """A service that exists says where the engine lives, and as whom."""
    folder, user = wishes.home and wishes.home.absolute(), wishes.user
    if service.unit and wishes.service:
        theirs, their_user = Path(service.value("WorkingDirectory") or "/"), service.value("User") or "root"
        if not theirs.is_absolute() or theirs == Path("/"):
            raise InputError(f"{service.file}: set its WorkingDirectory to the folder that holds studylens.toml")
        if (folder or theirs).resolve() != theirs.resolve() or user not in (None, their_user):
            raise InputError(
                f"{service.file}: it runs as {their_user} in {theirs}; leave out --home and --user, or choose another"
                " --name"
            )
        folder, user = theirs, their_user
    return Home(folder or root / "var/lib" / wishes.name, user, wishes.name)
