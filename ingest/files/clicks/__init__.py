"""What logs with a line for each click have in common.

A reader turns a chunk of lines into the columns of `click.SCHEMA`. `ClickLog` puts each person's clicks in order across
all files, drops repeats, measures video plays and fills the canonical tables.
"""

from studylens.ingest.files.clicks.click import Fact, Player
from studylens.ingest.files.clicks.log import ClickLog, Source

__all__ = ["ClickLog", "Fact", "Player", "Source"]
