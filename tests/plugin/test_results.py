import pytest
from sqlalchemy import event

from studylens.plugin.results import publication
from studylens.plugin.results.database import Results
from support.result_frames import DAY, night, publish
from support.steps import publish_frames


@pytest.fixture
def results(tmp_path):
    return Results.workspace(tmp_path / "results.sqlite")


def column(results, table, key, course=None):
    return [row[key] for row in results.rows(table, course)]


def test_rows_come_back_as_given_with_unknowns_as_null(results):
    publish(results, DAY)
    learner = results.rows("learner", "2", "7")[0]
    assert (learner["learner"], learner["events"], learner["lastseen"], learner["weekly"]) == ("7", 4, None, [1, 3])
    assert learner["features"] is None
    assert results.rows("style")[0]["evidence"] == [{"key": "it's\t100%\\", "value": 2, "typical": None}]
    material = results.frame("object", "2").iloc[0]
    assert (material["object"], material["kinds"], material["global"]) == ("5", ["content", "video"], 0.25)
    assert results.frame("suggestion").columns.tolist() == ["course", "learner", "rank", "object", "reason", "details"]


def test_a_course_left_out_keeps_its_rows_until_it_no_longer_exists(results):
    publish(results, DAY, courses=("2", "3"))
    publish(results, 2 * DAY, score=5)
    assert column(results, "style", "score") == [5, 5, 3, 3]
    assert column(results, "model", "details") == [{"have": 2 * DAY}]
    publish(results, 3 * DAY, existing=["2"])
    assert not any(results.rows(name, "3") for name, table in results.tables.items() if "course" in table.c)


def test_history_keeps_one_row_a_day_and_styles_only_when_they_change(results):
    for day, score in [(1, 3), (2, 3), (3, 4), (3, 5)]:
        publish(results, day * DAY, learners=["7"], score=score)
    assert column(results, "riskday", "score") == [0.3, 0.3, 0.5]
    assert [(row["day"], row["score"]) for row in results.rows("styleday")] == [(DAY, 3), (3 * DAY, 5)]


def test_history_outlasts_an_enrolment_but_not_a_term(results):
    publish(results, DAY)
    publish(results, 2 * DAY, learners=["7"])
    assert column(results, "riskday", "learner") == ["7", "8", "7"]
    for day in (3, 4):
        publish(results, day * DAY, learners=["7"], reset=3 * DAY + 60)
    assert column(results, "riskday", "day") == [3 * DAY, 4 * DAY]
    assert column(results, "styleday", "day") == [3 * DAY]


def test_a_failure_in_mid_course_leaves_its_old_rows(results, monkeypatch):
    publish(results, DAY)
    insert = publication.insert

    def failing(connection, table, rows):
        if table.name.endswith("riskday"):
            raise OSError("disk full")
        insert(connection, table, rows)

    monkeypatch.setattr(publication, "insert", failing)
    with pytest.raises(OSError):
        publish(results, DAY, score=9)
    assert column(results, "style", "score") == [3, 3]
    assert column(results, "riskday", "score") == [0.3, 0.3]


def test_unchanged_rows_are_not_written_again(results):
    publish(results, DAY)
    frames, statements = night(2 * DAY), []
    frames["risk"]["score"] = 0.9
    event.listen(results.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    publish_frames(results, frames, 2 * DAY, ["2"])
    assert not [statement for statement in statements if "studylens_style " in statement]
    assert column(results, "risk", "score") == [0.9, 0.9]


def test_erasing_in_one_course_or_all(results):
    publish(results, DAY, courses=("2", "3"))
    assert results.erase("7", "2") == 6
    assert column(results, "riskday", "learner") == ["8", "7", "8"]
    results.erase("8")
    assert column(results, "style", "learner") == ["7"]
    publish(results, DAY, courses=("2", "3"))
    assert len(results.rows("style")) == 4


def test_a_killed_run_is_marked_failed_by_the_next(results):
    killed, finished = results.start_run(100), results.start_run(None)
    results.finish_run(finished, "partial", "Física 🧪", {"failed": {"3": "why"}}, as_of=200)
    runs = results.rows("run")
    assert [(run["id"], run["status"], run["asof"]) for run in runs] == [
        (killed, "failed", 100),
        (finished, "partial", 200),
    ]
    assert (runs[1]["message"], runs[1]["summary"]) == ("Física 🧪", {"failed": {"3": "why"}})


def test_a_look_at_the_past_does_not_hide_a_later_change_of_style(results):
    for day, score in [(10, 3), (20, 5), (10, 3), (12, 3), (30, 3)]:
        publish(results, day * DAY, learners=["7"], score=score)
    assert sorted((row["day"] // DAY, row["score"]) for row in results.rows("styleday")) == [(10, 3), (20, 5), (30, 3)]
