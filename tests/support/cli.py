"""Runs the command line in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pandas as pd

from studylens.jobs.commands.cli import main

COMMAND = [sys.executable, "-m", "studylens.jobs"]
"""For tests that need a process of its own."""


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def studylens(*arguments, expect=0):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True), io.StringIO()
    code = 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit_:
            code = exit_.code or 0
    outcome = Outcome(code, out.buffer.getvalue().decode(), err.getvalue())
    assert outcome.code == expect, outcome.err
    return outcome


def export(table, workspace):
    text = studylens("export", table, "--workspace", workspace).out
    return pd.read_csv(io.StringIO(text), dtype=dict.fromkeys(["course", "learner", "object", "type"], "str"))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
