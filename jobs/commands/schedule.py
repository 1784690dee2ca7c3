"""`studylens schedule`."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import MoodleOption, PrefixOption, TimezoneOption, WorkspaceOption


def command(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders to read each night")
    ] = None,
    at: Annotated[str | None, Option(metavar="HH:MM", help="Local time of the run. Default: 02:30")] = None,
    moodle: MoodleOption = None,
    workspace: WorkspaceOption = None,
    prefix: PrefixOption = None,
    timezone: TimezoneOption = None,
) -> None:
    """Run every night until stopped, and at once if last night's run is missing."""
    from studylens.ingest.sources.moodle.database.connect import parse_url
    from studylens.jobs.schedule import Service
    from studylens.jobs.settings import load_settings

    settings = load_settings(at=at, moodle=moodle, workspace=workspace, prefix=prefix, timezone=timezone)
    if settings.as_of:
        raise InputError("setting as_of: a nightly run is always as of now")
    if settings.moodle:
        parse_url(settings.moodle.get_secret_value())
    elif not paths:
        raise InputError("nothing to read: name files or folders, or a database with --moodle URL")
    for path in paths or ():
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    service = Service(settings, paths or ())
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: service.stopping.set())
    service.serve()
