"""Timing a whole `studylens run` in a process of its own."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from studylens.plugin.results.database import Results

COMMAND = [sys.executable, "-m", "studylens.jobs"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """Of the process and the database client that it starts, read ten times a second."""
    stages: dict[str, float]

    @property
    def through_features(self) -> float:
        """Everything but modelling and publishing, so with start-up."""
        return self.seconds - sum(took for stage, took in self.stages.items() if stage not in ("ingest", "features"))


def seconds_of(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def cost_of(command: list[str], output: Path = Path(os.devnull)) -> tuple[float, float]:
    """CPU seconds, and the most memory in MB."""
    with output.open("wb") as printed, TemporaryFile("w+") as said:
        _, status, used = os.wait4(subprocess.Popen(command, stdout=printed, stderr=said).pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"{' '.join(command)}: {said.read()}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def measure_run(workspace: Path, *arguments: str) -> Measured:
    started = time.perf_counter()
    command = [*COMMAND, "run", "--workspace", str(workspace), *arguments]
    peak = 0
    with TemporaryFile("w+") as said, psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=said) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        if process.returncode:
            said.seek(0)
            sys.exit(said.read())
    stages = Results.workspace(workspace / "results.sqlite").rows("run")[-1]["summary"]["seconds"]
    measured = Measured(seconds, peak / 2**20, stages)
    print(f"  {measured}", file=sys.stderr)
    return measured


def report(what: str, value: float, unit: str, detail: str = "") -> None:
    print(f"{what:<52}{value:>9.2f} {unit:<10}{detail}", flush=True)
