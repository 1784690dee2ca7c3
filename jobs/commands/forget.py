"""`studylens forget`."""

import shutil
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import MoodleOption, PrefixOption, WorkspaceOption

if TYPE_CHECKING:
    from studylens.jobs.workspace.folder import Workspace


def command(
    learner: Annotated[
        str | None, Argument(help="Their id as `studylens export` shows it; in Moodle, the user id")
    ] = None,
    course: Annotated[str | None, Option(metavar="ID", help="Delete a course that takes no part, instead")] = None,
    workspace: WorkspaceOption = None,
    moodle: MoodleOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Erase a learner for good: no log or file read later brings them back."""
    from studylens.ingest.sources.moodle.database.database import Database
    from studylens.ingest.sources.moodle.database.reader import site_of
    from studylens.jobs.moodle.host_database import HostDatabase
    from studylens.jobs.moodle.mirror import erase
    from studylens.jobs.moodle.place import check_place
    from studylens.jobs.settings import load_settings
    from studylens.jobs.workspace.folder import FILES, Workspace

    settings = load_settings(workspace=workspace, moodle=moodle, prefix=prefix)
    if (learner is None) == (course is None):
        raise InputError("name either a learner, or a course with --course")
    place = Workspace.open(settings.workspace)
    if learner is None:
        _forget_course(place, str(course))
        return
    if place.site != FILES:
        if not (learner.isdecimal() and 0 < int(learner) < 2**63):
            raise InputError(f"{learner!r} is not a Moodle user id, the number after id= in their profile's address")
        learner = str(int(learner))
    with place.locked(), ExitStack() as held:
        host = HostDatabase(settings) if settings.moodle and (moodle or place.site != FILES) else None
        if host:
            place.check(site_of(Database(host.engine, settings.prefix)))
            check_place(place, host.engine.url, settings.prefix)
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


def _forget_course(workspace: "Workspace", course: str) -> None:
    from studylens.jobs.workspace.folder import FILES
    from studylens.plugin.results.database import Results

    with workspace.locked():
        store = workspace.store()
        if course not in store.existing_courses():
            raise InputError(f"{workspace.path} holds no course {course}")
        if workspace.site != FILES and course in store.course_ids():
            raise InputError(
                f"course {course} takes part, so the next run would read it again; leave it out in the plugin's"
                " settings, wait for a run, and then forget it"
            )
        shutil.rmtree(workspace.cache_dir, ignore_errors=True)
        Results.workspace(workspace.results_path).remove_course(course)
        store.forget_courses([course])
    print(f"Deleted course {course} from {workspace.path}. The next run deletes its training rows and any other copy.")
