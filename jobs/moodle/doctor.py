"""Checks that a night's run would work, without changing anything."""

import os
import time
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, MetaData, Table, Text, false, func, select
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import read_config
from studylens.ingest.sources.moodle.database.connect import engine_for, shown
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.reader import site_of
from studylens.ingest.sources.moodle.database.schema import LOG, NEVER_GRANTED, moodle_tables
from studylens.ingest.tables import DAY
from studylens.jobs.failures import explain
from studylens.jobs.moodle.grants import plugin_rights
from studylens.jobs.moodle.host_database import HostDatabase, can_read, first_few, unreadable
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.package import plugin_version
from studylens.plugin.results.rows import data_columns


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

    def examine(self) -> Iterator[Finding]:
        where = shown(self.host.engine.url)
        try:
            db = Database(self.host.engine, self.settings.prefix)
        except (DBAPIError, InputError) as error:
            yield Finding("problem", f"Cannot use {where}: {explain(error).removeprefix(f'{where}: ')}", True)
            return
        yield Finding("ok", f"Connected to {where}")
        reading = list(self._reading())
        yield from reading
        if all(finding.level != "problem" for finding in reading):
            yield self._plugin()
            yield from self._log(db)
            yield from self._surroundings(site_of(db))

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
            "SELECT": select(table).where(false()),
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

    def _surroundings(self, site: str) -> Iterator[Finding]:
        settings, workspace = self.settings, Workspace(self.settings.workspace)
        folder = workspace.path.absolute()
        try:
            workspace.check(site)
            if os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK):
                yield Finding("ok", f"The workspace is {folder}")
            else:
                yield Finding("problem", f"This user cannot write to the workspace {folder}")
            if settings.replica:
                replica = Database(engine_for(settings.replica.get_secret_value()), settings.prefix)
                same = site_of(replica) == site
                yield (
                    Finding("ok", "The replica answers")
                    if same
                    else Finding("problem", "The replica is another site's")
                )
        except (InputError, OSError, DBAPIError) as error:
            yield Finding("problem", explain(error))
        if settings.moodle_data and not os.access(settings.moodle_data / "filedir", os.R_OK | os.X_OK):
            yield Finding("problem", f"This user cannot read {settings.moodle_data / 'filedir'}")
