"""`studylens export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from studylens.ingest.errors import InputError
from studylens.jobs.commands.options import WorkspaceOption
from studylens.jobs.export.names import DOCUMENTS, TABLES

Table = StrEnum("Table", [*TABLES, *DOCUMENTS])  # type: ignore[misc]


def command(
    table: Annotated[Table, Argument(case_sensitive=False)],
    workspace: WorkspaceOption = None,
    output: Annotated[Path | None, Option(metavar="DIR", help="For lom: write one file per object here")] = None,
    pseudonyms: Annotated[
        bool, Option("--pseudonyms", help="Put stable, keyed pseudonyms in place of learners")
    ] = False,
) -> None:
    """Print a table of the last run as CSV; lom and profiles are XML."""
    from studylens.jobs.export import xml
    from studylens.jobs.export.csv_text import csv_text
    from studylens.jobs.export.tables import Exports
    from studylens.jobs.settings import load_settings
    from studylens.jobs.workspace.folder import Workspace

    if output and table != "lom":
        raise InputError(f"--output is for lom alone; redirect {table} to a file with >")
    exports = Exports(Workspace.open(load_settings(workspace=workspace).workspace), pseudonyms)
    if output:
        xml.write_lom_files(exports.disguised(exports.results.frame("object")), output)
    elif table == "lom":
        xml.write_lom(exports.disguised(exports.results.frame("object")), sys.stdout.buffer)
    elif table == "profiles":
        xml.write_profiles(exports.disguised(exports.results.frame("style")), sys.stdout.buffer)
    else:
        for number, chunk in enumerate(exports.chunks(table)):
            sys.stdout.buffer.write(csv_text(chunk, header=number == 0).encode())
