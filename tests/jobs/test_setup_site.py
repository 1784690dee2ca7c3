"""What `studylens setup` makes of a config.php, before any database is opened."""

import os
import pwd
import shutil

import pytest

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import named_schema, parse_url
from studylens.jobs.moodle.setup.address import moodle_url
from studylens.jobs.moodle.setup.site import read_site
from support.cli import studylens
from support.servers import AS_ROOT, need
from support.stand_in_moodle import WEB_USER, Machine

as_root = pytest.mark.skipif(not AS_ROOT, reason="only root can be other users")
PASSWORD = "p@ss/wörd%41 '\"\\?#"


@pytest.fixture
def machine(monkeypatch):
    need("php")
    machine = Machine(monkeypatch)
    machine.moodle({"dbtype": "mariadb", "dbname": "lms", "dbuser": "moodle", "dbpass": PASSWORD}, public=True)
    yield machine
    machine.close()


@pytest.mark.parametrize(
    ("kind", "host", "options", "expected"),
    [
        (
            "mariadb",
            "localhost",
            {"dbsocket": "/s/my.sock", "dbport": 9},
            ("localhost", None, "unix_socket=/s/my.sock"),
        ),
        ("mysqli", "127.0.0.1", {"dbsocket": "/s/my.sock", "dbport": "3307"}, ("127.0.0.1", 3307, "")),
        ("mysqli", "db.test:3308", {"dbport": "", "ssl": "require"}, ("db.test", 3308, "ssl_mode=required")),
        ("auroramysql", "[::1]", {"dbport": 1, "ssl": "verify-full"}, ("::1", 1, "ssl_mode=verify_identity")),
        ("pgsql", "localhost", {"dbsocket": "/s", "dbport": 5433}, (None, None, "host=/s port=5433")),
        ("pgsql", "/s", [], (None, None, "host=/s port=5432")),
        ("pgsql", "localhost", {"dbsocket": "0"}, ("localhost", 5432, "")),
        ("pgsql", "db.test", {"dbsocket": "/s", "ssl": "require"}, ("db.test", 5432, "sslmode=require")),
        ("pgsql", "db.test", {"ssl": "verify-full"}, ("db.test", 5432, "sslmode=verify-full sslrootcert=system")),
    ],
)
def test_the_database_is_reached_as_moodle_reaches_it(machine, kind, host, options, expected):
    machine.configure(dbtype=kind, dbhost=host, dboptions=options)
    url = parse_url(moodle_url(read_site(machine.folder, "php", None)).render_as_string(hide_password=False))
    query = " ".join(f"{name}={value}" for name, value in sorted(url.query.items()) if name != "ssl_ca")
    assert (url.host, url.port, query) == expected
    assert (url.username, url.password, url.database) == ("moodle", PASSWORD, "lms")


def test_a_schema_is_carried_over(machine):
    machine.configure(dbtype="pgsql", dbhost="db.test", dboptions={"dbschema": "campus"})
    assert named_schema(parse_url(str(moodle_url(read_site(machine.folder, "php", None))))) == "campus"


def test_the_public_folder_may_be_named(machine):
    assert read_site(machine.folder / "public", "php", None).folder == machine.folder


@as_root
@pytest.mark.parametrize("closed", [False, True])
def test_root_does_not_run_moodles_code_where_another_user_can(machine, closed):
    if closed:
        shutil.chown(machine.folder / "config.php", "root", WEB_USER)
        (machine.folder / "config.php").chmod(0o640)
    assert read_site(machine.folder, "php", None).web_user.pw_name == WEB_USER
    assert "0" not in machine.calls("config")
    assert machine.calls("config")[-1] == str(pwd.getpwnam(WEB_USER).pw_uid)


@as_root
def test_root_runs_a_moodle_that_is_all_its_own_but_not_another_users_code(machine):
    os.chown(machine.data, 0, 0)
    assert read_site(machine.folder, "php", None).web_user.pw_uid == 0
    shutil.chown(machine.folder / "config.php", "nobody")
    machine.log.write_text("")
    with pytest.raises(InputError, match="--web-user"):
        read_site(machine.folder, "php", None)
    assert "0" not in machine.calls("config")


def test_a_broken_config_is_named_but_not_quoted(machine):
    machine.write("a moodle/config.php", "<?php\n$CFG->dbpass = 1 'hunter2';")
    said = machine.setup(expect=2)
    assert "line 2 of" in said.err and "hunter2" not in said.err + said.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--php", "no-such-php"], "no such program"),
        (["--php", "true"], "gave no answer"),
        (["--web-user", "no-such-user"], "there is no user"),
        (["--name", "../x"], "--name: use"),
    ],
)
def test_unusable_options_are_refused(machine, options, cause):
    assert cause in machine.setup(*options, expect=2).err


def test_another_database_or_folder_is_refused(machine):
    machine.configure(dbtype="sqlsrv")
    assert "only MariaDB, MySQL and PostgreSQL" in machine.setup(expect=2).err
    assert "not an installed Moodle" in studylens("setup", machine.data, "--root", machine.root, expect=2).err
