"""`studylens simulate`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from studylens.ingest.errors import InputError
from studylens.jobs.failures import explain


def command(
    folder: Annotated[Path | None, Argument(help="A new or empty folder, to write Moodle's downloads into")] = None,
    database: Annotated[
        str | None, Option("--database", metavar="URL", help="An empty MariaDB, PostgreSQL or SQLite database instead")
    ] = None,
    courses: Annotated[int, Option(min=1, max=100_000)] = 6,
    enrolments: Annotated[int | None, Option(min=1, max=10_000_000, help="In all. Default: 100 a course")] = None,
    running: Annotated[int | None, Option(min=0, help="Courses still under way. Default: a third")] = None,
    questionnaires: Annotated[int | None, Option(min=0, help="Default: three learners in four")] = None,
    log_rows: Annotated[int | None, Option(min=1, help="About how many rows the log should have")] = None,
    today: Annotated[
        datetime | None,
        Option(formats=["%Y-%m-%d"], metavar="DATE", help="Default: 2026-03-20 for files, and today for a database"),
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same options and seed give the same site")] = 0,
    prefix: Annotated[str, Option(help="Prefix of the database's tables")] = "mdl_",
    plugin_tables: Annotated[bool, Option(help="Add the plugin's tables, which hold the questionnaires")] = True,
    truth: Annotated[
        Path | None, Option(metavar="FILE", help="A database's truth. Default: ./simulated-truth.json")
    ] = None,
) -> None:
    """Make a site whose learners' styles are known, as files or in an empty database."""
    from studylens.ingest.sources.moodle.database.connect import parse_url, shown
    from studylens.jobs.commands.progress import shown_progress
    from studylens.jobs.settings import load_settings
    from studylens.jobs.simulate import Site, Spec, write_database, write_files
    from studylens.jobs.simulate.site import is_replaceable
    from studylens.jobs.simulate.spec import FIXED_TODAY

    if (folder is None) == (database is None):
        raise InputError("name a folder to write into, or give --database URL, but not both")
    truth_file = folder / "truth.json" if folder else truth or Path("simulated-truth.json")
    if truth and folder:
        raise InputError("--truth goes with --database: a folder holds its own truth.json")
    if database and not (truth_file.parent.is_dir() and is_replaceable(truth_file)):
        raise InputError(f"{truth_file}: --truth must name a new file in a folder that exists")
    day = today.date() if today else datetime.now(UTC).date() if database else FIXED_TODAY
    spec = Spec(courses, enrolments or 100 * courses, running, questionnaires, log_rows, day, seed)
    try:
        with shown_progress() as show:
            site = Site(spec, show)
            if folder is not None:
                rows = write_files(site, folder)
                place = str(folder)
            elif database is not None:
                rows = write_database(site, database, prefix=load_settings(prefix=prefix).prefix, plugin=plugin_tables)
                place = shown(parse_url(database))
                site.write_truth(truth_file)
    except OSError as error:
        raise InputError(explain(error)) from None
    sheets = spec.sheets if folder or plugin_tables else 0
    print(
        f"Simulated {spec.courses:,} courses ({spec.running_courses:,} running), {spec.enrolments:,} enrolments,"
        f" {sheets:,} questionnaires and {rows:,} log rows in {place}"
    )
    print(f"The true styles are in {truth_file}")
