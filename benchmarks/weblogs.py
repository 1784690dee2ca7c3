"""Speed and memory of reading a simulated Open edX log, rotated and gzipped.

python benchmarks/weblogs.py [--lines 1000000]
"""

import argparse
import gzip
import random
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.reading import read_paths

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.tracking import line, request

FILES = 20


def simulated_line(seconds: float, chance: random.Random) -> str:
    user, draw = chance.randrange(1, 5000), chance.random()
    if draw < 0.5:
        return request(seconds, "/xblock/video/handler/save_user_state", user=user)
    if draw < 0.75:
        return request(seconds, f"/courseware/week/lesson{chance.randrange(60)}/", user=user)
    video = {"id": f"video{chance.randrange(60)}", "currentTime": chance.uniform(0, 600)}
    return line(seconds, chance.choice(["play_video", "pause_video"]), video, user)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    each, chance = parser.parse_args().lines // FILES, random.Random(0)
    with TemporaryDirectory() as scratch:
        logs = Path(mkdtemp(dir=scratch))
        for number in range(FILES):
            with gzip.open(logs / f"tracking.log-{number}.gz", "wt", compresslevel=1) as log:
                log.writelines(simulated_line(number * each + place + 0.25, chance) for place in range(each))
        batch, started = Batch(Path(mkdtemp(dir=scratch))), time.process_time()
        read_paths([logs], batch, ReadOptions())
        seconds = time.process_time() - started
    read, kept = (sum(getattr(tally, count) for tally in batch.tallies) for count in ("read", "kept"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{read:,} lines, {kept:,} kept: {seconds:.0f} s of CPU, {peak:.0f} MB at most")


if __name__ == "__main__":
    main()
