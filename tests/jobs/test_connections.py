"""Servers as people have them: TLS, sockets, awkward passwords, schemas and clusters."""

import shutil
from urllib.parse import quote

import pandas as pd
import pytest
import trustme
from sqlalchemy import Column, Double, Engine, Integer, MetaData, Table, Text, event, make_url, select
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for, parse_url
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.tls import Mode, MySqlTls
from studylens.ingest.tables import TABLES
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.settings import Settings
from studylens.jobs.simulate import Site, Spec, write_database
from studylens.plugin.results.tables import input_tables, result_tables
from support.cli import files_in, studylens
from support.mirror import mirror
from support.servers import MariaDB, MySQL, PostgreSQL

SPEC = Spec(courses=1, enrolments=8)
PASSWORD = "pä§ж李 @:/?#&+%zz%41"


def simulated(server):
    url = server.new_database()
    write_database(Site(SPEC), url)
    return url


def account(server, url, user, password=PASSWORD, requires=""):
    """The URL of a new account with the rights that doctor prints."""
    script = studylens("doctor", "--sql", "--moodle", url, "--account", user).out
    create = script.splitlines()[1].removeprefix("--").replace("...'", f"{password}'{requires}")
    server.sql(f"{create}\n{script}", make_url(url).database)
    return f"{url.partition('://')[0]}://{user}:{password}@{url.rpartition('@')[2]}"


def reads_in_bulk(url):
    engine = engine_for(url)
    try:
        db = Database(engine, "mdl_")
        assert db.arrow(select(db["course"].c.id))["id"].to_pylist() == [1, 2]
        return db.has_bulk_reader
    finally:
        engine.dispose()


@pytest.fixture(scope="module", params=[MariaDB, MySQL, PostgreSQL])
def secure(request):
    """A server that refuses any connection without TLS, and whose certificate names 127.0.0.1 but not localhost."""
    server, authority = request.param(), trustme.CA()
    folder = server.folder
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other.pem")
    for name, issued in {
        "server": authority.issue_cert("127.0.0.1"),
        "client": authority.issue_cert("client.invalid", common_name="holder"),
    }.items():
        issued.private_key_and_cert_chain_pem.write_to_path(folder / f"{name}.pem")
        (folder / f"{name}.pem").chmod(0o600)
    if request.param is PostgreSQL:
        rules = ["local all all trust", "hostssl all postgres all trust", "hostssl all holder all cert"]
        (folder / "hba").write_text("\n".join([*rules, "hostssl all all all scram-sha-256"]))
        if server.user:
            shutil.chown(folder / "server.pem", server.user)
        files = {
            "ssl_ca_file": "ca.pem",
            "ssl_cert_file": "server.pem",
            "ssl_key_file": "server.pem",
            "hba_file": "hba",
        }
        switch = "--ssl=on"
        server.ca, server.client_certificate = "sslrootcert", "sslcert={0}&sslkey={0}".format(folder / "client.pem")
    else:
        files = {"ssl-ca": "ca.pem", "ssl-cert": "server.pem", "ssl-key": "server.pem"}
        switch = "--require-secure-transport=ON"
        server.ca, server.client_certificate = "ssl_ca", "ssl_cert={0}&ssl_key={0}".format(folder / "client.pem")
    server.extra_options = [switch, *(f"--{option}={folder / name}" for option, name in files.items())]
    with server:
        server.root = simulated(server)
        server.url = account(server, server.root, "lens")
        yield server


def test_a_plain_url_runs_on_a_server_that_demands_tls(secure, tmp_path):
    options = ["--moodle", secure.url, "--workspace", tmp_path / "workspace"]
    assert "by the bulk reader" in studylens("doctor", *options).out
    studylens("run", "--quick", *options)
    assert " ok " in studylens("status", *options).out
    assert reads_in_bulk(f"{secure.url}?sslmode=require&connect_timeout=5")
    with pytest.raises(DBAPIError):
        reads_in_bulk(f"{secure.url}?sslmode=disable")


def test_the_authority_and_the_hosts_name_are_checked(secure):
    ours, other = (f"{secure.ca}={secure.folder / name}" for name in ("ca.pem", "other.pem"))
    misnamed = secure.url.replace("127.0.0.1", "localhost")
    # The bulk reader would also believe every public authority.
    assert not reads_in_bulk(f"{secure.url}?{ours}&sslmode=verify-full")
    assert not reads_in_bulk(f"{misnamed}?{ours}&sslmode=verify-ca")
    refused = [f"{secure.url}?{other}{mode}" for mode in ("", "&sslmode=require", "&sslmode=verify-full")]
    for url in (*refused, f"{misnamed}?{ours}&sslmode=verify-full", f"{secure.url}?sslmode=verify-full"):
        with pytest.raises(DBAPIError, match="certificate"):
            reads_in_bulk(url)
    with pytest.raises(InputError, match="missing"):
        reads_in_bulk(f"{secure.url}?{ours}.gone&sslmode=require")


def test_a_client_certificate_serves_the_replica_too(secure, tmp_path, monkeypatch):
    url = account(secure, secure.root, "holder", requires="" if isinstance(secure, PostgreSQL) else " REQUIRE X509")
    options = ["--workspace", tmp_path / "workspace", "--moodle"]
    studylens("doctor", *options, url, expect=1)
    monkeypatch.setenv("STUDYLENS_REPLICA", url)
    url += f"?{secure.client_certificate}&{secure.ca}={secure.folder}/ca.pem"
    assert "problem  setting replica" in studylens("doctor", *options, url, expect=1).out
    monkeypatch.setenv("STUDYLENS_REPLICA", url)
    assert "its log can be read through the driver" in studylens("doctor", *options, url).out
    studylens("run", "--quick", *options, url)


def test_both_readers_store_the_same(secure, tmp_path):
    urls = {"bulk": secure.url, "driver": f"{secure.url}?{secure.ca}={secure.folder}/ca.pem"}
    bulk, driver = (mirror(url, tmp_path / name, now=SPEC.now)[0] for name, url in urls.items())
    assert len(bulk.frame("events")) > 100
    for table in TABLES:
        pd.testing.assert_frame_equal(bulk.frame(table), driver.frame(table), obj=table)


def test_text_and_numbers_survive_being_read_as_lines(secure):
    words = ["", None, "NULL", "\\", '"a",b', "two\nlines\r\n", "100%s", " Física 🧪 "]
    numbers = [None, 0.1, 1 / 3, -1e-30, 1e300, 0.0, 5.0, 123456.789012]
    rows = [{"id": n, "word": word, "mark": mark} for n, (word, mark) in enumerate(zip(words, numbers, strict=True), 1)]
    table = Table("odd", MetaData(), Column("id", Integer), Column("word", Text), Column("mark", Double))
    engine = engine_for(f"{secure.root}?{secure.ca}={secure.folder}/ca.pem")
    with engine.begin() as connection:
        table.create(connection)
        connection.execute(table.insert(), rows)
    db = Database(engine, "mdl_")
    assert db.arrow_of_range(select(table)).to_pylist() == rows
    assert db.arrow_of_range(select(table.c.word))["word"].to_pylist() == words
    engine.dispose()


def test_harmless_options_keep_the_bulk_reader(secure):
    if isinstance(secure, PostgreSQL):
        harmless = [
            f"{secure.url}?application_name=lens",
            f"{secure.root.replace('127.0.0.1', '')}?host={secure.folder}",
        ]
    else:
        harmless = [f"{secure.url}?local_infile=1&charset=utf8", f"{secure.root}?unix_socket={secure.folder}/socket"]
    assert all(map(reads_in_bulk, harmless))


def test_postgres_settings_from_variables_bind_the_bulk_reader_too(secure, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "verify-full")
    monkeypatch.setenv("PGSSLROOTCERT", str(secure.folder / "ca.pem"))
    assert reads_in_bulk(secure.url) != isinstance(secure, PostgreSQL)


@pytest.mark.parametrize("server", ["mariadb_url", "postgres_url"])
def test_a_server_without_tls_is_refused_when_the_url_asks_for_it(server, request):
    with pytest.raises(DBAPIError, match="SSL"):
        reads_in_bulk(request.getfixturevalue(server) + "?sslmode=require")


def test_no_column_of_the_plugin_is_a_word_that_mysql_reserves(mysql):
    """Moodle does not quote them."""
    reserved = mysql.sql("SELECT lower(word) FROM information_schema.keywords WHERE reserved").stdout.decode().split()
    tables = result_tables("mdl_", moodle=True) | input_tables("mdl_")
    assert "groups" in reserved and not {column.name for table in tables.values() for column in table.c} & {*reserved}


def test_mysqls_default_authentication_works_without_tls(mysql):
    assert reads_in_bulk(account(mysql, simulated(mysql), "clear") + "?ssl_mode=disabled")


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("ssl=true", Mode.REQUIRED),
        ("ssl-mode=VERIFY_IDENTITY", Mode.VERIFY_IDENTITY),
        ("ssl_ca={}", Mode.VERIFY_IDENTITY),
        ("ssl_ca={}&ssl_verify_identity=true&ssl_verify_cert=true", Mode.VERIFY_IDENTITY),
        ("ssl_ca={}&ssl_check_hostname=false", Mode.VERIFY_CA),
        ("ssl_ca={}&ssl_mode=preferred", Mode.VERIFY_CA),
        ("ssl_disabled=false", Mode.PREFERRED),
        ("ssl_disabled=true", Mode.DISABLED),
    ],
)
def test_each_spelling_of_mysqls_options(options, mode):
    assert MySqlTls.of(parse_url(f"mysql://me@localhost/db?{options.format(__file__)}")).mode == mode


@pytest.mark.parametrize("options", ["ssl_mode=verify", "ssl_crl=x", "tls=true", "ssl=true&ssl_disabled=1"])
def test_an_option_that_would_be_passed_over_is_refused(options):
    with pytest.raises(InputError, match="URL's"):
        engine_for(f"mysql://me@localhost/db?{options}")


@pytest.mark.parametrize("password", [PASSWORD, "100%", "100%ab", "a:b@c"])
def test_a_password_may_be_typed_as_it_is_or_encoded(password):
    for typed in (password, quote(password, safe="")):
        url = parse_url(f"mysql://me@cloud:{typed}@localhost/db")
        assert (url.username, url.password, url.host) == ("me@cloud", password, "localhost")


def test_sites_in_two_schemas_of_one_database(postgres, tmp_path):
    plain = postgres.new_database()
    postgres.sql('CREATE SCHEMA live; CREATE SCHEMA "Staging copy"', make_url(plain).database)
    live, staging = f"{plain}?dbschema=Live", f'{plain}?dbschema="Staging copy"'
    for url in (live, staging):
        write_database(Site(SPEC), url)
    options = ["--workspace", tmp_path / "workspace", "--moodle"]
    assert "?dbschema=" in studylens("run", *options, plain, expect=2).err
    limited = account(postgres, live, "schemer")
    with HostDatabase(Settings(moodle=staging)).lock():
        studylens("run", "--quick", *options, limited)
    assert reads_in_bulk(limited) and reads_in_bulk(account(postgres, staging, "stager"))
    assert "is a copy of that site" in studylens("doctor", *options, staging, expect=1).out
    postgres.sql("ALTER ROLE schemer SET search_path = live")
    by_role = limited.rpartition("?")[0]
    assert reads_in_bulk(by_role) and 'SCHEMA "live"' in studylens("doctor", "--sql", *options, by_role).out
    with HostDatabase(Settings(moodle=by_role)).lock():
        assert "another run" in studylens("run", "--quick", *options, limited, expect=1).err


def test_doctor_changes_nothing_and_leaves_a_run_its_lock(mariadb, tmp_path, monkeypatch):
    url, workspace = simulated(mariadb), tmp_path / "workspace"
    options = ["--moodle", url, "--workspace", workspace]
    studylens("run", "--quick", *options)
    host, before = HostDatabase(Settings(moodle=url)), files_in(workspace)
    with host.lock():
        assert "A run can take the lock" in studylens("doctor", *options).out
        host.site_lock.confirm()
    assert "not a workspace" in studylens("doctor", "--moodle", url, "--workspace", tmp_path, expect=1).out
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert "this machine's clock" in studylens("doctor", *options, expect=1).out
    assert files_in(workspace) == before


def test_doctor_and_a_run_both_refuse_a_server_without_named_locks(mariadb, tmp_path):
    options = ["--moodle", simulated(mariadb), "--workspace", tmp_path / "workspace"]

    def as_some_galera_versions(_connection, _cursor, statement, values, *_):
        refusal = "SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = 1235, MESSAGE_TEXT = 'no GET_LOCK in cluster'"
        return (refusal, ()) if "GET_LOCK" in statement else (statement, values)

    event.listen(Engine, "before_cursor_execute", as_some_galera_versions, retval=True)
    try:
        doctor, run = (studylens(command, *options, expect=1) for command in ("doctor", "run"))
    finally:
        event.remove(Engine, "before_cursor_execute", as_some_galera_versions)
    assert "gives no lock" in doctor.out and "gives no lock" in run.err and "in cluster" in run.err
