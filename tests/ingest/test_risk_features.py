import numpy as np
import pandas as pd
import pytest

from studylens.ingest.features.risk import catalogue
from studylens.ingest.features.risk.catalogue import features_at
from support.cohorts import cohort, end_of, on, site
from support.courses import OneCourse, make_course

DATES = {"start": on(0, 0), "end": on(100, 0)}


def test_presence():
    events = [("a", on(day), "view", "page") for day in (-40, -2, 0, 0, 1, 9, 18)] + [("b", on(4), "course_view")]
    objects = [{"object": name, "module": "page"} for name in ("page", "unreleased")]
    events += [("d", on(day), "course_view") for day in range(21)]  # so that no day is a break
    found = make_course(students="abcd", events=events, objects=objects, info=DATES, as_of=end_of(20)).risk_features[:3]
    expected = {
        "active_days": [5, 1, 0],
        "active_weeks": [3, 1, 0],
        "active_day_share": [4 / 21, 1 / 21, 0],
        "days_absent": [2, 16, 20],
        "longest_absence": [8, 16, 20],
        "early_days": [1, 0, 0],
        "first_seen": [-2, 4, 21],
        "recent_days": [2, 0, 0],
        "activity_trend": [-1, -1, 0],
        "total_clicks": [6, 1, 0],
        "material_opened": [100, 0, 0],
    }
    for name, values in expected.items():
        assert found[name].tolist() == pytest.approx(values, abs=1e-4), name
    assert found[["forum_days", "work_missed", "mean_mark"]].isna().all(axis=None)


def with_break(tables, first, days):
    """Everything from that day on happens so many days later."""
    times = {"events": "time", "submissions": "time", "marks": "time", "objects": "due", "courses": "end"}
    later = {name: tables[name][column] for name, column in times.items()}
    return tables | {
        name: tables[name].assign(**{times[name]: time + (time >= on(first, 0)) * days * 86_400})
        for name, time in later.items()
    }


def features_on(folder, tables, day):
    return OneCourse(site(folder, tables).store(), "c", end_of(day)).risk_features


@pytest.mark.parametrize(("day", "day_with_break"), [(19, 30), (30, 44)])
def test_a_holiday_is_not_absence(tmp_path, day, day_with_break):
    usual, found = (
        features_on(tmp_path, cohort("c"), day),
        features_on(tmp_path, with_break(cohort("c"), 20, 14), day_with_break),
    )
    # The first two quiet days could be a weekend, and still count.
    for name, tolerance in {
        "teaching_days_absent": 2,
        "longest_absence": 2,
        "recent_days": 2,
        "recent_attendance": 0.1,
    }.items():
        assert found[name].tolist() == pytest.approx(usual[name].tolist(), abs=tolerance), name
    assert found["days_absent"].min() >= (11 if day == 19 else 0)


@pytest.mark.parametrize(("weight", "share"), [(0, 0.8), (0, 1), (5, 0.15)])
def test_a_tick_box_or_work_that_most_skip_moves_nobody_far(tmp_path, weight, share):
    tables = cohort("c", size=200)
    tables["objects"]["weight"] = np.where(tables["objects"]["module"] == "assign", 25.0, np.nan)
    usual, who = features_on(tmp_path, tables, 9), tables["enrolments"].sample(frac=share, random_state=0)["learner"]
    done = pd.DataFrame({"course": "c", "object": "box", "learner": who, "time": on(3)})
    box = pd.DataFrame([{"course": "c", "object": "box", "module": "assign", "due": on(5), "weight": weight}])
    for name, rows in {
        "objects": box,
        "submissions": done.assign(status="submitted"),
        "marks": done.assign(score=1.0),
    }.items():
        tables[name] = pd.concat([tables[name], rows])
    found = features_on(tmp_path, tables, 9)
    for name in ("work_behind", "mark_standing", "earned_standing", "marks_margin", "marks_setbacks"):
        assert found[name].tolist() == pytest.approx(usual[name].tolist(), abs=0.1), name


def test_days_are_local():
    events = [("a", on(3, 22), "course_view"), ("a", on(3, 23), "course_view")]
    days = [
        make_course(events=events, info=DATES | {"timezone": zone}, as_of=on(9)).risk_features["active_days"].item()
        for zone in ("UTC", "Europe/Madrid")
    ]
    assert days == [1, 2]


def test_a_late_joiner_is_absent_only_since_joining():
    enrolments = [{"learner": "a", "role": "student", "start": on(17)}]
    assert make_course(enrolments=enrolments, info=DATES, as_of=on(20)).risk_features["days_absent"].item() == 3


def test_work_and_marks():
    objects = [
        {"object": "essay", "module": "assign", "due": on(5), "weight": 1},
        {"object": "report", "module": "assign", "due": on(15), "weight": 3},
        {"object": "offline", "module": "assign", "due": on(6), "weight": 0},
        {"object": "exam", "module": "assign", "due": on(90), "weight": 4},
    ]
    submissions = [
        {"object": "essay", "learner": "a", "status": "submitted", "time": on(4)},
        {"object": "report", "learner": "a", "status": "submitted", "time": on(14)},
        {"object": "essay", "learner": "b", "status": "submitted", "time": on(7)},
        {"object": "report", "learner": "b", "status": "draft", "time": on(14)},
    ]
    marks = [
        {"object": "essay", "learner": "a", "time": on(8), "score": 0.2},
        {"object": "essay", "learner": "a", "time": on(9), "score": 0.4},
        {"object": "report", "learner": "a", "time": on(18), "score": 0.8},
        {"object": "essay", "learner": "b", "time": on(8), "score": 0.6},
        {"object": "essay", "learner": "b", "time": on(25), "score": 1.0},
    ]
    tables = {"objects": objects, "submissions": submissions, "marks": marks}
    tables["access"] = [{"object": "report", "learner": "c", "due": on(30)}]
    found = make_course(students="abc", info=DATES, as_of=on(20), **tables).risk_features
    expected = {
        "work_missed": [0, 1, 1],
        "work_late": [0, 1, 0],
        "work_in_draft": [0, 1, 0],
        "days_overdue": [0, 5, 15],
        "marks_failed": [1, 0, np.nan],
        "mean_mark": [70, 60, np.nan],
        "marks_earned": [70, 15, 0],
        "marks_lost": [15, 42.5, 12.5],
    }
    for name, values in expected.items():
        assert found[name].tolist() == pytest.approx(values, abs=0.3, nan_ok=True), name


@pytest.mark.parametrize("work_rows_at_once", [1, 10**6])
def test_one_pass_equals_going_back_in_time(tmp_path, monkeypatch, work_rows_at_once):
    monkeypatch.setattr(catalogue, "_WORK_ROWS_AT_ONCE", work_rows_at_once)
    tables = cohort("c", size=25)
    tables["enrolments"]["end"] = [on(15), on(30), *[np.nan] * 23]
    course = OneCourse(site(tmp_path, tables).store(), "c", end_of(50))
    days = [0, 9, 20, 41]
    calendar = course.courses.calendar
    snapshots = calendar.snapshots(pd.DataFrame({"course": 0, "day": days}))
    for day, at_once in features_at(course.courses, snapshots).groupby(snapshots["day"]):
        pd.testing.assert_frame_equal(course.by_learner(at_once), course.at(end_of(day)).risk_features)


@pytest.mark.parametrize("info", [{}, DATES, {"start": on(50)}, {"start": 0.0}, {"start": on(3), "end": on(1)}])
@pytest.mark.parametrize("students", ["", "a"])
def test_bare_courses_have_features(info, students):
    found = make_course(students=students, info=info, as_of=on(10)).risk_features
    assert found["active_days"].tolist() == [0] * len(students)


def test_a_lifted_deadline_is_neither_missed_nor_met_early():
    work = [{"object": "essay", "learner": "a", "status": "submitted", "time": on(9)}]
    lifted = [{"object": "essay", "learner": learner, "due": np.inf} for learner in "ab"]
    objects = [{"object": "essay", "module": "assign", "due": on(5)}]
    found = make_course(
        students="ab", info=DATES, as_of=on(20), objects=objects, submissions=work, access=lifted
    ).risk_features
    assert not found[["work_missed", "work_late", "work_ahead", "days_overdue"]].any(axis=None)
    assert found["work_lead_days"].isna().all()


@pytest.mark.parametrize(("day", "behind"), [(12, 0), (30, 0.64)])
def test_offline_work_is_never_missed_and_leaves_nobody_behind_while_it_is_being_marked(day, behind):
    marks = [
        {"object": "exam", "learner": learner, "time": on(10), "score": score}
        for learner, score in {"a": 0.9, "b": 0.5, "c": 0.7, "d": 0}.items()
    ]
    objects = [{"object": "exam", "module": "grade_item"}]
    found = make_course(students="abcde", info=DATES, as_of=on(day), objects=objects, marks=marks).risk_features
    assert found["work_missed"].isna().all() and found["work_behind"].tolist() == pytest.approx([0, 0, 0, 0, behind])


def test_last_years_students_count_only_from_their_return():
    events = [(learner, on(day), "course_view") for learner in "abd" for day in (-300, -290, -280)]
    events += [("c", on(-60), "course_view"), ("b", on(10), "course_view")]
    enrolments = [{"learner": learner, "start": on(-5) if learner == "d" else on(-310)} for learner in "abcd"]
    course = make_course(enrolments=enrolments, events=events, info=DATES, as_of=on(20))
    snapshots = course.courses.calendar.snapshots(pd.DataFrame({"course": 0, "day": [9, 10]}))
    assert snapshots.groupby("day")["enrolled"].agg(list).tolist() == [
        [False, False, True, True],
        [False, True, True, True],
    ]
