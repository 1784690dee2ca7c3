import re
import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.course.fates import fates
from studylens.jobs.pipeline.steps.risk.resets import keep_before_reset
from studylens.jobs.workspace.folder import Workspace
from studylens.jobs.workspace.risk_archive import Archive
from studylens.models.risk.metrics import auc
from studylens.models.risk.predictor import RiskPredictor
from support.cohorts import cohort, end_of, night, on, site
from support.courses import OneCourse

TODAY = 130
PAST = [cohort(f"old{n}", seed=n) for n in range(3)]
RUNNING, STRONG = cohort("new", 100, seed=7), cohort("good", 100, 30, seed=8, strong=True)


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    workspace = site(tmp_path_factory.mktemp("site"), *PAST, RUNNING, STRONG)
    return workspace, night(workspace, TODAY)


@pytest.fixture
def trained(first_night, tmp_path):
    return Workspace(shutil.copytree(first_night[0].path, tmp_path / "copy"))


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(RiskPredictor, "fit_and_hold_out", lambda *_, **__: pytest.fail("it trained again"))


def changed(tables, **frames):
    return tables | frames


def test_a_new_course_gets_probabilities_reasons_and_grades(first_night):
    frames = first_night[1]
    rows = frames["risk"].merge(RUNNING["outcomes"], on=["course", "learner"], suffixes=("", "_actual"))
    assert set(frames["risk"]["course"]) == {"new", "good"}
    assert auc(1 - rows["passed"], rows["probability"]) > 0.88
    shown = rows.dropna(subset="grade")
    assert shown["grade_actual"].between(shown["gradelow"], shown["gradehigh"]).mean() > 0.8
    assert (shown["gradehigh"] - shown["gradelow"]).max() <= 30.1 and 0 < len(shown) < len(rows)
    assert rows.loc[rows["band"] != "low", "reasons"].map(len).between(1, 3).all()
    assert rows["trend"].notna().all()
    used = frames["model"].query("status == 'used' and target == 'passed'")
    assert used["model"].tolist() == rows["model"].unique().tolist() != ["starter"]
    standing = frames["model"].query("target == 'passed'").set_index("model")["status"]
    assert standing.to_dict() == {"blend": "used"} | dict.fromkeys(["bp", "logistic", "trees", "starter"], "member")


def test_a_class_that_is_doing_well_has_nobody_in_red(first_night):
    assert "high" not in set(first_night[1]["risk"].query("course == 'good'")["band"])


def test_nothing_new_means_no_training(first_night, trained, no_training):
    pd.testing.assert_frame_equal(night(trained, TODAY)["risk"], first_night[1]["risk"])
    assert "using" in night(trained, TODAY + 1, train=False, seed=5)["note"]


@pytest.mark.parametrize(("size", "moves"), [(10, False), (26, True)])
def test_the_first_night_gives_an_order_and_says_what_is_lacking(tmp_path, size, moves):
    shipped = night(site(tmp_path, RUNNING), TODAY)["risk"]
    frames = night(site(tmp_path, cohort("old", size=size), RUNNING), TODAY)
    rows = frames["risk"]
    assert set(rows["model"]) == {"starter"} and rows[["probability", "band"]].isna().all(axis=None)
    assert auc(1 - RUNNING["outcomes"]["passed"], rows["score"]) > 0.85
    assert rows["score"].corr(shipped["score"]) > 0.98 and rows["score"].equals(shipped["score"]) != moves
    learnt = {"enrolments": size, "courses": 1} if moves else {}
    assert frames["model"]["details"][0] == {"have": size, "need": 30, "of": "finished_enrolments", **learnt}
    assert "needs 30" in frames["note"] and frames["replay"]["model"].tolist() == ["starter"] * 3


def test_only_someone_who_came_can_be_doing_better(tmp_path):
    events = RUNNING["events"]
    gone = events["learner"].isin(RUNNING["enrolments"]["learner"][:20]) & (events["time"] > on(110))
    rows = night(site(tmp_path, changed(RUNNING, events=events[~gone])), TODAY)["risk"]
    assert rows["trend"][:20].min() == 0 > rows["trend"][20:].min()


def test_a_term_whose_early_log_is_gone_teaches_nothing(tmp_path):
    pruned = changed(PAST[0], events=PAST[0]["events"].query(f"time > {on(30)}"))
    assert "has 0" in night(site(tmp_path, pruned, RUNNING), TODAY)["note"]


def test_a_running_course_whose_early_log_is_gone_claims_nothing_about_that_time(trained, tmp_path_factory):
    away, joiner = "new-001", "new-002"
    events = RUNNING["events"].query(f"time > {on(114)} and learner not in {[away, joiner]}")
    enrolments = RUNNING["enrolments"].assign(start=lambda rows: np.where(rows["learner"] == joiner, on(120), on(99)))
    pruned = changed(RUNNING, events=events, enrolments=enrolments)
    for workspace in (site(trained.path, *PAST, pruned), site(tmp_path_factory.mktemp("first"), pruned)):
        reasons = night(workspace, TODAY)["risk"].set_index("learner")["reasons"]
        keys = reasons.map(lambda given: {reason["key"] for reason in given})
        assert "recent_days" in keys[away] and "days_absent" not in keys[away] and "never_came" in keys[joiner]
        assert not set().union(*keys.drop(joiner)) & {"never_came", "active_days", "material_opened"}


def test_finished_courses_are_replayed_by_models_that_never_saw_them(first_night, tmp_path):
    rows = first_night[1]["replay"].set_index(["course", "week"]).sort_index()
    week = rows.loc["old0", 8]
    assert (week["students"], week["failed"]) == (70, (PAST[0]["outcomes"]["passed"] == 0).sum())
    assert week["warnedfailed"] / week["warned"] > 0.7 and week["warnedfailed"] > week["awayfailed"]
    totals = first_night[1]["evaluation"].query("model == 'replay' and target == 'week 8'").set_index("metric")["value"]
    assert totals["warned"] == rows.xs(8, level="week")["warned"].sum()

    flipped = changed(
        PAST[0], outcomes=PAST[0]["outcomes"].assign(passed=lambda rows: rows["passed"] * (rows.index > 25))
    )
    again = night(site(tmp_path, flipped, *PAST[1:], cohort("next", 100, name="old1 2025")), TODAY)["replay"]
    assert again.query("course == 'old0'")["warned"].tolist() == rows.loc["old0", "warned"].tolist()
    assert again.query("course == 'next'")["own"].tolist() == [0] * 3


def test_a_model_that_only_guesses_is_not_used(tmp_path):
    frames = night(site(tmp_path, *(cohort(f"old{n}", seed=n, noise=True) for n in range(2)), RUNNING), TODAY)
    assert set(frames["risk"]["model"]) == {"starter"}
    assert frames["model"].query("model == 'bp'")["status"].item() in ("noskill", "beaten")


def until(tables, time):
    dated = {name: tables[name][tables[name]["time"] <= time] for name in ("events", "submissions", "marks")}
    return tables | dated | {"outcomes": tables["outcomes"].iloc[:0]}


@settings(max_examples=6, deadline=None)
@given(day=st.integers(101, 150), seed=st.integers(0, 99), dated=st.booleans(), own_model=st.booleans())
def test_nothing_after_the_as_of_time_changes_a_prediction(first_night, tmp_path_factory, day, seed, dated, own_model):
    rng, now = np.random.default_rng(seed), end_of(day)
    whole = cohort("new", 100, 20, seed, **({} if dated else {"start": np.nan, "end": np.nan}))
    learners = whole["enrolments"]["learner"]

    def later(count):
        return now + rng.choice([1, 600, 86_400, 10**7], count)

    def plus(name, **rows):
        return pd.concat([whole[name], pd.DataFrame(rows).assign(course="new")], ignore_index=True)

    future = whole | {
        "enrolments": plus("enrolments", learner=["late"], role="student", start=later(1)).assign(
            end=[*later(5), *[np.nan] * 16], status=["left"] * 5 + ["active"] * 16
        ),
        "objects": plus("objects", object=["added"], module="assign", created=later(1), due=on(100), weight=50),
        "events": plus("events", id=range(20), learner=learners, time=later(20), action="submit", object="work3"),
        "marks": plus("marks", learner=learners, object="work0", time=later(20), score=rng.random(20)),
    }
    sequel = cohort("next", day + 1, 20, seed)
    sequel = {name: rows.replace(r"^next-", "new-", regex=True) for name, rows in sequel.items()}
    found = []
    for courses in ([until(whole, now)], [future, sequel]):
        folder = tmp_path_factory.mktemp("night")
        if own_model:
            shutil.copytree(first_night[0].path, folder, dirs_exist_ok=True)
        found.append(night(site(folder, *(PAST if own_model else []), *courses), day)["risk"])
    assert found[0]["probability"].notna().all() == own_model
    pd.testing.assert_frame_equal(*found, check_exact=True)


@pytest.mark.parametrize("train", [True, False])
def test_an_earlier_date_uses_no_run_that_finished_later(trained, train):
    frames = night(trained, 30, as_of=date(2024, 1, 31), train=train)
    assert set(frames["risk"]["model"]) == {"starter"}
    assert len(Archive(trained.training_dir).entries) == 3


def test_training_rows_hold_no_learner(trained):
    paths = list(trained.training_dir.rglob("*.parquet"))
    assert len(paths) == 3
    for path in paths:
        rows = pd.read_parquet(path)
        assert rows.select_dtypes(exclude="number").columns.empty
        assert not re.search(rb"old\d-\d", path.read_bytes())
        assert rows["seat"].nunique() == 70


def test_training_rows_outlive_pruning_and_resets_but_not_deletion(first_night, trained, no_training, monkeypatch):
    pruned = changed(PAST[0], events=PAST[0]["events"].query(f"time > {on(30)}"))
    reset = changed(PAST[1], courses=PAST[1]["courses"].assign(reset=on(90), end=np.nan))
    unenrolled = changed(PAST[2], outcomes=PAST[2]["outcomes"].iloc[:40])
    frames = night(site(trained.path, pruned, reset, unenrolled, RUNNING, STRONG), TODAY)
    pd.testing.assert_frame_equal(frames["risk"], first_night[1]["risk"])
    monkeypatch.undo()
    assert "on 70" in night(site(trained.path, reset, RUNNING), TODAY)["note"]
    assert [entry.course for entry in Archive(trained.training_dir).entries] == ["old1"]


def test_a_run_whose_end_is_put_off_stops_training(tmp_path):
    assert "on 70" in night(site(tmp_path, PAST[0]), 57)["note"]
    extended = changed(PAST[0], courses=PAST[0]["courses"].assign(end=on(80)))
    assert "has 0" in night(site(tmp_path, extended), 58)["note"]


def test_a_term_whose_marks_prove_to_be_awaited_stops_training(tmp_path):
    assert "on 70" in night(site(tmp_path, PAST[0]), 57)["note"]
    exam = {"course": "old0", "object": "exam", "module": "grade_item", "weight": 1.0, "graded": True}
    objects = pd.concat([PAST[0]["objects"], pd.DataFrame([exam])])
    gradebook = pd.DataFrame([{"course": "old0", "category_id": "1", "method": "sum"}])
    assert "has 0" in night(site(tmp_path, changed(PAST[0], objects=objects, categories=gradebook)), 58)["note"]


@pytest.mark.parametrize(("end", "reset_day", "kept"), [(np.nan, 60, 70), (on(56), 60, 70), (on(56), 25, 0)])
def test_a_reset_keeps_last_term_unless_it_was_cut_short(tmp_path, end, reset_day, kept):
    old = cohort("c", end=end)
    workspace = site(tmp_path, old)
    keep_before_reset(OneCourse(workspace.store(), "c", on(reset_day) - 1).courses, workspace)
    site(tmp_path, changed(old, courses=old["courses"].assign(reset=on(reset_day), end=np.nan)))
    assert (f"on {kept} " if kept else "has 0.") in night(workspace, 70)["note"]
    assert "has 0." in night(workspace, 50, as_of=date(2024, 2, 20))["note"]


def test_who_counts_as_not_passing(tmp_path):
    tables = cohort("c", size=10)
    tables["enrolments"]["end"] = [on(20), on(60), *[np.nan] * 8]
    tables["outcomes"] = tables["outcomes"].iloc[3:].assign(passed=1.0)
    few = changed(tables, outcomes=tables["outcomes"].iloc[:3])
    found = [
        fates(OneCourse(site(tmp_path, course).store(), "c", on(70)).courses)["failed"] for course in (tables, few)
    ]
    assert found[0].tolist() == pytest.approx([1, np.nan, 1, *[0] * 7], nan_ok=True)
    assert found[1].isna().all()


def test_leaving_early_is_no_failure_with_the_whole_course_passed_or_before_it_began(tmp_path):
    tables = cohort("c", size=10, strong=True)
    tables["enrolments"]["end"] = [on(45), on(45), on(-9), *[np.nan] * 7]
    tables["outcomes"]["passed"] = 1.0
    tables["marks"] = tables["marks"].query("learner != 'c-001' or object == 'work0'")
    found = fates(OneCourse(site(tmp_path, tables).store(), "c", on(70)).courses)[:3]
    assert found["failed"].tolist() == pytest.approx([0, 1, np.nan], nan_ok=True)
    assert found["left"].notna().tolist() == [False, True, False]


def test_one_early_visitor_gives_the_class_no_warnings(tmp_path):
    tables = changed(RUNNING, events=RUNNING["events"].query("learner == 'new-000'"))
    assert "risk" not in night(site(tmp_path, tables), TODAY)


def test_courses_that_all_passed_or_all_failed_teach_nothing(tmp_path):
    courses = [changed(tables, outcomes=tables["outcomes"].assign(passed=n)) for n, tables in enumerate(PAST[:2])]
    frames = night(site(tmp_path, *courses, RUNNING), TODAY)
    assert set(frames["risk"]["model"]) == {"starter"}
    assert "no finished course has both" in frames["note"]
    assert not any("auc" in details for details in frames["model"]["details"])


def test_last_years_run_still_trains_when_a_new_class_uses_the_undated_course(tmp_path):
    old = cohort("c", end=np.nan)
    assert "on 70" in night(site(tmp_path, old), 120)["note"]
    new = {name: rows.assign(course="c") for name, rows in cohort("d", 365, seed=1).items()}
    both = changed(old, **{name: pd.concat([old[name], new[name]]) for name in ("enrolments", "events")})
    frames = night(site(tmp_path, both), 380)
    assert "on 70" in frames["note"]
    last_years = frames["risk"]["learner"][frames["risk"]["learner"].str.startswith("c-")]
    assert (old["events"]["learner"].value_counts().reindex(last_years, fill_value=0) < 3).all()
    assert frames["risk"]["learner"].str.startswith("d-").sum() == 70


def test_the_track_record_counts_each_weeks_last_warnings(tmp_path):
    tables = cohort("c", size=30)
    tables["enrolments"]["end"] = [on(30), *[np.nan] * 29]
    tables["marks"] = tables["marks"].query(f"learner != 'c-000' or time < {on(30)}")
    workspace = site(tmp_path, tables)
    nights = {day: night(workspace, day, publish=True)["risk"] for day in (8, 12, 40)}
    track = night(workspace, 60, publish=True)["track"].set_index("week")
    failed = tables["outcomes"]["passed"].eq(0).to_numpy() | (np.arange(30) == 0)
    warned = nights[12]["score"].to_numpy() > 0.8
    assert track.loc[2].tolist() == ["c", 30, failed.sum(), warned.sum(), (warned & failed).sum(), "starter"]
    assert track["students"].to_dict() == {2: 30, 6: 29}
    site(tmp_path, changed(tables, outcomes=tables["outcomes"].iloc[:0]))
    assert night(workspace, 61)["track"]["students"].tolist() == [30, 29]
    site(tmp_path, changed(tables, enrolments=tables["enrolments"].iloc[:0]), RUNNING)
    assert night(workspace, 62)["track"]["students"].tolist() == [30, 29]


def test_a_late_correction_reaches_the_track_record_and_nothing_else_reads_its_history(tmp_path, monkeypatch):
    tables = cohort("c", size=30)
    workspace = site(tmp_path, tables)
    night(workspace, 12, publish=True)
    [failed] = night(workspace, 200, publish=True)["track"]["failed"]
    outcomes = tables["outcomes"].copy()
    outcomes.loc[outcomes["passed"].idxmin(), "passed"] = 1
    site(tmp_path, changed(tables, outcomes=outcomes))
    for day, publish in ((201, False), (202, True)):
        assert night(workspace, day, publish=publish)["track"]["failed"].tolist() == [failed - 1]
    with monkeypatch.context() as patched:
        patched.setattr("studylens.jobs.pipeline.steps.risk.track.track_record", lambda _: pytest.fail("read again"))
        night(workspace, 203, publish=True)
    site(tmp_path, changed(tables, enrolments=tables["enrolments"].iloc[5:]))
    assert night(workspace, 204)["track"]["students"].tolist() == [30]


def test_a_course_out_of_scope_keeps_its_rows_but_does_not_train(tmp_path, monkeypatch):
    night(site(tmp_path, PAST[0]), TODAY)
    workspace = site(tmp_path, RUNNING)
    monkeypatch.setattr(type(workspace.store()), "existing_courses", lambda _: ["old0", "new"])
    assert "has 0." in night(workspace, TODAY)["note"]
    assert len(Archive(workspace.training_dir).entries) == 1
