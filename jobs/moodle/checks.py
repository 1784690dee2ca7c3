"""What must hold before a night may change anything."""

import os
from datetime import UTC, datetime

from sqlalchemy import func, select

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.database import Database, SourceError
from studylens.ingest.sources.moodle.database.reader import site_of
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.store import Store
from studylens.ingest.tables import DAY
from studylens.jobs.settings import Settings

_LONGEST_LAG_HOURS = 6


def check_supplied(files: Batch) -> None:
    if files.event_files or len(files.arrow("outcomes")):
        raise InputError(
            f"{files.tallies[0].source}: beside a Moodle database, files can add only questionnaires and LOM records;"
            " read logs and grades into another --workspace"
        )


def check_site(db: Database, settings: Settings) -> None:
    if "logstore_standard" not in db.config.get("enabled_stores", "").split(","):
        raise InputError(
            "Moodle's standard log is off, so every student would seem absent;"
            " turn it on at Site administration > Plugins > Logging"
        )
    check_data_folder(settings)


def check_data_folder(settings: Settings) -> None:
    if settings.moodle_data and not os.access(settings.moodle_data / "filedir", os.X_OK):
        raise InputError(f"{settings.moodle_data}: not Moodle's data directory, or not readable: it has no filedir")


def check_replica(replica: Database, primary: Database) -> None:
    """A replica that has stopped, or a staging copy, would make every student seem absent."""
    log = primary[LOG].c
    copied, written = (db.value(select(func.max(log.id))) or 0 for db in (replica, primary))
    last_shared = select(log.timecreated).where(log.id == min(copied, written))
    if site_of(replica) != site_of(primary) or replica.value(last_shared) != primary.value(last_shared):
        raise InputError("setting replica: it is not a copy of the database that `moodle` names")
    waiting = select(func.max(log.timecreated + 0)).where(log.id > copied)
    first_waiting = select(log.timecreated).where(log.id > copied).order_by(log.id).limit(1)
    if (last := primary.value(waiting)) and last - primary.value(first_waiting) > _LONGEST_LAG_HOURS * 3600:
        raise InputError(
            f"setting replica: it is over {_LONGEST_LAG_HOURS} hours behind; restart replication, or remove the setting"
        )


def check_clock(store: Store, now: int) -> None:
    """With a clock that has gone back, tonight would take the place of a real night in the history."""
    reached = min(store.state.get("clock", {}).get("trusted", 0), store.last_event or 0)
    if reached > now + DAY:
        today, last = (datetime.fromtimestamp(time, UTC).date() for time in (now, reached))
        raise SourceError(
            f"this machine's clock says {today}, but an earlier run had reached {last}; set the clock or, if it was"
            " wrong then, run once with --accept-losses"
        )
