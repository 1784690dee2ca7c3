"""`studylens setup`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, confirm

from studylens.ingest.errors import InputError

_WAITING_FOR_SOMEONE = 3


def command(
    moodle_dir: Annotated[Path, Argument(help="Moodle's folder, which holds config.php")],
    dry_run: Annotated[bool, Option("--dry-run", help="Show the plan, and change nothing")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Go ahead without asking")] = False,
    name: Annotated[str, Option(help="Name of the service, and of its user, folder and account")] = "studylens",
    home: Annotated[Path | None, Option(metavar="DIR", help="The engine's folder. Default: /var/lib/NAME")] = None,
    user: Annotated[str | None, Option(help="The engine's user. Default: NAME for root, or else you")] = None,
    web_user: Annotated[str | None, Option(help="Moodle's user. Default: the owner of its data")] = None,
    php: Annotated[str, Option(metavar="PROGRAM", help="The PHP that Moodle uses")] = "php",
    no_service: Annotated[bool, Option("--no-service", help="Leave starting the nightly run to you")] = False,
    root: Annotated[Path, Option(metavar="DIR", help="Look for etc, run and var in this folder")] = Path("/"),
) -> None:
    """Install or upgrade everything for a Moodle on this machine, and do the first run. It is safe to repeat."""
    from studylens.jobs.moodle.setup.plan import Plan, Wishes
    from studylens.jobs.moodle.setup.steps import NeedsRightsError, shell
    from studylens.jobs.moodle.setup.users import engine_command, is_root

    try:
        try:
            plan = Plan(Wishes(moodle_dir, name, home, user, web_user, php, not no_service, root))
        except PermissionError as error:
            if is_root():
                raise
            again = shell("sudo", *engine_command(), *sys.argv[1:])
            print(f"This user cannot open {error.filename}. Someone with the right can run:\n\n  {again}")
            raise Exit(_WAITING_FOR_SOMEONE) from None
        print(*plan.lines(), "", sep="\n")
        if dry_run:
            print("This was a dry run: nothing was changed.")
            return
        if not yes and not sys.stdin.isatty():
            raise InputError("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
        if not yes:
            confirm("Go ahead?", abort=True)
        plan.carry_out(lambda text: print(text, flush=True))
    except NeedsRightsError as lack:
        print(f"\n{lack}\nSomeone with the right can run:\n", *(f"  {each}" for each in lack.commands), sep="\n")
        print("\nThen run the set-up again, and it will carry on.")
        raise Exit(_WAITING_FOR_SOMEONE) from None
    print(f"\nStudyLens is set up. Teachers find it in each course's navigation at {plan.site.config['wwwroot']}")
