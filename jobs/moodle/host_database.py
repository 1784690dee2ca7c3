"""The Moodle that hosts our plugin: its lock, its users' choices, and the tables that we write."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

import pandas as pd
import pyarrow as pa
from sqlalchemy import Connection, Engine, Table, bindparam, false, func, select
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.config import read_config
from studylens.ingest.sources.moodle.database.connect import engine_for, shown
from studylens.ingest.sources.moodle.database.log import RESETS
from studylens.ingest.sources.moodle.database.schema import LOG, MODULES_WITH_NAMES, NEVER_GRANTED, moodle_tables
from studylens.ingest.store.erasures import Erasure, Erasures
from studylens.jobs.moodle.choices import Choices, read_choices
from studylens.jobs.moodle.lock import SiteLock
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import BusyError
from studylens.plugin.package import plugin_version
from studylens.plugin.results.database import NIGHTLY_TABLES, Results
from studylens.plugin.results.publication import Publication
from studylens.plugin.results.tables import input_tables, open_columns, result_tables

TERM_INPUTS = ("contact", "opened", "note", "reminder")
PERSONAL_INPUTS = ("answer", "correction", "starter", "stance", *TERM_INPUTS)
_GRANT = "give this account the rights that `studylens doctor --sql` prints, as after every upgrade"


def can_read(engine: Engine, table: Table) -> bool:
    """Whether the table is there with these columns, and open to this account."""
    with engine.connect() as connection:
        try:
            connection.execute(select(*open_columns(table)).where(false()))
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            return False
        return True


def unreadable(engine: Engine, prefix: str) -> list[str]:
    """Those of Moodle's own tables of which this account cannot read every column that we use."""
    tables = moodle_tables(prefix)
    lacking = [name for name, table in tables.items() if name not in NEVER_GRANTED and not can_read(engine, table)]
    # A table that we have no right to can look the same as one that is not there, so ask which modules exist.
    absent = set(MODULES_WITH_NAMES)
    if "modules" not in lacking:
        with engine.connect() as connection:
            absent -= set(connection.scalars(select(tables["modules"].c.name)))
    return [tables[name].name for name in lacking if name.partition("_")[0] not in absent]


def check_rights(engine: Engine, prefix: str) -> None:
    """An account is given single columns, so one that was set up for an earlier release lacks some."""
    if engine.dialect.name != "sqlite" and (lacking := unreadable(engine, prefix)):
        raise InputError(f"{shown(engine.url)}: cannot read all that it needs of {first_few(lacking)}; {_GRANT}")


def first_few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


class HostDatabase:
    def __init__(self, settings: Settings) -> None:
        if settings.moodle is None:
            raise InputError("no Moodle database is named: give --moodle URL, or set `moodle` in studylens.toml")
        self.engine = engine_for(settings.moodle.get_secret_value())
        self.prefix = settings.prefix
        self.tables = moodle_tables(self.prefix) | input_tables(self.prefix)
        self.site_lock = SiteLock(self.engine, self.prefix)
        self.results = MoodleResults(self)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep out runs on every host. Raises BusyError if one is under way."""
        try:
            # A SQLite file that we only read may be in a folder that we cannot write to.
            if (self.engine.dialect.name != "sqlite" or self.installed) and not self.site_lock.acquire():
                raise BusyError(f"{shown(self.engine.url)}: another run is working on this Moodle")
            yield
        finally:
            self.site_lock.release()
            self.engine.dispose()

    @cached_property
    def config(self) -> dict[str, str]:
        return read_config(self.engine, self.prefix)

    @cached_property
    def installed(self) -> bool:
        """Whether the plugin is there. One that is there but unusable is an error, since it may hold erasures."""
        version = self.config.get("version")
        if version is None and not can_read(self.engine, self.results.tables["run"]):
            return False
        where = shown(self.engine.url)
        if version and int(version) > plugin_version():
            raise InputError(f"{where}: the Moodle plugin ({version}) is newer than this engine; upgrade the engine")
        upgrade = "run `studylens plugin install MOODLE_DIR` and Moodle's upgrade, then apply `studylens doctor --sql`"
        if version and int(version) < plugin_version():
            raise InputError(f"{where}: the Moodle plugin ({version}) is older than this engine; {upgrade}")
        for table in (*self.results.tables.values(), *input_tables(self.prefix).values()):
            if not can_read(self.engine, table):
                cure = _GRANT if version else upgrade
                raise InputError(f"{where}: cannot read the plugin's table {table.name}; {cure}")
        return True

    def choices(self) -> Choices:
        if not self.installed:
            return Choices()
        with self.engine.connect() as connection:
            return read_choices(connection, self.config, self.tables)

    def forget(self, learner: str) -> None:
        """Erase a user from all the plugin's tables, and leave the request there for any other workspace."""
        with self.engine.begin() as connection:
            request = {"userid": int(learner), "courseid": 0, "timecreated": int(time.time())}
            connection.execute(self.tables["erasure"].insert().values(request))
            for table in map(self.tables.__getitem__, PERSONAL_INPUTS):
                connection.execute(table.delete().where(table.c.userid == int(learner)))
        self.results.erase(learner)

    def restore_erasures(self, ours: Erasures, moodles: Collection[Erasure]) -> None:
        """Moodle forgets them when the plugin is reinstalled, and would then have nothing to tell a new workspace."""
        if not ours.saved:
            return
        user, known = self.tables["user"].c, Erasures({})
        for request in moodles:
            known.add(*request)
        with self.engine.begin() as connection:
            people = map(str, connection.scalars(select(user.id).where(user.deleted == 0)).all())
            # An account that was merely deleted is erased from every course up to a time, and needs no row.
            lost = [(who, course, until) for who, course, until in ours.of(people) if course or until is None]
            courses = set(map(str, connection.scalars(select(self.tables["course"].c.id))))
            for learner, course, until in lost:
                if (course is None or course in courses) and known.add(learner, course, until):
                    row = {"userid": int(learner or 0), "courseid": int(course or 0), "timecreated": until or 1}
                    connection.execute(self.tables["erasure"].insert().values(row))


class MoodleResults(Results):
    """Moodle goes on while a run works, so what is published must not undo what it has done meanwhile."""

    def __init__(self, host: HostDatabase) -> None:
        super().__init__(host.engine, result_tables(host.prefix, moodle=True))
        self._host = host
        self._since = int(time.time())

    def publish_courses(self, news: Publication) -> None:
        self._host.site_lock.confirm()
        super().publish_courses(news)
        self._drop_earlier_terms(news)
        self._redo_deletions()

    def publish_site(
        self, frames: Mapping[str, pd.DataFrame], courses: Collection[str], hidden: Collection[str] = ()
    ) -> None:
        self._host.site_lock.confirm()
        super().publish_site(frames, courses, hidden)
        with self.engine.begin() as connection:
            for table in map(self._host.tables.__getitem__, TERM_INPUTS):
                held = set(map(str, connection.scalars(select(table.c.courseid).distinct())))
                for course in held.difference(courses, hidden):
                    connection.execute(table.delete().where(table.c.courseid == int(course)))

    def expire(self, before: int) -> None:
        super().expire(before)
        with self.engine.begin() as connection:
            for table in map(self._host.tables.__getitem__, TERM_INPUTS):
                # A snooze must last, and a trial that had lost its first reminders would be judged wrongly.
                ends = [table.c[name] for name in ("timeuntil", "trialend") if name in table.c]
                since = func.coalesce(*ends, table.c.timecreated) if ends else table.c.timecreated
                connection.execute(table.delete().where(since < before))

    def in_name_order(self, connection: Connection, summaries: pa.Table) -> pa.Table:
        """By last name, in the database's own collation, as Moodle lists people."""
        learner, user = self.tables["learner"].c, self._host.tables["user"].c
        rows = summaries.select(["course", "learner"]).to_pandas().astype(int)
        theirs = select(learner.learner).where(learner.course.in_(rows["course"].unique().tolist()))
        ids = connection.scalars(
            select(user.id).where(user.id.in_(theirs)).order_by(user.lastname, user.firstname, user.id)
        )
        position = pd.Series(pd.Index(ids.all()).get_indexer(rows["learner"]))
        order = position.groupby(rows["course"]).rank(method="first").astype(int)
        return summaries.drop_columns("nameorder").append_column("nameorder", pa.array(order))

    def _drop_earlier_terms(self, news: Publication) -> None:
        """What the plugin recorded about the class before a new term. Only a run can tell that one has begun."""
        resets = [{"which": int(course), "reset": head["timereset"]} for course, head in news.heads.items()]
        with self.engine.begin() as connection:
            for table in map(self._host.tables.__getitem__, TERM_INPUTS):
                earlier = table.c.courseid == bindparam("which"), table.c.timecreated < bindparam("reset")
                if new_terms := [row for row in resets if row["reset"]]:
                    connection.execute(table.delete().where(*earlier), new_terms)

    def _redo_deletions(self) -> None:
        """Delete again what the plugin deleted after we had read it: erased people, and reset or deleted courses."""
        erasure, log, course = (self._host.tables[name] for name in ("erasure", LOG, "course"))
        head = self.tables["course"]
        was_reset = (log.c.timecreated.between(self._since, int(time.time())), log.c.eventname.in_(RESETS))
        with self.engine.begin() as connection:
            lately = erasure.c.timecreated.between(self._since, int(time.time()))
            requests = connection.execute(select(erasure).where(lately)).all()
            logged = connection.execute(
                select(log.c.courseid, log.c.timecreated).where(*was_reset).order_by(log.c.timecreated)
            )
            resets = {row.courseid: row.timecreated for row in logged}
            emptied = {request.courseid for request in requests if not request.userid}
            existing = set(connection.scalars(select(course.c.id)))
            for held, as_of in connection.execute(select(head.c.course, head.c.asof)).all():
                if held not in existing or held in emptied:
                    self._remove(connection, held)
                elif resets.get(held, 0) > (as_of or 0):  # the next run will tell whether a new term began
                    self._remove(connection, held, NIGHTLY_TABLES)
        for request in requests:
            if request.userid:
                self.erase(request.userid, request.courseid or None)
