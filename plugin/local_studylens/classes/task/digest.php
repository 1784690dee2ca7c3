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
use local_studylens\apart;
use local_studylens\message\messenger;
use local_studylens\week;
use local_studylens\words;

/**
 * Tells each teacher how many of their students need them. It names nobody, since e-mail leaves the site.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class digest extends \core\task\scheduled_task {
    /**
     * The name in the list of tasks.
     *
     * @return string
     */
    public function get_name(): string {
        return get_string('task_digest', 'local_studylens');
    }

    /**
     * Writes to every teacher of a running course who has had no digest this week.
     */
    public function execute(): void {
        global $DB;
        $teachers = $DB->get_fieldset_sql(
            "SELECT DISTINCT u.id
               FROM {local_studylens_course} c
               JOIN {context} x ON x.contextlevel = ? AND x.instanceid = c.courseid
               JOIN {role_assignments} ra ON ra.contextid = x.id
               JOIN {role_capabilities} rc ON rc.roleid = ra.roleid AND rc.capability = ? AND rc.permission = ?
               JOIN {user} u ON u.id = ra.userid AND u.deleted = 0 AND u.suspended = 0
              WHERE c.state = 'running' AND NOT EXISTS (
                    SELECT 1 FROM {notifications} n
                     WHERE n.useridto = u.id AND n.component = 'local_studylens' AND n.eventtype = 'digest' AND n.timecreated > ?)",
            [CONTEXT_COURSE, 'local/studylens:view', CAP_ALLOW, time() - 6 * DAYSECS]
        );
        foreach ($teachers as $userid) {
            apart::run("user $userid", fn() => self::send(\core_user::get_user($userid, '*', MUST_EXIST)));
        }
        \core\cron::setup_user();
    }

    /**
     * Sends a teacher theirs, if there is anything new.
     *
     * @param \stdClass $teacher
     */
    private static function send(\stdClass $teacher): void {
        \core\cron::setup_user($teacher);
        $courses = week::counted();
        $counts = [];
        foreach (week::STAGES as $stage) {
            $counts[$stage] = array_sum(array_column(array_column($courses, $stage), 'total'));
        }
        $lastreturn = max([0, ...array_column(array_column($courses, 'back'), 'lastnews')]);
        if ($counts['new'] || $lastreturn > time() - WEEKSECS) {
            $counts = array_filter($counts);
            $line = fn($stage, $count) => s(words::say('labelled', ['label' => words::say("stage_$stage"), 'value' => $count]));
            $html = html_writer::alist(array_map($line, array_keys($counts), $counts))
                . html_writer::tag('p', html_writer::link(week::url(), s(words::say('digest_open'))));
            messenger::notify('digest', $teacher, words::say('myweek'), $html, week::url(), words::say('myweek'));
        }
    }
}
