"""`studylens setup` on a real Moodle. The engine's files go in a scratch folder."""

import shutil

from sqlalchemy import make_url, text

from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.plugin import package
from support.stand_in_moodle import Machine


def test_it_leads_from_a_moodle_without_the_plugin_to_a_filled_panel(moodle, log_in, monkeypatch):
    course, teacher, student = moodle.course(), moodle.user(), moodle.user("Nadia", "Setup")
    moodle.enrol(teacher, course, "editingteacher")
    moodle.enrol(student, course)
    moodle.activity(course)
    moodle.php("uninstall_plugin('local', 'studylens');")
    shutil.rmtree(package.web_root(moodle.folder) / "local/studylens")
    machine = Machine(monkeypatch)
    machine.folder = moodle.folder
    machine.write(machine.settings_file, "quick = true\ntrain = false\n")
    try:
        machine.setup("--yes")
        settings = machine.settings
        assert "Keep the plugin" in machine.setup("--yes").out and machine.settings == settings
    finally:
        machine.close()
        drop_account(moodle.database_url, machine.name)
    page = log_in(teacher)
    page.goto(f"/local/studylens/index.php?id={course}")
    assert "Nadia Setup" in page.inner_text("#region-main")


def drop_account(url, name):
    engine = engine_for(url)
    with engine.begin() as connection:
        if make_url(url).get_backend_name() == "postgresql":
            connection.execute(text(f"DROP OWNED BY {name}; DROP USER {name}"))
        else:
            connection.execute(text(f"DROP USER IF EXISTS {name}@localhost, {name}@'127.0.0.1'"))
    engine.dispose()
