"""Which of a real Moodle's resets, imports and restores begin a new term."""

import time

import pytest

from support.cli import export

RESET = """$same = ['reset_start_date_old' => get_course($course)->startdate, 'reset_end_date_old' => 0];
    reset_course_userdata((object) (['id' => $course] + $options + $same));"""
QUIZ = """require_once($CFG->dirroot . '/mod/quiz/locallib.php');
    $quiz = $DB->get_record('quiz', ['id' => get_coursemodule_from_id('quiz', $cmid)->instance]);
"""
SIT = """$questions = $generator->get_plugin_generator('core_question');
    $category = $questions->create_question_category(['contextid' => context_module::instance($cmid)->id]);
    $text = ['text' => 'Is it?', 'format' => FORMAT_HTML];
    $form = ['category' => "$category->id,$category->contextid", 'name' => 'Q', 'defaultmark' => 1, 'penalty' => 1,
        'correctanswer' => 1];
    $form += array_fill_keys(['questiontext', 'generalfeedback', 'feedbacktrue', 'feedbackfalse'], $text);
    $question = question_bank::get_qtype('truefalse')->save_question((object) ['qtype' => 'truefalse'], (object) $form);
    quiz_add_quiz_question($question->id, $quiz);
    mod_quiz\\quiz_settings::create($quiz->id)->get_grade_calculator()->recompute_quiz_sumgrades();
    foreach ($users as $user) {
        core\\session\\manager::set_user(core_user::get_user($user));
        $row = quiz_prepare_and_start_new_attempt(mod_quiz\\quiz_settings::create($quiz->id, $user), 1, null);
        mod_quiz\\quiz_attempt::create($row->id)->process_attempt(time(), true, false, 0);
    }"""


def in_use(term):
    """A running course after a night, with a visited page and a contact."""
    page = term.activity("page", "Notes")
    for student in term.students[:4]:
        term.moodle.views(student, page, [term.at(-3) + 40])
    contact = {"courseid": term.id, "userid": term.students[0]["id"], "senderid": 2, "timecreated": term.at(-5)}
    term.moodle.insert("contact", [contact])
    term.night()
    return term


def clicks(term, course=None):
    events = export("events", term.workspace).query(f"course == '{course or term.id}'").fillna({"stay": -1})
    return sorted(events[["learner", "time", "action", "stay"]].itertuples(False, None))


def goes_on(term):
    time.sleep(1)
    term.night()
    (head,) = term.moodle.rows("course", courseid=term.id)
    assert bool(term.moodle.rows("contact", courseid=term.id)) == (not head["timereset"])
    return not head["timereset"]


@pytest.mark.parametrize("parts", [["users", "logs"], ["users"]], ids="-".join)
@pytest.mark.parametrize("has_work", [True, False])
def test_a_backup_with_its_students_restored_over_its_course_is_the_same_term(new_term, parts, has_work):
    term = new_term()
    if has_work:
        term.hand_in(term.activity("assign", "Essay", duedate=term.at(-10)), term.students[1:], day=-11)
    before = clicks(in_use(term))
    missing = [row["missing"] for row in term.moodle.rows("learner", courseid=term.id)]
    term.copy()  # or the backdated clicks would look like rows of the same restore as their copies
    term.copy(into=term.id, target="EXISTING_DELETING", parts=parts)
    assert goes_on(term) and clicks(term) == before
    assert [row["missing"] for row in term.moodle.rows("learner", courseid=term.id)] == missing


def test_a_copy_with_logs_has_each_click_with_its_stay(new_term):
    term = new_term()
    before = clicks(in_use(term))
    original, term.id = term.id, term.copy(parts=["users", "logs"])
    term.night()
    assert clicks(term) == before and any(stay == 40 for *_, stay in before)
    term.id = original
    assert goes_on(term) and clicks(term) == before


def test_a_template_restored_over_a_course_begins_a_term(new_term):
    term = in_use(new_term())
    term.copy(into=term.id, target="EXISTING_DELETING")
    assert not goes_on(term)


@pytest.mark.parametrize(
    ("who", "then"),
    [
        ("teacher", "quiz_delete_previews($quiz);"),
        ("students", "course_delete_module($cmid);"),
        (
            "students",
            """$quiz->cmid = $cmid;
            $attempts = $DB->get_records('quiz_attempts', ['quiz' => $quiz->id]);
            foreach ($attempts as $row) quiz_delete_attempt($row, $quiz);""",
        ),
    ],
    ids=["preview", "quiz", "attempts"],
)
def test_work_that_a_teacher_deleted_by_hand_makes_no_new_term_of_an_import(new_term, who, then):
    term = new_term()
    quiz = term.activity("quiz", "Warm-up")
    people = [term.teacher] if who == "teacher" else term.students
    term.php(QUIZ + SIT, cmid=quiz, users=[person["id"] for person in people])
    in_use(term).php(QUIZ + then, cmid=quiz)
    time.sleep(1)
    term.copy(into=term.id, target="EXISTING_ADDING")
    assert goes_on(term)


def test_nor_does_work_that_is_deleted_once_its_replacement_has_been_imported(new_term):
    term = new_term()
    quiz = term.activity("quiz", "Warm-up")
    term.php(QUIZ + SIT, cmid=quiz, users=[student["id"] for student in term.students])
    in_use(term).copy(into=term.id, target="EXISTING_ADDING")
    time.sleep(1)
    term.php("course_delete_module($cmid);", cmid=quiz)
    assert goes_on(term)


def test_a_reset_that_deletes_the_classs_work_begins_a_term(new_term):
    term = new_term()
    term.php(QUIZ + SIT, cmid=term.activity("quiz", "Test"), users=[student["id"] for student in term.students])
    in_use(term).php(RESET, options={"reset_quiz_attempts": 1})
    assert not goes_on(term)


def test_a_deleted_grade_item_makes_no_new_term_of_a_reset_of_notes(new_term):
    term = new_term()
    item = term.item("Oral", [50] * 6)
    in_use(term).php(
        """require_once($CFG->libdir . '/gradelib.php');
        grade_item::fetch(['id' => $item])->delete();
        grade_regrade_final_grades($course);""",
        item=item,
    )
    time.sleep(1)
    term.php(RESET, options={"reset_notes": 1})
    assert goes_on(term)


@pytest.mark.parametrize("option", ["reset_gradebook_items", "reset_gradebook_grades"])
def test_a_reset_of_the_gradebook_begins_a_term_where_there_are_only_marks(new_term, option):
    term = new_term()
    term.item("Oral", [50] * 6)
    in_use(term).php("course_delete_module($cmid);", cmid=term.activity("page", "Old news"))
    time.sleep(1)
    term.php(RESET, options={option: 1})
    assert not goes_on(term)


@pytest.mark.parametrize(("options", "is_same"), [({"reset_notes": 1}, True), ({"reset_gradebook_grades": 1}, False)])
def test_a_first_run_tells_marks_that_were_changed_from_a_new_terms(moodle, new_term, options, is_same):
    term = new_term()
    item = term.item("Attendance", [50] * 6)
    time.sleep(1)
    term.php(RESET, options=options)
    time.sleep(1)
    term.php(
        """require_once($CFG->libdir . '/gradelib.php');
        grade_regrade_final_grades($course);
        foreach ($users as $user) grade_item::fetch(['id' => $item])->update_final_grade($user, 60);""",
        item=item,
        users=[student["id"] for student in term.students],
    )
    term.night()
    assert (not moodle.rows("course", courseid=term.id)[0]["timereset"]) == is_same


def test_a_workshop_is_work_too(new_term):
    term = new_term()
    term.php(
        """$workshop = get_coursemodule_from_id('workshop', $cmid)->instance;
        $workshops = $generator->get_plugin_generator('mod_workshop');
        foreach ($users as $user) $workshops->create_submission($workshop, $user);""",
        cmid=term.activity("workshop", "Peer review"),
        users=[student["id"] for student in term.students],
    )
    in_use(term).php(RESET, options={"reset_notes": 1})
    assert goes_on(term)
    term.php(RESET, options={"reset_workshop_submissions": 1})
    assert not goes_on(term)


def test_activities_that_wait_for_cron_to_delete_them_are_no_loss(moodle, new_term):
    term = new_term()
    pages = [term.activity("page", f"Notes {number}") for number in range(6)]
    term.night()
    term.php("foreach ($pages as $cmid) course_delete_module($cmid, true);", pages=pages[1:])
    term.night()
    assert [int(row["cmid"]) for row in moodle.rows("object", courseid=term.id, available=1)] == pages[:1]
