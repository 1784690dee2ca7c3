import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.servers import MariaDB, MySQL, PostgreSQL, missing, need, sqlite_from

settings.register_profile(
    "quick", derandomize=True, max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# The settings of whoever runs the tests, their Moodle's URL above all, must not reach the code under test.
for name in [name for name in os.environ if name.startswith("STUDYLENS_") and not name.startswith("STUDYLENS_TEST_")]:
    del os.environ[name]
os.environ["STUDYLENS_CONFIG"] = os.devnull
# Tests run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
_TEST_DATA = Path(folder).resolve() if (folder := os.environ.get("STUDYLENS_TEST_DATA")) else None


@pytest.fixture(scope="session")
def test_data():
    return _TEST_DATA or missing("STUDYLENS_TEST_DATA is not set")


@pytest.fixture(scope="session")
def chromium():
    return need("chromium")


@pytest.fixture(scope="session")
def mariadb():
    with MariaDB() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with MySQL() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def mariadb_url(mariadb):
    return mariadb.new_database()


@pytest.fixture
def mysql_url(mysql):
    return mysql.new_database()


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def load_recorded_site(request, test_data, tmp_path_factory):
    """Makes a new copy of the recorded Moodle, for tests that change it."""

    def load(kind):
        dump = test_data / "moodle-site" / f"moodle51.{kind.replace('mysql', 'mariadb')}.sql.gz"
        if kind == "sqlite":
            return sqlite_from(dump, tmp_path_factory.mktemp("site") / "moodle.db")
        return request.getfixturevalue(kind).new_database(dump)

    return load


@pytest.fixture(scope="session", params=["sqlite", "mariadb", "mysql", "postgres"])
def recorded_site(request, load_recorded_site):
    """The URL of a copy that tests share, and so must only read."""
    return load_recorded_site(request.param)
