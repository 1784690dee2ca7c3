"""What happens in Moodle between two nights, as the engine sees it."""

import sqlite3
import time
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from studylens.ingest.store.small_tables import decode
from studylens.ingest.tables import DAY, TABLES
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.database import Results
from support.cli import export, studylens
from support.hosted_site import HostedSite

VIEW = r"\mod_page\event\course_module_viewed"
RESET = r"\core\event\course_reset_ended"


@pytest.fixture
def site(load_recorded_site, tmp_path):
    site = HostedSite(load_recorded_site("sqlite"), tmp_path / "workspace")
    yield site
    site.close()


def traces(site, key, value, course=None):
    """Every data file of the workspace, and every result table here or in Moodle, with such a row."""
    workspace = Workspace(site.settings.workspace)
    frames = {str(path): pq.read_table(path).to_pandas() for path in workspace.path.rglob("*.parquet")}
    frames |= {
        str(path): pa.ipc.open_stream(path.read_bytes()).read_pandas() for path in workspace.path.rglob("*.arrow")
    }
    with closing(sqlite3.connect(workspace.path / "store/tables/small.sqlite")) as db:
        frames |= {name: decode(content).to_pandas() for name, content in db.execute("SELECT * FROM tables")}
    for place, results in [("workspace", Results.workspace(workspace.results_path)), ("moodle", site.results)]:
        frames |= {f"{place} {name}": results.frame(name) for name in results.tables}
    if course:
        frames = {name: rows[rows["course"] == course] for name, rows in frames.items() if "course" in rows}
    columns = ["learner", "recipient", "replied_to"] if key == "learner" else [key]
    return [name for name, rows in frames.items() if rows.filter(columns).eq(value).any(axis=None)]


def stored(site, table):
    return Workspace(site.settings.workspace).store().frame(table)


def request_erasure(site, user=0, course=0, ago=5):
    site.insert("local_studylens_erasure", userid=user, courseid=course, timecreated=int(time.time()) - ago)


def styles(site, learner, course="3"):
    return {row["dimension"]: (row["score"], row["source"]) for row in site.results.rows("style", course, learner)}


def test_answers_and_corrections_serve_every_course_until_taken_back(site):
    site.insert("local_studylens_answer", userid=5, sheet="abab" * 11 + "b" * 10 + "-", timemodified=100)
    site.insert("local_studylens_correction", userid=5, dimension="input", score=7, timemodified=200)
    site.night()
    for course in "23":
        found = styles(site, "5", course)
        assert found["processing"] == (-11, "questionnaire") and found["perception"] == (11, "questionnaire")
        assert found["input"] == (7, "correction")
        assert found["social"][1] != "questionnaire"
    site.sql("DELETE FROM {local_studylens_answer}")
    site.sql("DELETE FROM {local_studylens_correction}")
    site.night()
    assert not {source for _, source in styles(site, "5").values()} & {"questionnaire", "correction"}


def test_a_teachers_choices_are_used_until_taken_back(site):
    for cmid, kinds, poles in [(34, '["example"]', '["visual"]'), (44, "[]", None), (999, '["video"]', None)]:
        site.insert("local_studylens_material", courseid=3, cmid=cmid, kinds=kinds, poles=poles, timemodified=1)
    site.night()
    objects = site.results.frame("object", "3").set_index("object")
    assert objects.loc[["34", "44"], "kinds"].tolist() == [["example"], []]
    assert objects.loc["34", ["kindsource", "fitsource"]].tolist() == ["teacher", "teacher"]
    assert "999" not in objects.index
    site.sql("DELETE FROM {local_studylens_material}")
    site.night()
    assert "teacher" not in set(site.results.frame("object")["kindsource"])


def test_only_chosen_courses_and_categories_take_part(site):
    site.sql("INSERT INTO {course_categories} (id, path) VALUES (11, '/11'), (12, '/11/12')")
    site.sql("UPDATE {course} SET category = 12 WHERE id = 3")
    for categories, courses, expected in [
        ("", "", set()),
        ("1", "", {"2"}),
        ("11", "", {"3"}),
        ("12", "2", {"2", "3"}),
    ]:
        site.configure(scope="chosen", categories=categories, courses=courses)
        assert HostDatabase(site.settings).choices().courses == expected
    site.night()
    site.configure(categories="", courses="3")
    site.night()
    assert site.learners("3") and not site.learners("2")
    assert "2" not in {*export("events", site.settings.workspace)["course"]}
    studylens("forget", "--course", 2, "--workspace", site.settings.workspace)
    site.night()
    assert not traces(site, "course", "2")


def test_the_administrator_sets_the_pass_share_and_opts_in_to_private_messages(site):
    site.sql("UPDATE {grade_items} SET gradepass = 0")
    seen = []
    for percent, private in [(1, 0), (100, 1)]:
        site.configure(passpercent=percent, privatemessages=private)
        site.night()
        seen.append((export("outcomes", site.settings.workspace)["passed"].sum(), len(stored(site, "messages"))))
    assert seen[0][0] > seen[1][0] and seen[0][1] < seen[1][1]


@pytest.mark.parametrize("how", ["request", "deletion", "forget"])
def test_an_erased_learner_is_gone_and_no_log_or_file_brings_them_back(site, tmp_path, how):
    sheet = tmp_path / "questionnaire.csv"
    sheet.write_text("learner,processing,perception,input,understanding\n5,3,3,3,3\n6,5,5,5,5\n")
    site.night(paths=[sheet])
    assert traces(site, "learner", "5")
    if how == "request":
        request_erasure(site, 5)
    elif how == "deletion":
        site.sql("UPDATE {user} SET deleted = 1, timemodified = :now WHERE id = 5", now=int(time.time()))
    else:
        site.insert("local_studylens_answer", userid=5, sheet="a" * 55, timemodified=100)
        studylens("forget", "5", "--moodle", site.url, "--workspace", site.settings.workspace)
        assert not traces(site, "learner", "5") and not site.sql("SELECT * FROM {local_studylens_answer}")
    site.night(paths=[sheet])
    assert not traces(site, "learner", "5") and traces(site, "learner", "6")
    site.settings = site.settings.model_copy(update={"workspace": tmp_path / "rebuilt"})
    site.night(paths=[sheet])
    assert not traces(site, "learner", "5")


def test_an_erasure_from_one_course_leaves_the_others(site):
    site.night()
    request_erasure(site, 5, 3)
    site.night()
    assert not traces(site, "learner", "5", course="3") and site.learners("2")["5"]["events"] > 0
    request_erasure(site, course=2)
    site.night()
    assert not traces(site, "learner", "5") and not traces(site, "learner", "6", course="2")
    assert site.learners("3")["6"]["events"] > 0


def test_what_moodle_deletes_during_a_run_is_not_written_back(site):
    def meanwhile(step):
        if step.startswith("Publishing"):
            request_erasure(site, 5, ago=0)
            site.log(RESET, 2, 3, time.time())

    site.night(progress=meanwhile)
    assert "5" not in site.learners("3") and "6" in site.learners("3")
    assert not site.results.rows("course", "2") and not site.learners("2")


def test_the_logs_lifetime_applies_to_our_copy(site):
    site.night()
    middle = stored(site, "events")["time"].median()
    days = int((time.time() - middle) // DAY)
    site.configure("logstore_standard", loglifetime=days)
    cutoff = time.time() - days * DAY
    site.night()
    assert stored(site, "events")["time"].min() >= int(cutoff)


def test_after_a_reset_a_repeating_student_starts_afresh_and_last_term_still_trains(site):
    site.night()
    training = Workspace(site.settings.workspace).training_dir
    last_term = sum(pq.read_metadata(path).num_rows for path in training.rglob("*.parquet"))
    assert last_term and site.learners("2")["5"]["events"] > 20
    now = int(time.time())
    site.log(RESET, 2, 3, now - 60)
    site.sql("UPDATE {course} SET startdate = :now - 60, enddate = :now + 9000000 WHERE id = 2", now=now)
    site.sql("DELETE FROM {grade_grades} WHERE itemid IN (SELECT id FROM {grade_items} WHERE courseid = 2)")
    site.log(VIEW, 2, 5, now - 30, activity=4)
    site.night()
    assert {learner: row["events"] for learner, row in site.learners("2").items() if row["events"]} == {"5": 1}
    assert {row["passed"] for row in site.learners("2").values()} == {None}
    kept = [pq.read_table(path) for path in training.rglob("*.parquet")]
    assert sum(map(len, kept)) >= last_term
    assert not any("learner" in rows.column_names for rows in kept)


def test_a_deleted_course_leaves_nothing_behind(site):
    site.night()
    workspace = Workspace(site.settings.workspace)
    assert list(workspace.training_dir.rglob("*.parquet"))
    site.sql("DELETE FROM {course} WHERE id = 2")
    site.night()
    assert not traces(site, "course", "2") and site.learners("3")
    assert not any(len(workspace.store().arrow(table, "2")) for table in TABLES)
    assert not list(workspace.training_dir.rglob("*.parquet"))


def test_a_course_with_no_end_or_a_future_start_costs_no_other_its_data(site):
    site.night()
    finished = site.results.rows("learner", "2")
    site.sql("UPDATE {course} SET enddate = 0 WHERE id = 3")
    site.log(VIEW, 3, 5, time.time() - 60, activity=34)
    site.night()
    assert site.results.rows("course", "3")[0]["state"] == "running" and len(site.results.rows("risk", "3")) == 10
    site.sql("UPDATE {course} SET startdate = :start WHERE id = 3", start=int(time.time()) + 30 * DAY)
    site.night()
    assert site.results.rows("course", "3")[0]["state"] == "upcoming" and not site.results.rows("risk", "3")
    assert site.results.rows("learner", "2") == finished


def test_a_dry_or_backdated_run_writes_nothing_into_moodle(site):
    site.night(dry_run=True)
    options = ["--moodle", site.url, "--workspace", site.settings.workspace, "--quick"]
    studylens("run", "--as-of", "2026-10-20", *options)
    assert not any(site.results.rows(name) for name in site.results.tables)
