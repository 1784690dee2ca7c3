"""`studylens forget`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Argument

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import MoodleOption, PrefixOption, WorkspaceOption
from studylens.jobs.settings import load_settings


def command(
    learner: Annotated[str, Argument(help="Their id as `studylens export` shows it; in Moodle, the user id")],
    workspace: WorkspaceOption = None,
    moodle: MoodleOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Erase a learner for good: no log or file read later brings them back."""
    from studylens.ingest.sources.moodle.database.database import Database
    from studylens.ingest.sources.moodle.database.reader import site_of
    from studylens.jobs.moodle.host_database import HostDatabase
    from studylens.jobs.moodle.mirror import erase
    from studylens.jobs.workspace.folder import FILES, Workspace

    settings = load_settings(workspace=workspace, moodle=moodle, prefix=prefix)
    place = Workspace.open(settings.workspace)
    if place.site != FILES:
        if not (learner.isdecimal() and 0 < int(learner) < 2**63):
            raise InputError(f"{learner!r} is not a Moodle user id, the number after id= in their profile's address")
        learner = str(int(learner))
    with place.locked(), ExitStack() as held:
        host = HostDatabase(settings) if settings.moodle and (moodle or place.site != FILES) else None
        if host:
            place.check(site_of(Database(host.engine, settings.prefix)))
            held.enter_context(host.lock())
            if host.installed:
                host.forget(learner)
                print(f"Erased user {learner} from the plugin's tables in Moodle.")
        store = place.store()
        was_known = any(learner in store.arrow(table)["learner"].to_pylist() for table in ("enrolments", "answers"))
        erase(place, store, [(learner, None, None)])
    if was_known:
        print(f"Erased learner {learner} from {place.path}. Later runs will leave them out.")
    else:
        print(f"{place.path} lists no learner {learner}; check the id. Later runs will leave that id out.")
    if place.site != FILES and not host:
        print("Their rows in Moodle's copy of the plugin's tables remain; give --moodle URL to erase those now.")
