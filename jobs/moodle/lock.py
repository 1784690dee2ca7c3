"""One run at a time on a Moodle, from whichever host.

The lock belongs to a database session, so the server frees it as soon as its holder dies.
"""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.sources.moodle.database.connect import found_schema, shown
from studylens.jobs.failures import explain

_LONGEST_RUN = 12 * 3600


class LockLostError(Exception):
    """The session that held the lock has ended, so another run may have begun."""


class NoLockError(Exception):
    """The server cannot hold the lock at all."""


class SiteLock:
    def __init__(self, engine: Engine, prefix: str) -> None:
        self._engine, self._prefix = engine, prefix
        self._name(prefix)
        self._session: Connection | None = None
        self._file: FileLock | None = None

    def _name(self, tables: str) -> None:
        # MySQL's lock names are shared by all databases of a server.
        self.key = hashlib.sha256(f"studylens/{self._engine.url.database}/{tables}".encode()).hexdigest()[:15]

    def acquire(self) -> bool:
        """False if another run holds it."""
        if self._engine.dialect.name == "sqlite":
            self._file = FileLock(f"{self._engine.url.database}.studylens-lock", timeout=0)
            with suppress(Timeout):
                self._file.acquire()
            return self._file.is_locked
        # The session idles for the whole run: it must hold no transaction, and outlast the server's idle limit.
        self._session = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            return self._take(self._session)
        except DBAPIError as error:
            if error.connection_invalidated:
                raise
            raise self._refusal(explain(error).removeprefix("Moodle's database: ")) from None

    def rehearse(self) -> None:
        """Raise if a run could not be given the lock. It takes one of another name, so it keeps no run out."""
        if self._engine.dialect.name == "sqlite":
            file = Path(f"{self._engine.url.database}.studylens-lock")
            if not os.access(file if file.exists() else file.parent, os.W_OK):
                raise NoLockError(f"{file}: this user cannot write this file, which keeps two runs apart")
            return
        other = SiteLock(self._engine, secrets.token_hex())
        try:
            if not other.acquire():
                raise self._refusal("it refused one that nobody holds")
            other.confirm()
        finally:
            other.release()

    def _refusal(self, cause: str) -> NoLockError:
        return NoLockError(
            f"{shown(self._engine.url)}: this server gives no lock by name, and a run needs one to keep others out"
            f" ({cause}); a Galera cluster needs a version that has GET_LOCK"
        )

    def _take(self, session: Connection) -> bool:
        if self._engine.dialect.name == "postgresql":
            if (schema := found_schema(session, self._prefix)) not in (None, "public"):
                self._name(f"{schema}.{self._prefix}")
            limits = "SELECT set_config(name, :limit, false) FROM pg_settings WHERE name = 'idle_session_timeout'"
            session.execute(text(limits), {"limit": f"{_LONGEST_RUN}s"})
            return bool(session.scalar(text("SELECT pg_try_advisory_lock(:key)"), {"key": int(self.key, 16)}))
        session.execute(text("SET SESSION wait_timeout = :limit"), {"limit": _LONGEST_RUN})
        return bool(session.scalar(text("SELECT GET_LOCK(:key, 0)"), {"key": f"studylens-{self.key}"}))

    def confirm(self) -> None:
        """Raise if the lock was taken and has since been lost, as when the server restarts."""
        if self._session is not None:
            try:
                self._session.execute(text("SELECT 1"))
            except DBAPIError:
                raise LockLostError("the connection to Moodle's database was lost during the run") from None

    def release(self) -> None:
        if self._file is not None:
            self._file.release()
        if (session := self._session) is not None:
            self._session = None
            # Closing alone frees it too, but a moment too late for a run that starts straight away.
            unlock = "pg_advisory_unlock_all()" if session.dialect.name == "postgresql" else "RELEASE_ALL_LOCKS()"
            if not session.invalidated:
                with suppress(DBAPIError):
                    session.execute(text(f"SELECT {unlock}"))
            session.invalidate()
            session.close()
