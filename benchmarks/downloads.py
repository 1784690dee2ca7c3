"""A whole run without training on each of Moodle's files, beside its parser alone, in CPU time.

python benchmarks/downloads.py [SOURCE...] [--rows N] [--seed N] [--keep FOLDER]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import moodle_files
from measure import COMMAND


@dataclass(frozen=True)
class Source:
    write: Callable[[Path, int, int], int]
    """Into a folder: about so many simulated rows, from a seed. Returns how many it wrote."""
    floor: Callable[[Path], None]
    """Only parses what is in that folder."""
    most_rows: int = sys.maxsize


SOURCES = {
    "csv": Source(moodle_files.write_site_log, moodle_files.parse_csv),
    "courses": Source(moodle_files.write_course_folders, moodle_files.parse_csv),
    "xlsx": Source(moodle_files.write_xlsx, moodle_files.parse_xlsx, 1_000_000),
    "dump": Source(moodle_files.write_dump, moodle_files.parse_csv),
    "backup": Source(moodle_files.write_backup, moodle_files.parse_backup),
}


def floor_seconds(name: str, folder: Path) -> float:
    started = time.process_time()
    SOURCES[name].floor(folder)
    return time.process_time() - started


def run_cost(folder: Path) -> tuple[float, float]:
    """CPU seconds, and the most memory in MB."""
    with TemporaryDirectory() as workspace:
        command = [*COMMAND, "run", str(folder), "--no-train", "--workspace", workspace]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(name: str, rows: int, seed: int, kept: Path) -> None:
    source = SOURCES[name]
    folder = kept / f"{name}-{rows}-{seed}"
    count = folder.with_suffix(".rows")
    # In a process of its own, since a child begins with its parent's peak of memory.
    with ProcessPoolExecutor(1) as pool:
        if not count.exists():
            folder.mkdir(parents=True)
            count.write_text(str(pool.submit(source.write, folder, min(rows, source.most_rows), seed).result()))
        floor = pool.submit(floor_seconds, name, folder).result()
    seconds, peak = run_cost(folder)
    print(
        f"{name:<8}{int(count.read_text()):>12,} rows  run {seconds:6.1f} s  parser {floor:5.1f} s"
        f"  {seconds / floor:4.1f} times  {peak:5.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=", ".join(SOURCES))
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="where the generated files stay for the next time")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in options.sources or SOURCES:
            measure(name, options.rows, options.seed, options.keep or Path(scratch))


if __name__ == "__main__":
    main()
