"""A university's night, as multiples of the time that the database's own client takes to stream the log.

    python benchmarks/night.py [--server postgres] [--rows 10000000]

It starts a throwaway server on loopback and fills it with two simulated sites, one a tenth the size of the other.
"""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import COMMAND, measure_run, report, seconds_of
from sqlalchemy import make_url

from studylens.ingest.sources.moodle.database.schema import moodle_tables
from studylens.plugin.results.database import LASTING_TABLES, NIGHTLY_TABLES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.mirror import execute
from support.servers import MariaDB, PostgreSQL, need

_RESULTS = (*NIGHTLY_TABLES, *LASTING_TABLES)
LOG = "mdl_logstore_standard_log"
LOG_COLUMNS = moodle_tables()["logstore_standard_log"].c.keys()
NEXT_NIGHT = 0.003


def simulate(url: str, rows: int, scratch: Path) -> None:
    sizes = {
        "log-rows": rows,
        "courses": rows // 50_000,
        "enrolments": rows * 3 // 1000,
        "questionnaires": min(rows // 5000, 2000),
    }
    options = [f"--{name}={value}" for name, value in sizes.items()]
    seconds_of([*COMMAND, "simulate", "--database", url, f"--truth={scratch}/truth-{rows}.json", *options])


def floor(url: str) -> float:
    where, query = make_url(url), f"SELECT {', '.join(LOG_COLUMNS)} FROM {LOG}"
    if where.drivername == "postgresql":
        command = [need("psql"), "-X", url, "-c", f"COPY ({query}) TO STDOUT"]
    else:
        account = [f"--host={where.host}", f"--port={where.port}", f"--user={where.username}", str(where.database)]
        command = [need("mariadb"), "--no-defaults", "--quick", *account, "-e", query]
    return seconds_of(command)


def empty_results(url: str) -> None:
    execute(
        url,
        *(f"TRUNCATE mdl_local_studylens_{name}" for name in _RESULTS),
    )


def benchmark(large: str, small: str, scratch: Path) -> None:
    # A shared machine's speed drifts, so the floor is taken between the runs too. The first try fills the cache.
    floors = [floor(large), floor(large)][1:]
    empty_results(small)
    tenth = measure_run(scratch / "tenth", "--moodle", small, "--no-train")
    empty_results(large)
    first = measure_run(scratch / "first", "--moodle", large, "--no-train")
    floors.append(floor(large))

    newest = f"id > (SELECT max(id) * {1 - NEXT_NIGHT} FROM {LOG})"
    execute(large, f"CREATE TABLE tomorrow AS SELECT * FROM {LOG} WHERE {newest}")
    execute(large, f"DELETE FROM {LOG} WHERE id >= (SELECT min(id) FROM tomorrow)")
    try:
        empty_results(large)
        trained = measure_run(scratch / "trained", "--moodle", large)
    finally:
        execute(large, f"INSERT INTO {LOG} SELECT * FROM tomorrow", "DROP TABLE tomorrow")
    floors.append(floor(large))
    night = measure_run(scratch / "trained", "--moodle", large)
    base = median([*floors, floor(large)])
    print(f"The floor is {base:.1f} s")

    for what, seconds in (
        ("First ingest and all features", first.through_features),
        ("The whole first run, training aside", first.seconds),
        ("The same with all training", trained.seconds),
        ("The next night: ingest and features", night.through_features),
    ):
        report(what, seconds / base, "x floor", f"{seconds:.1f} s")
    print(f"The whole next night took {night.seconds:.1f} s")
    report("Peak memory", max(run.peak_mb for run in (first, trained, night)), "MB")
    report("Time at ten times the rows", first.seconds / tenth.seconds, "x", f"{tenth.seconds:.1f} s for a tenth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", choices=["mariadb", "postgres"], default="mariadb")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--filled", nargs=2, metavar=("LARGE", "SMALL"), help="URLs of two sites simulated earlier")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.filled:
            benchmark(*options.filled, Path(folder))
            return
        # With the log in the server's memory the floor is at its lowest, which is the harder test.
        is_mariadb = options.server == "mariadb"
        with MariaDB("--innodb-buffer-pool-size=5G") if is_mariadb else PostgreSQL("--shared-buffers=4GB") as server:
            large, small = server.new_database(), server.new_database()
            simulate(large, options.rows, Path(folder))
            simulate(small, options.rows // 10, Path(folder))
            benchmark(large, small, Path(folder))


if __name__ == "__main__":
    main()
