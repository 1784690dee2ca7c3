"""Real sites' downloads, and the recorded Moodle's against its database."""

import io
import tarfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.tables import Shows
from support.courses import OneCourse
from support.downloads import reader
from support.mirror import END_OF_SCRIPT, mirror

COURSES = {"2": "finished", "3": "running"}
RECORDED = {"timezone": "Europe/Madrid", "pass_mark": 50}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return reader(tmp_path_factory.mktemp("read"))


@pytest.fixture(scope="module")
def exports(test_data):
    return test_data / "moodle-site/exports"


@pytest.fixture(scope="module")
def expected(test_data):
    rows = pd.read_csv(test_data / "moodle-site/expected_features.csv", dtype={"course": "str", "learner": "str"})
    return rows.set_index(["course", "learner"]).astype(float).sort_index()


@pytest.fixture(scope="module")
def database(load_recorded_site, tmp_path_factory):
    return mirror(load_recorded_site("sqlite"), tmp_path_factory.mktemp("store"))[0]


def features(store, course):
    course = OneCourse(store, course, END_OF_SCRIPT)
    return course.features.join(course.outcomes["passed"]).loc[course.active]


@pytest.mark.parametrize("course", COURSES)
def test_four_formats_give_the_same_features_and_the_expected_ones(read, exports, expected, course):
    name = COURSES[course]
    logs = [f"{name}_logs.{kind}" for kind in ("csv", "xlsx", "ods", "json")]
    sheets = [exports / f"{name}_grades.xlsx", exports / f"{name}_participants.csv"]
    first, *others = (features(read(exports / log, *sheets, **RECORDED).store, course) for log in logs)
    for other in others:
        pd.testing.assert_frame_equal(other, first)
    # A download has neither deadlines nor who was replied to, and cannot say which Ana García has which grade.
    truth = expected.loc[course].assign(homework_lead_seconds=float("nan"), forum_replies_received=float("nan"))
    truth.loc[truth.index.isin(["8", "9"]), "passed"] = float("nan")
    pd.testing.assert_frame_equal(first[truth.columns], truth)


def test_the_site_s_log_gives_the_database_s_events(read, exports, database):
    store = read(exports / "site_logs_by_admin.csv", **RECORDED).store
    columns = ["time", "learner", "action", "object", "stay"]
    for course in COURSES:
        found, wanted = (
            OneCourse(own, course, END_OF_SCRIPT).events[columns].astype(str).reset_index(drop=True)
            for own in (store, database)
        )
        pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize("course", COURSES)
def test_a_backup_gives_what_the_database_does(read, exports, expected, database, course):
    store = read(exports / f"{COURSES[course]}_course.mbz").store
    pd.testing.assert_frame_equal(features(store, course)[expected.columns], expected.loc[course])
    for table in ("marks", "submissions", "posts", "responses", "completions", "outcomes"):
        found, wanted = (own.frame(table, course).query("learner != '1'") for own in (store, database))  # the guest
        pd.testing.assert_frame_equal(found.reset_index(drop=True), wanted.reset_index(drop=True), obj=table)
    objects = database.frame("objects", course).dropna(subset="position").reset_index(drop=True)
    pd.testing.assert_frame_equal(store.frame("objects", course), objects, check_dtype=False)
    assert set(OneCourse(store, course, END_OF_SCRIPT).objects.loc[store.frame("lom", course)["object"], "module"]) == {
        "imscp",
        "scorm",
    }


def test_every_export_at_once_counts_nothing_twice(read, exports, expected):
    found = read(exports, **RECORDED)
    everything = pd.concat({course: features(found.store, course) for course in COURSES}, names=["course"])
    pd.testing.assert_frame_equal(everything[expected.columns], expected)
    events = found.events()
    assert (
        read(exports / "running_logs.ods", exports / "finished_course.mbz", after=found, **RECORDED).events() == events
    )


def test_a_tutor_s_download_from_mexico_needs_its_own_zone_in_a_later_run(read, exports):
    first = read(exports / "finished_logs.csv", **RECORDED)
    features_before, tutor_s = features(first.store, "2"), exports / "finished_logs_by_tutor_mexico_time.csv"
    with pytest.raises(InputError, match="another time zone"):
        read(tutor_s, after=first, **RECORDED)
    later = read(tutor_s, after=first, timezone="America/Mexico_City")
    pd.testing.assert_frame_equal(features(later.store, "2"), features_before)


def test_a_pass_mark_overrides_the_one_in_a_backup(read, exports):
    outcomes = read(exports / "finished_course.mbz", pass_mark=1).course().outcomes.dropna(subset="grade")
    assert outcomes["grade"].between(1, 49).any()
    assert (outcomes["passed"] == (outcomes["grade"] >= 1)).all()


def repacked(backup, target, change):
    with tarfile.open(backup) as source, tarfile.open(target, "w") as archive:
        for member in filter(tarfile.TarInfo.isfile, source):
            if (content := change(member.name, source.extractfile(member).read())) is not None:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return target


def test_a_backup_without_logs_needs_a_download(read, exports, expected, tmp_path):
    backup = exports / "finished_course.mbz"
    bare = repacked(backup, tmp_path / "bare.mbz", lambda name, content: None if "logstores" in name else content)
    with pytest.raises(InputError, match="Include course logs"):
        read(bare)
    store = read(bare, exports / "finished_logs.csv", **RECORDED).store
    pd.testing.assert_frame_equal(features(store, "2")[expected.columns], expected.loc["2"])


def test_a_backup_without_users_still_gives_the_structure_under_the_id_in_course_toml(read, exports, tmp_path):
    personal = ("logstores.xml", "users.xml", "enrolments.xml")
    repacked(
        exports / "running_course.mbz",
        tmp_path / "bare.mbz",
        lambda name, content: None if name.endswith(personal) else content,
    )
    (tmp_path / "log.csv").symlink_to(exports / "running_logs.csv")
    (tmp_path / "course.toml").write_text('id = "DATA"')
    course = read(tmp_path, **RECORDED).course()
    assert (
        course.id,
        course.objects["position"].count(),
        len(course.students),
    ) == (
        "DATA",
        26,
        12,
    )


@settings(max_examples=5)
@given(name=st.sampled_from(["users.xml", "course/course.xml", "course/logstores.xml"]), share=st.floats(0, 0.95))
def test_a_backup_with_a_file_cut_short_is_refused(read, exports, tmp_path, name, share):
    def cut(member, content):
        return content[: int(len(content) * share)] if member == name else content

    with pytest.raises(InputError, match=f"{name}: is not well-formed"):
        read(repacked(exports / "running_course.mbz", tmp_path / "cut.mbz", cut))


def test_dublin(read, test_data):
    folder = test_data / "moodle-exports/dublin"
    with pytest.raises(InputError, match="--year"):
        read(folder)
    found = read(folder, year=2016, pass_mark=40)
    course = found.course()
    assert [tally.read for tally in found.batch.tallies] == [19_296, 113]
    assert course.outcomes["passed"].value_counts(dropna=False).to_dict() == {1: 76, 0: 37}
    assert (course.all_events["action"] == "course_view").sum() == 7085
    assert set(pd.to_datetime(course.events["time"], unit="s").dt.year) == {2016}
    assert not course.courses.shows(Shows.HAND_INS).item()
    assert course.at(course.as_of - 1).marks.empty


def test_lorraine(read, test_data):
    found = read(test_data / "moodle-exports/lorraine", pass_mark=10)
    assert [(tally.read, tally.left_out["by nobody or the system"]) for tally in found.batch.tallies] == [
        (26_574, 0),
        (140, 0),
    ]
    assert len(found.store.frame("outcomes")) == 140
    assert found.course().outcomes["passed"].value_counts().to_dict() == {0: 90, 1: 40}
    actions = found.course().all_events["action"].value_counts()
    assert (actions["course_view"], actions["submit"]) == (4977, 789)
    assert "196" not in found.course().students.index  # who downloaded the log


def test_edify(read, test_data):
    found = read(test_data / "moodle-exports/edify")
    assert [tally.read for tally in found.batch.tallies] == [2311, 2092]
    assert [len(found.course(course).students) for course in ("113", "406")] == [10, 7]
    assert {"3", "23", "1677"}.isdisjoint(found.course("406").students.index)
    assert found.events("action").count(("course_view",)) == 1659


def test_cantabria(read, test_data):
    found = read(test_data / "moodle-exports/cantabria")
    course = found.course("5010")
    assert (found.batch.tallies[0].read, len(course.students)) == (102, 11)
    assert (course.all_events["action"] == "course_view").sum() == 27
    assert course.as_of == 1577119680  # 23/12/2019 16:48
