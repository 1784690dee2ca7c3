"""Every source, command, export and page, on a small and a large simulated input, beside its floor.

    python benchmarks/everything.py [NAME ...] [--rows 20000 2000000] [--seed 0] [--keep FOLDER]

A name is a source, "commands", "exports" or "pages". Times are CPU seconds of a process of its own, but a page's is
what the reader waits. Another seed gives inputs that nothing was tuned on.
"""

import argparse
import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread
from typing import NamedTuple
from urllib.request import urlopen

import event_streams as streams
import moodle_files
import pages
from measure import COMMAND, cost_of

from studylens.jobs.export.names import DOCUMENTS, TABLES


class Source(NamedTuple):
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
    "open_edx": Source(partial(streams.write, streams.open_edx), streams.parse_json),
    "xapi": Source(partial(streams.write, streams.xapi), streams.parse_json),
    "caliper": Source(partial(streams.write, streams.caliper), streams.parse_json),
    "mapped_table": Source(partial(streams.write, streams.mapped_table), streams.parse_table),
    "access_log": Source(partial(streams.write, streams.access_log), streams.parse_access_log),
}


class Timing(NamedTuple):
    what: str
    seconds: float
    floor: float
    peak_mb: float | None = None


class Bench:
    """The inputs of one size."""

    def __init__(self, rows: int, seed: int, kept: Path, scratch: Path) -> None:
        self.rows, self.seed, self.kept, self.scratch = rows, seed, kept, scratch

    def files(self, source: str) -> Path:
        folder = self.kept / f"{source}-{self.rows}-{self.seed}"
        if not (count := folder.with_suffix(".rows")).exists():
            folder.mkdir(parents=True)
            rows = min(self.rows, SOURCES[source].most_rows)
            count.write_text(str(_apart(SOURCES[source].write, folder, rows, self.seed)))
        return folder

    def source(self, name: str) -> Iterator[Timing]:
        folder, workspace = self.files(name), self.scratch / name
        seconds, peak = cost_of([*COMMAND, "run", str(folder), "--no-train", f"--workspace={workspace}"])
        shutil.rmtree(workspace)
        rows = int(folder.with_suffix(".rows").read_text())
        yield Timing(f"run {name}, {rows:,} rows", seconds, _apart(_parsing, name, folder), peak)

    def trained(self) -> str:
        """The option that names a workspace of the course folders, with every model trained."""
        workspace = self.scratch / "trained"
        if not workspace.exists():
            self.training = cost_of([*COMMAND, "run", str(self.files("courses")), f"--workspace={workspace}"])
        return f"--workspace={workspace}"

    def exports(self) -> Iterator[Timing]:
        """The floor is Python started to parse what the export printed."""
        printed = self.scratch / "printed"
        for name in (*TABLES, *DOCUMENTS):
            seconds, peak = cost_of([*COMMAND, "export", name, self.trained()], printed)
            parser = "from pandas import read_csv as parse" if name in TABLES else "from lxml.etree import parse"
            floor, _ = cost_of([sys.executable, "-c", f"import sys; {parser}; parse(sys.argv[1])", str(printed)])
            yield Timing(f"export {name}, {printed.stat().st_size / 1e6:.1f} MB", seconds, floor, peak)

    def commands(self) -> Iterator[Timing]:
        """The floor is the parser where a command reads the files, and otherwise Python started to do nothing."""
        workspace, folder = self.trained(), self.files("courses")
        parsing, starting = _apart(_parsing, "courses", folder), cost_of([sys.executable, "-c", ""])[0]
        report = f"--report={self.scratch}/report.html"
        yield Timing("run, with training", self.training[0], parsing, self.training[1])
        for what, arguments, floor in (
            ("run, again", ["run", str(folder), workspace], parsing),
            ("evaluate risk", ["evaluate", "risk", workspace, report], parsing),
            ("evaluate styles", ["evaluate", "styles", workspace, report, "--quick"], parsing),
            ("--help", ["--help"], starting),
            ("status", ["status", workspace], starting),
            ("plugin zip", ["plugin", "zip", str(self.scratch / "plugin.zip")], starting),
            ("forget", ["forget", "100", workspace], starting),
        ):
            seconds, peak = cost_of([*COMMAND, *arguments])
            yield Timing(what, seconds, floor, peak)

    def pages(self) -> Iterator[Timing]:
        """Of a class with a student for every hundred rows. The floor is Python's file server sending the same page."""
        size = max(self.rows // 100, 1)
        with (
            pages.served([size], "bands") as page,
            ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(self.scratch))) as files,
        ):
            Thread(target=files.serve_forever, daemon=True).start()
            for what, where in pages.SERVED.items():
                fetch = page(size, *where)
                (self.scratch / "page.html").write_bytes(fetch())
                both = fetch, lambda: urlopen(f"http://127.0.0.1:{files.server_port}/page.html").read()
                times = (median(pages.seconds(each) for _ in range(pages.REPEATS)) for each in both)
                yield Timing(f"page: {what}, {size:,} students", *times)
            files.shutdown()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def _apart(work: Callable[..., float], *arguments: object) -> float:
    """In a process of its own, since a child begins with its parent's peak of memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def _own_peak_mb() -> float:
    """A command that takes less seems to take this much."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _parsing(source: str, folder: Path) -> float:
    started = time.process_time()
    SOURCES[source].floor(folder)
    return time.process_time() - started


def main() -> None:
    names = [*SOURCES, "exports", "commands", "pages"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--rows", type=int, nargs="+", default=[20_000, 2_000_000], help="the sizes, in log rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="where the generated files stay for the next time")
    options = parser.parse_args()
    for rows in options.rows:
        with TemporaryDirectory() as scratch:
            bench = Bench(rows, options.seed, options.keep or Path(scratch), Path(scratch))
            for name in options.names or names:
                for what, seconds, floor, peak in bench.source(name) if name in SOURCES else getattr(bench, name)():
                    memory = f"{peak:6.0f} MB" if peak and peak > _own_peak_mb() else ""
                    print(
                        f"{what:<46}{seconds:8.3f} s  floor {floor:7.3f} s{seconds / floor:7.1f} times{memory}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
