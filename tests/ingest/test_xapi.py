import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files import text_columns
from studylens.ingest.files.reader import ALREADY_READ
from support.reading import read, read_files, write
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
    assert [(tally.read, tally.kept) for tally in reading.batch.tallies] == [(619, 264), (97, 0)]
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


def on_site(seconds, site, name="42"):
    return statement(seconds, "viewed", PAGE, actor={"account": {"homePage": site, "name": name}})


def test_an_account_keeps_its_id_whichever_sites_a_run_reads(tmp_path):
    lms = [on_site(0, "https://lms.example"), on_site(5, "http://LMS.example/"), on_site(9, "https://lms.example", "7")]
    video = [on_site(0, "https://video.example")]
    both = read_statements(tmp_path, video + lms)
    expected = ["42", "42@video.example", "42", "7"]
    assert both.events["learner"].tolist() == expected and "42@video.example" in both.notes
    later = read_files(tmp_path, {"s.json": json.dumps([on_site(99, "https://video.example")])}, after=both)
    assert later.events["learner"].tolist() == [*expected, "42@video.example"]


def from_moodle(seconds, name, verb="viewed", site=SITE, user="5", **context):
    course = {"id": f"{site}/course/view.php?id=7", "definition": COURSE["definition"]}
    context["extensions"] = {"http://lrs.learninglocker.net/define/extensions/info": {"event_name": name}}
    return statement(seconds, verb, course, actor={"account": {"homePage": site, "name": user}}, context=context)


def test_two_moodles_share_no_course(tmp_path):
    views = [
        from_moodle(n, r"\core\event\course_viewed", site=f"https://{name}.example") for n, name in enumerate("ab")
    ]
    rows = read_statements(tmp_path, views).events[["course", "learner"]].to_numpy().tolist()
    assert rows == [["7", "5"], ["7@b.example", "5@b.example"]]


def test_what_a_teacher_did_in_moodle_is_not_the_students(tmp_path):
    teacher, review = {"account": {"homePage": SITE, "name": "2"}}, r"\mod_quiz\event\attempt_reviewed"
    reading = read_statements(
        tmp_path,
        [
            from_moodle(0, r"\core\event\user_enrolment_created", "enrolled_onto_learning_plan", user="3"),
            from_moodle(1, r"\core\event\user_enrolment_created", "enrolled", user="6", instructor=teacher),
            from_moodle(100, review, "receive", instructor=teacher),
            from_moodle(200, review, "receive", instructor={"account": {"homePage": SITE, "name": "5"}}),
        ],
    )
    assert reading.clicks == [("5", "quiz_review", None)] and list(reading.course().students.index) == ["5", "6"]


def test_open_edx_statements_count_as_its_log_does(tmp_path):
    def block(kind, name, more=""):
        return activity(f"xblock/block-v1:Uni+Stats+2026+type@{name}+block@b{more}", kind)

    def forum(path):
        return activity(f"api/discussion/v1/{path}", "discussion")

    def placed(**more):
        return {"contextActivities": {"parent": [COURSE], "grouping": more.pop("grouping", [])}} | more

    problem, video, half = block("cmi.interaction", "problem"), block("video", "video"), {"score": {"scaled": 0.5}}
    onward = placed(extensions={"http://id.tincanapi.com/extension/ending-point": "next unit"})
    reading = read_statements(
        tmp_path,
        [
            statement(0, "navigated", block("resource", "sequential"), context=onward),
            statement(10, "attempted", problem),
            statement(10.1, "attempted", block("question", "problem"), result=half),
            statement(10.2, "evaluated", problem, result=half),
            statement(10.2, "evaluated", block("cmi.interaction", "problem", "_2_1"), parents=[problem]),
            statement(10.3, "progressed", block("resource", "problem"), result={"completion": True}),
            statement(10.4, "earned", block("resource", "sequential"), result=half),
            statement(20, "asked", block("supplemental-info", "problem", "/hint/1")),
            statement(30, "played", video, result=at(time=0)),
            statement(40, "interacted", video, result=at(speed_to="0.5x", time=10)),
            statement(80, "paused", video, result=at(time=30)),
            statement(100, "posted", forum("threads/t")),
            statement(110, "viewed", forum("comments/t"), "ben"),
            statement(120, "posted", forum("comments/c"), "ben", context=placed(grouping=[forum("threads/t")])),
            statement(130, "posted", forum("comments/d"), "ben", context=placed(grouping=[forum("threads/t")])),
            statement(140, "deleted", forum("comments/d"), "ben"),
        ],
    )
    assert [click[1] for click in reading.clicks] == [
        *(
            "next",
            "quiz_submit",
            "page_view",
            "video_play",
            "thread_start",
            "thread_read",
            "reply",
            "reply",
            "post_delete",
        )
    ]
    features = reading.features().loc["ana@example.org"]
    assert features[["video_stay", "forum_replies_received", "forum_reads_received"]].tolist() == [50, 1, 1]
    assert (reading.table("marks")["object"].tolist(), len(reading.table("completions"))) == ([problem["id"]], 1)


def test_event_ids_are_those_of_earlier_releases(tmp_path):
    statements = [statement(0.25, "viewed", PAGE, "o'neil"), on_site(1, SITE), statement(2, "viewed", PAGE, id="A")]
    assert read_statements(tmp_path, statements).events["id"].tolist() == [
        8724407714074924955,
        8858162008500581737,
        5736775579407629410,
    ]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda rows: rows,
        lambda rows: [rows[:9], [], rows[9:]],
        lambda rows: {"n": 1, "statements": rows, "more": "/x?a=]", "paging": {"to": [1, 2]}},
        lambda rows: {"took": 1, "hits": {"hits": [{"_source": row} for row in rows]}},
    ],
    ids=["list", "nested", "result", "elasticsearch"],
)
def test_a_long_document_is_read_in_pieces(tmp_path, monkeypatch, wrap, indent):
    monkeypatch.setattr(text_columns, "BLOCK", 700)
    rows = [
        statement(n, "viewed", PAGE, result={"response": '\\"]},' * n + "\\é\ud83d"[: 1 + n % 3]}) for n in range(20)
    ]
    reading = read_files(tmp_path, {"s.json": json.dumps(wrap(rows), indent=indent)})
    assert reading.tally.read == reading.tally.kept == 20


def test_a_list_on_one_of_several_lines_is_read_whole(tmp_path):
    rows = [statement(n, "viewed", PAGE) for n in range(3)]
    rows[0]["context"]["contextActivities"]["parent"] = "[1"
    tally = read_files(tmp_path, {"s.json": f"// saved on Monday\n{json.dumps(rows)}\n"}).tally
    assert (tally.kept, tally.left_out) == (3, {"not valid JSON": 1})


NOON = 1_767_268_800
MONGO_DATES = ("2026-01-01T13:00:00.000+0100", NOON * 1000, {"$numberLong": f"{NOON}000"})


@pytest.mark.parametrize(
    "time",
    ["2026-01-01T12:00:00Z", *({"$date": date} for date in MONGO_DATES)],
)
@pytest.mark.parametrize(
    "place",
    [
        lambda row, time: row | {"timestamp": time},
        lambda row, time: {"_id": {"$oid": "5f"}, "statement": row, "stored": time},
        lambda row, time: {"statement": row | {"stored": "2026-02-01T00:00:00Z"}, "timestamp": time},
        lambda row, time: {"statement": row | {"timestamp": time}, "timestamp": "2026-02-01T00:00:00Z"},
        lambda row, time: {"edges": [{"cursor": "a", "node": {"statement": row, "timestamp": time}}]},
        lambda row, time: {"_source": {"@timestamp": time, "statement": row}},
    ],
)
def test_a_time_may_be_the_wrappers_or_mongos(tmp_path, place, time):
    row = place(statement(0, "viewed", PAGE, timestamp=None), time)
    assert read_files(tmp_path, {"s.json": json.dumps(row) + "\n"}).events["time"].tolist() == [NOON]


def in_runs(tmp_path, *runs):
    reading = None
    for statements in runs:
        reading = read(tmp_path, write(tmp_path, {"s.json": json.dumps(statements)}), after=reading)
    return reading


def voiding(id):
    return statement(900, "voided", {"objectType": "StatementRef", "id": id}, "teacher")


STANDING = [statement(0, "viewed", PAGE, id="a"), statement(100, "viewed", COURSE, id="b")]
MISTAKES = [
    statement(30, "completed", QUIZ, id="c", result={"score": {"scaled": 0.1}}),
    statement(40, "scored", activity("essay", "assignment"), id="d", result={"score": {"scaled": 0.2}}),
    statement(50, "completed", VIDEO, id="e"),
    statement(60, "posted", THREAD, id="f"),
]
VOIDS = [voiding(id) for id in "CDEF"]


@pytest.mark.parametrize(
    "runs",
    [
        (STANDING + MISTAKES, VOIDS),
        (STANDING[:1] + MISTAKES, VOIDS + STANDING[1:]),
        (STANDING + VOIDS, MISTAKES),
        (STANDING + MISTAKES, VOIDS, STANDING + MISTAKES),
        (STANDING + MISTAKES, [{"statement": row, "voided": True} for row in MISTAKES]),
    ],
)
def test_a_statement_is_voided_whichever_run_reads_it(tmp_path, runs):
    reading = in_runs(tmp_path, *runs)
    assert [action for _, action, _ in reading.clicks] == ["view", "course_view"]
    assert reading.features()["content_stay"].tolist() == [100]
    assert [len(reading.table(name)) for name in ("marks", "completions", "posts")] == [0, 0, 0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_reply_finds_its_thread_whichever_run_reads_it(tmp_path, order):
    first = [statement(0, "viewed", COURSE), statement(10, "posted", THREAD)]
    second = [statement(50, "replied", activity("t1/r", "forum-reply"), "ben", [THREAD])]
    features = in_runs(tmp_path, *[first, second][::order]).features()
    assert features["forum_replies_received"].tolist() == [1, 0]
    assert features.equals(in_runs(tmp_path, first + second).features())


def test_a_post_of_an_earlier_run_can_be_deleted_for_good(tmp_path):
    reply = activity("t1/r", "forum-reply")
    posts = [statement(10, "posted", THREAD), statement(50, "replied", reply, "ben", [THREAD])]
    reading = in_runs(tmp_path, posts, [statement(90, "deleted", reply, "ben", [THREAD])], posts)
    assert reading.features()["forum_replies_written"].tolist() == [0, 0]
