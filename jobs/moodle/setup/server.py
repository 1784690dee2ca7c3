"""Moodle's database server: what Moodle's own account can learn of it, and who may change its accounts."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from pymysql.constants import CLIENT
from sqlalchemy import URL, Connection, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for, found_schema, shown
from studylens.jobs.failures import explain
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.address import LOOPBACK, moodle_url, postgres_sockets
from studylens.jobs.moodle.setup.site import Site
from studylens.jobs.moodle.setup.steps import shell
from studylens.jobs.moodle.setup.users import User


@contextmanager
def connected(url: URL, user: User) -> Iterator[Connection]:
    """As this user of the machine, since a socket can let people in by who they are."""
    engine = engine_for(url.render_as_string(hide_password=False))
    with ExitStack() as opened:
        opened.callback(engine.dispose)
        with users.acting_as(user):
            connection = opened.enter_context(engine.connect())
        yield connection


def identity(connection: Connection) -> tuple[Any, ...]:
    """The port, and what else tells one server from another by whatever route it is reached."""
    postgres = "SELECT current_setting('port')::int, pg_postmaster_start_time()"
    query = postgres if connection.dialect.name == "postgresql" else "SELECT @@port, @@socket, @@hostname"
    return tuple(connection.execute(text(query)).one())


class Server:
    def __init__(self, site: Site) -> None:
        self.site, self.url = site, moodle_url(site)
        self.is_postgres = self.url.drivername == "postgresql"
        try:
            with self.as_moodle() as connection:
                self.identity = identity(connection)
                self.is_mariadb = getattr(connection.dialect, "is_mariadb", False)
                self.versions = self._versions(connection)
                schema = found_schema(connection, site.prefix)
        except DBAPIError as error:
            raise InputError(f"{shown(self.url)}: cannot use the account in config.php: {explain(error)}") from None
        if schema not in (None, "public") and "dbschema" not in self.url.query:  # Moodle's account has its own path
            self.url = self.url.update_query_dict({"dbschema": '"' + str(schema).replace('"', '""') + '"'})
        self.socket = self.url.query.get("unix_socket") or self.url.query.get("host")
        if not self.socket and self.url.host in LOOPBACK:
            found = postgres_sockets(self.identity[0]) if self.is_postgres else self.identity[1]
            with suppress(OSError):
                self.socket = found if found and Path(found).exists() else None

    def as_moodle(self) -> AbstractContextManager[Connection]:
        return connected(self.url, self.site.web_user)

    def _versions(self, connection: Connection) -> dict[str, str]:
        """Of what is installed, by component."""
        prefix = self.site.prefix
        core = f"SELECT 'core', value FROM {prefix}config WHERE name = 'version'"
        plugins = f"SELECT plugin, value FROM {prefix}config_plugins WHERE name = 'version'"
        return {name: version for query in (core, plugins) for name, version in connection.execute(text(query))}

    def has_account(self, name: str) -> bool | None:
        """None if we may not know."""
        query = "pg_roles WHERE rolname" if self.is_postgres else "mysql.user WHERE user"
        for connection in self._sessions():
            with suppress(DBAPIError):
                return bool(connection.scalar(text(f"SELECT count(*) FROM {query} = :name"), {"name": name}))
        return None

    def client_host(self) -> str:
        """Where a MySQL account must be allowed from: this machine alone, or else wherever Moodle's account is."""
        with self.as_moodle() as connection:
            both = connection.execute(text("SELECT USER(), CURRENT_USER()")).one()
        seen, allowed = (account.rpartition("@")[2] for account in both)
        return seen if seen in LOOPBACK else allowed

    def entry_rule(self, name: str) -> str:
        """The line of pg_hba.conf that lets this account in with its password, by the route that Moodle's takes."""
        query = """SELECT inet_client_addr()::text, current_setting('password_encryption'), ssl
            FROM pg_stat_ssl WHERE pid = pg_backend_pid()"""
        with self.as_moodle() as connection:
            client, method, encrypted = connection.execute(text(query)).one()
        route = "hostssl" if encrypted else "host" if client else "local"
        return " ".join(filter(None, [route, f'"{self.url.database}"', f'"{name}"', client, method]))

    def creation(self, name: str, password: str) -> str:
        """MySQL keeps the password out of its logs. The other two do not, so they are given its hash."""
        with self.as_moodle() as connection:
            driver: Any = connection.connection.driver_connection
            if self.is_postgres:
                verifier = driver.pgconn.encrypt_password(password.encode(), name.encode()).decode()
                account = connection.dialect.identifier_preparer.quote_identifier(name)
                return f"CREATE USER {account} PASSWORD '{verifier}';"
            secret = driver.escape(password)
            # A server that checks the strength of passwords refuses a hash.
            checkers = "SELECT 1 FROM information_schema.plugins WHERE plugin_type = 'PASSWORD VALIDATION'"
            if self.is_mariadb and not connection.scalar(text(checkers)):
                secret = f"PASSWORD '*{hashlib.sha1(hashlib.sha1(password.encode()).digest()).hexdigest().upper()}'"
            return f"CREATE USER {driver.escape(name)}@{driver.escape(self.client_host())} IDENTIFIED BY {secret};"

    def apply(self, statements: list[str]) -> str | None:
        """As the first account that may. If none may, gives the last refusal."""
        refusal = None
        for connection in self._sessions():
            try:
                cursor = connection.connection.cursor()
                cursor.execute("\n".join(statements))
                while cursor.nextset():
                    pass
                connection.connection.commit()
                return None
            except connection.dialect.loaded_dbapi.Error as error:
                refusal = " ".join(str(error.args[-1]).split())
        return refusal or "the server cannot be reached"

    def _sessions(self) -> Iterator[Connection]:
        """Moodle's account and then, for root, the server's administrator over its socket."""
        scripts = {} if self.is_postgres else {"client_flag": str(CLIENT.MULTI_STATEMENTS)}
        accounts: list[tuple[URL, User | None]] = [(self.url, self.site.web_user)]
        if self.socket and users.is_root():
            local = URL.create(self.url.drivername, database=self.url.database)
            if self.is_postgres:
                query = {"host": self.socket, "port": str(self.identity[0])}
                accounts.append((local.set(username="postgres", query=query), users.named("postgres")))
            else:
                query = {"unix_socket": self.socket, "read_default_file": "~/.my.cnf"}
                accounts.append((local.set(username="root", query=query), users.me()))
        for url, user in accounts:
            with suppress(DBAPIError), connected(url.update_query_dict(scripts), user or users.me()) as connection:
                if identity(connection) == self.identity:
                    yield connection

    def client(self) -> str:
        """The shell command with which the server's administrator runs SQL from standard input."""
        url, port = self.url, self.identity[0]
        if self.is_postgres:
            psql = ("psql", "-q", "-v", "ON_ERROR_STOP=1", "-d", url.database)
            if self.socket:
                return shell("sudo", "-u", "postgres", *psql, "-h", self.socket, "-p", port)
            return shell(*psql, "-h", url.host, "-p", url.port, "-U", "postgres")
        program = "mariadb" if self.is_mariadb else "mysql"
        if self.socket:
            return shell("sudo", program, f"--socket={self.socket}")
        return shell(program, "-h", url.host, "-P", url.port, "-u", "root", "-p")
