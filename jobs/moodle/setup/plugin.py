"""Bringing Moodle's copy of the plugin up to date, and nothing else of Moodle."""

import filecmp
import os
from pathlib import Path

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import PLUGIN
from studylens.jobs.moodle.host_database import first_few
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.site import Site
from studylens.jobs.moodle.setup.steps import NeedsRightsError, Step, shell
from studylens.plugin import package


def plugin_steps(site: Site, installed: dict[str, str]) -> list[Step]:
    """`installed` has the version of each component in Moodle's database."""
    target = package.web_root(site.folder) / "local/studylens"
    version, ours = int(installed.get(PLUGIN, 0)), package.plugin_version()
    if version > ours:
        raise InputError(f"{site.folder}: its plugin ({version}) is newer than this engine; upgrade the engine")
    steps = [] if _is_current(target) else [Step(f"Copy the plugin to {target}", lambda: _copy(site, target))]
    as_web_user = f"as {site.web_user.pw_name}"
    if version < ours:
        _refuse_other_upgrades(site, installed)
        what = f"takes the plugin from version {version} to {ours}" if version else "installs the plugin"
        # The flag concerns Moodle's own version, which stays as it is.
        upgrade = [*site.script("upgrade.php"), "--non-interactive", "--allow-unstable"]
        steps.append(Step(f"Run Moodle's upgrade {as_web_user}, which {what}", lambda: _upgrade(site, upgrade)))
    elif steps:
        steps.append(Step(f"Purge Moodle's caches {as_web_user}", lambda: _purge(site)))
    return steps or [Step(f"Keep the plugin, which is at version {ours}")]


def _is_current(target: Path) -> bool:
    return not any(filecmp.cmpfiles(package.SOURCE, target, package.plugin_files(), shallow=False)[1:])


def _refuse_other_upgrades(site: Site, installed: dict[str, str]) -> None:
    """Moodle's upgrade takes in all the code that is waiting, and cannot be undone."""
    on_disk = {name: version for name, version in (site.versions or {}).items() if version and name != PLUGIN}
    if waiting := [name for name, version in on_disk.items() if float(version) != float(installed.get(name, 0))]:
        raise NeedsRightsError(
            f"Moodle has other code waiting to be upgraded: {first_few(waiting)}. Nothing was changed, since that"
            " upgrade is for Moodle's administrator to decide on.",
            _by_hand(site, "upgrade.php"),
        )


def _copy(site: Site, target: Path) -> None:
    if not all(os.access(folder, os.W_OK) for folder in (target.parent, target) if folder.exists()):
        command = shell("sudo", *users.engine_command(), "plugin", "install", site.folder)
        raise NeedsRightsError(f"This user cannot write to {target}.", command)
    try:
        package.install(site.folder)
    except package.PackageError as error:
        raise InputError(str(error)) from None


def _upgrade(site: Site, command: list[str]) -> None:
    if not users.can_be(site.web_user):
        raise NeedsRightsError(
            f"Only {site.web_user.pw_name} can run Moodle's upgrade, which also takes in any other code that is"
            " waiting. Moodle's cron pauses until it is done.",
            _by_hand(site, "upgrade.php"),
        )
    users.run_quietly(site.web_user, *command)


def _purge(site: Site) -> None:
    if not users.can_be(site.web_user):
        raise NeedsRightsError(f"Only {site.web_user.pw_name} can purge them.", _by_hand(site, "purge_caches.php"))
    users.run_quietly(site.web_user, *site.script("purge_caches.php"))


def _by_hand(site: Site, script: str) -> str:
    return shell("sudo", "-u", site.web_user.pw_name, *site.script(script))
