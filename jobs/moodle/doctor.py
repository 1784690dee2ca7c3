"""Checks that a night's run would work, without changing anything."""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, MetaData, Table, Text, false, func, select
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import read_config
from studylens.ingest.sources.moodle.database.connect import engine_for, shown, with_schema
from studylens.ingest.sources.moodle.database.database import Database, SourceError
from studylens.ingest.sources.moodle.database.reader import site_of
from studylens.ingest.sources.moodle.database.schema import LOG, NEVER_GRANTED, moodle_tables
from studylens.ingest.store import DamagedStoreError
from studylens.ingest.tables import DAY
from studylens.jobs.failures import explain
from studylens.jobs.moodle.checks import check_clock, check_data_folder, check_replica
from studylens.jobs.moodle.grants import plugin_rights
from studylens.jobs.moodle.host_database import HostDatabase, can_read, check_rights, first_few, unreadable
from studylens.jobs.moodle.lock import LockLostError, NoLockError
from studylens.jobs.moodle.place import check_place
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import ReadOnlyError, Workspace
from studylens.plugin.package import plugin_version
from studylens.plugin.results.rows import data_columns

_FAULTS = (InputError, OSError, DBAPIError, SourceError, DamagedStoreError, ReadOnlyError, NoLockError, LockLostError)
_LEAST_ROOM = 2**20


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    text: str
    needs_grants: bool = False


class Doctor:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.host = settings, HostDatabase(settings)
        self.readable: set[str] = set()
        """Names of the tables that this account could read."""
        self.overprivileged = False
        self.url = self.host.engine.url
        """With the schema in which Moodle's tables were found."""

    def examine(self) -> Iterator[Finding]:
        where = shown(self.host.engine.url)
        try:
            db = Database(self.host.engine, self.settings.prefix)
        except (DBAPIError, InputError) as error:
            yield Finding("problem", f"Cannot use {where}: {explain(error).removeprefix(f'{where}: ')}", True)
            return
        yield Finding("ok", f"Connected to {where}")
        if db.schema:
            self.url = with_schema(self.url, '"' + db.schema.replace('"', '""') + '"')
        reading = list(self._reading())
        yield from reading
        if all(finding.level != "problem" for finding in reading):
            yield self._plugin()
            yield from _tried(lambda: self._bulk_reading(db))
            yield from _tried(self._lock)
            yield from self._log(db)
            yield from self._surroundings(db)

    def _reading(self) -> Iterator[Finding]:
        core = moodle_tables(self.settings.prefix)
        tables = [*core.values(), *plugin_rights(self.settings.prefix)]
        self.readable = {table.name for table in tables if can_read(self.host.engine, table)}
        if lacking := unreadable(self.host.engine, self.settings.prefix):
            yield Finding("problem", f"This account cannot read {first_few(lacking)}", True)
        else:
            yield Finding("ok", "Every column that StudyLens uses can be read")
        try:
            read_config(self.host.engine, self.settings.prefix)
        except InputError as error:
            yield Finding("problem", str(error), True)
        passwords = Table(core["user"].name, MetaData(), Column("password", Text))
        self.overprivileged = self.host.engine.dialect.name != "sqlite" and can_read(self.host.engine, passwords)
        if self.overprivileged:
            yield Finding("warning", "This account can read password hashes; give StudyLens one of its own", True)
        elif self.host.engine.dialect.name != "sqlite" and self.readable & {core[name].name for name in NEVER_GRANTED}:
            yield Finding("warning", "This account can read Moodle's settings, which hold secrets", True)

    def _plugin(self) -> Finding:
        try:
            if not self.host.installed:
                advice = "run `studylens plugin install MOODLE_DIR`, then Moodle's upgrade"
                return Finding("warning", f"The plugin is not installed, so results stay in the workspace; {advice}")
        except InputError as error:
            return Finding("problem", str(error), True)
        rights = plugin_rights(self.settings.prefix)
        if lacking := [table.name for table in rights if not self._can_write(table, rights[table])]:
            return Finding("problem", f"This account cannot write to {first_few(lacking)}", True)
        version = self.host.config.get("version")
        if version != str(plugin_version()):
            advice = "run `studylens plugin install MOODLE_DIR`, then Moodle's upgrade"
            return Finding("warning", f"The plugin's version is {version}, not {plugin_version()}; {advice}")
        return Finding("ok", f"The plugin is installed, version {version}, and its tables can be written")

    def _can_write(self, table: Table, rights: list[str]) -> bool:
        columns = data_columns(table)
        probes: dict[str, Any] = {
            "SELECT": select(table.c.id).where(false()),
            "INSERT": table.insert().from_select(columns, select(*columns).where(false())),
            "UPDATE": table.update().where(false()).values({columns[0]: columns[0]}),
            "DELETE": table.delete().where(false()),
        }
        with self.host.engine.connect() as connection:
            try:
                for right in rights:
                    connection.execute(probes[right])
            except DBAPIError:
                return False
            if "INSERT" in rights and connection.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(table.name, "id")
                return connection.scalar(select(func.has_sequence_privilege(sequence, "USAGE"))) is not False
        return True

    def _log(self, db: Database) -> Iterator[Finding]:
        newest = db.value(select(func.max(db[LOG].c.timecreated)))
        if "logstore_standard" not in db.config.get("enabled_stores", "").split(","):
            yield Finding("problem", "The standard log is off; enable it at Site administration > Plugins > Logging")
        elif not newest or newest < time.time() - 7 * DAY:
            yield Finding("warning", "The standard log is on, but has no row from the last week")
        else:
            yield Finding("ok", "The standard log is on")
        if 0 < (days := int(db.config.get("loglifetime", 0))) < 180:
            yield Finding("warning", f"Moodle keeps its log for {days} days, so longer courses are seen only in part")

    def _bulk_reading(self, db: Database) -> str | None:
        """A replica does all of it, where there is one."""
        return None if self.settings.replica else f"The log can be read {_read_in_bulk(db)}"

    def _lock(self) -> str | None:
        if self.host.engine.dialect.name == "sqlite" and not can_read(
            self.host.engine, self.host.results.tables["run"]
        ):
            return None
        self.host.site_lock.rehearse()
        return "A run can take the lock that keeps others out"

    def _surroundings(self, db: Database) -> Iterator[Finding]:
        yield from _tried(lambda: self._workspace(db))
        yield from _tried(lambda: self._replica(db))
        yield from _tried(lambda: check_data_folder(self.settings))

    def _workspace(self, db: Database) -> str:
        workspace = Workspace(self.settings.workspace)
        folder = workspace.path.absolute()
        workspace.check_usable()
        workspace.check(site_of(db))
        check_place(workspace, self.host.engine.url, self.settings.prefix)
        if shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
        if workspace.site and not workspace.needs_migration:
            check_clock(workspace.store(), int(time.time()))
        return f"The workspace is {folder}"

    def _replica(self, primary: Database) -> str | None:
        if not self.settings.replica:
            return None
        engine = engine_for(self.settings.replica.get_secret_value())
        try:
            replica = Database(engine, self.settings.prefix)
            check_rights(engine, self.settings.prefix)
            check_replica(replica, primary)
            return f"The replica answers, and its log can be read {_read_in_bulk(replica)}"
        except DBAPIError as error:
            raise SourceError(f"setting replica: {explain(error)}") from None
        finally:
            engine.dispose()


def _read_in_bulk(db: Database) -> str:
    log = db[LOG].c
    db.arrow_of_range(select(log.id, log.eventname).where(log.id == (db.value(select(func.max(log.id))) or 0)))
    return "by the bulk reader" if db.has_bulk_reader else "through the driver"


def _tried(check: Callable[[], str | None]) -> Iterator[Finding]:
    """What a check says is well, or else what a run would stop on."""
    try:
        if text := check():
            yield Finding("ok", text)
    except _FAULTS as error:
        yield Finding("problem", explain(error))
