"""Objections, consent, switches and the retention period, on a simulated site with finished and running courses."""

import shutil
import time

import pandas as pd
import pytest
from sqlalchemy import create_engine, text

import studylens as api
from studylens.jobs.workspace.risk_archive import Archive
from studylens.plugin.results.database import Results
from studylens.plugin.results.tables import result_tables
from studylens.plugin.web.app import create_app
from support.cli import studylens

DAY = 86_400


class Site:
    def __init__(self, folder):
        self.folder, self.url = folder, f"sqlite:///{folder / 'moodle.sqlite'}"
        self.results = Results(create_engine(self.url), result_tables("mdl_", moodle=True))

    def sql(self, statement):
        with self.results.engine.begin() as connection:
            connection.execute(text(statement.replace("{", "mdl_local_studylens_").replace("}", "")))

    def configure(self, **values):
        for name, value in values.items():
            self.sql(
                f"INSERT INTO mdl_config_plugins SELECT MAX(id) + 1, 'local_studylens', '{name}', '{value}'"
                " FROM mdl_config_plugins"
            )

    def say(self, learner, analysed, at=1):
        self.sql(f"REPLACE INTO {{stance}} (userid, analysed, timemodified) VALUES ({learner}, {analysed}, {at})")

    def night(self, train=False):
        """Gives how many results each course has for training."""
        self.workspace = api.run(moodle=self.url, workspace=self.folder / "workspace", quick=True, train=train)
        return {entry.course: entry.results for entry in Archive(self.folder / "workspace/training").entries}

    def courses(self, state):
        return [row["course"] for row in self.results.rows("course") if row["state"] == state]

    def having(self, table, column="learner"):
        both = (self.results, Results.workspace(self.folder / "workspace/results.sqlite"))
        return {row[column] for results in both for row in results.rows(table, only=[column])}


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    studylens(
        "simulate",
        "--database",
        site.url,
        "--truth",
        site.folder / "truth.json",
        "--courses",
        4,
        "--enrolments",
        100,
        "--log-rows",
        12_000,
    )
    site.night()
    return site


@pytest.fixture
def site(first_night, tmp_path):
    site = Site(shutil.copytree(first_night.folder, tmp_path / "site"))
    site.sql(f"UPDATE {{riskday}} SET day = day - {DAY}")  # or the next run would write over that day
    return site


def test_objectors_are_not_profiled_scored_or_learnt_from_until_they_withdraw(site):
    finished, before = site.courses("finished")[0], site.night()
    objectors = {row["learner"] for row in site.results.rows("learner", finished)[:5] + site.results.rows("risk")[:1]}
    for learner in objectors:
        site.say(learner, 0)
    assert site.night()[finished] <= before[finished] - 5
    for table in ("learner", "summary", "style", "styleday", "risk", "riskday", "suggestion"):
        assert site.having(table) and site.having(table).isdisjoint(objectors), table
    for table in ("features", "events", "work", "outcomes", "risk_history"):
        assert objectors.isdisjoint(site.workspace.table(table)["learner"]), table
    site.configure(basis="neither")
    assert site.night() == before and objectors <= site.having("learner")


def test_an_objection_that_is_withdrawn_the_same_day_still_ends_their_history(site):
    site.night()
    site.night()  # after which both copies have both days
    first_day = min(site.having("riskday", "day"))
    objector, other, of_long_ago = (row["learner"] for row in site.results.rows("risk")[:3])
    site.results.erase(objector)  # as the plugin does
    site.results.erase(of_long_ago)  # as an accident does
    for learner, at in ((objector, time.time()), (other, time.time()), (of_long_ago, 1)):
        site.say(learner, 1, int(at))
    site.night()
    days = {
        learner: {row["day"] for row in site.results.rows("riskday", learner=learner)}
        for learner in (objector, other, of_long_ago)
    }
    assert first_day in days[other] and days[objector] == days[other] - {first_day}
    assert days[of_long_ago] == days[other]


def test_under_prior_consent_only_those_who_agree_are_analysed(site):
    learner, history = site.results.rows("risk")[0]["learner"], site.having("riskday")
    site.configure(basis="consent")
    assert not site.night(train=True) and not site.having("learner")
    site.say(learner, 1)
    site.night()
    assert site.having("style") == {learner} and site.having("riskday") == history
    assert set(site.workspace.table("risk_history")["learner"]) == {learner}


@pytest.mark.parametrize(("part", "table"), [("risk", "risk"), ("styles", "style"), ("suggestions", "suggestion")])
def test_what_is_off_is_not_worked_out_and_the_rest_is_unchanged(site, part, table):
    course = site.courses("running")[0]
    risks, courses = site.results.frame("risk"), site.having(table, "course")
    site.sql(f"INSERT INTO {{switchedoff}} (courseid, part) VALUES ({course}, '{part}')")
    site.night()
    assert site.having(table, "course") == courses - {course} and course in courses
    if part != "risk":
        pd.testing.assert_frame_equal(site.results.frame("risk")[["learner", "band"]], risks[["learner", "band"]])
    features = site.workspace.table("features").query("course == @course")
    assert features["content_visit"].isna().all() == (part == "styles")
    assert features["active_days"].isna().all() == (part == "risk")
    assert (course in set(site.workspace.table("risk_history")["course"])) == (part != "risk")
    site.configure(**{f"use{part}": 0})
    site.night()
    assert not site.having(table) and site.having("learner") and site.having("riskday")
    assert site.having("model", "task") == {"risk", "styles"} - {part}
    client = create_app(Results.workspace(site.folder / "workspace/results.sqlite"), "t").test_client()
    overview, preferences, week = (
        client.get(f"/{page}?id={course}&token=t") for page in ("course", "preferences", "week")
    )
    assert ("/preferences?" in overview.text) == (preferences.status_code == 200) == (part != "styles")
    assert ("(simulated)" in week.text) == (part != "risk")


def test_a_run_says_what_is_off_and_claims_no_model_for_it(site):
    site.configure(userisk=0, usestyles=0, usesuggestions=0)
    printed = studylens("run", "--moodle", site.url, "--workspace", site.folder / "workspace").out
    assert "Risk: switched off in every course." in printed and "order of engagement" not in printed
    assert not site.having("model", "task")


def test_a_retention_period_ends_history_contacts_and_training_rows(site):
    ended = max(row["timeend"] for row in site.results.rows("course") if row["state"] == "finished")
    days, row = int(time.time() - ended) // DAY - 1, site.results.rows("risk")[0]
    for age in (days - 2, days + 2):
        whose = f"{row['course']}, {row['learner']}, {int(time.time()) - age * DAY}"
        site.sql(f"INSERT INTO {{riskday}} (courseid, userid, day, score) VALUES ({whose}, 0.5)")
        site.sql(f"INSERT INTO {{contact}} (courseid, userid, timecreated, senderid) VALUES ({whose}, 2)")
        site.sql(
            "INSERT INTO {note} (courseid, userid, timecreated, senderid, kind, timeuntil)"
            f" VALUES ({whose}, 2, 'snooze', {int(time.time()) + DAY}), ({whose}, 2, 'note', NULL)"
        )
    assert site.night() and len(site.having("riskday", "day")) == 4
    site.configure(retention=days)
    assert not site.night() and len(site.having("riskday", "day")) == 3
    with site.results.engine.connect() as connection:
        assert connection.scalar(text("SELECT COUNT(*) FROM mdl_local_studylens_contact")) == 1
        kept = connection.scalars(text("SELECT kind FROM mdl_local_studylens_note ORDER BY id")).all()
        assert kept == ["snooze", "note", "snooze"]
