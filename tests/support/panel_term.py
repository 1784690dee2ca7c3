"""A course in a real Moodle whose results come from the engine itself. Times are given in days from now."""

import time
from contextlib import contextmanager

import lxml.html

from support.moodle_site import PASSWORD, unique
from support.panel_rows import DAY

_BUILD = """
    $course = $generator->create_course($fields, ['createsections' => true]);
    $hash = hash_internal_user_password($password);
    $users = [];
    foreach ($people as $name => $role) {
        $username = strtolower("$course->shortname-$name");
        $user = $generator->create_user(['username' => $username, 'firstname' => $name, 'lastname' => 'Vega']);
        $DB->set_field('user', 'password', $hash, ['id' => $user->id]);
        $generator->enrol_user($user->id, $course->id, $role, 'manual', $joined);
        $DB->set_field('user_enrolments', 'timecreated', $joined, ['userid' => $user->id]);
        $users[] = ['id' => (int) $user->id, 'username' => $username];
    }
    return [(int) $course->id, $users];"""
_VISIT = r"""
    $DB->insert_records('logstore_standard_log', array_map(fn($visit) => [
        'eventname' => '\core\event\course_viewed', 'component' => 'core', 'action' => 'viewed', 'target' => 'course',
        'crud' => 'r', 'edulevel' => 2, 'contextid' => context_course::instance($course)->id,
        'contextlevel' => CONTEXT_COURSE, 'contextinstanceid' => $course, 'userid' => $visit[0], 'courseid' => $course,
        'anonymous' => 0, 'other' => 'null', 'timecreated' => $visit[1], 'origin' => 'web',
    ], $visits));"""
_ASSIGN = """
    require_once($CFG->dirroot . '/mod/assign/locallib.php');
    [$course, $cm] = get_course_and_cm_from_cmid($cmid);
    $assign = new assign($cm->context, $cm, $course);
"""
_BACKUP = """
    require_once($CFG->dirroot . '/backup/util/includes/backup_includes.php');
    require_once($CFG->dirroot . '/backup/util/includes/restore_includes.php');
    $how = [false, backup::MODE_GENERAL, $USER->id];
    $backup = new backup_controller(backup::TYPE_1COURSE, $course, backup::FORMAT_MOODLE, ...$how);
    foreach (['users', 'logs'] as $part) {
        $backup->get_plan()->get_setting($part)->set_value(in_array($part, $parts));
    }
    $backup->execute_plan();
    $packer = get_file_packer('application/vnd.moodle.backup');
    $file = $backup->get_results()['backup_destination'];
    $file->extract_to_pathname($packer, make_backup_temp_directory($folder = uniqid()));
    $copy = $into ?: restore_dbops::create_new_course('Copy', $folder, 1);
    $restore = new restore_controller($folder, $copy, ...$how, target: constant("backup::TARGET_$target"));
    if ($start) {
        $restore->get_plan()->get_setting('course_startdate')->set_value($start);
    }
    $restore->execute_precheck();
    if ($target === 'EXISTING_DELETING') {
        restore_dbops::delete_course_content($copy);
    }
    $restore->execute_plan();
    return (int) $copy;"""
NAMES = ["Ana", "Ben", "Cai", "Dev", "Eva", "Fay"]


class Term:
    """Six students, who come every other day from the start until `taught_until`, unless they are `absent`."""

    def __init__(self, moodle, workspace, start=-40, end=40, taught_until=-1, absent=(), **fields):
        self.moodle, self.workspace, self.now = moodle, workspace, int(time.time())
        fields = {"startdate": self.at(start), "enddate": end and self.at(end), "numsections": 2, **fields}
        self.id, users = moodle.php(
            _BUILD,
            fields={"shortname": unique("c"), "fullname": "Biology", "enablecompletion": 1, **fields},
            people={"Tess": "editingteacher", "Tom": "teacher", **dict.fromkeys(NAMES, "student")},
            password=PASSWORD,
            joined=self.at(start - 60),
        )
        self.teacher, self.tutor, *self.students = users
        self.start = start
        self.visit([s for i, s in enumerate(self.students) if i not in absent], range(taught_until, start, -2))

    def at(self, days):
        return int(self.now + days * DAY)

    def php(self, code, **variables):
        return self.moodle.php(code, **{"course": self.id} | variables)

    def visit(self, students, days):
        self.php(_VISIT, visits=[[student["id"], self.at(day)] for day in days for student in students])

    def activity(self, module, name, **fields):
        """It has been there since the start."""
        if module == "assign":
            fields = {"assignsubmission_onlinetext_enabled": 1, "submissiondrafts": 0, **fields}
        return self.php(
            """$cmid = $generator->create_module($module, $fields + ['course' => $course, 'section' => 1])->cmid;
            $DB->set_field('course_modules', 'added', $added, ['id' => $cmid]);
            return (int) $cmid;""",
            module=module,
            fields={"name": name, **fields},
            added=self.at(self.start),
        )

    def hand_in(self, cmid, students, day=0):
        self.assign(
            cmid,
            """foreach ($users as $user) {
                $row = $assign->get_user_submission($user, true);
                $DB->update_record('assign_submission',
                    ['id' => $row->id, 'status' => 'submitted', 'timemodified' => $at]);
            }""",
            users=[student["id"] for student in students],
            at=self.at(day),
        )

    def assign(self, cmid, code, **variables):
        """Run PHP in which $assign is this assignment."""
        return self.php(_ASSIGN + code, cmid=cmid, **variables)

    def item(self, name, marks, most=100, day=-12):
        """A grade item with no activity, and its marks in the order of the students."""
        return self.php(
            """require_once($CFG->libdir . '/gradelib.php');
            $id = $generator->create_grade_item(['courseid' => $course, 'itemname' => $name, 'grademax' => $most])->id;
            foreach ($marks as [$user, $mark]) {
                grade_item::fetch(['id' => $id])->update_final_grade($user, $mark);
            }
            grade_regrade_final_grades($course);
            $DB->set_field('grade_items', 'timecreated', $at, ['id' => $id]);
            $DB->set_field('grade_grades', 'timemodified', $at, ['itemid' => $id]);
            $DB->set_field('grade_grades_history', 'timemodified', $at, ['itemid' => $id]);
            return (int) $id;""",
            name=name,
            most=most,
            at=self.at(day),
            marks=[[s["id"], mark] for s, mark in zip(self.students, marks, strict=False) if mark is not None],
        )

    def copy(self, start=0, into=0, target="NEW_COURSE", parts=()):
        """By Moodle's backup and restore. The `parts` that it can include are users and logs."""
        return self.php(_BACKUP, start=start, into=into, target=target, parts=parts)

    @contextmanager
    def alone(self, *others):
        """Only these courses take part, so that what other tests have left on the site costs no time."""
        choose = "set_config('scope', $scope, 'local_studylens'); set_config('courses', $course, 'local_studylens');"
        self.php(choose, scope="chosen", course=",".join(str(term.id) for term in (self, *others)))
        try:
            yield
        finally:
            self.php(choose, scope="all", course="")

    def night(self, *others):
        with self.alone(*others):
            self.moodle.run_engine(self.workspace, "--quick")

    def url(self, script="index", **params):
        return f"/local/studylens/{script}.php?id={self.id}" + "".join(f"&{k}={v}" for k, v in params.items())


def listed_rows(html):
    """The overview's list: by student's first name, each cell's text under its column's heading."""
    table = lxml.html.fromstring(html).find_class("sl-roster")
    if not table:
        return {}
    rows = [[" ".join(" ".join(cell.itertext()).split()) for cell in row] for row in table[0].iter("tr")]
    named = (dict(zip(rows[0], row, strict=True)) for row in rows[1:])
    return {cells["Student"].split()[0]: cells for cells in named}


def tiles(html):
    """The overview's counts, by label."""
    found = lxml.html.fromstring(html).xpath("//*[@aria-labelledby='sl-glance']//a[contains(@class, 'sl-tile')]")
    return {label: int(number) for number, label in (tile.text_content().strip().split(" ", 1) for tile in found)}
