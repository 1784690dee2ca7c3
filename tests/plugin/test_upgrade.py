"""db/upgrade.php on the released plugin's tables, without Moodle, and the engine before and after it."""

import time

import pytest
from sqlalchemy import create_engine, inspect, text

from studylens.plugin.package import plugin_version
from studylens.plugin.results.tables import input_tables, result_tables
from support.cli import studylens
from support.plugin_upgrade import RELEASED_VERSION, upgrade_plugin
from support.releases import LAST_NIGHT, add_unread_columns, unpack


@pytest.fixture
def site(tmp_path):
    engine = create_engine(f"sqlite:///{unpack('0.1.0', tmp_path) / 'moodle.sqlite'}")
    add_unread_columns(engine.url)
    yield engine
    engine.dispose()


def structure(engine):
    found = inspect(engine)
    return {
        table: (
            [(column["name"], str(column["type"]), column["nullable"]) for column in found.get_columns(table)],
            {(tuple(index["column_names"]), index["unique"]) for index in found.get_indexes(table)},
        )
        for table in found.get_table_names()
        if "local_studylens_" in table
    }


def rows(engine, tables):
    with engine.connect() as connection:
        return {
            table: connection.execute(text(f"SELECT {', '.join(name for name, *_ in columns)} FROM {table}")).all()
            for table, (columns, _) in tables.items()
        }


def test_upgraded_tables_are_those_of_a_new_site_and_keep_their_rows(site):
    released = structure(site)
    before = rows(site, released)
    upgrade_plugin(str(site.url))
    new = create_engine("sqlite://")
    for table in (result_tables("mdl_", moodle=True) | input_tables("mdl_")).values():
        table.create(new)
    assert structure(site) == structure(new)
    assert rows(site, released) == before and len(before["mdl_local_studylens_answer"]) > 0


def test_savepoints_lead_to_todays_version_and_each_step_can_be_repeated(site):
    changes = upgrade_plugin(str(site.url))
    saved = [change[1] for change in changes if change[0] == "savepoint"]
    assert (
        saved == sorted(set(saved)) and saved[0] > RELEASED_VERSION and changes[-1] == ["savepoint", plugin_version()]
    )
    assert upgrade_plugin(str(site.url)) == [["savepoint", version] for version in saved]
    assert upgrade_plugin(str(site.url), plugin_version()) == []


@pytest.mark.parametrize("version_is_known", [True, False])
def test_the_engine_waits_for_the_upgrade_and_says_so(site, tmp_path, monkeypatch, version_is_known):
    monkeypatch.setattr(time, "time", lambda: LAST_NIGHT + 86_400)
    with site.begin() as connection:
        connection.execute(text("DELETE FROM mdl_config_plugins WHERE plugin = 'local_studylens' AND name = 'version'"))
        if version_is_known:
            row = f"(9999, 'local_studylens', 'version', '{RELEASED_VERSION}')"
            connection.execute(text(f"INSERT INTO mdl_config_plugins (id, plugin, name, value) VALUES {row}"))
    night = ["run", "--moodle", site.url, "--workspace", tmp_path / "moodle-workspace", "--no-train"]
    assert "run `studylens plugin install MOODLE_DIR` and Moodle's upgrade" in studylens(*night, expect=2).err
    upgrade_plugin(str(site.url))
    studylens(*night)
    with site.connect() as connection:
        counts = (text(f"SELECT COUNT(*) FROM mdl_local_studylens_{name}") for name in ("learner", "summary"))
        learners, summaries = map(connection.scalar, counts)
    assert summaries == learners > 0
