"""DuckDB, for the few steps that must join more rows than fit in memory."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb


@dataclass
class Limits:
    threads: int = 2
    memory_mb: int = 500


limits = Limits()
"""One pair for the whole process, like the caps on Arrow's and BLAS's threads that are set beside it."""


def duck(scratch: Path) -> "duckdb.DuckDBPyConnection":
    import duckdb

    db = duckdb.connect(
        config={
            "threads": limits.threads,
            "memory_limit": f"{limits.memory_mb}MB",
            "temp_directory": str(scratch / "spill"),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
    )
    db.execute("SET enable_progress_bar = false")  # it would draw on stdout
    return db
