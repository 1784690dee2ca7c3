import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files.reader import ALREADY_READ
from support.reading import read, read_files
from support.tracking import moment

SITE = "https://learn.example.org"


def activity(name, kind):
    return {"id": f"{SITE}/{name}", "definition": {"type": f"http://adlnet.gov/expapi/activities/{kind}"}}


COURSE, VIDEO, QUIZ = activity("stats", "course"), activity("v1", "video"), activity("q1", "assessment")
PAGE, THREAD = activity("p1", "lesson"), activity("t1", "discussion")


def statement(seconds, verb, target, who="ana", parents=(), **more):
    return {
        "actor": {"mbox": f"mailto:{who}@example.org"},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": target,
        "timestamp": moment(seconds),
        "context": {"contextActivities": {"parent": list(parents), "grouping": COURSE}},
    } | more


def at(**places):
    return {
        "extensions": {
            f"https://w3id.org/xapi/video/extensions/{key.replace('_', '-')}": value for key, value in places.items()
        }
    }


def read_statements(tmp_path, statements):
    return read_files(tmp_path, {"statements.json": json.dumps(statements)})


def test_any_producers_verbs_give_features(tmp_path):
    reading = read_statements(
        tmp_path,
        [
            statement(0, "experienced", COURSE),
            statement(10, "experienced", PAGE),
            statement(50, "played", VIDEO, result=at(time=0)),
            statement(70, "seeked", VIDEO, result=at(time_from=20, time_to=100)),
            statement(100, "paused", VIDEO, result=at(time=130)),
            statement(200, "attempted", QUIZ),
            statement(
                230,
                "answered",
                activity("q1/a", "cmi.interaction"),
                parents=[QUIZ],
                result={"success": True, "duration": "PT30S"},
            ),
            statement(240, "completed", QUIZ, result={"score": {"raw": 8, "max": 10}}),
            statement(300, "posted", THREAD, result={"response": "my secret words"}),
            statement(400, "viewed", THREAD, "ben"),
            statement(450, "replied", activity("t1/r", "forum-reply"), "ben", [THREAD]),
            statement(500, "submitted", activity("essay", "school-assignment")),
        ],
    )
    expected = {"navigation_overview_visit": 1, "content_visit": 1, "video_plays": 1, "video_stay": 50, "ques_text": 30}
    expected |= {
        "forum_threads_started": 1,
        "forum_replies_received": 1,
        "forum_reads_received": 1,
        "homework_submitted": 1,
    }
    features = reading.features(COURSE["id"]).loc["ana@example.org"]
    assert features[list(expected)].to_dict() == expected
    assert features[["wiki_edits", "quiz_revisions", "messages_sent"]].isna().all()
    assert reading.table("marks")["score"].tolist() == [0.8]


def test_what_is_left_out(tmp_path):
    reading = read_statements(
        tmp_path,
        [
            statement(9, "voided", {"objectType": "StatementRef", "id": "B"}),
            statement(0, "viewed", PAGE, id="a"),
            statement(0, "viewed", PAGE, id="a"),
            statement(5, "viewed", PAGE, id="b"),
            statement(6, "viewed", PAGE, actor={"objectType": "Group", "member": []}),
            statement(7, "viewed", PAGE, timestamp=None),
            {"note": "hello"},
        ],
    )
    assert (reading.tally.kept, list(reading.tally.left_out.values())) == (1, [1] * 6)


def test_statements_with_no_course_take_that_of_course_toml(tmp_path):
    files = {"s.jsonl": json.dumps(statement(0, "viewed", PAGE, context={})), "course.toml": 'id = "stats"'}
    assert read_files(tmp_path, files).store.course_ids() == ["stats"]


def test_an_empty_result_is_an_error(tmp_path):
    with pytest.raises(InputError, match="xAPI statements, but it has no rows"):
        read_statements(tmp_path, {"statements": [], "more": ""})


_FORMS = {
    "result": lambda statements: json.dumps({"more": "", "statements": statements}, indent=2),
    "lines": lambda statements: "\r\n".join(map(json.dumps, statements)),
    "records": lambda statements: "\n".join(json.dumps({"_id": 1, "statement": one}) for one in statements),
    "pages": lambda statements: "\n".join(json.dumps({"statements": [one], "more": "/next"}) for one in statements),
}


@settings(max_examples=8)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["ana", "ben"])), min_size=1, max_size=12),
    st.sampled_from(list(_FORMS)),
)
def test_every_form_holds_the_same_clicks(tmp_path_factory, views, form):
    statements = [statement(60 * minute, "viewed", PAGE, who) for minute, who in views]
    files = {"a.json": json.dumps(statements), "b.json": _FORMS[form](statements[::-1])}
    reading = read_files(tmp_path_factory.mktemp("forms"), files)
    assert len(reading.events) == reading.batch.tallies[1].left_out[ALREADY_READ] == len(views)


def test_moodles_statements(tmp_path, test_data):
    reading = read(tmp_path, test_data / "xapi")
    assert [(tally.read, tally.kept) for tally in reading.batch.tallies] == [(619, 274), (97, 0)]
    statements = json.loads((test_data / "xapi/statements-list.json").read_text())
    distinct = {one["id"]: json.dumps(one["context"]["extensions"]) + one["verb"]["id"] for one in statements}
    actions = reading.events["action"].value_counts()
    assert actions["course_view"] == 25 + 7  # 30 more are of the site's front page
    assert actions["quiz_submit"] == sum(
        "attempt_submitted" in one and one.endswith("completed") for one in distinct.values()
    )
    assert list(reading.course("8").students.index) == ["4", "5", "6", "7", "8"]
    random.Random(0).shuffle(statements)
    assert read_statements(tmp_path, statements).features("8").equals(reading.features("8"))


def test_moodles_result_object(tmp_path, test_data):
    reading = read(tmp_path, test_data / "xapi/statements-object.json")
    assert (reading.tally.read, len(reading.table("responses"))) == (97, 32)
    # All five reviews are the page that follows a submission.
    assert reading.features("7")["quiz_revisions"].tolist() == [0, 0, 0]
