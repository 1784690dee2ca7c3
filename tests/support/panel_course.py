"""A course in a real Moodle, filled with the made-up result rows."""

import time

from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.settings import Settings
from support.moodle_site import PASSWORD, unique
from support.panel_rows import NAMES, TITLES, course_rows, publish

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
        publish(HostDatabase(Settings(moodle=self.moodle.database_url, prefix=self.moodle.prefix)).results, self.rows)

    def url(self, script="index", **params):
        return f"/local/studylens/{script}.php?id={self.id}" + "".join(f"&{k}={v}" for k, v in params.items())


def refusal(page, url):
    """The error page's text. It is fetched, not shown, because its debugging section would count as a notice."""
    answer = page.request.get(url)
    assert answer.status >= 400
    return answer.text()
