"""The `studylens` command. Exit 0 is success, 1 a failed run, and 2 unusable input or settings."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

from typer import Exit, Option, Typer

from studylens.ingest.errors import InputError
from studylens.jobs.failures import explain

_COMMANDS = (
    "run",
    "serve",
    "export",
    "setup",
    "schedule",
    "status",
    "doctor",
    "forget",
    "simulate",
    "evaluate",
    "plugin",
)
log = logging.getLogger("studylens")

# Arrow reads this as it loads. Sharing NumPy's allocator, each reuses what the other has freed.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in _COMMANDS:
    _module = import_module(f"studylens.jobs.commands.{_name}")
    if hasattr(_module, "app"):
        app.add_typer(_module.app, name=_name)
    else:
        app.command(_name)(_module.command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("studylens"))
        raise Exit


@app.callback()
def _options(
    verbose: Annotated[bool, Option("--verbose", help="Show where a failure came from")] = False,
    _: Annotated[bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version")] = False,
) -> None:
    """How each student prefers to learn, who is at risk and why, and what to give them next."""
    logging.basicConfig(format="%(message)s")
    gc.set_threshold(50_000)  # loading the libraries makes many objects and no garbage
    atexit.register(gc.freeze)  # a last collection would only hold up the exit
    log.setLevel(logging.DEBUG if verbose else logging.INFO)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="studylens")
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        log.debug("", exc_info=True)
        print(f"studylens: {explain(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
