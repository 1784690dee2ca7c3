"""What earlier releases stored; tests/releases/README.md describes it."""

import tarfile
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "releases"
LAST_NIGHT = 1773973800
"""When release 0.1.0 last ran on its site."""


def unpack(release, folder):
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
