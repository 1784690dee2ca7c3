"""`studylens setup` against real database servers, with stand-ins for Moodle's PHP and for the system's programs."""

import os
import pwd
import shutil
import stat
from pathlib import Path

import pytest
from sqlalchemy import make_url, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.sources.moodle.database.connect import engine_for, parse_url
from studylens.jobs.moodle.setup import users
from studylens.jobs.moodle.setup.account import Account
from studylens.jobs.moodle.setup.home import Home
from studylens.jobs.moodle.setup.server import Server
from studylens.jobs.moodle.setup.site import read_site
from studylens.plugin.package import plugin_version
from support.cli import files_in
from support.hosted_site import HostedSite
from support.servers import AS_ROOT, need
from support.stand_in_moodle import WEB_USER, Machine, logged_in_as, piped

pytestmark = pytest.mark.skipif(not AS_ROOT, reason="only root can be other users")
SERVERS = ["mariadb", "mysql", "postgres"]
on_every_server = pytest.mark.parametrize("machine", SERVERS, indirect=True)
MOODLES_PASSWORD = "M00dle's @pass"


@pytest.fixture(scope="module")
def site_on(request, load_recorded_site, tmp_path_factory):
    """A server, and on it a Moodle whose own account cannot create others."""
    made = {}

    def make(kind):
        server, site = request.getfixturevalue(kind), HostedSite(load_recorded_site(kind), tmp_path_factory.mktemp("w"))
        server.folder.chmod(0o711)
        name, secret = make_url(site.url).database, MOODLES_PASSWORD.replace("'", "''")
        if kind == "postgres":
            rights = f"PASSWORD '{secret}'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {name}"
            config = {"dbtype": "pgsql", "dboptions": {"dbsocket": str(server.folder), "dbport": server.port}}
            server.sql(f"CREATE USER {name} {rights}", name)
        else:
            account = f"{name}@localhost"
            server.sql(f"CREATE USER {account} IDENTIFIED BY '{secret}'; GRANT ALL ON {name}.* TO {account}")
            config = {"dbtype": "mysqli", "dboptions": {"dbsocket": str(server.folder / "socket")}}
            if kind == "mysql":
                config |= {"dbhost": "127.0.0.1", "dboptions": {"dbport": server.port}}
        login = {"dbhost": "localhost", "dbname": name, "dbuser": name, "dbpass": MOODLES_PASSWORD}
        return server, site, login | config

    yield lambda kind: made.get(kind) or made.setdefault(kind, make(kind))
    for _, site, _ in made.values():
        site.close()


@pytest.fixture
def machine(request, site_on, monkeypatch):
    need("php")
    machine = Machine(monkeypatch)
    machine.server, machine.site, config = site_on(getattr(request, "param", "mariadb"))
    machine.site.configure(version=1)
    upgrade = "; ".join(
        f"UPDATE mdl_{table} SET value = '{plugin_version()}' WHERE plugin = 'local_studylens' AND name = 'version'"
        for table in ("config_plugins", "local_studylens_config")
    )
    core = float(machine.site.sql("SELECT value FROM {config} WHERE name = 'version'")[0][0])
    client = machine.server.client(config["dbname"])
    machine.moodle(config | {"versions": {"core": core}}, piped(upgrade, client), public=config["dbtype"] != "pgsql")
    if Path(client[0]).name != "psql":  # the machine's own option files must not reach the printed command
        for name in ("mysql", "mariadb"):
            machine.program(name, f'exec {client[0]} --no-defaults "$@"', "clients")
    else:
        machine.program("psql", f'exec {client[0]} -X -U postgres "$@"', "clients")
    yield machine
    machine.close()


@pytest.fixture
def no_runs(monkeypatch):
    """Leaves out the two slow steps, `doctor` and the run."""
    monkeypatch.setattr(Home, "studylens", lambda *_: True)


def can(machine, query):
    engine = engine_for(machine.settings["moodle"])
    with engine.connect() as connection:
        try:
            connection.execute(text(query))
        except DBAPIError:
            return False
        finally:
            engine.dispose()
    return True


def has_least_rights(machine):
    allowed = ["SELECT userid FROM mdl_logstore_standard_log", "DELETE FROM mdl_local_studylens_learner WHERE id < 0"]
    refused = ["SELECT password FROM mdl_user", "SELECT value FROM mdl_config", "DELETE FROM mdl_course WHERE id < 0"]
    return all(can(machine, query) for query in allowed) and not any(can(machine, query) for query in refused)


def state(machine):
    files = {path: content for path, content in files_in(machine.root).items() if path.name != "calls"}
    accounts = "SELECT rolname FROM pg_roles" if "pgsql" in machine.config.values() else "SELECT user FROM mysql.user"
    return files, sorted(machine.root.rglob("*")), machine.site.sql(accounts)


@on_every_server
def test_one_command_fills_the_panel(machine, capfd):
    said = machine.setup("--yes")
    assert machine.site.learners(3) and has_least_rights(machine)
    assert (machine.plugin / "version.php").is_file()
    assert machine.calls("upgrade") == [str(pwd.getpwnam(WEB_USER).pw_uid)] and "0" not in machine.calls("config")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (machine.home, machine.settings_file)] == [0o700, 0o600]
    assert machine.settings["moodle_data"] == str(machine.data)
    assert f"WorkingDirectory={machine.home}\n" in machine.unit.read_text()
    assert machine.calls("systemctl") == [
        "daemon-reload",
        f"enable {machine.unit.name}",
        f"restart {machine.unit.name}",
    ]
    of_the_commands = "".join(capfd.readouterr())
    assert "The results are in Moodle" in of_the_commands
    logs = [machine.log, machine.unit, machine.server.folder / "server.log"]
    seen = said.out + said.err + of_the_commands + "".join(path.read_text() for path in logs)
    assert parse_url(machine.settings["moodle"]).password not in seen and MOODLES_PASSWORD not in seen


@on_every_server
def test_a_dry_run_and_a_run_that_nobody_confirmed_change_nothing(machine):
    before = state(machine)
    assert "Make the database account" in machine.setup("--dry-run").out
    assert "--yes" in machine.setup(expect=2).err
    assert state(machine) == before and not machine.calls("upgrade") and not machine.calls("systemctl")


@on_every_server
def test_a_second_run_keeps_what_the_administrator_changed_and_mends_the_rights(machine, no_runs):
    machine.setup("-y")
    machine.settings_file.write_text(machine.settings_file.read_text() + '# Mine\nat = "04:00"\n')
    machine.unit.write_text(machine.unit.read_text().replace("Nice=10", "Nice=19"))
    before = state(machine)
    account = machine.name + ("" if machine.config["dbtype"] == "pgsql" else "@localhost")
    machine.site.sql(f"REVOKE DELETE ON {{local_studylens_learner}} FROM {account}")
    machine.setup("-y", user=None)
    assert state(machine) == before and has_least_rights(machine) and len(machine.calls("upgrade")) == 1


@on_every_server
def test_without_the_right_to_make_an_account_it_prints_a_command_and_then_carries_on(machine, no_runs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(users, "is_root", lambda: False)
        said = machine.setup("-y", "--no-service", "--web-user", "root", expect=3)
        password = parse_url(machine.settings["moodle"]).password
        assert stat.S_IMODE((machine.home / "account.sql").stat().st_mode) == 0o600
        machine.obey(said)
        assert password not in said.out + machine.log.read_text()
        machine.setup("-y", "--no-service", "--web-user", "root")
    assert has_least_rights(machine) and parse_url(machine.settings["moodle"]).password == password
    assert [path.name for path in machine.home.iterdir()] == ["studylens.toml"] and not machine.unit.exists()


@on_every_server
def test_an_account_of_the_same_name_is_left_alone(machine, no_runs):
    machine.server.sql(f"CREATE USER {machine.name}")
    machine.setup("-y")
    assert parse_url(machine.settings["moodle"]).username == f"{machine.name}2" and has_least_rights(machine)


@pytest.mark.parametrize("machine", ["mysql"], indirect=True)
def test_every_way_in_which_mysql_refuses_an_unknown_name_means_a_missing_account(machine):
    """It pretends that each has one of its ways of checking passwords, chosen at random."""
    server, home = Server(read_site(machine.folder, "php", None)), Home(machine.home, "root", machine.name)
    assert all(Account(server, home, f"{machine.name}_{number}")._is_missing() for number in range(15))


@pytest.mark.parametrize("machine", ["postgres"], indirect=True)
def test_postgresql_is_given_the_line_that_lets_the_account_in(machine, no_runs):
    rules = machine.server.folder / "data/pg_hba.conf"
    rules.write_text(f"local all {machine.name} peer\n{rules.read_text()}")
    machine.server.sql("SELECT pg_reload_conf()")
    machine.obey(machine.setup("-y", expect=3))
    machine.setup("-y")
    assert rules.read_text().partition("\n")[0].endswith(f'"{machine.name}" scram-sha-256') and has_least_rights(
        machine
    )


def test_a_hand_made_installation_is_upgraded_in_its_own_place(machine, no_runs):
    account, folder = f"{machine.name}@localhost", machine.root / "elsewhere"
    machine.server.sql(f"CREATE USER {account} IDENTIFIED BY 'mine'")
    machine.site.sql(f"GRANT SELECT (name, value) ON {{config}} TO {account}")
    url = make_url(machine.site.url).set(username=machine.name, password="mine").render_as_string(False)
    machine.write("elsewhere/studylens.toml", settings := f'moodle = "{url}"\n')
    machine.unit.write_text(f"[Service]\nWorkingDirectory={folder}\nExecStart=/old/bin/studylens schedule --at 01:00\n")
    machine.active.touch()
    machine.setup("-y", user=None)
    machine.settings_file = folder / "studylens.toml"
    assert machine.settings_file.read_text() == settings and machine.settings_file.stat().st_mode & 0o77 == 0
    assert has_least_rights(machine) and not machine.home.exists()
    assert f"ExecStart={' '.join(users.engine_command())} schedule --at 01:00\n" in machine.unit.read_text()
    order = [" ".join(line.split()[:2]) for line in machine.log.read_text().splitlines() if "config" not in line]
    assert order[1:3] == ["systemctl stop", f"upgrade {pwd.getpwnam(WEB_USER).pw_uid}"] and machine.active.exists()


def test_a_failed_upgrade_shows_moodles_words_and_starts_the_service_again(machine, no_runs):
    machine.setup("-y")
    machine.site.configure(version=1)
    machine.write("upgrade.sh", "echo The environment is wrong; exit 1")
    assert "The environment is wrong" in machine.setup("-y", expect=1).err
    assert machine.active.exists()


def test_changed_files_of_the_same_version_are_replaced(machine, no_runs):
    machine.setup("-y")
    (machine.plugin / "settings.php").unlink()
    machine.setup("-y")
    assert (machine.plugin / "settings.php").exists() and len(machine.calls("purge_caches")) == 1


@pytest.mark.parametrize("waiting", [{"core": 2099010100}, {"mod_new": 1}])
def test_other_code_that_is_waiting_is_not_upgraded(machine, waiting):
    machine.configure(versions=machine.config["versions"] | waiting)
    before = state(machine)
    said = machine.setup("-y", expect=3).out
    assert next(iter(waiting)) in said and f"sudo -u {WEB_USER} " in said
    assert state(machine) == before and not machine.calls("upgrade")


def test_what_belongs_to_something_else_is_refused_before_any_change(machine, monkeypatch):
    monkeypatch.setattr(Home, "_check_engine", lambda _: None)

    def refusal(*options):
        before = state(machine)
        said = machine.setup("-y", *options, expect=2).err
        assert state(machine) == before
        return said

    assert "inside Moodle's folder" in refusal("--home", machine.folder / "engine")
    machine.write(machine.settings_file, f'moodle = "{machine.site.url}_staging"')
    assert "not this Moodle's database" in refusal()
    machine.settings_file.unlink()
    assert "not empty" in refusal("--home", machine.root / "etc", "--user", "nobody")
    machine.site.configure(version=plugin_version() + 1)
    assert "newer than this engine" in refusal()
    machine.unit.write_text("[Service]\nEnvironmentFile=/somewhere\n")
    assert "takes settings from options or variables" in refusal()


def test_a_wrong_password_in_the_settings_is_not_forced_on_the_account(machine, no_runs):
    machine.setup("-y")
    right = machine.settings_file.read_text()
    machine.settings_file.write_text(right.replace("-Aa1", "-wrong"))
    assert "cannot log in" in machine.setup("-y", expect=1).err
    machine.settings_file.write_text(right)
    assert has_least_rights(machine)


def test_settings_written_beforehand_are_kept_and_without_systemd_cron_takes_over(machine, no_runs):
    shutil.rmtree(machine.root / "run")
    machine.write(machine.settings_file, 'at = "04:15"\n')
    machine.obey(machine.setup("-y", expect=3))
    assert (machine.root / "etc/cron.d" / machine.name).read_text().startswith(f"15 4 * * * root cd {machine.home} && ")
    machine.setup("-y")
    assert machine.settings["at"] == "04:15" and has_least_rights(machine) and not machine.calls("systemctl")


def test_root_makes_a_user_for_the_engine(machine, no_runs, monkeypatch):
    named, nobody = users.named, pwd.getpwnam("nobody")
    monkeypatch.setattr(
        users, "named", lambda n: nobody if n == machine.name and machine.calls("useradd") else named(n)
    )
    monkeypatch.setattr(Home, "_check_engine", lambda _: None)  # the tests' own Python may be closed to others
    machine.setup("-y", user=None)
    (call,) = machine.calls("useradd")
    assert call.startswith("--system ") and call.endswith(machine.name)
    assert {path.stat().st_uid for path in (machine.home, machine.settings_file)} == {nobody.pw_uid}
    assert f"User={machine.name}\n" in machine.unit.read_text()


def test_an_ordinary_user_gets_there_by_passing_on_each_command(machine, no_runs):
    machine.setup("--dry-run")  # loads the libraries, which may be closed to others
    machine.site.configure(version=1)
    stops = []
    for expected in (3, 3, 3, 3, 3, 0):
        with logged_in_as("nobody"):
            said = machine.setup("-y", user=None, expect=expected)
        if expected:
            stops.append(said.out.partition("can run:\n\n")[2])
            machine.obey(said)
    commands = ["install -d", "plugin install", f"-u {WEB_USER}", "account.sql", "systemctl enable"]
    assert all(command in stop for command, stop in zip(commands, stops, strict=True))
    assert has_least_rights(machine) and "User=nobody\n" in machine.unit.read_text()
    os.chown(machine.home, 0, 0)
    with logged_in_as("nobody"):
        assert "cannot open" in machine.setup("-y", user=None, expect=3).out
