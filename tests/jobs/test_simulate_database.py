import pandas as pd
import pytest
from sqlalchemy import inspect, text

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.jobs.simulate import Site, Spec, write_database

SPEC = Spec(courses=2, enrolments=24, running=1)
LOG = "SELECT * FROM x_logstore_standard_log ORDER BY id"


def read(url, query):
    with engine_for(url).connect() as connection:
        return pd.read_sql(text(query), connection)


@pytest.fixture(scope="module")
def sqlite_site(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('simulated') / 'moodle.db'}"
    return url, write_database(Site(SPEC), url, prefix="x_")


def test_the_log_has_moodles_columns_and_ids_that_rise_with_time(sqlite_site):
    url, rows = sqlite_site
    log = read(url, LOG)
    assert log.shape == (rows, 21)
    assert log["id"].tolist() == list(range(1, rows + 1))
    assert log["timecreated"].is_monotonic_increasing
    assert log["timecreated"].max() < SPEC.now
    assert set(log["courseid"]) == {0, 2, 3}
    assert (log["eventname"] == "\\" + log["component"] + "\\event\\" + log["target"] + "_" + log["action"]).all()
    indexes = inspect(engine_for(url)).get_indexes("x_logstore_standard_log")
    assert ["timecreated"] in [index["column_names"] for index in indexes]


@pytest.mark.parametrize("server", ["mariadb_url", "mysql_url", "postgres_url"])
def test_every_database_gets_the_same_site(server, request, sqlite_site):
    url = request.getfixturevalue(server)
    write_database(Site(SPEC), url, prefix="x_")
    for table in ("logstore_standard_log", "grade_grades", "course_sections", "question", "local_studylens_answer"):
        query = f"SELECT * FROM x_{table} ORDER BY id"
        pd.testing.assert_frame_equal(read(url, query), read(sqlite_site[0], query))


def test_a_database_that_is_not_empty_is_refused_untouched(sqlite_site):
    url, rows = sqlite_site
    with pytest.raises(InputError, match="not empty"):
        write_database(Site(SPEC), url, prefix="other_")
    assert not [name for name in inspect(engine_for(url)).get_table_names() if name.startswith("other_")]
    assert len(read(url, LOG)) == rows


def test_the_plugins_tables_can_be_left_out(tmp_path):
    url = f"sqlite:///{tmp_path / 'moodle.db'}"
    write_database(Site(Spec(courses=1, enrolments=1)), url, plugin=False)
    assert not [name for name in inspect(engine_for(url)).get_table_names() if "studylens" in name]
