"""Peak memory and time on ten times the site of `night.py`: 100 million log rows and 300,000 enrolments.

    python benchmarks/large_site.py

Filling its database takes half an hour and 30 GB of disk.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure_run, report
from night import MariaDB, empty_results, simulate


def benchmark(large: str, tenth: str, scratch: Path) -> None:
    empty_results(tenth)
    small = measure_run(scratch / "tenth", "--moodle", tenth, "--no-train")
    empty_results(large)
    first = measure_run(scratch / "large", "--moodle", large, "--no-train")
    trained = measure_run(scratch / "large", "--moodle", large)
    report("Time at ten times the rows", first.seconds / small.seconds, "x", f"{first.seconds:.0f} s")
    report("Peak memory of the first run", first.peak_mb, "MB")
    report("Peak memory of the next, which trains", trained.peak_mb, "MB", f"{trained.seconds:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filled", nargs=2, metavar=("LARGE", "TENTH"), help="URLs of two sites simulated earlier")
    filled = parser.parse_args().filled
    with TemporaryDirectory() as folder:
        if filled:
            benchmark(*filled, Path(folder))
        else:
            with MariaDB("--innodb-buffer-pool-size=5G") as server:
                urls = server.new_database(), server.new_database()
                for url, rows in zip(urls, (100_000_000, 10_000_000), strict=True):
                    simulate(url, rows, Path(folder))
                benchmark(*urls, Path(folder))
