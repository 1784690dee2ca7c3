"""Features on cases small enough to work out on paper."""

import math

import pytest

from studylens.ingest.features.styles.catalogue import FEATURE_NAMES
from studylens.ingest.tables import DAY
from support.courses import MOODLE_SHOWS, make_course

UNKNOWN = pytest.approx(math.nan, nan_ok=True)


def objects(**modules):
    return [
        {"object": name, "position": place, **({"module": module} if isinstance(module, str) else module)}
        for place, (name, module) in enumerate(modules.items())
    ]


def features(learner="a", **course):
    return make_course(**course).features.loc[learner]


def views(*names, learner="a"):
    return [(learner, 100 * step, "view", name) for step, name in enumerate(names)]


def test_the_catalogue_has_the_papers_48_and_the_share_right_of_eight_topics():
    assert len(set(FEATURE_NAMES)) == len(FEATURE_NAMES) == 56


def test_a_stay_runs_to_the_next_event_and_a_visits_last_click_has_none():
    found = features(
        objects=objects(page="page", book="book", forum="forum"),
        events=[
            ("a", 0, "course_view"),
            ("a", 10, "view", "page"),
            ("a", 70, "view", "book"),
            ("a", 100, "page_view", "book"),
            ("a", 300, "view", "forum"),
            ("a", 2101, "view", "page"),
            ("a", 3901, "section_view"),
        ],
    )
    assert found[["content_visit", "textbook_visit", "forum_visit", "contents_clicks"]].tolist() == [3, 1, 1, 1]
    assert found[["navigation_overview_stay", "content_stay", "forum_stay"]].tolist() == [10, 60 + 30 + 200 + 1800, 0]


def test_an_event_elsewhere_on_the_site_ends_a_stay():
    elsewhere = {"course": "", "learner": "a", "time": 25, "action": "logout"}
    events = [("a", 0, "view", "page"), elsewhere, ("b", 5, "view", "page"), ("a", 90, "course_view")]
    assert features(objects=objects(page="page"), events=events)["content_stay"] == 25


@pytest.mark.parametrize(("options", "stay"), [({}, 100), ({"as_of": 99}, 0), ({"visit_gap": 60}, 0)])
def test_a_stay_needs_the_next_event_to_be_known_and_near(options, stay):
    assert features(objects=objects(page="page"), events=views("page", "page"), **options)["content_stay"] == stay


def test_unknown_is_not_zero():
    found = features(objects=objects(page="page", hidden={"module": "wiki", "available": False}), info={"shows": []})
    assert found["content_visit"] == 0
    assert found.dropna().index.tolist() == ["content_visit"]


def test_rows_that_stand_for_many_clicks():
    clicks = [{"learner": "a", "time": day * DAY, "action": "view", "object": "page", "clicks": 4} for day in (1, 2)]
    assert features(objects=objects(page="page"), events=clicks)["content_visit"] == 8


@pytest.mark.parametrize(
    ("activity", "lom", "kinds"),
    [
        ({"module": "quiz", "graded": False}, None, {"selfass"}),
        ({"module": "quiz", "graded": True}, None, {"quiz"}),
        ({"module": "assign"}, None, {"homework", "exercise"}),
        ({"module": "url", "media": ["video"]}, None, {"video", "content"}),
        ({"module": "scorm"}, ["self assessment"], {"selfass"}),
        ({"module": "resource", "mime": "video/mp4"}, ["lecture"], {"video", "content"}),
        ({"module": "scorm", "tags": ["week 1", "examples"]}, ["index"], {"example"}),
        ({"module": "page", "tags": ["outline"], "chosen_kinds": ["intro"]}, ["index"], {"intro"}),
        ({"module": "page", "chosen_kinds": []}, None, set()),
    ],
)
def test_kinds_come_from_teacher_then_tag_then_lom_then_module(activity, lom, kinds):
    records = [{"record": "r", "object": "x", "resource_types": lom}] if lom else []
    assert make_course(objects=objects(x=activity), lom=records).objects.loc["x", "kinds"] == kinds


@pytest.mark.parametrize(
    ("path", "neighbours", "skips"),
    [("abcd", 3, 0), ("ad", 0, 1), ("abcad", 2, 0), ("dcba", 3, 0), ("acbd", 1, 1), ("aab", 1, 0), ("acac", 0, 2)],
)
def test_moves_through_the_course(path, neighbours, skips):
    course = objects(a="page", hidden={"module": "page", "available": False}, b="page", c="page", d="page")
    found = features(students="ab", objects=course, events=views(*path) + views(*"bdbd", learner="b"))
    assert (found["next_previous_clicks"], found["navigation_skip"]) == (neighbours, skips)


def test_logged_buttons_and_playback_replace_the_stand_ins():
    play = {"learner": "a", "time": 5, "action": "video_play", "object": "clip", "seconds": 42}
    found = features(
        objects=objects(clip="video", page="page"),
        events=[*views("clip", "page", "clip"), play, ("a", 900, "next")],
        info={"shows": [*MOODLE_SHOWS, "buttons", "playback"]},
    )
    assert found[["video_plays", "video_stay", "next_previous_clicks"]].tolist() == [1, 42, 1]


def event(learner, time, action, item, parent=None, on="forum"):
    return {"learner": learner, "time": time, "action": action, "object": on, "item": item, "parent": parent}


def test_posts_from_a_log_alone():
    found = features(
        students="ab",
        objects=objects(forum="forum"),
        info={"shows": ["posting", "thread_reads", "thread_ids"]},
        events=[
            event("a", 1, "thread_start", "1"),
            event("a", 2, "reply", "1", "1"),
            event("a", 3, "reply", "8", "1"),
            event("teacher", 4, "post_delete", "8"),
            event("a", 5, "thread_read", "1"),
            event("b", 6, "thread_read", "1"),
            event("teacher", 7, "thread_read", "1"),
            event("b", 8, "thread_read", "2"),
        ],
    )
    names = [
        "forum_threads_started",
        "forum_replies_written",
        "forum_post",
        "forum_thread_reads",
        "forum_reads_received",
    ]
    assert found[names].tolist() == [1, 1, 2, 1, 2]
    assert found["forum_replies_received"] == UNKNOWN


def test_wiki_saves_and_pages():
    saves = [event("a", time, "wiki_edit", page, on="wiki") for time, page in enumerate("112")]
    assert features(objects=objects(wiki="wiki"), events=saves)[["wiki_edits", "wiki_pages_edited"]].tolist() == [3, 2]


HOMEWORK = {
    "objects": objects(one={"module": "assign", "due": 1000}, two={"module": "assign", "due": 2000}, three="assign"),
    "events": [
        ("a", 300, "view", "one"),
        ("a", 400, "submit", "one"),
        ("a", 800, "submit", "one"),
        ("a", 950, "view", "one"),
    ],
    "submissions": [
        {"object": "one", "learner": "a", "status": "submitted", "time": 800},
        {"object": "two", "learner": "a", "status": "submitted", "time": 2600},
        {"object": "three", "learner": "a", "status": "draft", "time": 50},
    ],
    "access": [{"object": "two", "learner": "a", "due": 2500}],
}


@pytest.mark.parametrize(
    ("as_of", "expected"), [(5000, [2, (200 - 100) / 2, 1]), (500, [1, 600, 0]), (350, [0, UNKNOWN, 0])]
)
def test_homework_as_it_stood(as_of, expected):
    found = features(**HOMEWORK, as_of=as_of)
    assert found[["homework_submitted", "homework_lead_seconds", "homework_reviews"]].tolist() == expected


def test_reviews():
    clicks = [
        ("a", 0, "quiz_submit", "q"),
        ("a", 30, "course_view"),
        ("a", 40, "quiz_review", "q"),
        ("a", 52, "course_view"),
    ]
    found = features(objects=objects(q="quiz"), events=clicks)
    assert found[["quiz_revisions", "quiz_stay_results"]].tolist() == [1, 42]


def test_questions():
    def answer(learner, attempt, question, seconds, score, tags=(), has_image=False):
        row = {"learner": learner, "attempt": attempt, "question": question, "object": "practice", "time": 1}
        return row | {"seconds": seconds, "score": score, "tags": list(tags), "has_image": has_image}

    course = make_course(
        students="ab",
        objects=objects(practice={"module": "quiz", "graded": False}),
        responses=[
            answer("a", "1", "q1", 10, 0, ["fact"]),
            answer("a", "2", "q1", 20, 0, ["fact"]),
            answer("a", "1", "q2", 7, 1, has_image=True),
            answer("a", "1", "q3", 9999, 1, ["facts", "text"], has_image=True),
            answer("b", "3", "q1", 5, 0, ["fact"]),
            answer("b", "3", "q2", None, 0, has_image=True),
        ],
    )
    found = course.features
    assert found["ques_facts"].tolist() == found["ques_text"].tolist() == [30, 5]
    assert found["ques_graphics"].tolist() == [7, 0]
    assert found["ques_facts_correct"].tolist() == pytest.approx([1 / 3, 0])
    assert found["selfass_twice_wrong"].tolist() == [1, 0]
    assert found[["ques_develop", "ques_develop_correct"]].isna().all().all()


def test_messages_and_chats():
    course = make_course(
        students="abc",
        objects=objects(room="chat"),
        members=[{"conversation": "g", "learner": who, "time": time} for who, time in (("a", 0), ("b", 0), ("c", 25))],
        messages=[
            {"message": str(time), "conversation": "g", "learner": who, "time": time}
            for who, time in (("a", 10), ("a", 20), ("b", 30))
        ],
        events=[("c", 50, "message", "room"), ("a", 60, "message", "room"), ("b", 2 * DAY, "message", "room")],
    )
    found = course.features
    assert found["messages_sent"].tolist() == [3, 2, 1]
    assert found["messages_received"].tolist() == [2, 2, 2]
    assert found["messages_answered"].tolist() == [1, 1, 0]
