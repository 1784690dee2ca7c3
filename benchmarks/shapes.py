"""What the shape of a site costs: many small courses, the rows that a night writes, and a year of history.

    python benchmarks/shapes.py [--filled FEW MANY TINY]

The three simulated sites have the same enrolments and log rows, in 100, 1,500 and 3,000 courses.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import COMMAND, seconds_of
from night import LOG, empty_results
from sqlalchemy import func, select, text

import studylens
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.models.risk.metrics import bands
from studylens.plugin.results.database import Results
from studylens.plugin.results.publication import Publication
from studylens.plugin.results.tables import result_tables

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.servers import MariaDB

DAY = 86_400
COURSES = (100, 1500, 3000)
TABLES = result_tables("mdl_", moodle=True)


def _night(url: str, workspace: Path, now: int, train: bool) -> tuple[float, float]:
    time.time = lambda: now
    started = time.perf_counter()
    studylens.run(moodle=url, workspace=workspace, train=train, quick=True)
    return time.process_time(), time.perf_counter() - started


def night(url: str, workspace: Path, days_ago: int, train: bool = False) -> tuple[float, float]:
    """CPU and wall seconds of a run so many days before the log ends, in a process of its own."""
    with engine_for(url).connect() as connection:
        now = connection.scalar(text(f"SELECT MAX(timecreated) FROM {LOG}")) - days_ago * DAY
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_night, url, workspace, now, train).result()


def rows_written(url: str, workspace: Path) -> float:
    """For each enrolment of a running course, on the night after one that trained every model."""
    empty_results(url)
    night(url, workspace, 4, train=True)
    engine = engine_for(url)
    with engine.connect() as connection:
        last = {table: connection.scalar(select(func.max(table.c.id))) or 0 for table in TABLES.values()}
    night(url, workspace, 3, train=True)
    with engine.connect() as connection:
        new = {
            table.name: connection.scalar(select(func.count()).where(table.c.id > old)) for table, old in last.items()
        }
        print({name: rows for name, rows in new.items() if rows}, file=sys.stderr)
        return sum(new.values()) / connection.scalar(select(func.count(TABLES["risk"].c.id)))


def history_gigabytes(url: str, students: int = 4000) -> float:
    """In the server, for 100,000 enrolments that are scored on every night of a year. Each score wanders."""
    empty_results(url)
    results, chance = Results(engine_for(url), TABLES), np.random.default_rng(0)
    logits, head = chance.normal(-0.5, 1.2, students), {"course": "1", "state": "running", "timezone": "UTC"}
    for day in range(1_800_000_000, 1_800_000_000 + 365 * DAY, DAY):
        logits += chance.normal(0, 0.08, students)
        score = pd.Series(1 / (1 + np.exp(-logits))).round(4)
        rows = pd.DataFrame({"learner": range(students), "score": score, "probability": score, "band": bands(score)})
        frames = {
            "course": pd.DataFrame([head | {"asof": day}]),
            "riskday": rows.assign(course="1", day=day, model="blend"),
        }
        results.publish_courses(Publication(frames, day))
    names = [TABLES[name].name for name in ("riskday", "riskpast")]
    with results.engine.begin() as connection:
        # A year has passed in minutes, so the server has yet to clear away the rows that were replaced.
        connection.execute(text("SET GLOBAL innodb_max_purge_lag_wait = 0"))
        connection.execute(text(f"ANALYZE TABLE {', '.join(names)}")).all()
        size = "SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE table_schema = DATABASE()"
        return float(connection.scalar(text(f"{size} AND table_name IN {tuple(names)}"))) * 100_000 / students / 1e9


def benchmark(few: str, many: str, tiny: str, scratch: Path) -> None:
    first = {}
    for courses, url in zip(COURSES, (few, many, tiny), strict=True):
        empty_results(url)
        first[courses], _ = night(url, scratch / str(courses), 4)
    print(f"A first run: {first[100]:.1f} s of CPU in 100 courses, {first[1500] / first[100]:.1f} times that in 1,500")
    cpu, wall = night(tiny, scratch / "3000", 3)
    files = sum(path.is_file() for path in (scratch / "3000").rglob("*"))
    print(f"The next night in 3,000 courses: {wall:.1f} s, {cpu:.1f} s of CPU, and {files:,} files", flush=True)
    print(f"Rows written for an enrolment: {rows_written(few, scratch / 'written'):.1f}", flush=True)
    print(f"A year's history of risk for 100,000 enrolments: {history_gigabytes(few):.2f} GB")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filled", nargs=3, metavar=("FEW", "MANY", "TINY"), help="URLs of sites simulated earlier")
    filled = parser.parse_args(arguments).filled
    with TemporaryDirectory() as folder:
        if filled:
            benchmark(*filled, Path(folder))
            return
        with MariaDB() as server:
            urls = [server.new_database() for _ in COURSES]
            for url, courses in zip(urls, COURSES, strict=True):
                sizes = [f"--courses={courses}", "--enrolments=9000", "--log-rows=1200000"]
                seconds_of([*COMMAND, "simulate", "--database", url, f"--truth={folder}/{courses}.json", *sizes])
            benchmark(*urls, Path(folder))


if __name__ == "__main__":
    main()
