"""Privacy requests, deletions, resets and backups on a real Moodle, through Moodle's own functions."""

import json
import re
import time
from itertools import compress
from types import SimpleNamespace

import pytest

from studylens.jobs.moodle.host_database import TERM_INPUTS
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.results.tables import input_tables, result_tables

DAY = 86_400
TABLES = result_tables(moodle=True) | input_tables()
COLUMNS = {name: {column.name for column in table.c} for name, table in TABLES.items()}
SITE_WIDE = {"answer", "correction", "stance", "starter"}
PRIVACY = r"""
    use core_privacy\local\metadata\collection;
    use core_privacy\local\request;
    use local_studylens\privacy\provider;
"""
APPROVED = (
    PRIVACY
    + """
    $contexts = provider::get_contexts_for_userid($user)->get_contextids();
    $list = new request\\approved_contextlist(core_user::get_user($user), 'local_studylens', $contexts);
"""
)


@pytest.fixture
def term(moodle, tmp_path):
    """A running course, after a night's run, in which two students have rows in every personal table."""
    now = int(time.time())
    course = moodle.course(startdate=now - 30 * DAY, enddate=now + 30 * DAY)
    page, _ = moodle.activity(course), moodle.activity(course)
    teacher, ana, ben = (moodle.user(name) for name in ("Teacher", "Ana", "Ben"))
    moodle.enrol(teacher, course, "editingteacher")
    for student in (ana, ben):
        moodle.enrol(student, course, start=now - 30 * DAY)
        moodle.views(student, page, range(now - 25 * DAY, now - DAY, DAY))
    rows = {
        "answer": {"sheet": "a" * 55, "timemodified": now - DAY},
        "correction": {"dimension": "input", "score": 7, "timemodified": now - DAY},
        "contact": {"courseid": course, "senderid": teacher["id"], "timecreated": now - 2 * DAY},
        "note": {"courseid": course, "senderid": teacher["id"], "timecreated": now, "kind": "note", "body": "Unwell"},
        "reminder": {"courseid": course, "timecreated": now - 9 * DAY, "held": 0, "about": ["absence"]},
        "starter": {"name": "Mine", "body": "Hello", "timemodified": now},
        "stance": {"analysed": 1, "timemodified": now},
        "opened": {"courseid": course, "cmid": page, "timecreated": now},
    }
    for table, row in rows.items():
        moodle.insert(table, [row | {"userid": student["id"]} for student in (ana, ben)])
    moodle.insert("material", [{"courseid": course, "cmid": page, "kinds": ["example"], "timemodified": now}])
    workspace = Workspace(tmp_path / "workspace")
    term = SimpleNamespace(course=course, page=page, teacher=teacher, ana=ana, ben=ben, workspace=workspace)
    term.night = lambda: moodle.run_engine(workspace.path, "--quick")
    term.night()
    day = now - now % DAY - 9 * DAY
    runs = [{"day": day, "model": "starter", "band": None, "scores": [5000]}]
    packed = {"courseid": course, "firstday": day, "lastday": day, "days": 1, "runs": runs}
    moodle.insert("riskpast", [packed | {"userid": student["id"]} for student in (ana, ben)])
    return term


def holding(moodle, **where):
    """The plugin's tables that have such a row."""
    tables = [name for name in TABLES if COLUMNS[name] >= where.keys()]
    code = "return array_map(fn($name) => $DB->record_exists('local_studylens_' . $name, $where), $tables);"
    return set(compress(tables, moodle.php(code, tables=tables, where=where)))


def in_store(term, user):
    store = term.workspace.store()
    return any(
        str(user["id"]) in store.arrow(table)["learner"].to_pylist() for table in ("events", "enrolments", "answers")
    )


def test_every_personal_column_is_declared_in_words(moodle):
    compliant, declared, missing = moodle.php(
        PRIVACY
        + """
        $items = provider::get_metadata(new collection('local_studylens'));
        [$declared, $strings] = [[], []];
        foreach ($items->get_collection() as $item) {
            $declared[$item->get_name()] = array_keys($item->get_privacy_fields() ?? []);
            $strings = [...$strings, $item->get_summary(), ...array_values($item->get_privacy_fields() ?? [])];
        }
        $missing = array_filter($strings, fn($name) => !get_string_manager()->string_exists($name, 'local_studylens'));
        return [(new core_privacy\\manager())->component_is_compliant('local_studylens'), $declared, $missing];"""
    )
    assert compliant and not missing
    for name, columns in COLUMNS.items():
        if "userid" in columns:
            assert set(declared[f"local_studylens_{name}"]) == columns - {"id"}


def test_an_export_holds_every_row_about_them_and_an_erasure_leaves_none(moodle, term):
    ana, ben = term.ana["id"], term.ben["id"]
    kept = holding(moodle, userid=ana)
    assert kept == {name for name in TABLES if "userid" in COLUMNS[name]} - {"erasure"}
    files = moodle.php(
        APPROVED
        + """provider::export_user_data($list);
        $zip = new ZipArchive();
        $zip->open(request\\writer::with_context(context_system::instance())->finalise_content());
        $names = preg_grep('~StudyLens/.*json$~', array_map([$zip, 'getNameIndex'], range(0, $zip->numFiles - 1)));
        return array_combine($names, array_map([$zip, 'getFromName'], $names));""",
        user=ana,
    )
    exported = {name.split("/")[-2]: json.loads(text).get("records", []) for name, text in files.items()}
    assert sum(map(len, exported.values())) == sum(len(moodle.rows(table, userid=ana)) for table in kept)
    assert exported["Behaviour"][0]["The number of things done in the course"] == 24
    assert "Opening the course page: 0" in exported["Behaviour"][0]["Counts and times of each kind of behaviour"]
    assert exported["Corrections"][0]["The score"] == "Moderately verbal (7 on a scale from -11 to 11)"
    assert exported["Suggestions opened"][0]["The activity"].startswith("Page")
    assert len(exported["Questionnaire"][0]["The answer to each item of the questionnaire"]) == 55
    assert exported["Preferences"][0]["The model that gave the score from behaviour alone"] == "There is no score yet"
    assert any(str(value).startswith("Set 1 of") for value in exported["Summary"][0].values())
    assert exported["Teachers notes"][0]["The text"] == "Unwell"
    assert exported["Reminders"][0]["What the reminder named"] == ["A long absence"]
    assert "The teacher who made the entry" not in exported["Contacts"][0] | exported["Teachers notes"][0]
    assert not re.findall(r"[a-z]+_[a-z]+|\b1\d{9}\b", json.dumps(exported))  # no key, and no Unix time

    moodle.php(APPROVED + "provider::delete_data_for_user($list);", user=ana)
    assert holding(moodle, userid=ana) == {"erasure"} and holding(moodle, userid=ben) == kept
    assert in_store(term, term.ana)
    term.night()  # her enrolment and log rows are still in Moodle
    assert holding(moodle, userid=ana) == {"erasure"} and not in_store(term, term.ana) and in_store(term, term.ben)


def test_erasing_some_users_of_a_course_and_then_all(moodle, term):
    people = [term.teacher["id"], term.ana["id"], term.ben["id"]]
    listed = moodle.php(
        PRIVACY
        + """$context = context_course::instance($course);
        provider::get_users_in_context($found = new request\\userlist($context, 'local_studylens'));
        $approved = new request\\approved_userlist($context, 'local_studylens', $erased);
        provider::delete_data_for_users($approved);
        return $found->get_userids();""",
        course=term.course,
        erased=people[:2],
    )
    assert sorted(map(int, listed)) == people
    assert holding(moodle, userid=people[1]) == {*SITE_WIDE, "erasure"}
    for table in ("contact", "note"):
        left = [(int(row["userid"]), row["senderid"]) for row in moodle.rows(table, courseid=term.course)]
        assert left == [(people[2], "0")]
    everyone = "provider::delete_data_for_all_users_in_context(context_course::instance($course));"
    moodle.php(PRIVACY + everyone, course=term.course)
    term.night()
    assert holding(moodle, userid=people[2]) == SITE_WIDE
    assert not len(term.workspace.store().arrow("events", str(term.course)))


def test_deleting_an_account_a_term_and_at_last_the_course(moodle, term):
    moodle.php("delete_user(core_user::get_user($user));", user=term.ana["id"])
    assert not holding(moodle, userid=term.ana["id"])

    time.sleep(1)
    moodle.php(
        """$dates = ['reset_start_date' => time(), 'reset_start_date_old' => get_course($course)->startdate];
        reset_course_userdata((object) (['id' => $course, 'reset_end_date_old' => 0] + $dates));""",
        course=term.course,
    )
    assert not holding(moodle, courseid=term.course) & {"course", "learner", "risk", "summary"}
    time.sleep(1)
    moodle.views(term.ben, term.page, [time.time()])
    term.night()
    assert not in_store(term, term.ana) and not holding(moodle, courseid=term.course) & set(TERM_INPUTS)
    assert [(int(row["userid"]), row["events"]) for row in moodle.rows("learner", courseid=term.course)] == [
        (term.ben["id"], "1")
    ]

    moodle.php("delete_course($course, false);", course=term.course)
    assert not holding(moodle, courseid=term.course)
    term.night()
    assert not holding(moodle, courseid=term.course) and str(term.course) not in term.workspace.store().course_ids()


def test_a_backup_carries_the_teachers_choices_to_the_new_activities_and_no_results(moodle, term):
    copy, pages = moodle.php(
        """require_once($CFG->dirroot . '/backup/util/includes/backup_includes.php');
        require_once($CFG->dirroot . '/backup/util/includes/restore_includes.php');
        $how = [false, backup::MODE_GENERAL, $USER->id];
        $backup = new backup_controller(backup::TYPE_1COURSE, $course, backup::FORMAT_MOODLE, ...$how);
        $backup->execute_plan();
        $file = $backup->get_results()['backup_destination'];
        $packer = get_file_packer('application/vnd.moodle.backup');
        $file->extract_to_pathname($packer, make_backup_temp_directory($folder = uniqid()));
        $copy = restore_dbops::create_new_course('Copy', $folder, 1);
        $restore = new restore_controller($folder, $copy, ...$how, target: backup::TARGET_NEW_COURSE);
        $restore->execute_precheck();
        $restore->execute_plan();
        return [$copy, array_column(array_values(get_fast_modinfo($copy)->get_instances_of('page')), 'id')];""",
        course=term.course,
    )
    assert holding(moodle, courseid=copy) == {"material"}
    [row] = moodle.rows("material", courseid=copy)
    assert (int(row["cmid"]), json.loads(row["kinds"]), row["poles"]) == (min(map(int, pages)), ["example"], None)

    twin = moodle.php(
        "return duplicate_module(get_course($course), get_fast_modinfo($course)->get_cm($page))->id;",
        course=term.course,
        page=term.page,
    )
    moodle.php("course_delete_module($page);", page=term.page)
    assert holding(moodle, cmid=twin) == {"material"} and not holding(moodle, cmid=term.page)


RESET = """$same = ['reset_start_date_old' => get_course($course)->startdate, 'reset_end_date_old' => 0];
    reset_course_userdata((object) (['id' => $course] + $options + $same));"""


@pytest.mark.parametrize("options", [{"reset_notes": 1}, {"reset_events": 1, "reset_quiz_attempts": 1}])
def test_a_reset_that_begins_no_term_loses_nothing(moodle, term, options):
    before = {table: moodle.rows(table, courseid=term.course) for table in TERM_INPUTS}
    moodle.php(RESET, course=term.course, options=options)
    assert holding(moodle, courseid=term.course) >= {"riskday", "styleday"}
    term.night()
    assert {table: moodle.rows(table, courseid=term.course) for table in before} == before
    assert [row["events"] for row in moodle.rows("learner", courseid=term.course)] == ["24", "24"]


def test_a_reset_that_unenrols_the_class_deletes_its_rows_at_once(moodle, term):
    role = moodle.php("return $DB->get_field('role', 'id', ['shortname' => 'student']);")
    moodle.php(RESET, course=term.course, options={"unenrol_users": [role]})
    assert holding(moodle, courseid=term.course) == {"material"}


def test_an_account_that_was_deleted_by_mistake_starts_afresh(moodle, term):
    moodle.php("delete_user(core_user::get_user($user));", user=term.ana["id"])
    term.night()
    moodle.php("$DB->set_field('user', 'deleted', 0, ['id' => $user]);", user=term.ana["id"])
    time.sleep(1)
    moodle.enrol(term.ana, term.course)
    moodle.views(term.ana, term.page, [time.time()])
    term.night()
    assert [row["events"] for row in moodle.rows("learner", userid=term.ana["id"])] == ["1"]


def test_an_approved_erasure_request_stays_when_the_account_is_restored(moodle, term):
    moodle.php(
        r"""use tool_dataprivacy\api;
        $CFG->noreplyaddress = 'nobody@example.com';
        set_debugging(DEBUG_NONE);  // "not sending email" would be a notice
        $named = ['name' => 'Teaching', 'descriptionformat' => FORMAT_HTML];
        $kept = ['lawfulbases' => 'gdpr_art_6_1_a', 'retentionperiod' => 'P1Y'];
        $CFG->forced_plugin_settings['tool_dataprivacy'] = [
            'context_system_purpose' => api::create_purpose((object) ($named + $kept))->get('id'),
            'context_system_category' => api::create_category((object) $named)->get('id'),
        ];
        $request = api::create_data_request($user, api::DATAREQUEST_TYPE_DELETE);
        $request->set('status', api::DATAREQUEST_STATUS_APPROVED)->save();
        $task = new tool_dataprivacy\task\process_data_request_task();
        $task->set_custom_data(['requestid' => $request->get('id')]);
        $task->execute();
        $DB->set_field('user', 'deleted', 0, ['id' => $user]);""",
        user=term.ana["id"],
    )
    time.sleep(1)
    moodle.enrol(term.ana, term.course)
    moodle.views(term.ana, term.page, [time.time()])
    term.night()
    assert moodle.rows("erasure", userid=term.ana["id"], courseid=0)
    assert holding(moodle, userid=term.ana["id"]) == {"erasure"} and not in_store(term, term.ana)


def test_deleted_answers_leave_the_history_at_once(moodle, term):
    theirs = {"userid": term.ana["id"], "source": "questionnaire"}
    assert holding(moodle, **theirs) == {"style", "styleday"}
    moodle.php("local_studylens\\questionnaire::clear($user, str_repeat('a', 55));", user=term.ana["id"])
    assert not holding(moodle, **theirs) and holding(moodle, **theirs | {"userid": term.ben["id"]})
    term.night()
    assert not holding(moodle, **theirs)
