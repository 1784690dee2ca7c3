"""From the released plugin, with a row in every table, through Moodle's own upgrade."""

import shutil
import time

from playwright.sync_api import expect

from studylens.plugin import package
from studylens.plugin.results.tables import input_tables, result_tables
from support.cli import studylens
from support.page_checks import downloaded_rows, listed_names
from support.panel_course import PanelCourse
from support.panel_rows import DAY, NAMES
from support.plugin_upgrade import RELEASED_VERSION
from support.releases import FOLDER

STRUCTURE = """
    $found = [];
    foreach (preg_grep('/^local_studylens_/', $DB->get_tables(false)) as $table) {
        $fields = ['name', 'type', 'max_length', 'scale', 'not_null', 'auto_increment', 'has_default', 'default_value'];
        $described = fn($column) => array_map(fn($field) => $column->$field, $fields);
        $indexes = array_values($DB->get_indexes($table));
        sort($indexes);
        $found[substr($table, 16)] = [array_values(array_map($described, $DB->get_columns($table, false))), $indexes];
    }
    return $found;"""
ROWS = "return array_map(fn($t) => array_values($DB->get_records('local_studylens_' . $t, null, 'id')), $tables);"


def install_released_tables(moodle):
    """Moodle makes them from the release's own install.xml. None of a plugin's code runs as it is installed."""
    moodle.php("uninstall_plugin('local', 'studylens');")
    folder = package.install(moodle.folder)
    shutil.copy(FOLDER / "0.1.0-install.xml", folder / "db/install.xml")
    version = (folder / "version.php").read_text()
    (folder / "version.php").write_text(version.replace(str(package.plugin_version()), str(RELEASED_VERSION)))
    moodle.cli("upgrade.php", "--non-interactive")


def a_term_under_way(moodle, workspace):
    """Gives the course, and the rows of each table after a night."""
    course, now = PanelCourse(moodle, size=3), int(time.time())
    course.started(now - 20 * DAY)
    first, second, _ = (student["id"] for student in course.students)
    moodle.views(course.students[0], course.activities[0], [now - days * DAY for days in range(1, 19)])
    theirs = {"courseid": course.id, "userid": first, "timecreated": now}
    typed = {
        "answer": {"userid": second, "sheet": "a" * 55, "timemodified": now - DAY},
        "correction": {"userid": first, "dimension": "input", "score": 10, "timemodified": now - DAY},
        "contact": theirs | {"senderid": course.teacher["id"]},
        "opened": theirs | {"cmid": course.activities[0]},
        "material": {"courseid": course.id, "cmid": course.activities[2], "poles": ["visual"], "timemodified": now},
        "erasure": {"userid": moodle.user()["id"], "courseid": 0, "timecreated": now - DAY},
    }
    for table, row in typed.items():
        moodle.insert(table, [row])
    moodle.run_engine(workspace, "--quick")
    moodle.insert("track", [{"courseid": course.id, "week": 1, "students": 3, "failed": 1, "warned": 0}])
    moodle.insert("evaluation", [{"task": "risk", "metric": "auc", "value": 0.75, "n": 3}])
    return course, moodle.php(ROWS, tables={name: name for name in result_tables(moodle=True) | input_tables()})


def test_an_upgraded_site_equals_a_new_one_and_loses_nothing(moodle, log_in, tmp_path):
    moodle.php("uninstall_plugin('local', 'studylens');")
    moodle.install_plugin()
    new = moodle.php(STRUCTURE)
    course, rows = a_term_under_way(moodle, tmp_path / "workspace")
    try:
        install_released_tables(moodle)
        released = moodle.php(STRUCTURE)
        for table in released:
            moodle.insert(table, rows[table])  # Moodle leaves out the columns that the table lacks
        tables = {name: name for name in released}
        before = moodle.php(ROWS, tables=tables)
        assert all(before.values()) and released != new
        night = ["run", "--workspace", tmp_path / "workspace", "--moodle", moodle.database_url, "--dry-run"]
        assert "is older than this engine" in studylens(*night, expect=2).err
    finally:
        package.install(moodle.folder)
        said = moodle.cli("upgrade.php", "--non-interactive")
    assert "completed successfully" in said and "Warning" not in said
    assert moodle.php(STRUCTURE) == new
    assert "studylens" not in moodle.cli("check_database_schema.php", check=False)
    after = moodle.php(ROWS, tables=tables)
    assert {table: [{key: row[key] for key in before[table][0]} for row in after[table]] for table in tables} == before

    teacher, student = log_in(course.teacher), log_in(course.students[0])
    pages = [(teacher, "index"), (teacher, "learner"), (teacher, "materials"), (student, "own")]
    for page, script in pages:
        page.goto(course.url(script, user=course.students[0]["id"]))
        expect(page.locator(".local-studylens")).to_contain_text("results come back after the next nightly run")
    expect(student.locator(".sl-dimension", has_text="Taking things in")).to_contain_text("Set by you")
    assert len(teacher.request.get(course.url(download=1)).text().splitlines()) <= 1

    moodle.run_engine(tmp_path / "workspace", "--quick")
    expected = [
        "3 students",
        "Tess Teacher sent a message",
        "opened so far: 1, by 1 of 3 students",
        "Actions so far: 18",
    ]
    for (page, script), words in zip(pages, expected, strict=True):
        page.goto(course.url(script, user=course.students[0]["id"]))
        expect(page.locator(".local-studylens")).to_contain_text(words)
    teacher.goto(course.url(tab="preferences"))
    expect(teacher.locator(".local-studylens")).to_contain_text("the questionnaire (5)")
    teacher.goto(course.url())
    assert sorted(listed_names(teacher)) == sorted(NAMES[:3]) and len(downloaded_rows(teacher)) == 3
