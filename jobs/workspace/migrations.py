"""How a workspace of each earlier format becomes one of the next.

The format is versioned here and nowhere else. To change what a workspace stores, add a function to `MIGRATIONS`. It
must replace each file in one step, and be harmless to run again, since a process can be killed half-way through it.
"""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from studylens.ingest.store import DamagedStoreError, write_atomically
from studylens.ingest.store.blobs import Blobs
from studylens.plugin.results.database import Results
from studylens.plugin.results.tables import HISTORY_TABLES
from studylens.plugin.results.upgrade import add_what_is_missing, rebuild_page_data


def _rename_reading_state(workspace: Path) -> None:
    with _manifest(workspace) as manifest:
        state = manifest.get("state", {})
        state.pop("rules", None)
        if "seals" in state:
            state["checksums"] = state.pop("seals")


def _extend_results(workspace: Path) -> None:
    """Adds whichever tables, columns and indexes the results lack. List it again for each release that adds some."""
    add_what_is_missing(Results.workspace(workspace / "results.sqlite"))


def _move_own_deadlines(workspace: Path) -> None:
    """From `submissions` to a table of their own. A Moodle's log is read again, for events that were passed over."""
    files = Blobs(workspace / "store" / "tables")
    with _manifest(workspace) as manifest:
        for tables in manifest.get("courses", {}).values():
            if "submissions" in tables and "access" not in tables and files.is_whole(tables["submissions"]):
                rows = files.get(tables["submissions"]).select(["course", "object", "learner", "due"])
                if len(rows := rows.filter(rows["due"].is_valid())):
                    tables["access"] = files.put(rows)
                    files.flush([tables["access"]])
        if state := manifest.get("state"):
            state.pop("settled_id", None)
            state.setdefault("withdrawals", {})


def _hide_courses_that_take_no_part(workspace: Path) -> None:
    """From a list to the time since when, for which today is the earliest that is known."""
    with _manifest(workspace) as manifest:
        if "not_taking_part" in (state := manifest.get("state", {})):
            state["hidden"] = dict.fromkeys(map(str, state.pop("not_taking_part")), int(time.time()))


def _mark_replayed_history(workspace: Path) -> None:
    """On a live site, the rows of days on which no run was made can only have come from --as-of."""
    _extend_results(workspace)
    with _manifest(workspace) as manifest, Results.workspace(workspace / "results.sqlite").engine.begin() as connection:
        for table in HISTORY_TABLES if manifest.get("state") else ():
            connection.exec_driver_sql(
                f"UPDATE local_studylens_{table} SET replayed = 1 WHERE day IN ("
                f" SELECT day FROM (SELECT DISTINCT day FROM local_studylens_{table}) WHERE NOT EXISTS ("
                "  SELECT 1 FROM local_studylens_run WHERE timestarted BETWEEN day - 3600 AND day + 90000))"
            )


MIGRATIONS: tuple[Callable[[Path], None], ...] = (
    _rename_reading_state,
    _extend_results,
    _move_own_deadlines,
    _extend_results,
    _hide_courses_that_take_no_part,
    _mark_replayed_history,
    _extend_results,
)
"""The first leads from format 1 to format 2."""
FORMAT = len(MIGRATIONS) + 1


def refresh_derived(workspace: Path) -> None:
    """After the migrations: renew or drop whatever today's code can work out again from the rest."""
    for folder in ("cache", "models"):
        shutil.rmtree(workspace / folder, ignore_errors=True)
    rebuild_page_data(Results.workspace(workspace / "results.sqlite"))


@contextmanager
def _manifest(workspace: Path) -> Iterator[dict[str, Any]]:
    """The store's manifest, to change in place. It is empty if no run has stored anything."""
    path = workspace / "store" / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        raise DamagedStoreError(path) from None
    yield manifest
    if manifest:
        write_atomically(path, json.dumps(manifest, sort_keys=True).encode())
