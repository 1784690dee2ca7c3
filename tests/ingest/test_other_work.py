"""Work outside assignments and quizzes: forums, peer assessment, and what completion settings ask for."""

import pytest

from support.tiny_moodle import TEACHER, TinyMoodle, day

DONE, LATE, MISSED = "handed_in", "overdue", "closed"
MANUAL, AUTOMATIC = 1, 2


@pytest.fixture
def site(tmp_path):
    return TinyMoodle(tmp_path)


def post(site, forum, *students, when=-15, **more):
    thread = site.add("forum_discussions", course=2, forum=forum)
    for student in students:
        site.add("forum_posts", discussion=thread, parent=0, userid=student, created=day(when), **more)


def complete(site, activity, *students):
    for student in students:
        site.add(
            "course_modules_completion",
            coursemoduleid=activity,
            userid=student,
            completionstate=1,
            timemodified=day(-12),
        )


@pytest.mark.parametrize("grading", [{}, {"points": 10}, {"points": 10, "item": {"itemnumber": 1}}])
@pytest.mark.parametrize(
    ("dates", "state"), [({}, LATE), ({"cutoffdate": day(-5)}, MISSED), ({"duedate": day(4)}, "open")]
)
def test_a_forum_with_a_due_date_is_handed_in_by_posting(site, grading, dates, state):
    forum = site.activity("forum", completion=AUTOMATIC, **grading, **{"duedate": day(-10)} | dates)
    post(site, forum, TEACHER, 1, 2, 3, 4)
    post(site, forum, 1, when=-6)
    post(site, forum, 5, deleted=1)
    complete(site, forum, 6)  # by a look
    work = site.read().work
    assert work["state"].tolist() == [DONE] * 4 + [state] * 2
    assert work["last_handed_in"][0] == day(-15)


def test_a_whole_forum_grade_is_the_forums_mark_and_its_cut_off_is_a_deadline(site):
    forum = site.activity("forum", 10, item={"itemnumber": 1}, cutoffdate=day(-10))
    post(site, forum, 1, 2, 3)
    site.mark(site.items[forum], 1, 8)
    assert site.read().work["state"].tolist() == ["marked", DONE, DONE] + [MISSED] * 3


def test_an_ordinary_forum_is_no_work_even_once_it_has_closed(site):
    post(site, site.activity("forum", cutoffdate=day(-3)), 1, 2, 3, 4)
    assert site.read().work.empty


def test_posts_that_were_never_rated_do_not_hold_results_back(tmp_path):
    site = TinyMoodle(tmp_path, start=-150, end=-50, taught_until=-50)
    site.item(100, dict.fromkeys(site.students, 70), when=-55)
    forum = site.activity("forum", 100)
    post(site, forum, *site.students, when=-80)
    site.mark(site.items[forum], 1, 90, when=-79)
    assert site.passed() == [1] * 6


@pytest.mark.parametrize(("module", "table"), [("data", "data_records"), ("glossary", "glossary_entries")])
def test_a_rated_database_or_glossary_is_handed_in_by_an_entry(site, module, table):
    piece = site.activity(module, 10, completion=MANUAL)
    site.change("course_modules", piece, completionexpected=day(-10))
    for student in (1, 2, 3):
        site.add(table, userid=student, timecreated=day(-11), **{f"{module}id": piece})
    assert site.states(piece) == [DONE] * 3 + [LATE] * 3


@pytest.mark.parametrize(
    ("module", "settings"),
    [
        ("choice", {"timeclose": day(-10)}),
        ("feedback", {"timeclose": day(-10), "anonymous": 2}),
        ("scorm", {"timeclose": day(-10)}),
        ("lesson", {"deadline": day(-10)}),
        ("data", {"timeavailableto": day(-10)}),
    ],
)
def test_ungraded_work_that_closes_is_owed_if_moodle_checks_its_completion(site, module, settings):
    checked, ticked, untracked = (site.activity(module, completion=way, **settings) for way in (AUTOMATIC, MANUAL, 0))
    for activity in (checked, ticked):
        complete(site, activity, 1, 2, 3, 4)
    assert site.states(checked) == [DONE] * 4 + [MISSED] * 2
    assert site.states(ticked) == site.states(untracked) == []


@pytest.mark.parametrize(("module", "settings"), [("feedback", {"anonymous": 1}), ("page", {})])
def test_reading_and_anonymous_feedback_are_never_work(site, module, settings):
    activity = site.activity(module, completion=AUTOMATIC, **settings)
    site.change("course_modules", activity, completionexpected=day(-10))
    complete(site, activity, 1, 2, 3, 4)
    assert site.read().work.empty


@pytest.mark.parametrize("restrict", [None, {"type": "date", "d": ">=", "t": day(-30)}, {"type": "group"}])
@pytest.mark.parametrize("module", ["assign", "quiz", "h5pactivity", "lesson", "scorm"])
def test_work_with_no_deadline_is_due_when_its_completion_is_expected(site, module, restrict):
    site.group(*site.students)
    piece = site.activity(module, 10, completion=AUTOMATIC, restrict=restrict)
    site.change("course_modules", piece, completionexpected=day(-10))
    for student in (1, 2, 3, 4):
        site.mark(site.items[piece], student, 7)
        if module in ("assign", "quiz"):
            event = "assessable_submitted" if module == "assign" else "attempt_submitted"
            site.log(rf"\mod_{module}\event\{event}", student, -13, piece)
    assert site.states(piece) == ["marked"] * 4 + [LATE] * 2


@pytest.mark.parametrize(("settings", "expected"), [({"duedate": day(5)}, -10), ({"completion": 0}, -10), ({}, -300)])
def test_a_date_for_completion_gives_way_to_a_deadline_and_may_be_left_over(site, settings, expected):
    essay = site.activity("assign", 10, **{"completion": AUTOMATIC} | settings)
    site.change("course_modules", essay, completionexpected=day(expected))
    site.hand_in(essay, 1, 2, 3, 4)
    assert site.states(essay)[4:] == ["open"] * 2


def workshop_with_reviews(site, points=20, **settings):
    """Students 1 to 5 each have two to assess. Student 4 has done one, and student 5 none."""
    workshop = site.activity("workshop", 80, submissionend=day(-20), **settings)
    item = site.item(points, itemtype="mod", itemmodule="workshop", iteminstance=workshop, itemnumber=1)
    for student, grades in {1: (70, 0), 2: (60, 60), 3: (50, 50), 4: (80, None), 5: (None, None)}.items():
        handed = site.add("workshop_submissions", workshopid=workshop, authorid=student, timecreated=day(-21))
        for grade in grades:
            times = {"timecreated": day(-19), "timemodified": 0 if grade is None else day(-12)}
            site.add("workshop_assessments", submissionid=handed, reviewerid=student, grade=grade, **times)
    return workshop, item


@pytest.mark.parametrize("points", [20, 0])
@pytest.mark.parametrize(
    ("settings", "states"),
    [
        ({"phase": 30, "assessmentend": day(-10)}, [MISSED, MISSED]),
        ({"phase": 30, "assessmentend": day(3)}, ["draft", "open"]),
        ({"phase": 30}, ["draft", "open"]),
        ({"phase": 40}, [MISSED, MISSED]),
        ({"phase": 50, "assessmentend": day(3)}, [MISSED, MISSED]),
        ({"phase": 20, "assessmentend": day(-10)}, ["not_open_yet"] * 2),
    ],
)
def test_assessing_in_a_workshop_is_owed_by_those_who_were_given_work(site, settings, states, points):
    workshop, item = workshop_with_reviews(site, points, **settings)
    assert site.states(f"item:{item}") == [DONE] * 3 + states + ["not_open_yet"]
    assert site.states(workshop) == [DONE] * 5 + [MISSED]


def test_a_workshops_restriction_holds_for_its_assessing_too(site):
    site.group(1, 2, 3, 4, 5)
    _, item = workshop_with_reviews(site, phase=40, restrict={"type": "group", "id": 1})
    assert site.states(f"item:{item}")[4:] == [MISSED, "not_theirs"]
