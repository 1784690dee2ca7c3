"""A whole run on OULAD, training aside, as a multiple of the time that pandas takes just to read its files.

python benchmarks/oulad.py oulad.zip
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd
from measure import measure_run, report


def read_csv_seconds(path: str) -> float:
    started = time.perf_counter()
    with ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".csv"):
                pd.read_csv(archive.open(name))
    return time.perf_counter() - started


if __name__ == "__main__":
    floor = median(read_csv_seconds(sys.argv[1]) for _ in range(3))
    with TemporaryDirectory() as folder:
        run = measure_run(Path(folder) / "workspace", sys.argv[1], "--no-train")
    report("OULAD, training aside", run.seconds / floor, "x pandas", f"{run.seconds:.1f} s against {floor:.1f} s")
    report("Peak memory", run.peak_mb, "MB")
