"""The recorded Moodle, against the script that its people followed."""

import json

import pandas as pd
import pytest

from studylens.ingest.sources.moodle.database import responses
from studylens.ingest.tables import TABLES
from support.courses import OneCourse
from support.mirror import END_OF_SCRIPT, execute, mirror
from support.servers import MariaDB


@pytest.fixture(scope="module")
def truth(test_data):
    return json.loads((test_data / "moodle-site/truth.json").read_text())


@pytest.fixture(scope="module")
def read(load_recorded_site, tmp_path_factory):
    return mirror(load_recorded_site("sqlite"), tmp_path_factory.mktemp("store"))


@pytest.fixture
def changed(load_recorded_site, tmp_path):
    """Course 2 or 3 of a copy of the site, after some SQL."""

    def change(course, *statements, as_of=END_OF_SCRIPT, **options):
        url = load_recorded_site("sqlite")
        execute(url, *statements)
        return OneCourse(mirror(url, tmp_path, **options)[0], course, as_of)

    return change


def test_features_equal_the_expected_ones(recorded_site, test_data, tmp_path, read):
    store, _ = mirror(recorded_site, tmp_path)
    expected = pd.read_csv(test_data / "moodle-site/expected_features.csv", dtype={"course": "str", "learner": "str"})
    expected = expected.set_index(["course", "learner"]).astype(float).sort_index()
    courses = [OneCourse(store, course, END_OF_SCRIPT) for course in store.course_ids()]
    found = pd.concat(
        {c.id: c.features.join(c.outcomes).loc[c.active] for c in courses},
        names=["course"],
    )
    pd.testing.assert_frame_equal(found[expected.columns].sort_index(), expected)
    for table in TABLES:
        pd.testing.assert_frame_equal(store.frame(table), read[0].frame(table), obj=table)


def test_every_log_row_is_accounted_for(read):
    tally = read[1]
    assert tally.read == 1908
    assert tally.left_out['made under "log in as"'] == 12
    assert tally.left_out["anonymous"] == 6
    assert {"by nobody or the system", "by the guest account", "a redirect or repeat of one click"} < set(
        tally.left_out
    )


def test_each_scripted_action_is_one_event(read, test_data):
    actions = pd.read_csv(test_data / "moodle-site/action_log_rows.csv").dropna(subset="log_ids")
    actions = actions[actions["action"] != "extension"]  # a teacher's, and two pages long
    kept = set(read[0].frame("events")["id"])
    counts = [len(kept.intersection(map(int, ids.split()))) for ids in actions["log_ids"]]
    assert actions[pd.Series(counts, index=actions.index) > 1].empty


def test_openings_and_their_order(read, truth):
    for course_id, scripted in truth["courses"].items():
        course = OneCourse(read[0], course_id, END_OF_SCRIPT)
        anonymous = {module for module, facts in scripted["modules"].items() if facts["module"] == "feedback"}
        views = course.events[course.events["action"] == "view"]
        for learner in course.students.index:
            wanted = [str(module) for module in scripted["users"][learner]["view_sequence"]]
            found = views.loc[views["learner"] == learner, "object"].tolist()
            assert found == [module for module in wanted if module not in anonymous], (course_id, learner)


def test_course_order_splices_in_subsections(read, truth):
    modules = truth["courses"]["2"]["modules"]
    shown = [
        key
        for key, m in modules.items()
        if m["state"] != "deleted" and m["module"] not in ("label", "subsection", "qbank")
    ]
    objects = OneCourse(read[0], "2", END_OF_SCRIPT).objects
    assert objects.dropna(subset="position").index.tolist() == shown
    assert objects.loc["14", "section"] == objects.loc["12", "section"]
    assert objects.index[~objects["available"]].tolist() == ["25", "17"]


def test_kinds(read):
    kinds = OneCourse(read[0], "2", END_OF_SCRIPT).objects["kinds"]
    assert kinds["8"] == kinds["10"] == {"video", "content"}
    assert kinds["17"] == {"content"}  # deleted, so only the log knows that it was a page
    assert [kinds[key] for key in ("29", "14", "18", "27")] == [{"outline"}, {"example"}, {"selfass"}, {"quiz"}]


def test_stays(read, truth):
    events = OneCourse(read[0], "2", END_OF_SCRIPT).events
    stays = {
        name: events.loc[(events["learner"] == str(case["userid"])) & (events["time"] == case["start"]), "stay"].item()
        for name, case in truth["cases"].items()
        if "courseid" in case
    }
    assert stays["gap_of_10_minutes"] == 600
    assert stays["clock_goes_back_between_clicks"] == 900
    assert pd.isna(stays["overnight_gap_without_new_login"])


def test_students_who_went(read):
    store = read[0]
    students = OneCourse(store, "2", END_OF_SCRIPT).students
    assert students.loc[~students["active"], "status"].to_dict() == {"12": "suspended", "13": "left"}
    assert {"12", "13"} < set(OneCourse(store, "2", 1790900000).active)
    assert "22" in OneCourse(store, "3", 1796000000).active and "22" not in OneCourse(store, "3", END_OF_SCRIPT).active
    for table in ("enrolments", "events", "marks", "posts", "responses", "messages"):
        assert "14" not in set(store.frame(table)["learner"]), "the deleted user"


def test_a_mark_counts_from_when_it_was_given(read):
    def marks(as_of):
        return OneCourse(read[0], "2", as_of).marks.set_index(["learner", "object"])["score"]

    assert ("13", "27") not in marks(1789977954).index
    assert marks(1789977955)["13", "27"] == 0.5
    assert marks(END_OF_SCRIPT)["16", "27"] == 0.75
    assert OneCourse(read[0], "2", END_OF_SCRIPT).objects["weight"].dropna().to_dict() == {
        "26": 0.3,
        "27": 0.4,
        "28": 0.3,
    }


def test_marks_without_history(changed, read):
    marks = changed("2", "DELETE FROM mdl_grade_grades_history").marks.set_index(["learner", "object"])["score"]
    assert (
        marks.to_dict()
        == OneCourse(read[0], "2", END_OF_SCRIPT).marks.set_index(["learner", "object"])["score"].to_dict()
    )


def test_hidden_marks_are_not_read(changed):
    course = changed(
        "2",
        "UPDATE mdl_grade_items SET hidden = 1 WHERE id = 4",
        "UPDATE mdl_grade_grades SET hidden = 1 WHERE userid = 5",
    )
    assert set(course.marks["object"]) == {"26", "28"}
    assert "5" not in set(course.marks["learner"])
    answers = course.named(course.courses.known("responses"))
    assert answers.loc[answers["object"] == "27", "score"].isna().all()


def test_a_course_with_no_pass_mark_uses_a_share_of_the_maximum(changed):
    passed = changed("2", "UPDATE mdl_grade_items SET gradepass = 0", pass_share=0.6).outcomes["passed"]
    assert passed.index[passed == 1].tolist() == ["5", "6", "8"]


def test_a_total_of_zero_out_of_zero_is_no_grade(changed):
    ended = "UPDATE mdl_course SET enddate = 1797600000 WHERE id = 3", "UPDATE mdl_assign SET duedate = 1797500000"
    # Nobody has handed this one in, and results would wait for it as for an exam on paper.
    dropped = "UPDATE mdl_course_modules SET visible = 0 WHERE id = 58"
    outcomes = changed("3", *ended, dropped, "UPDATE mdl_quiz SET timeclose = 1797500000").outcomes
    shares = (outcomes["grade"] / outcomes["grade_max"]).dropna()
    assert shares.round(2).to_dict() == {"5": 0.9, "23": 0.8, "24": 0.37}


def test_looking_up_quiz_steps_equals_reading_them_all(recorded_site, read, tmp_path, monkeypatch):
    monkeypatch.setattr(responses, "WORTH_A_SCAN", 2)
    found = mirror(recorded_site, tmp_path)[0].arrow("responses")
    assert len(found) and found.equals(read[0].arrow("responses"))


def test_overrides_move_a_deadline(changed):
    course = changed(
        "2",
        "INSERT INTO mdl_assign_overrides (id, assignid, groupid, sortorder, duedate) VALUES (1, 1, 1, 1, 1800000000)",
        "INSERT INTO mdl_assign_overrides (id, assignid, userid, duedate) VALUES (2, 1, 5, 1900000000)",
    )
    due = course.work.query("object == '26'").set_index("learner")["due"]
    assert due[["5", "6", "17", "9"]].tolist() == [1900000000, 1800000000, 1793401140, 1792969140]


def test_private_messages_count_only_when_the_site_opts_in(changed, read):
    assert OneCourse(read[0], "2", END_OF_SCRIPT).features["messages_sent"].sum() == 1
    assert changed("2", private_messages=True).features.loc["7", "messages_sent"] == 4


def logged(name, time, **columns):
    row = {"id": 9000, "eventname": f"\\core\\event\\{name}", "timecreated": time, "crud": "d", "edulevel": 0}
    row |= {"contextid": 33, "contextlevel": 50, "contextinstanceid": 2, "courseid": 2, "userid": 3, **columns}
    values = ", ".join(f"'{value}'" for value in row.values())
    return f"INSERT INTO mdl_logstore_standard_log ({', '.join(row)}) VALUES ({values})"


def test_a_reset_that_deletes_the_work_starts_a_new_term(changed):
    wiped = "DELETE FROM mdl_assign_submission", "DELETE FROM mdl_quiz_attempts"
    course = changed("2", logged("course_reset_ended", 1797000000), *wiped)
    assert course.events.empty and course.courses.known("posts").empty and course.marks.empty
    assert "13" not in course.students.index
    earlier = course.at(1796000000)
    assert len(earlier.events) > 300 and earlier.outcomes["passed"].isna().all()


def test_losing_the_role_is_leaving(changed):
    course = changed(
        "2",
        "DELETE FROM mdl_role_assignments WHERE userid = 10",
        logged("role_unassigned", 1792000000, relateduserid=10, objectid=5),
    )
    assert course.students.loc["10", ["status", "end"]].tolist() == ["left", 1792000000]


def test_a_lifted_deadline_gives_no_lead_time(changed):
    course = changed("2", "INSERT INTO mdl_assign_overrides (id, assignid, userid, duedate) VALUES (1, 1, 10, 0)")
    assert pd.isna(course.features.loc["10", "homework_lead_seconds"])


def test_a_finished_course_whose_log_is_gone_has_unknown_features(changed):
    course = changed("2", "DELETE FROM mdl_logstore_standard_log WHERE courseid = 2")
    assert course.features.isna().all().all()


def test_names_survive_a_server_that_ignores_the_clients_character_set(test_data, tmp_path):
    with MariaDB("--init-connect=SET NAMES latin1") as server:
        url = server.new_database(test_data / "moodle-site/moodle51.mariadb.sql.gz")
        execute(
            url,
            "UPDATE mdl_user SET firstname = 'Zoë', lastname = '李'",
            "CREATE USER reader@'127.0.0.1'",
            "GRANT SELECT ON *.* TO reader@'127.0.0.1'",
        )
        store, _ = mirror(url.replace("root@", "reader@"), tmp_path)
    assert set(store.frame("enrolments")["name"].dropna()) == {"Zoë 李"}


@pytest.mark.parametrize(("state", "counts"), [("finished", True), ("submitted", True), ("abandoned", False)])
def test_a_quiz_is_handed_in_with_no_mark_and_no_log_row(load_recorded_site, tmp_path_factory, state, counts):
    def hand_ins(*statements):
        execute(url := load_recorded_site("sqlite"), *statements)
        course = OneCourse(mirror(url, tmp_path_factory.mktemp("store"))[0], "2", END_OF_SCRIPT)
        return course.work["handed_in"].count()

    unlogged = "DELETE FROM mdl_logstore_standard_log WHERE component = 'mod_quiz'"
    logged = hand_ins("DELETE FROM mdl_quiz_attempts")
    neither = hand_ins("DELETE FROM mdl_quiz_attempts", unlogged)
    assert neither < logged
    ended = f"UPDATE mdl_quiz_attempts SET state = '{state}', sumgrades = 0 WHERE state = 'finished'"
    assert hand_ins(unlogged, ended) == (logged if counts else neither)
