"""A course in a real Moodle, filled with the made-up result rows."""

import time
from contextlib import contextmanager

from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.settings import Settings
from support.moodle_site import PASSWORD, unique
from support.panel_rows import NAMES, TITLES, course_rows, name_of, publish

_BUILD = """
    $DB->set_field('message_processors', 'enabled', 0, ['name' => 'email']);  // "not sending" would be a notice
    $course = $generator->create_course(['shortname' => $stem, 'fullname' => 'Biology', 'numsections' => 2,
        'groupmode' => SEPARATEGROUPS, 'enablecompletion' => 1], ['createsections' => true]);
    $groups = [];
    foreach (['Red', 'Blue'] as $name) {
        $groups[$name] = (int) $generator->create_group(['courseid' => $course->id, 'name' => $name])->id;
    }
    $hash = hash_internal_user_password($password);
    $users = [];
    foreach ($people as $i => [$first, $last, $role, $group]) {
        $user = $generator->create_user(['username' => "$stem-$i", 'email' => "$stem-$i@example.com"]);
        $fields = ['firstname' => $first, 'lastname' => $last, 'password' => $hash];
        $DB->update_record('user', ['id' => $user->id] + $fields);
        $generator->enrol_user($user->id, $course->id, $role);
        if ($group) {
            groups_add_member($groups[$group], $user->id);
        }
        $users[] = ['id' => (int) $user->id, 'username' => $user->username];
    }
    $activities = [];
    foreach ($titles as $i => $title) {
        $fields = ['course' => $course->id, 'name' => $title, 'section' => 1 + intdiv($i, 3), 'completion' => 1];
        $activities[] = (int) $generator->create_module('page', $fields)->cmid;
    }
    foreach (['Cells', 'Genes'] as $i => $name) {
        $DB->set_field('course_sections', 'name', $name, ['course' => $course->id, 'section' => $i + 1]);
    }
    rebuild_course_cache($course->id, true);
    return [(int) $course->id, $groups, $users, $activities];"""

_CROWD = """
    $DB->insert_records('user', array_map(
        fn($person) => ['username' => "crowd$course-$person[0]", 'firstname' => $person[1], 'lastname' => $person[2]],
        $people));
    $ids = array_keys($DB->get_records_select('user', 'username LIKE ?', ["crowd$course-%"], 'id', 'id'));
    $enrol = $DB->get_field('enrol', 'id', ['courseid' => $course, 'enrol' => 'manual']);
    $DB->insert_records('user_enrolments', array_map(
        fn($id) => ['enrolid' => $enrol, 'userid' => $id, 'timeend' => 0], $ids));
    $role = ['roleid' => $DB->get_field('role', 'id', ['shortname' => 'student']),
        'contextid' => context_course::instance($course)->id];
    $DB->insert_records('role_assignments', array_map(fn($id) => $role + ['userid' => $id], $ids));
    $members = array_map(fn($id, $person) => ['userid' => $id, 'groupid' => $person[3]], $ids, $people);
    $DB->insert_records('groups_members', array_filter($members, fn($member) => $member['groupid']));
    return $ids;"""
_DISPERSE = """
    $crowd = 'IN (SELECT id FROM {user} WHERE username LIKE ?)';
    foreach (['user_enrolments', 'role_assignments', 'groups_members'] as $table) {
        $DB->delete_records_select($table, "userid $crowd", ["crowd$course-%"]);
    }
    $DB->delete_records_select('user', 'username LIKE ?', ["crowd$course-%"]);
    local_studylens\\cleanup::clear_results($course);"""


class PanelCourse:
    """Separate groups. Students are in Red, Blue and no group in turn; the tutor is in Red."""

    def __init__(self, moodle, size=None, mode="bands"):
        self.moodle, self.names = moodle, NAMES[:size]
        people = [["Tess", "Teacher", "editingteacher", None], ["Tom", "Tutor", "teacher", "Red"]]
        people += [[*name.split(), "student", ("Red", "Blue", None)[i % 3]] for i, name in enumerate(self.names)]
        self.id, self.groups, users, self.activities = moodle.php(
            _BUILD, stem=unique("c"), password=PASSWORD, people=people, titles=TITLES
        )
        self.teacher, self.tutor, *self.students = users
        self.publish(mode)

    def publish(self, mode="bands", learners=None, age=0):
        ids = [str(number) for number in learners or [student["id"] for student in self.students]]
        self.rows = course_rows(str(self.id), ids, list(map(str, self.activities)), mode, int(time.time()) - age)
        self.publish_rows()

    def publish_rows(self):
        publish(HostDatabase(Settings(moodle=self.moodle.database_url, prefix=self.moodle.prefix)).results, self.rows)

    def started(self, start):
        """Makes it a course that the engine finds running since then."""
        self.moodle.php(
            """$DB->update_record('course', ['id' => $course, 'startdate' => $start, 'enddate' => $end]);
            $DB->set_field('course_modules', 'added', $start, ['course' => $course]);
            $DB->set_field('course_modules', 'completion', 0, ['course' => $course]);  // or all would be required work
            $DB->set_field_select('user_enrolments', 'timecreated', $start,
                'enrolid IN (SELECT id FROM {enrol} WHERE courseid = ?)', [$course]);""",
            course=self.id,
            start=start,
            end=start + 80 * 86_400,
        )

    @contextmanager
    def crowded(self, size, mode="bands"):
        """For a while the class has this many students. Those added cannot log in. Gives everyone's id."""
        groups = [self.groups["Red"], self.groups["Blue"], None]
        people = [[i, *name_of(i).split(), groups[i % 3]] for i in range(len(self.students), size)]
        ids = [student["id"] for student in self.students] + self.moodle.php(_CROWD, course=self.id, people=people)
        try:
            self.publish(mode, ids)
            yield ids
        finally:
            self.moodle.php(_DISPERSE, course=self.id)

    def url(self, script="index", **params):
        return f"/local/studylens/{script}.php?id={self.id}" + "".join(f"&{k}={v}" for k, v in params.items())


def refusal(page, url):
    """The error page's text. It is fetched, not shown, because its debugging section would count as a notice."""
    answer = page.request.get(url)
    assert answer.status >= 400
    return answer.text()
