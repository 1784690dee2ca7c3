import json
from types import SimpleNamespace

import pandas as pd
import pytest

from studylens.ingest.tables import DAY
from studylens.jobs.pipeline.steps.suggest.step import Suggestions
from studylens.models.names import DIMENSIONS
from support.courses import make_course
from support.steps import extracts_of, results_of

NOW = 100 * DAY
RUNNING = {"start": 0, "end": 200 * DAY}
FACTS = {
    "text": {"module": "page"},
    "film": {"module": "resource", "mime": "video/mp4"},
    "drill": {"module": "quiz", "graded": False},
    "test": {"module": "quiz", "graded": True},
}


def syllabus(**changes):
    """Three topics of text1, film1, drill1, test1, text2..., after a forum that belongs to none."""
    rows = {"news": {"module": "forum", "section": 0}}
    rows |= {f"{name}{topic}": {**facts, "section": topic} for topic in (1, 2, 3) for name, facts in FACTS.items()}
    for name, facts in changes.items():
        rows[name] = rows.get(name, {}) | facts
    return [{"object": name, "position": place, **facts} for place, (name, facts) in enumerate(rows.items())]


def opened(*objects, day=50):
    return [("a", day * DAY + 60 * number, "view", name) for number, name in enumerate(objects)]


def mark(name, score, day):
    return {"object": name, "learner": "a", "time": day * DAY, "score": score}


def night(course, scores=None, source="rules", pass_share=0.5):
    extracts = extracts_of(course.courses)
    styles = [("c", "a", name, (scores or {}).get(name), source) for name in DIMENSIONS]
    style = pd.DataFrame(styles, columns=["course", "learner", "dimension", "score", "source"])
    run = SimpleNamespace(extracts=extracts, settings=SimpleNamespace(pass_share=pass_share), notes=[])
    return results_of(Suggestions, run, style=style, learner=extracts.frame("learner"))


def course_of(objects=None, info=RUNNING, **tables):
    return make_course(objects=objects or syllabus(), as_of=NOW, info=info, **tables)


def listed(course, *arguments, **options):
    rows = night(course, *arguments, **options).get("suggestion")
    return [] if rows is None else [(row.object, row.reason, *row.details.values()) for row in rows.itertuples()]


def names(*arguments, **options):
    return [row[0] for row in listed(*arguments, **options)]


def test_someone_who_never_came_starts_on_the_first_topic():
    assert listed(course_of()) == [("test1", "required"), ("text1", "next"), ("film1", "next"), ("drill1", "next")]


def test_style_orders_the_optional_objects_and_never_moves_required_ones():
    course = course_of(syllabus(text1={"required": True}, more={"module": "book", "section": 1}))
    assert listed(course, {"input": -9}) == [
        ("text1", "required"),
        ("test1", "required"),
        ("film1", "style", "visual"),
        ("drill1", "next"),
        ("more", "next"),
    ]
    assert names(course, {"input": 9}) == ["text1", "test1", "more", "drill1", "film1"]
    assert listed(course, {"processing": -9})[2] == ("drill1", "style", "active")


def test_the_teachers_choice_of_poles_is_followed():
    course = course_of(syllabus(text1={"chosen_poles": ["visual"]}, film1={"chosen_poles": []}))
    assert listed(course, {"input": -9})[1:3] == [("text1", "style", "visual"), ("film1", "next")]
    assert night(course)["object"].set_index("object")["fitsource"][["text1", "text2"]].tolist() == [
        "teacher",
        "derived",
    ]


def test_a_real_record_overrides_the_derived_one():
    course = course_of(lom=[{"record": "r", "object": "text1", "formats": ["image/png"]}])
    row = night(course)["object"].set_index("object").loc["text1"]
    assert (row["fitsource"], json.loads(row["lom"])["formats"]) == ("lom", ["image/png"])
    assert row["visual"] > 5 * row["verbal"]


def test_what_is_finished_hidden_or_closed_is_left_out():
    assert names(course_of(events=opened("text2", "drill2", "test2"))) == ["test2", "film2", "drill2", "test1"]
    attempted = [*opened("text2"), ("a", 51 * DAY, "quiz_submit", "drill2")]
    completed = [{"object": "film2", "learner": "a", "time": DAY}]
    assert names(course_of(events=attempted, completions=completed)) == ["test2", "test1"]
    assert names(course_of(syllabus(film1={"available": False}, test1={"due": NOW - 1}))) == ["text1", "drill1"]


def test_an_extension_keeps_a_quiz_open():
    own = [{"object": "test1", "learner": "a", "due": NOW + DAY}]
    assert listed(course_of(syllabus(test1={"due": NOW - 1}), access=own))[0] == ("test1", "due", NOW + DAY)


def test_work_due_soon_is_listed_whatever_its_topic():
    essay = {"module": "assign", "section": 3, "due": NOW + 2 * DAY}
    assert names(course_of(syllabus(essay=essay, later=essay | {"due": NOW + 30 * DAY})))[:3] == [
        "essay",
        "test1",
        "text1",
    ]


def with_a_classmate(*pieces):
    """Someone else has handed these in, so they are expected."""
    return {
        "students": "ab",
        "submissions": [{"object": name, "learner": "b", "status": "submitted", "time": DAY} for name in pieces],
    }


@pytest.mark.parametrize("days_late", [3, 60])
def test_overdue_work_is_offered_first_for_as_long_as_it_is_accepted(days_late):
    essay = {"module": "assign", "section": 1, "due": NOW - days_late * DAY}
    course = course_of(syllabus(essay=essay), events=opened("text2", "film2"), **with_a_classmate("essay"))
    assert listed(course)[0] == ("essay", "overdue", NOW - days_late * DAY)
    assert "essay" not in names(course_of(syllabus(essay=essay | {"closes": NOW - DAY}), **with_a_classmate("essay")))


def test_no_overdue_work_is_cut_from_a_long_list():
    essays = {f"essay{n}": {"module": "assign", "section": 1, "due": NOW - (20 - n) * DAY} for n in range(11)}
    assert names(course_of(syllabus(**essays), **with_a_classmate(*essays)))[:11] == list(essays)


def test_reopened_work_is_offered_again():
    reopened = [
        {
            "object": "essay",
            "learner": "a",
            "status": "none",
            "time": 61 * DAY,
            "earlier": 55 * DAY,
            "withdrawn": 61 * DAY,
        }
    ]
    tables = {"submissions": reopened, "marks": [mark("essay", 0.6, 61)], "events": opened("text3", "film3", day=90)}
    assert listed(course_of(syllabus(essay={"module": "assign", "section": 1}), **tables))[0] == ("essay", "again")


def test_what_is_not_open_yet_locked_or_another_groups_is_never_offered():
    objects = syllabus(
        text1={"opens": NOW + DAY},
        test1={"restricted": True, "listed": True},
        film1={"restricted": True, "listed": True},
    )
    assert names(course_of(objects, access=[{"object": "film1", "learner": "a", "theirs": True, "locked": True}])) == [
        "drill1"
    ]


def test_the_topic_follows_where_the_student_works():
    looked_ahead = opened("text3", "film3", day=80)
    assert names(course_of(events=looked_ahead))[0] == "test3"
    assert names(course_of(events=[*looked_ahead, *opened("text1", "film1", day=85)]))[0] == "test1"
    assert names(course_of(events=opened("text1", "film1", "drill1", "text3")))[0] == "test1"


def test_a_link_that_a_teacher_calls_a_practice_quiz_is_finished_by_opening_it():
    objects = syllabus(link={"module": "url", "section": 1, "chosen_kinds": ["selfass"]})
    assert "link" in names(course_of(objects)) and "link" not in names(course_of(objects, events=opened("link")))


@pytest.mark.parametrize("lom", [[], [{"record": "r", "object": "file", "formats": ["application/pdf"]}]])
def test_a_file_that_a_teacher_calls_a_video_is_visual(lom):
    file = {"module": "resource", "section": 1, "mime": "application/pdf"}
    before, after = (
        night(course_of(syllabus(file=file | choice), lom=lom))["object"].set_index("object").loc["file"]
        for choice in ({}, {"chosen_kinds": ["video"]})
    )
    assert before["verbal"] > 2 * before["visual"] and after["visual"] > 2 * after["verbal"]


def test_looking_back_or_one_look_ahead_does_not_change_the_topic():
    assert names(course_of(events=opened("text2", "film2", "text1", "news")))[0] == "test2"
    assert names(course_of(events=opened("text3", "text1")))[0] == "test1"


def test_passing_a_topics_test_leads_to_the_next_topic():
    assert listed(course_of(marks=[mark("test1", 0.8, 60)]))[:2] == [("test2", "required"), ("text2", "next_topic")]


def test_another_groups_work_holds_nobody_back():
    theirs = {"module": "assign", "section": 1, "restricted": True}
    assert names(course_of(syllabus(theirs=theirs), marks=[mark("test1", 0.8, 60)]))[0] == "test2"


def test_a_topic_restricted_as_a_whole_is_not_skipped():
    objects = syllabus(**{f"{name}2": {"restricted": True} for name in FACTS})
    assert names(course_of(objects, events=opened("text2")))[0] == "test2"


def test_a_failure_brings_the_topics_unopened_material_first():
    course = course_of(events=opened("text1"), marks=[mark("test1", 0.4, 60)])
    assert listed(course, {"processing": -9})[:3] == [
        ("drill1", "remedial", "test1"),
        ("film1", "remedial", "test1"),
        ("test2", "required"),
    ]
    assert names(course, pass_share=0.3)[0] == "test2"


@pytest.mark.parametrize(
    ("marks", "objects", "after"),
    [
        ([mark("test1", 0.4, 60), mark("test1", 0.7, 61)], {}, None),
        ([mark("test1", 0.4, 101)], {}, None),
        ([mark("test1", 0.4, 30)], {}, None),
        ([mark("test1", 0.7, 60)], {"test1": {"pass_score": 0.8}}, "test1"),
        ([mark("test1", 0.1, 60), mark("test2", 0.4, 70), mark("test3", 0.9, 80)], {}, "test2"),
        ([mark("exam", 0.1, 60)], {"exam": {"module": "assign", "section": 4}}, "exam"),
    ],
)
def test_only_the_latest_failure_that_stands_is_remedied(marks, objects, after):
    remedial = {row[2] for row in listed(course_of(syllabus(**objects), marks=marks)) if row[1] == "remedial"}
    assert remedial == ({after} if after else set())


def test_with_no_order_known_what_the_class_uses_comes_first():
    objects = [{"object": name, "module": "page"} for name in ("new", "old", "seen")]
    objects.append({"object": "long past", "module": "assign"})
    events = [("b", 10 * DAY, "view", "old"), ("b", 99 * DAY, "view", "new"), ("b", 99 * DAY, "view", "seen")]
    course = course_of(objects[::-1], students="ab", events=[*events, *opened("seen")])
    assert listed(course) == [("new", "popular"), ("old", "next")]


def test_a_finished_course_has_fits_but_no_suggestions():
    frames = night(course_of(info={"start": 0, "end": 50 * DAY}))
    assert "suggestion" not in frames
    assert frames["object"]["visual"].notna().all()


def test_a_session_is_what_was_opened_in_the_topic_before_the_attempt():
    events = [
        *opened("film1", "text2", "news", day=10),
        ("a", 11 * DAY, "quiz_submit", "test1"),
        *opened("text1", day=12),  # after the attempt, though before its mark
        ("a", 20 * DAY, "quiz_submit", "test1"),
    ]
    marks = [mark("test1", 0.3, 14), mark("test1", 0.9, 21), mark("test1", 0.95, 22), mark("test3", 1, 30)]
    first, second = extracts_of(course_of(events=events, marks=marks).courses).frame("session").itertuples()
    assert first.input < 0.1 < 0.9 < second.input
    assert second.above_class - first.above_class == pytest.approx(0.65)


def test_marks_can_turn_a_detected_profile_but_not_a_correction():
    days = range(10, 70, 2)
    events = [
        event
        for day in days
        for event in [*opened("film1" if day % 4 else "text1", day=day), ("a", (day + 1) * DAY, "quiz_submit", "test1")]
    ]
    course = course_of(events=events, marks=[mark("test1", 1 if day % 4 else 0.1, day + 1) for day in days[:-1]])
    assert listed(course, {"input": 5})[1] == ("film2", "marks", "visual")
    assert listed(course, {"input": 5}, source="correction")[1] == ("text2", "style", "verbal")


def test_open_work_outside_the_topic_comes_last_and_is_never_lost():
    project = {"module": "assign", "graded": True, "section": 0, "due": NOW + 20 * DAY}
    course = course_of(syllabus(project=project), events=opened("text2", "film2"))
    assert listed(course) == [
        ("test2", "required"),
        ("drill2", "next"),
        ("project", "due", NOW + 20 * DAY),
        ("test1", "required"),
    ]
