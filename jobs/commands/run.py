"""`studylens run`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from studylens.jobs.commands.options import MoodleOption, PrefixOption, SeedOption, TimezoneOption, WorkspaceOption


def command(
    paths: Annotated[list[Path] | None, Argument(metavar="[PATH]...", help="Files, folders or archives")] = None,
    moodle: MoodleOption = None,
    workspace: WorkspaceOption = None,
    as_of: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Use nothing after the end of this day")] = None,
    prefix: PrefixOption = None,
    timezone: TimezoneOption = None,
    pass_mark: Annotated[float | None, Option(help="Lowest passing grade in a grade sheet")] = None,
    grade_column: Annotated[str | None, Option(help="The grade sheet's column with the final grade")] = None,
    year: Annotated[int | None, Option(help="Year in which a log without years begins")] = None,
    moodle_data: Annotated[Path | None, Option(metavar="DIR", help="Moodle's data directory, for its packages")] = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Your Dask scheduler")] = None,
    seed: SeedOption = None,
    quick: Annotated[bool, Option("--quick", help="Smaller model searches")] = False,
    no_train: Annotated[bool, Option("--no-train", help="Use the saved models as they are")] = False,
    brief: Annotated[bool, Option("--brief", help="Leave the rows of each file out of the summary")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything, and save nothing")] = False,
    site_moved: Annotated[bool, Option("--site-moved", help="This workspace's Moodle now has this database")] = False,
    accept_losses: Annotated[
        bool, Option("--accept-losses", help="Take Moodle's database and the clock as they are, whatever seems lost")
    ] = False,
) -> None:
    """Read logs, train the models, and publish the results."""
    from studylens.jobs.commands.progress import shown_progress
    from studylens.jobs.pipeline.host import Consent
    from studylens.jobs.pipeline.run import run
    from studylens.jobs.settings import load_settings

    gc.freeze()  # or every full collection would go through all the libraries again
    settings = load_settings(
        moodle=moodle,
        workspace=workspace,
        as_of=as_of,
        prefix=prefix,
        timezone=timezone,
        pass_mark=pass_mark,
        grade_column=grade_column,
        year=year,
        moodle_data=moodle_data,
        dask=dask,
        seed=seed,
        quick=quick or None,
        train=False if no_train else None,
    )
    with shown_progress() as progress:
        summary = run(settings, paths or (), dry_run, progress, Consent(site_moved, accept_losses))
    print("\n".join(summary.lines(brief)))
    if summary.status != "ok":
        raise Exit(1)
