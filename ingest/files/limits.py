"""Sizes past which input is refused. All are far above real files."""

from studylens.ingest.errors import InputError

UNPACKED_BYTES = 32 * 2**30
"""Of one archive or compressed file, with all the archives inside it."""
PACKING_RATIO = 500
"""Logs shrink 10 to 100 times; one byte repeated shrinks 1,000 times."""
RATIO_FROM_BYTES = 256 * 2**20
"""Smaller contents may be packed as tightly as they like."""
ARCHIVE_FILES = 500_000
ARCHIVE_DEPTH = 4
FOLDER_DEPTH = 64
LINE_CHARACTERS = 16 * 2**20
DOCUMENT_BYTES = 64 * 2**20
"""Of a file that has to be held whole, such as a manifest or a TOML file."""
NESTING = 200
"""Of XML elements, and of JSON lists and objects."""


def unpacked_limit(packed_bytes: int) -> int:
    return min(UNPACKED_BYTES, max(RATIO_FROM_BYTES, packed_bytes * PACKING_RATIO))


class Allowance:
    """What an archive may still unpack to. The archives inside it draw on the same one."""

    def __init__(self, archive: str, packed_bytes: int) -> None:
        self._archive = archive
        self.limit = self._left = unpacked_limit(packed_bytes)

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InputError(f"{self._archive}: unpacks to more than {spelt(self.limit)}, the limit for its size")


def spelt(size: int) -> str:
    return f"{size / 2**30:.3g} GB" if size >= 2**30 else f"{size / 2**20:.4g} MB"
