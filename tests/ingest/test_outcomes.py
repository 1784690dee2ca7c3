"""Who passed, and what begins a new term, in gradebooks and courses that are set up in ordinary ways."""

import pytest

from support.tiny_moodle import COURSE, HIGHEST, MEAN, SIMPLE_MEAN, TEACHER, WEIGHTED_MEAN, TinyMoodle, day

EVERYONE = range(1, 7)


@pytest.fixture
def finished(tmp_path):
    return lambda **options: TinyMoodle(tmp_path, **{"start": -110, "end": -10, "taught_until": -12} | options)


def each(score, **others):
    return dict.fromkeys(EVERYONE, score) | {int(name[1:]): score for name, score in others.items()}


def without(scores, *students):
    return {student: score for student, score in scores.items() if student not in students}


@pytest.mark.parametrize("module", ["quiz", "h5pactivity"])
def test_extra_work_raises_nobodys_bar_and_never_lowers_a_result(finished, module):
    site = finished()
    site.item(100, each(55, s2=45))
    for _ in range(2):
        item = site.items[site.activity(module, 100)]
        site.mark(item, 1, 0), site.mark(item, 2, 100)
    outcomes = site.read().outcomes
    assert outcomes["passed"].tolist() == [1] * 6
    assert outcomes[["grade", "grade_max"]].to_numpy().tolist()[:3] == [[55, 100], [245, 300], [55, 100]]


@pytest.mark.parametrize("gradepass", [0, 100])
def test_an_excused_student_is_judged_on_the_rest(finished, gradepass):
    site = finished()
    site.change("grade_items", site.total, grademax=200, gradepass=gradepass)
    site.item(100, each(60, s2=40))
    exam = site.item(100, without(each(60), 1, 2, 3))
    site.mark(exam, 1, None, excluded=1), site.mark(exam, 2, 90, excluded=1)
    assert site.passed() == [1, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("aggregation", [WEIGHTED_MEAN, SIMPLE_MEAN, MEAN])
def test_skipping_a_main_item_counts_as_zero(finished, aggregation):
    site = finished(aggregation=aggregation)
    weights = [{"aggregationcoef": weight} if aggregation == WEIGHTED_MEAN else {} for weight in (5, 95)]
    site.item(10, each(9), **weights[0])
    site.item(100, without(each(60), 1), **weights[1])
    site.mark(site.total, 1, 90)
    outcomes = site.read().outcomes
    assert outcomes["passed"].tolist() == [0, 1, 1, 1, 1, 1]
    assert outcomes["grade"]["1"] == pytest.approx(
        {WEIGHTED_MEAN: 4.5, SIMPLE_MEAN: 900 / 110, MEAN: 45}[aggregation], abs=1e-4
    )


def test_dropped_marks_and_the_higher_of_an_exam_and_its_resit_are_honoured(finished):
    site = finished(aggregation=MEAN)
    quizzes, exams = site.category(MEAN, droplow=1), site.category(HIGHEST)
    site.item(10, each(6), categoryid=quizzes)
    site.item(10, without(each(6), 1), categoryid=quizzes)
    site.item(100, without(each(50, s2=20, s4=20), 3), categoryid=exams)
    site.item(100, {2: 60, 3: 70}, when=-60, categoryid=exams)
    outcomes = site.read().outcomes
    assert outcomes["grade"].tolist() == [55, 60, 65, 40, 55, 55] and outcomes["passed"].tolist() == [1, 1, 1, 0, 1, 1]


def test_extra_credit_only_adds(finished):
    site = finished()
    site.item(100, each(45))
    site.item(10, without(each(8), 1), aggregationcoef=1)
    assert site.read().outcomes["grade"].tolist() == [45] + [53] * 5


def test_each_group_is_judged_on_its_own_work(finished):
    site = finished()
    for members in ((1, 2), (3, 4), (5, 6)):
        item = site.items[site.activity("assign", 100, restrict={"type": "group", "id": site.group(*members)})]
        site.mark(item, members[0], 60), site.mark(item, members[1], 40)
    assert site.passed() == [1, 0] * 3


def test_a_fail_on_a_scale_fails(finished):
    site = finished()
    site.item(2, each(2, s1=1), gradetype=2, grademin=1)
    site.mark(site.total, 1, 1, rawgrademax=2)
    assert site.passed() == [0] + [1] * 5


@pytest.mark.parametrize("marked", [(), (1, 2)])
def test_results_wait_for_a_weighty_item_that_is_unmarked_for_most(finished, marked):
    site = finished()
    site.item(40, each(36))
    site.item(60, dict.fromkeys(marked, 50), when=-1)
    assert site.passed() == [None] * 6 and site.read().courses.outcomes.courses["awaited"].item()


def test_results_wait_for_work_that_was_handed_in_and_not_for_a_resit_that_few_took(finished):
    site = finished()
    site.item(100, each(60, s1=30))
    resit = site.activity("assign", 100, duedate=day(-11))
    site.hand_in(resit, 1)
    site.mark(site.items[resit], 1, 80)
    assert site.passed() == [1] * 6
    site.hand_in(resit, 2, 3, 4, 5)
    assert site.passed() == [None] * 6


def test_hidden_marks_count_and_typed_totals_and_formulas_stand(finished):
    site = finished()
    site.item(100, each(45), hidden=1)
    site.mark(site.total, 1, 50, overridden=day(-5)), site.mark(site.total, 2, 70)
    assert site.passed() == [1, 0, 0, 0, 0, 0]
    site.change("grade_items", site.total, calculation="=##gi2##+25")
    assert site.passed()[:2] == [1, 1]


def test_a_total_that_is_not_a_number_still_gives_a_result_and_the_pass_mark_is_said_to_be_assumed(finished):
    site = finished(aggregation=MEAN)
    site.change("grade_items", site.total, gradetype=0)
    site.item(200, each(99, s1=98))
    course = site.read(pass_share=0.495)
    assert course.outcomes["passed"].tolist() == [0] + [1] * 5
    assert course.courses.outcomes.courses.iloc[0].tolist() == [0.495, "assumed", False]


def test_completing_the_course_is_a_pass_unless_the_grade_says_otherwise(tmp_path, finished):
    running, over = TinyMoodle(tmp_path), finished()
    for site in (running, over):
        site.item(100, {2: 90, 3: 20, 4: 90, 5: 90})
        for student in (1, 2, 3):
            site.add("course_completions", course=COURSE, userid=student, timecompleted=day(-11))
    assert (running.passed(), over.passed()) == ([1, 1, None, None, None, None], [1, 1, 0, 1, 1, None])


def test_an_enrolment_method_that_was_switched_off_ends_nobodys_term_early(finished):
    site = finished()
    site.item(100, each(60, s1=30))
    site.change("enrol", status=1, timemodified=day(-200))  # Moodle's own switch leaves this time as it was
    course = site.read()
    assert course.outcomes["passed"].tolist() == [0] + [1] * 5
    assert (course.students["end"] > day(-13)).all() and course.courses.listed.all() and not course.active


def unenrol(site):
    site.empty("user_enrolments", "role_assignments")
    for student in EVERYONE:
        site.log(r"\core\event\role_unassigned", TEACHER, -1.001, relateduserid=student, objectid=5)


@pytest.mark.parametrize("event", ["course_reset_ended", "course_restored"])
@pytest.mark.parametrize("seen_before", [False, True])
@pytest.mark.parametrize(
    ("change", "is_new_term"),
    [
        (lambda site: None, False),
        (lambda site: site.change("course", enddate=day(60)), False),
        (unenrol, True),
        (lambda site: site.empty("assign_submission"), True),
        (lambda site: site.change("course", startdate=day(3)), True),
    ],
    ids=["notes", "end", "class", "work", "start"],
)
def test_only_a_reset_that_takes_the_class_its_work_or_its_start_begins_a_term(
    tmp_path, event, seen_before, change, is_new_term
):
    site = TinyMoodle(tmp_path, taught_until=-2)
    site.hand_in(site.activity("assign", 100), *EVERYONE)
    if seen_before:
        site.read(now=day(-2))
    change(site)
    site.log(rf"\core\event\{event}", TEACHER, -1)
    for night in (0, 1):
        assert site.read(now=day(night)).events.empty == is_new_term
