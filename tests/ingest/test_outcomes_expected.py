"""What a student is judged on, and against which bar, when not everything counts for everyone."""

import pytest

from support.tiny_moodle import MEAN, NATURAL, TinyMoodle, day

EVERYONE = range(1, 7)


@pytest.fixture
def site(tmp_path):
    return TinyMoodle(tmp_path, start=-110, end=-10, taught_until=-12)


def each(score, students=EVERYONE, **others):
    return dict.fromkeys(students, score) | {int(name[1:]): score for name, score in others.items()}


def assignment(site, points, scores, handed_in=True, when=-12, **settings):
    piece = site.activity("assign", points, **{"duedate": day(-14)} | settings)
    for student, score in scores.items():
        if handed_in:
            site.hand_in(piece, student)
        site.mark(site.items[piece], student, score, when)
    return piece


def with_an_item_of_no_weight(site, scores):
    site.item(100, scores, aggregationcoef2=1)
    site.item(100, each(10), weightoverride=1)


def with_dropped_marks(site, scores):
    category = site.category(NATURAL, droplow=2)
    for _ in range(3):
        site.item(100, scores, categoryid=category)


def with_a_mean_inside(site, scores):
    category = site.category(MEAN)
    for _ in range(3):
        site.item(100, scores, categoryid=category)


@pytest.mark.parametrize("gradebook", [with_an_item_of_no_weight, with_dropped_marks, with_a_mean_inside])
def test_a_pass_mark_in_points_is_out_of_the_points_that_count(site, gradebook):
    site.change("grade_items", site.total, gradepass=40)
    gradebook(site, each(40, s1=39))
    outcomes = site.read().outcomes
    assert outcomes["passed"].tolist() == [0] + [1] * 5
    assert outcomes[["grade", "grade_max"]].iloc[0].tolist() == [39, 100]


def test_excluding_a_category_excuses_everything_in_it(site):
    site.item(100, each(80))
    category = site.category(NATURAL)
    site.mark(site.ids["grade_items"], 1, None, excluded=1)
    first = site.item(100, each(60, s1=0), categoryid=category)
    site.item(100, each(60, EVERYONE[1:]), categoryid=category)
    assert site.read().outcomes.iloc[0].tolist() == [80, 100, 1]
    assert site.states(f"item:{first}")[:2] == ["excused", "marked"]


@pytest.mark.parametrize(
    ("aggregation", "steps", "gradepass", "passed"),
    [(NATURAL, 4, 0, [0, 1, 1]), (MEAN, 4, 2, [0, 1, 1]), (NATURAL, 3, 3, [0, 0, 1]), (NATURAL, 5, 0, [0, 0, 1])],
)
def test_a_scale_passes_from_its_passing_step(site, aggregation, steps, gradepass, passed):
    site.change("grade_categories", aggregation=aggregation)
    site.item(steps, each(3, s1=1, s2=2), gradetype=2, grademin=1, gradepass=gradepass)
    assert site.passed()[:3] == passed


def test_a_total_on_a_scale_is_rounded_to_a_step(site):
    site.change("grade_categories", aggregation=MEAN)
    site.change("grade_items", site.total, gradetype=2, grademin=1, grademax=4, gradepass=2)
    site.item(100, each(20, s1=15))
    assert site.passed()[:2] == [0, 1]


@pytest.mark.parametrize(("points", "passed"), [(300, [0, 0, 1]), (150, [1, 0, 1])], ids=["main", "extra"])
def test_being_kept_out_of_what_the_class_went_on_to_is_no_pass(site, points, passed):
    gate = site.item(100, each(80, EVERYONE[2:], s1=55))
    site.item(100, each(100))
    assignment(site, points, each(0.6 * points, EVERYONE[2:]), restrict={"type": "grade", "id": gate, "min": 60})
    assert site.passed()[:3] == passed


def test_each_branch_of_a_course_is_judged_on_its_own_work(site):
    gate = site.item(10, each(8, s1=5))
    assignment(site, 100, each(60, EVERYONE[1:]), restrict={"type": "grade", "id": gate, "min": 60})
    assignment(site, 100, {1: 60}, restrict={"type": "grade", "id": gate, "max": 60})
    assert site.passed() == [1] * 6


@pytest.mark.parametrize(("points", "passed"), [(900, [None, None]), (50, [1, 1])])
def test_a_students_result_waits_for_their_own_weighty_mark_if_it_can_decide(site, points, passed):
    site.item(100, each(90))
    exam = assignment(site, points, each(0.6 * points, EVERYONE[2:]))
    site.hand_in(exam, 1)
    site.add("assign_user_flags", assignment=exam, userid=2, extensionduedate=day(5))
    assert site.passed() == passed + [1] * 4


@pytest.mark.parametrize(
    ("points", "scores", "settings", "passed"),
    [
        (40, {}, {}, None),
        (40, {1: 30}, {}, None),
        (40, {}, {"duedate": day(-40)}, 1),
        (90, {}, {"duedate": day(-40)}, None),
    ],
)
def test_an_assignment_that_nobody_handed_in_may_be_an_exam_on_paper(site, points, scores, settings, passed):
    site.item(60, each(50))
    assignment(site, points, scores, handed_in=False, **settings)
    assert site.passed() == [passed] * 6


@pytest.mark.parametrize(("points", "passed"), [(90, None), (60, 1)])
def test_a_hidden_exam_is_awaited_and_a_hidden_leftover_is_not(site, points, passed):
    site.item(60, each(50))
    site.change("course_modules", assignment(site, points, {}, nosubmissions=1), visible=0)
    assert site.passed() == [passed] * 6


def test_a_resit_that_was_marked_by_hand_holds_up_nobody(site):
    site.item(100, each(60, s1=40, s2=30))
    site.item(100, {1: 80, 2: 30}, when=-1)
    assert site.passed() == [1, 0, 1, 1, 1, 1]


def test_results_wait_while_the_only_piece_is_being_marked(site):
    site.hand_in(assignment(site, 100, {1: 60, 2: 30}), 3, 4, 5, 6)
    assert site.passed() == [None] * 6


@pytest.mark.parametrize(("sat", "passed"), [(3, [1, 1, 1, 0, 0, 0]), (2, [None] * 6)])
def test_nobody_passes_on_a_small_test_because_many_skipped_the_exam(site, sat, passed):
    site.item(5, each(5))
    assignment(site, 95, each(60, EVERYONE[:sat]))
    assert site.passed() == passed


def test_a_deadline_left_over_from_last_year_lets_nobody_off(site):
    assignment(site, 10, each(9))
    assignment(site, 90, each(60, range(1, 6)), duedate=day(-380))
    assert site.passed() == [1] * 5 + [0]
