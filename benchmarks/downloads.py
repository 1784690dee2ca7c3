"""CPU time and memory for reading a site's log download: python benchmarks/downloads.py [ROWS]"""

import csv
import random
import resource
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.reading import read_paths

HEADER = "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address"
COURSES, STUDENTS, PAGES, CLICKS = 100, 100, 40, 8


def write_log(path: Path, rows: int) -> None:
    chance, moment = random.Random(0), datetime(2026, 12, 18)
    with path.open("w", newline="") as stream:
        out = csv.writer(stream)
        out.writerow(HEADER.split(","))
        for _ in range(rows // CLICKS):
            course = chance.randrange(2, COURSES + 2)
            user = course * STUDENTS + chance.randrange(STUDENTS)
            for click in range(CLICKS, 0, -1):
                moment -= timedelta(seconds=chance.randrange(1, 15))
                page = course * PAGES + chance.randrange(PAGES)
                what = [f"Page: Page {page}", "Page", "Course module viewed"]
                deed = f"viewed the 'page' activity with course module id '{page}'."
                if click == 1:
                    what = [f"Course: Course {course}", "System", "Course viewed"]
                    deed = f"viewed the course with id '{course}'."
                when, description = f"{moment:%d/%m/%y, %H:%M:%S}", f"The user with id '{user}' {deed}"
                out.writerow([when, f"Student {user}", "-", *what, description, "web", "192.0.2.1"])


def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        write_log(path := Path(scratch, "log.csv"), rows)
        batch, began = Batch(Path(scratch)), time.process_time()
        read_paths([path], batch, ReadOptions())
        seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{batch.tallies[0].kept:,} of {rows:,} rows kept, {seconds:.0f} s of CPU, {peak:.0f} MB at most")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
