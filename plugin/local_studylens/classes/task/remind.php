<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

namespace local_studylens\task;

use html_writer;
use local_studylens\access;
use local_studylens\apart;
use local_studylens\message\messenger;
use local_studylens\page;
use local_studylens\reminder;
use local_studylens\reminding;
use local_studylens\switches;
use local_studylens\words;

/**
 * Sends reminders: at most one a week to a student, for all of their courses together.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class remind extends \core\task\scheduled_task {
    /**
     * The name in the list of tasks.
     *
     * @return string
     */
    public function get_name(): string {
        return get_string('task_remind', 'local_studylens');
    }

    /**
     * Looks at everyone who was absent or missing work last night, in a course that has reminders on.
     */
    public function execute(): void {
        global $DB;
        if (!reminding::is_allowed()) {
            return;
        }
        $rows = $DB->get_recordset_sql(
            "SELECT s.userid, g.courseid, g.seed, g.trialend
               FROM {local_studylens_reminding} g
               JOIN {course} m ON m.id = g.courseid AND m.visible = 1
               JOIN {local_studylens_course} c ON c.courseid = g.courseid AND c.state = 'running'
               JOIN {local_studylens_summary} s ON s.courseid = g.courseid
              WHERE s.completed IS NULL AND (s.missing > 0 OR s.absent = 1) AND NOT EXISTS (
                    SELECT 1 FROM {local_studylens_reminder} r
                     WHERE r.userid = s.userid AND r.timecreated > ? AND (r.held = 0 OR r.courseid = s.courseid))",
            [time() - WEEKSECS]
        );
        $students = [];
        foreach ($rows as $row) {
            $students[$row->userid][] = $row;
        }
        $rows->close();
        foreach ($students as $userid => $courses) {
            $student = \core_user::get_user($userid);
            if ($student && !$student->deleted && !$student->suspended && !reminding::has_opted_out($userid)) {
                apart::run("user $userid", fn() => self::remind($student, $courses));
            }
        }
        \core\cron::setup_user();
    }

    /**
     * Reminds a student of whatever is due in these courses. Only what Moodle took is recorded as sent.
     *
     * @param \stdClass $student
     * @param array $courses
     */
    private static function remind(\stdClass $student, array $courses): void {
        \core\cron::setup_user($student);
        $due = [];
        foreach ($courses as $row) {
            $due[$row->courseid] = apart::run("user $student->id in course $row->courseid", fn() => self::due($row));
        }
        $due = array_filter($due);
        if ($due && self::send($student, array_values($due))) {
            foreach ($courses as $row) {
                ($due[$row->courseid] ?? null)?->record($row, held: false);
            }
        }
    }

    /**
     * The current user's reminder in one course, unless none is due or a trial holds it back.
     *
     * @param \stdClass $row
     * @return reminder|null
     */
    private static function due(\stdClass $row): ?reminder {
        $access = access::from_afar(get_course($row->courseid), 'viewown');
        if (!$access || !($reminder = new reminder($access))->about()) {
            return null;
        }
        if (reminding::holds_back($row, $row->userid)) {
            $reminder->record($row, held: true);
            return null;
        }
        return $reminder;
    }

    /**
     * Sends them as one notification.
     *
     * @param \stdClass $student
     * @param reminder[] $due
     * @return bool
     */
    private static function send(\stdClass $student, array $due): bool {
        $course = $due[0]->access->course;
        [$url, $label] = switches::is_on('ownpage', $course->id)
            ? [page::url('own', $course->id), words::say('ownpage')]
            : [course_get_url($course), page::plain($course->fullname, $due[0]->access->context)];
        // This address still works once they have left the course.
        $stop = new \moodle_url('/local/studylens/notice.php', null, 'sl-noreminders');
        $html = html_writer::tag('p', s(words::say('reminder_greeting', $student->firstname)))
            . implode(array_map(fn($reminder) => $reminder->html(), $due))
            . html_writer::tag('p', s(words::say('reminder_help')))
            . html_writer::tag('p', html_writer::link($stop, s(words::say('reminder_stop'))));
        return messenger::notify('reminder', $student, words::say('reminder_subject'), $html, $url, $label);
    }
}
