"""Write-back, the lock and the least rights, on real database servers."""

import subprocess
import sys
import time

import pandas as pd
import pytest
from sqlalchemy import Column, MetaData, Table, create_engine, make_url, select, text
from sqlalchemy.exc import DBAPIError

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.ingest.sources.moodle.database.schema import moodle_tables
from studylens.jobs.moodle import grants
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.moodle.lock import LockLostError
from studylens.jobs.pipeline.run import run
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import BusyError, Workspace
from studylens.plugin.results.bulk import insert
from studylens.plugin.results.database import Results
from studylens.plugin.results.rows import data_columns, encode
from studylens.plugin.results.tables import COURSE_TABLES, HISTORY_TABLES, SITE_TABLES
from support.cli import files_in, studylens
from support.hosted_site import HostedSite
from support.releases import unpack
from support.result_frames import DAY, publish


@pytest.fixture(scope="module", params=["mariadb", "mysql", "postgres"])
def server(request):
    return request.param, request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def site(server, load_recorded_site, tmp_path_factory):
    site = HostedSite(load_recorded_site(server[0]), tmp_path_factory.mktemp("host") / "workspace")
    yield site
    site.close()


def test_moodle_gets_the_same_rows_as_the_workspace(site):
    site.night()
    local = Results.workspace(Workspace(site.settings.workspace).results_path)
    for table in (*COURSE_TABLES, *HISTORY_TABLES, *SITE_TABLES):
        written = site.results.frame(table).drop(columns=["timeupdated", "nameorder"], errors="ignore")
        assert written.equals(local.frame(table)[written.columns]), table
    assert len(site.results.rows("style", "3")) == 5 * len(site.learners("3")) == 50
    record = site.results.rows("run")[-1]
    assert (record["status"], record["summary"]["courses"]) == ("ok", 2)


def test_awkward_text_and_history_survive_the_bulk_paths(site):
    site.results.publish_site({}, [])
    for day, score in [(1, 3), (2, 3), (3, 5)]:
        publish(site.results, day * DAY, learners=["7"], score=score)
    assert site.results.rows("style")[0]["evidence"] == [{"key": "it's\t100%\\", "value": 2, "typical": None}]
    assert [row["day"] for row in site.results.rows("styleday")] == [DAY, 3 * DAY]
    site.results.finish_run(site.results.start_run(None), "failed", "Física 🧪")
    assert site.results.rows("run")[-1]["message"] == "Física 🧪"


@pytest.mark.parametrize("mode", ["", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"])
@pytest.mark.parametrize("from_file", [False, True])
def test_text_stays_text_in_any_mode(site, mode, from_file):
    words = ["", None, "NULL", r"\N", "\\", "'); --", '"a",b', "two\nlines", "100%s", "Física 🧪", "plain"]
    table = site.results.tables["evaluation"]
    engine = engine_for(site.url + "?local_infile=1" * (from_file and site.url.startswith("mysql")))
    with engine.connect() as connection:
        if connection.dialect.name == "mysql":
            connection.execute(text(f"SET sql_mode = '{mode}'"))
        connection.execute(table.delete())
        for some in (*([word] for word in words), words):
            insert(connection, table, encode(data_columns(table), pd.DataFrame({"task": some})))
        assert connection.scalars(select(table.c.task).order_by(table.c.id)).all() == words * 2
        connection.invalidate()
    engine.dispose()


def test_a_run_on_another_host_is_kept_out_until_the_holder_is_killed(site, tmp_path):
    holds = f"""
from studylens.ingest.sources.moodle.database.schema import moodle_tables
from studylens.jobs.moodle import grants
from studylens.jobs.moodle.host_database import HostDatabase, Settings
with HostDatabase(Settings(moodle={site.url!r})).lock():
    print(flush=True)
    input()"""
    runs = len(site.results.rows("run"))
    with subprocess.Popen([sys.executable, "-c", holds], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        with pytest.raises(BusyError):
            run(site.settings.model_copy(update={"workspace": tmp_path / "elsewhere"}))
        assert [row["status"] for row in site.results.rows("run")[runs:]] == ["refused"]
        holder.kill()
    for _ in range(100):  # the server takes a moment to notice
        try:
            with HostDatabase(site.settings).lock():
                return
        except BusyError:
            time.sleep(0.1)
    pytest.fail("the lock outlived its holder")


def test_a_run_that_lost_its_lock_in_a_restart_writes_nothing(site, server):
    publish(site.results, DAY)
    host = HostDatabase(site.settings)
    with host.lock():
        server[1].stop()
        server[1].start()
        with pytest.raises(LockLostError):
            publish(host.results, DAY, score=9)
    assert {row["score"] for row in site.results.rows("style", "2")} == {3}


def test_the_whole_job_runs_on_the_rights_that_doctor_prints(site, server, tmp_path):
    kind, database = server
    url = make_url(site.url).set(username="lens", password="s3cret")
    account = ["--moodle", url.render_as_string(hide_password=False), "--workspace", tmp_path / "workspace"]
    before = studylens("doctor", *account, expect=1)
    assert "GRANT SELECT" in before.out and "s3cret" not in before.out + before.err

    script = studylens("doctor", "--sql", *account).out
    create = script.splitlines()[1].removeprefix("--").replace("...", "s3cret")
    database.sql(create + "\n" + script, url.database)
    after = studylens("doctor", *account)
    assert "GRANT" not in after.out and "its tables can be written" in after.out

    site.configure(scope="chosen", categories=1, privatemessages=1)
    site.results.publish_site({}, [])
    for _ in range(2):
        studylens("run", "--quick", *account)
    assert "18" in site.learners("3")
    studylens("forget", "18", *account)
    assert "18" not in site.learners("3")
    site.sql("DELETE FROM {local_studylens_erasure}")

    engine = engine_for(account[1])
    for statement in [
        "SELECT password FROM mdl_user",
        "SELECT email FROM mdl_user",
        "SELECT value FROM mdl_config",
        "SELECT value FROM mdl_config_plugins",
        "SELECT fullmessage FROM mdl_messages",
        "SELECT message FROM mdl_forum_posts",
        "SELECT ip FROM mdl_logstore_standard_log",
        "SELECT other FROM mdl_logstore_standard_log",
        "UPDATE mdl_course SET category = 1",
        "DROP TABLE mdl_local_studylens_risk",
    ]:
        with engine.connect() as connection, pytest.raises(DBAPIError, match=r"denied|must be owner"):
            connection.execute(text(statement))
    engine.dispose()

    grantee = "lens" if kind == "postgres" else "lens@'127.0.0.1'"
    database.sql(f"REVOKE ALL ON mdl_local_studylens_summary FROM {grantee}", url.database)  # as after an upgrade
    refused = studylens("run", "--quick", *account, expect=2).err
    assert "mdl_local_studylens_summary; give this account the rights that `studylens doctor --sql` prints" in refused
    assert "doctor --sql" in site.results.rows("run")[-1]["message"]
    database.sql(studylens("doctor", "--sql", *account).out, url.database)
    database.sql(f"REVOKE DELETE ON mdl_local_studylens_risk FROM {grantee}", url.database)
    lacking = studylens("doctor", *account, expect=1)
    assert "cannot write to mdl_local_studylens_risk" in lacking.out


def test_a_run_on_the_last_releases_rights_asks_for_new_ones_and_changes_nothing(
    server, load_recorded_site, tmp_path, monkeypatch
):
    kind, database = server
    site = HostedSite(load_recorded_site(kind), tmp_path / "workspace")
    site.night()
    url = make_url(site.url).set(username="old", password="s3cret")
    account = ["--moodle", url.render_as_string(hide_password=False), "--workspace", site.settings.workspace]
    released = MetaData()  # its simulated site has just the columns that it read
    released.reflect(create_engine(f"sqlite:///{unpack('0.1.0', tmp_path) / 'moodle.sqlite'}"))
    earlier = {
        name: Table(
            table.name, MetaData(), *(Column(c.name) for c in table.c if c.name in released.tables[table.name].c)
        )
        for name, table in moodle_tables().items()
        if table.name in released.tables
    }
    with monkeypatch.context() as patched:
        patched.setattr(grants, "moodle_tables", lambda _: earlier)
        patched.setattr(grants, "NEVER_GRANTED", ())
        script = studylens("doctor", "--sql", *account).out
    database.sql(script.splitlines()[1].removeprefix("--").replace("...", "s3cret") + "\n" + script, url.database)

    def state():
        both = (site.results, Results.workspace(Workspace(site.settings.workspace).results_path))
        rows = [results.rows(table) for results in both for table in (*COURSE_TABLES, *HISTORY_TABLES)]
        return rows, files_in(site.settings.workspace / "store")

    before = state()
    refused = studylens("run", "--quick", *account, expect=2).err
    assert "give this account the rights that `studylens doctor --sql` prints, as after every upgrade" in refused
    assert len(refused.splitlines()) == 1 and "s3cret" not in refused and state() == before
    database.sql(studylens("doctor", "--sql", *account).out, url.database)
    studylens("run", "--quick", *account)
    assert "secrets" not in studylens("doctor", *account).out
    site.close()


def test_doctor_warns_of_too_many_rights_and_fails_without_the_log(site):
    options = ["--moodle", site.url, "--workspace", site.settings.workspace]
    healthy = studylens("doctor", *options)
    assert "can read password hashes" in healthy.out and "GRANT SELECT" in healthy.out
    site.configure("tool_log", enabled_stores="logstore_database")
    broken = studylens("doctor", *options, expect=1)
    site.configure("tool_log", enabled_stores="logstore_standard")
    assert "The standard log is off" in broken.out


def test_a_site_without_the_plugin_has_default_choices(recorded_site):
    host = HostDatabase(Settings(moodle=recorded_site))
    with host.lock():
        assert not host.installed and host.choices().courses is None


def test_a_site_that_cannot_be_read_has_a_failed_run_on_record(site):
    site.configure("tool_log", enabled_stores="")
    with pytest.raises(InputError, match="standard log is off"):
        run(site.settings)
    site.configure("tool_log", enabled_stores="logstore_standard")
    last = site.results.rows("run")[-1]
    assert last["status"] == "failed" and "standard log is off" in last["message"]


def test_a_newer_plugin_is_refused(site):
    version = HostDatabase(site.settings).config["version"]
    site.configure(version=int(version) + 1)
    with pytest.raises(InputError, match="newer than this engine"):
        run(site.settings)
    site.configure(version=version)
