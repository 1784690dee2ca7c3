"""What administrators do to a site in a year, one thing at a time."""

import shutil
from datetime import UTC, datetime

import pytest

from studylens.ingest.errors import InputError
from studylens.ingest.sources.moodle.database.database import SourceError
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.tables import DAY
from support.cli import export, studylens
from support.living_site import LivingSite

BOTH = ("moodle", "workspace")


def two_nights(url, tmp_path, **options):
    site = LivingSite(url, tmp_path / "workspace", **options)
    site.night()
    site.next_day()
    site.night()
    return site


@pytest.fixture
def sqlite_url(tmp_path):
    (tmp_path / "moodle.db").touch()
    return f"sqlite:///{tmp_path}/moodle.db"


@pytest.fixture
def site(sqlite_url, tmp_path):
    return two_nights(sqlite_url, tmp_path)


@pytest.fixture(params=["mariadb_url", "postgres_url"])
def served(request, tmp_path):
    site = two_nights(request.getfixturevalue(request.param), tmp_path)
    yield site
    site.engine.dispose()


def next_night(site, days=1, **options):
    site.next_day(days)
    return site.night(**options)


def resets(site):
    return dict(site.results("moodle", "course", "course", "timereset"))


@pytest.mark.parametrize("days_until_noticed", [0, 14])
def test_a_log_whose_ids_start_again_costs_no_click(served, days_until_noticed):
    clicks = served.logged_clicks()
    served.empty_log()
    for _ in range(days_until_noticed):  # its ids have by then passed the old ones
        served.next_day()
    summary = next_night(served)
    assert summary.status == "ok" and f"no longer has {len(clicks)} clicks" in summary.message
    assert not next_night(served).message
    assert served.clicks() == sorted(clicks | served.logged_clicks())


def test_rows_deleted_from_the_middle_of_the_log_survive_a_whole_new_reading(site):
    clicks = site.clicks("gap")
    site.sql(f"DELETE FROM {{{LOG}}} WHERE id BETWEEN 49 AND 96")
    for chosen in ("2", "2,3"):
        site.configure(scope="chosen", courses=chosen)
        site.night()
    assert site.clicks("gap") == clicks


def test_a_night_with_a_wrong_clock_prunes_nothing_and_leaves_no_history(served):
    served.configure("logstore_standard", loglifetime=30)
    clicks, history = served.clicks(), served.history()
    for _ in range(2):
        served.night(clock=served.now + 400 * DAY)
    served.empty_log()  # Moodle's own clean-up believed that clock
    served.night()
    assert served.clicks() == clicks and served.history() == served.history("workspace") == history


def test_the_lifetime_applies_once_time_has_really_passed(site):
    site.configure("logstore_standard", loglifetime=30)
    next_night(site, 40), site.next_day(), next_night(site)
    assert {time for *_, time in site.clicks()} == {
        time for *_, time in site.logged_clicks() if time > site.now - 30 * DAY
    }


def test_a_clock_that_has_gone_back_is_refused(site):
    history = site.history()
    with pytest.raises(SourceError, match="clock says"):
        site.night(clock=site.now - 5 * DAY)
    assert site.history() == history


def test_a_reset_of_notes_changes_nothing(served):
    history = served.history()
    served.log("course_reset_ended", 2)
    next_night(served)
    assert set(history) < set(served.history()) and resets(served) == {"2": None, "3": None}


@pytest.mark.parametrize("chosen", ["3", ""])
def test_a_course_that_is_left_out_is_hidden_and_comes_back_whole(served, chosen):
    clicks, history = served.logged_clicks(), served.history()
    served.configure(scope="chosen", courses=chosen)
    next_night(served)
    for table in ("events", "risk", "risk_history"):
        assert set(export(table, served.workspace.path)["course"]) == set(chosen)
    served.empty_log()
    served.configure(scope="all")
    next_night(served)
    assert clicks < set(served.clicks()) and all(set(history) < set(served.history(where)) for where in BOTH)


def test_a_hidden_course_is_deleted_after_ninety_days(site):
    site.add("local_studylens_contact", *({"courseid": course, "userid": 11} for course in (2, 3)))
    site.configure(scope="chosen", courses="3")
    for days, kept in [(1, {"2", "3"}), (89, {"2", "3"}), (3, {"2", "3"}), (1, {"3"})]:
        next_night(site, days)
        assert {str(course) for (course,) in site.sql("SELECT courseid FROM {local_studylens_contact}")} == kept
        assert {row[0] for row in site.clicks()} == {row[0] for row in site.history()} == kept


def test_only_a_hidden_course_can_be_forgotten(site):
    said = studylens("forget", "--course", 2, "--workspace", site.workspace.path, expect=2).err
    assert "takes part" in said


@pytest.mark.parametrize("times", [1, 2])
def test_a_backup_restored_over_its_course_leaves_each_click_once(served, times):
    clicks = served.clicks("gap")
    for _ in range(times):
        served.restore(2, into=2)
    served.now += DAY
    served.night()
    assert served.clicks("gap") == clicks and resets(served)["2"] is None
    assert {page for course, *_, page in served.clicks("object") if course == "2"} == {"", str(served.pages[2])}


def test_a_restored_copy_has_the_stays_of_its_original(served):
    clicks = served.clicks("gap")
    served.restore(2, into=4)
    served.now += DAY
    served.night()
    assert served.clicks("gap") == clicks + [("4", *click) for course, *click in clicks if course == "2"]


def test_a_template_restored_over_a_course_begins_a_term(site):
    site.restore(3, into=2, with_logs=False)
    next_night(site)
    assert resets(site) == {"2": site.now - DAY + 60, "3": None}
    assert {day for course, _, day in site.history() if course == "2"} == {site.now // DAY * DAY}


def test_a_copy_of_the_site_is_refused_until_it_is_said_to_have_moved(site, tmp_path):
    copy = f"sqlite:///{shutil.copy(tmp_path / 'moodle.db', tmp_path / 'staging.db')}"
    with pytest.raises(InputError, match="--site-moved"):
        site.night(url=copy)
    site.night(url=copy, site_moved=True)
    assert site.night(url=copy).status == "ok"
    with pytest.raises(InputError, match="--site-moved"):
        site.night()


def test_the_same_server_by_another_name_is_no_copy(served):
    assert served.night(url=served.url.replace("127.0.0.1", "localhost")).status == "ok"


@pytest.mark.parametrize("loss", ["lose_workspace", "install_plugin"])
def test_either_copy_of_the_history_repairs_the_other(served, loss):
    served.erase(11)
    next_night(served)
    history, styles = served.history(), served.results("moodle", "styleday", "course", "learner", "day", "dimension")
    getattr(served, loss)()
    next_night(served)
    assert set(history) < set(served.history()) and served.history() == served.history("workspace")
    assert served.results("moodle", "styleday", "course", "learner", "day", "dimension") == styles
    served.lose_workspace()
    next_night(served)
    assert "11" not in {learner for _, learner, _ in served.clicks() + served.history()}


def test_a_look_at_the_past_neither_replaces_history_nor_reaches_moodle(site):
    next_night(site)
    history = site.results("moodle", "riskday", "day", "course", "learner", "score")
    site.sql("DELETE FROM {role_assignments} WHERE userid = 11")
    for days_ago in (1, 5):
        site.night(as_of=datetime.fromtimestamp(site.now - days_ago * DAY, UTC).date())
    next_night(site)
    assert site.results("moodle", "riskday", "day", "course", "learner", "score")[: len(history)] == history
    assert set(history) < set(site.results("workspace", "riskday", "day", "course", "learner", "score"))


@pytest.mark.parametrize("answers_again", [False, True])
def test_deleted_answers_leave_the_history(site, answers_again):
    site.add("local_studylens_answer", {"userid": 11, "sheet": "a" * 55, "timemodified": site.now})
    next_night(site)
    site.sql("DELETE FROM {local_studylens_answer}")
    if answers_again:
        site.sql("DELETE FROM {local_studylens_styleday} WHERE source = 'questionnaire'")  # as the plugin does at once
        site.add("local_studylens_answer", {"userid": 11, "sheet": "b" * 55, "timemodified": site.now + DAY})
    next_night(site)
    for where in BOTH:
        stated = {
            score for source, score in site.results(where, "styleday", "source", "score") if source == "questionnaire"
        }
        assert stated == ({11} if answers_again else set())


def test_a_class_that_vanishes_without_a_word_is_reported_and_not_published(served):
    served.sql("DELETE FROM {role_assignments} WHERE contextid = 2")
    for _ in range(2):
        summary = next_night(served)
        assert summary.status == "partial" and "course 2 has 0 students where there were 6" in summary.message
        assert len(served.results("moodle", "risk", "course")) == 12
    assert served.night(accept_losses=True).status == next_night(served).status == "ok"
    assert served.results("moodle", "risk", "course") == [("3",)] * 6


def test_most_courses_vanishing_stops_the_run(sqlite_url, tmp_path):
    site = two_nights(sqlite_url, tmp_path, courses=range(2, 6))
    history = site.history()
    site.sql("DELETE FROM {course} WHERE id > 2")
    with pytest.raises(SourceError, match="lacks 3 of the courses"):
        site.night()
    assert site.history() == history
    for course in range(3, 6):
        site.log("course_deleted", course)
    site.night()
    assert {course for course, *_ in site.clicks() + site.history()} == {"2"}


def test_an_account_that_was_deleted_by_mistake_starts_afresh(site):
    site.sql(f"UPDATE {{user}} SET deleted = 1, timemodified = {site.now + 60} WHERE id = 11")
    next_night(site)
    site.sql("UPDATE {user} SET deleted = 0")
    site.sql(f"UPDATE {{user_enrolments}} SET timecreated = {site.now + 60} WHERE userid = 11")
    next_night(site)
    assert {day for _, learner, day in site.history("workspace") if learner == "11"} == {site.now // DAY * DAY}
    assert min(time for _, learner, time in site.clicks() if learner == "11") > site.now - 2 * DAY


def test_a_replica_that_has_stopped_is_refused(site, tmp_path, monkeypatch):
    monkeypatch.setenv("STUDYLENS_REPLICA", f"sqlite:///{shutil.copy(tmp_path / 'moodle.db', tmp_path / 'replica.db')}")
    assert site.night().status == "ok"
    site.next_day()
    with pytest.raises(InputError, match="hours behind"):
        next_night(site)
