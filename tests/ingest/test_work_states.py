"""What each student owes, in courses that are set up in ordinary ways."""

import pytest

from support.tiny_moodle import TEACHER, TinyMoodle, day

DONE, LATE, MISSED = "handed_in", "overdue", "closed"


@pytest.fixture
def site(tmp_path):
    return TinyMoodle(tmp_path)


def essay(site, *handed_in, **settings):
    assignment = site.activity("assign", 100, **{"duedate": day(-10)} | settings)
    if handed_in:
        site.hand_in(assignment, *handed_in)
    return assignment


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({}, LATE),
        ({"cutoffdate": day(5)}, LATE),
        ({"cutoffdate": day(-5)}, MISSED),
        ({"duedate": 0, "cutoffdate": day(-5)}, MISSED),
        ({"duedate": day(5)}, "open"),
        ({"duedate": 0}, "open"),
        ({"restrict": {"type": "date", "d": ">=", "t": day(-30)}}, LATE),
        ({"restrict": {"type": "date", "d": "<", "t": day(-8)}}, MISSED),
        ({"restrict": {"op": "!&", "c": [{"type": "date", "d": ">=", "t": day(-8)}]}, "duedate": 0}, MISSED),
    ],
)
def test_dates_decide_between_open_overdue_and_closed(site, settings, state):
    assert site.states(essay(site, 1, 2, 3, 4, 5, **settings)) == [DONE] * 5 + [state]


@pytest.mark.parametrize(
    "settings", [{"allowsubmissionsfromdate": day(2)}, {"restrict": {"type": "date", "d": ">=", "t": day(2)}}]
)
def test_work_that_opens_later_is_not_open_yet(site, settings):
    assert site.states(essay(site, duedate=day(9), **settings)) == ["not_open_yet"] * 6


def test_work_that_under_a_third_did_is_optional_once_it_is_due(site):
    few, third, early = essay(site, 1), essay(site, 1, 2), essay(site, 1, duedate=day(3))
    assert site.states(few)[1:] == ["optional"] * 5
    assert site.states(third)[2:] == [LATE] * 4
    assert site.states(early)[1:] == ["open"] * 5


def test_unweighted_work_that_everyone_does_is_expected(site):
    assignment = site.activity("assign", duedate=day(-10))
    site.hand_in(assignment, 1, 2, 3, 4, 5)
    assert site.states(assignment)[5] == LATE


def test_hidden_or_deleted_work_is_not_held_against_anyone(site):
    hidden, deleted = essay(site), essay(site, 1, 2, 3, 4)
    site.change("course_modules", hidden, visible=0)
    site.change("course_modules", deleted, deletioninprogress=1)
    assert (site.states(hidden), site.states(deleted)) == (["not_open_yet"] * 6, [])


def test_overrides_and_extensions_give_each_their_own_dates(site):
    assignment = essay(site, 1, 2, cutoffdate=day(-9))
    site.add(
        "assign_overrides", assignid=assignment, groupid=site.group(3, 4), sortorder=1, duedate=day(-5), cutoffdate=0
    )
    site.add(
        "assign_overrides",
        assignid=assignment,
        groupid=site.group(3, 6),
        sortorder=2,
        duedate=day(9),
        cutoffdate=day(9),
    )
    site.add("assign_overrides", assignid=assignment, userid=4, duedate=day(4), cutoffdate=0)
    site.add("assign_user_flags", assignment=assignment, userid=5, extensionduedate=day(2))
    work = site.read().work
    assert work["state"].tolist() == [DONE, DONE, LATE, "open", "open", "open"]
    assert work["due"].tolist() == [day(number) for number in (-10, -10, -5, 4, 2, 9)]


def test_a_quiz_goes_by_the_most_lenient_group_and_an_attempt_under_way_is_a_draft(site):
    quiz = site.activity("quiz", 10, grade=10, timeclose=day(-10))
    for student, state in {1: "finished", 2: "finished", 4: "inprogress", 6: "abandoned"}.items():
        site.add(
            "quiz_attempts",
            quiz=quiz,
            userid=student,
            uniqueid=student,
            state=state,
            timefinish=day(-11),
            timemodified=day(-11),
        )
    site.add("quiz_overrides", quiz=quiz, groupid=site.group(3, 4), timeclose=day(5))
    site.add("quiz_overrides", quiz=quiz, groupid=site.group(3, 5), timeclose=day(-2))
    assert site.states(quiz) == [DONE, DONE, "open", "draft", MISSED, MISSED]


def test_a_deleted_quiz_attempt_is_owed_again(site):
    quiz = site.activity("quiz", 10, grade=10, timeclose=day(5))
    site.log(r"\mod_quiz\event\attempt_submitted", 1, -6, quiz)
    site.log(r"\mod_quiz\event\attempt_deleted", TEACHER, -5, quiz, relateduserid=1)
    assert site.states(quiz)[0] == "open"


def test_relative_dates_move_with_each_students_start(tmp_path):
    site = TinyMoodle(tmp_path, relativedatesmode=1)
    site.change("user_enrolments", 5, timestart=day(-45))
    site.change("user_enrolments", 6, timestart=day(-30))
    assert site.read().work.empty and site.states(essay(site, 1, 2, 3, 4))[4:] == [LATE, "open"]


@pytest.mark.parametrize("column", ["timestart", "timecreated"])
def test_a_deadline_before_they_joined_is_not_held_against_them(site, column):
    site.db.exec_driver_sql(f"DELETE FROM mdl_logstore_standard_log WHERE userid = 6 AND timecreated < {day(-7)}")
    site.change("user_enrolments", 6, **{column: day(-7)})
    before, since = essay(site, 1, 2, 3, 4), essay(site, 1, 2, 3, 4, duedate=day(-2))
    assert (site.states(before)[4:], site.states(since)[4:]) == ([LATE, "excused"], [LATE, LATE])


def test_moving_a_student_to_another_enrolment_method_forgives_nothing(site):
    site.change("user_enrolments", 6, timestart=day(-3), timecreated=day(-3))
    assert site.states(essay(site, 1, 2, 3, 4))[5] == LATE


def test_a_mark_of_zero_is_a_mark_and_so_is_a_hidden_one(site):
    assignment = essay(site, 1, 2)
    site.mark(site.items[assignment], 3, 0)
    site.mark(site.items[assignment], 4, 60, hidden=1)
    site.mark(site.items[assignment], 5, None, excluded=day(-3))
    work = site.read().work
    assert work["state"].tolist() == [DONE, DONE, "marked", DONE, "excused", LATE]
    assert work["score"].dropna().tolist() == [0]


def test_the_latest_attempt_counts(site):
    assignment = essay(site, 1)
    item = site.items[assignment]
    site.hand_in(assignment, 2, status="new")  # removed
    reverted = site.hand_in(assignment, 3, status="draft")
    site.log(r"\mod_assign\event\submission_status_updated", TEACHER, -5, assignment, objectid=reverted)
    site.hand_in(assignment, 4, 5)
    site.hand_in(assignment, 4, when=-12, status="reopened", attemptnumber=1, logged=False)
    site.hand_in(assignment, 5, when=-4, attemptnumber=1)
    site.hand_in(assignment, 6, status="draft", logged=False)
    for student in (3, 4, 5, 6):
        site.mark(item, student, 30)
    assert site.states(assignment) == [DONE, LATE, LATE, LATE, DONE, "marked"]
    assert site.states(assignment, now=day(-13))[2:5] == [DONE] * 3


@pytest.mark.parametrize("settings", [{"attemptreopenmethod": "automatic"}, {"cutoffdate": day(-9)}])
def test_an_attempt_that_is_only_allowed_or_cannot_be_made_is_not_owed(site, settings):
    assignment = essay(site, 1, 2, 3, **settings)
    site.mark(site.items[assignment], 1, 80)
    site.hand_in(assignment, 1, when=-12, status="reopened", attemptnumber=1, logged=False)
    assert site.states(assignment)[0] == "marked"


def test_a_team_is_the_students_one_group_in_the_assignments_grouping(site):
    assignment = essay(site, teamsubmission=1, teamsubmissiongroupingid=7)
    first, _ = site.group(1, 2, grouping=7), site.group(3, 4, grouping=7)
    site.group(1, 3, 5)
    site.hand_in(assignment, 0, groupid=first)
    site.hand_in(assignment, 2, status="new", logged=False)
    assert site.states(assignment) == [DONE, DONE, LATE, LATE, LATE, LATE]
    site.hand_in(assignment, 0, groupid=0)
    assert site.states(assignment) == [DONE, DONE, LATE, LATE, DONE, DONE]


@pytest.mark.parametrize("module", ["lti", "turnitintooltwo", "assign"])
def test_work_whose_hand_in_is_unknown_is_never_missing(site, module):
    piece = site.activity(module, 100, **({"nosubmissions": 1, "duedate": day(-40)} if module == "assign" else {}))
    for student in (1, 2, 3, 4):
        site.mark(site.items[piece], student, 70, when=-35)
    site.add("course_modules_completion", coursemoduleid=piece, userid=5, completionstate=1, timemodified=day(-36))
    assert site.states(piece) == ["marked"] * 4 + [DONE, "no_mark_yet"]


def test_an_assignment_that_the_class_hands_in_on_paper_is_not_missing(site):
    assignment = essay(site)
    for student in (1, 2, 3):
        site.mark(site.items[assignment], student, 70)
    assert site.states(assignment)[3:] == ["no_mark_yet"] * 3


def test_a_workshop_has_hand_ins_and_a_deadline(site):
    workshop = site.activity("workshop", 80, submissionend=day(-10), phase=30)
    for student in (1, 2, 3):
        site.add("workshop_submissions", workshopid=workshop, authorid=student, timecreated=day(-11))
    assert site.states(workshop) == [DONE] * 3 + [MISSED] * 3


GROUP, ANY_GROUP, LATER = {"type": "group", "id": 1}, {"type": "group"}, {"type": "date", "d": ">=", "t": day(3)}
PHYSICS = {"type": "profile", "sf": "department", "op": "isequalto", "v": "Physics"}


@pytest.mark.parametrize(
    ("restrict", "theirs"),
    [
        (GROUP, "oo----"),
        (ANY_GROUP, "ooo---"),
        ({"op": "!&", "c": [GROUP]}, "--oooo"),
        ({"type": "grouping", "id": 4}, "--o---"),
        (PHYSICS, "-o-o--"),
        ({"type": "profile", "cf": "track", "op": "startswith", "v": "Hon"}, "----o-"),
        ({"op": "|", "c": [GROUP, PHYSICS]}, "oo-o--"),
        ({"op": "!|", "c": [GROUP, {"op": "&", "c": [PHYSICS]}]}, "--o-oo"),
        ({"op": "&", "c": [GROUP, LATER]}, "nn----"),
        ({"op": "|", "c": [GROUP, LATER]}, "oonnnn"),
        ({"type": "grade", "id": 2, "max": 40}, "o---nn"),
        ({"type": "grade", "id": 2, "min": 70}, "--oonn"),
        ({"op": "!&", "c": [{"type": "grade", "id": 2, "min": 50}]}, "o---oo"),
        ({"type": "completion", "cm": -1, "e": 1}, "onnnnn"),
        ({"type": "completion", "cm": 1, "e": 3}, "-onnnn"),
        ({"type": "cohort", "id": 3}, "-----o"),
        ({"op": "&", "c": [GROUP, {"type": "cohort", "id": 3}]}, "------"),
        ({"type": "profile", "sf": "email", "op": "contains", "v": "@"}, "-----o"),
    ],
)
def test_conditions(site, restrict, theirs):
    """o is open, n not open yet, and - not theirs."""
    site.group(1, 2), site.group(3, grouping=4)
    for student in (2, 4):
        site.change("user", student, department="Physics")
    site.add("user_info_data", fieldid=site.add("user_info_field", shortname="track"), userid=5, data="Honours")
    site.item(100, {1: 30, 2: 55, 3: 70, 4: 90})
    first = site.activity("page", completion=2)
    for student, state in {1: 2, 2: 3}.items():
        site.add("course_modules_completion", coursemoduleid=first, userid=student, completionstate=state)
    assignment = essay(site, duedate=day(9), restrict=restrict)
    site.log(r"\mod_assign\event\course_module_viewed", 6, -1, assignment)
    assert (
        "".join({"open": "o", "not_open_yet": "n", "not_theirs": "-"}[state] for state in site.states(assignment))
        == theirs
    )


def test_work_behind_something_left_uncompleted_is_still_owed(site):
    first = site.activity("page", completion=2)
    for student in (1, 2, 3):
        site.add("course_modules_completion", coursemoduleid=first, userid=student, completionstate=1)
    assert site.states(essay(site, 1, 2, restrict={"type": "completion", "cm": first, "e": 1}))[2:] == [LATE] * 4


def test_a_sections_condition_holds_for_its_work_and_uptake_is_among_those_it_is_for(site):
    site.group(1, 2)
    site.change("course_sections", 1, availability='{"op":"&","c":[{"type":"group","id":1}]}')
    assert site.states(essay(site, 1)) == [DONE, LATE] + ["not_theirs"] * 4


@pytest.mark.parametrize(
    ("crud", "edulevel", "counts"), [("r", 2, True), ("c", 2, True), ("u", 1, False), ("r", 0, False)]
)
def test_taking_part_in_an_add_on_counts_as_coming(tmp_path, crud, edulevel, counts):
    site = TinyMoodle(tmp_path, taught_until=-10)
    site.log(r"\mod_zoom\event\join_meeting_button_clicked", 1, -1, site.activity("zoom"), crud=crud, edulevel=edulevel)
    assert site.read().risk_features["days_absent"].tolist()[:2] == [1 if counts else 10, 10]


def test_a_students_override_of_an_assignment_replaces_the_whole_of_their_groups(site):
    assignment = essay(site, 3, 4, 5, 6)
    site.add("assign_overrides", assignid=assignment, groupid=site.group(1, 2), sortorder=1, duedate=day(5))
    site.add("assign_overrides", assignid=assignment, userid=1, allowsubmissionsfromdate=day(-40))
    assert site.states(assignment)[:2] == [LATE, "open"]


def test_a_locked_submission_cannot_be_made(site):
    undated, late = essay(site, duedate=0), essay(site, 3, 4, 5)
    for assignment in (undated, late):
        site.add("assign_user_flags", assignment=assignment, userid=1, locked=1)
    assert (site.states(undated)[:2], site.states(late)[:2]) == (["not_open_yet", "open"], [MISSED, LATE])


@pytest.mark.parametrize(
    ("phase", "late", "end", "state"),
    [
        (20, 0, 0, "open"),
        (30, 0, 0, MISSED),
        (30, 0, day(3), MISSED),
        (30, 1, day(-12), LATE),
        (40, 1, day(-12), MISSED),
        (50, 1, 0, MISSED),
    ],
)
def test_a_workshops_phase_closes_it(site, phase, late, end, state):
    workshop = site.activity("workshop", 80, submissionend=end, latesubmissions=late, phase=phase)
    for student in (1, 2, 3):
        site.add("workshop_submissions", workshopid=workshop, authorid=student, timecreated=day(-11))
    assert site.states(workshop) == [DONE] * 3 + [state] * 3


def test_a_graded_lesson_with_a_deadline_can_be_missed(site):
    lesson = site.activity("lesson", 100, deadline=day(-10))
    for student in (1, 2, 3):
        site.mark(site.items[lesson], student, 70)
    site.add("course_modules_completion", coursemoduleid=lesson, userid=4, completionstate=1, timemodified=day(-12))
    site.add("lesson_overrides", lessonid=lesson, groupid=site.group(5), deadline=day(2))
    assert site.states(lesson) == ["marked"] * 3 + [DONE, "open", MISSED]


def test_a_forum_closes_at_its_cut_off(site):
    forum = site.activity("forum", cutoffdate=day(-3))
    assert site.read().objects["closes"][str(forum)] == day(-3)


@pytest.mark.parametrize(("joined", "is_behind"), [(-5, False), (-30, True)])
def test_a_late_joiner_is_behind_on_undated_work_only_after_as_long_as_the_class_took(site, joined, is_behind):
    site.db.exec_driver_sql(f"DELETE FROM mdl_logstore_standard_log WHERE userid = 6 AND timecreated < {day(joined)}")
    site.change("user_enrolments", 6, timestart=day(joined))
    site.hand_in(essay(site, duedate=0), 1, 2, 3, 4, when=-30)
    assert (site.read().risk_features["work_behind"] > 0).tolist()[4:] == [True, is_behind]


@pytest.mark.parametrize("with_log", [True, False])
def test_a_restore_that_enrols_the_class_afresh_forgives_nothing(site, with_log):
    """Student 5 never came, and student 6 really did join after the restore."""
    site.db.exec_driver_sql(f"DELETE FROM mdl_logstore_standard_log WHERE userid > {4 if with_log else 0}")
    for student in site.students:
        site.change("user_enrolments", student, timestart=0, timecreated=day(-3 if student < 6 else -2) + student)
    first, second = essay(site, duedate=day(-30)), essay(site)
    site.hand_in(first, 1, 2, 3, when=-31, logged=with_log)
    site.hand_in(second, 1, 2, 3, 4, logged=with_log)
    assert (site.states(first)[3:], site.states(second)[4:]) == ([LATE, LATE, "excused"], [LATE, "excused"])


def test_late_joiners_who_were_enrolled_together_are_still_excused(site):
    site.db.exec_driver_sql(f"DELETE FROM mdl_logstore_standard_log WHERE userid > 3 AND timecreated < {day(-3)}")
    for student in (4, 5, 6):
        site.change("user_enrolments", student, timestart=0, timecreated=day(-3))
    assert site.states(essay(site, 1, 2, 3))[3:] == ["excused"] * 3
