"""Throwaway database servers on loopback."""

import getpass
import gzip
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

AS_ROOT = os.geteuid() == 0


def missing(reason):
    """Skip, unless this is a run in which everything is meant to be installed."""
    if os.environ.get("STUDYLENS_TEST_STRICT"):
        pytest.fail(reason)
    pytest.skip(reason)


def need(program):
    # Debian keeps database servers off the PATH.
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]
    found = shutil.which(program, path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    return found or missing(f"{program} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    user = None

    def __init__(self, *extra_options):
        self.extra_options = extra_options
        self.folder = Path(tempfile.mkdtemp(prefix="studylens-db-"))
        self.port = free_port()
        self.names = (f"moodle{number}" for number in count())
        self.process = None

    def __enter__(self):
        self.install()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        with (self.folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command(), *self.extra_options], stdout=log, stderr=log, user=self.user, cwd=self.folder
            )
        for _ in range(1200):
            if self.sql("SELECT 1", check=False).returncode == 0:
                return
            if self.process.poll() is not None:
                break
            time.sleep(0.1)
        raise RuntimeError((self.folder / "server.log").read_text())

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def sql(self, statements, database=None, check=True):
        script = statements if isinstance(statements, bytes) else statements.encode()
        return subprocess.run(self.client(database), input=script, capture_output=True, check=check)

    def load(self, dump, database):
        self.sql(dump, database)

    def new_database(self, dump=None):
        name = next(self.names)
        self.sql(f"CREATE DATABASE {name}")
        if dump:
            self.load(gzip.decompress(dump.read_bytes()), name)
        return f"{self.scheme}@127.0.0.1:{self.port}/{name}"


class MariaDB(Server):
    scheme = "mysql://root"
    stop_signal = 15

    def options(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--user={getpass.getuser()}"]

    def install(self):
        install = [need("mariadb-install-db"), *self.options(), "--auth-root-authentication-method=normal"]
        subprocess.run([*install, "--skip-test-db"], capture_output=True, check=True)

    def serving(self):
        return [
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            "--bind-address=127.0.0.1",
            "--character-set-server=utf8mb4",
            "--innodb-flush-log-at-trx-commit=0",
        ]

    def command(self):
        return [need("mariadbd"), *self.options(), *self.serving(), "--debug-no-sync"]

    def client_options(self, database):
        where = [f"--socket={self.folder}/socket", "--user=root", *([database] if database else [])]
        return ["--no-defaults", "--default-character-set=utf8mb4", *where]

    def client(self, database):
        return [need("mariadb"), *self.client_options(database)]


class MySQL(MariaDB):
    """Its programs have the same names as MariaDB's aliases, so they are found through a variable of their own."""

    def program(self, name):
        return Path(os.environ.get("STUDYLENS_TEST_MYSQL") or missing("STUDYLENS_TEST_MYSQL is not set"), "bin", name)

    def options(self):
        return [*super().options(), "--innodb-redo-log-capacity=32M", "--innodb-doublewrite=OFF", "--skip-log-bin"]

    def install(self):
        subprocess.run(
            [self.program("mysqld"), *self.options(), "--initialize-insecure"], capture_output=True, check=True
        )

    def command(self):
        lean = ["--mysqlx=OFF", "--performance-schema=OFF", "--innodb-flush-method=nosync"]
        return [self.program("mysqld"), *self.options(), *self.serving(), *lean, "--local-infile=ON"]

    def load(self, dump, database):
        """Only the tables that StudyLens reads, since MySQL takes seconds to create all of Moodle's."""
        from studylens.ingest.sources.moodle.database.schema import moodle_tables

        wanted, start = {table.name.encode() for table in moodle_tables().values()}, b"\nDROP TABLE IF EXISTS `"
        opening, *tables = dump.split(start)
        self.sql(start.join([opening, *(each for each in tables if each.partition(b"`")[0] in wanted)]), database)

    def client(self, database):
        return [self.program("mysql"), *self.client_options(database)]


class PostgreSQL(Server):
    scheme = "postgresql://postgres"
    stop_signal = 2
    user = "nobody" if AS_ROOT else None  # it refuses to run as root

    def install(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [
            need("initdb"),
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
        ]
        subprocess.run(initdb, capture_output=True, check=True, user=self.user, cwd=self.folder)

    def command(self):
        return [need("postgres"), "-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", self.folder, "-F"]

    def client(self, database):
        where = ["-h", self.folder, "-p", str(self.port), "-U", "postgres", "-d", database or "postgres"]
        return [need("psql"), "-X", "-q", "-v", "ON_ERROR_STOP=1", *where]


def sqlite_from(dump, path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF;" + gzip.decompress(dump.read_bytes()).decode())
    return f"sqlite:///{path}"
