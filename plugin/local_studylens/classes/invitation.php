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

namespace local_studylens;

use core_user;

/**
 * Invites students to the questionnaire by notification. Moodle's own record of those says who was invited lately.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class invitation {
    /** @var int The most that are sent while the teacher waits. More go by cron, so many at a time. */
    public const AT_ONCE = 200;

    /**
     * Some students, by whether they should be invited. One sheet serves all courses, and so does one invitation.
     *
     * @param int[] $userids
     * @return int[][] Under finished, invited (within a week) and due.
     */
    public static function sort_out(array $userids): array {
        global $DB;
        $sorted = ['finished' => [], 'invited' => [], 'due' => []];
        foreach (array_chunk($userids, 1000) as $some) {
            $in = results::ids($some);
            $finished = $DB->get_fieldset_select('local_studylens_answer', 'userid', "userid IN ($in) AND sheet NOT LIKE '%-%'");
            $invited = $DB->get_fieldset_select(
                'notifications',
                'useridto',
                "useridto IN ($in) AND component = 'local_studylens' AND eventtype = 'invitation' AND timecreated > ?",
                [time() - WEEKSECS]
            );
            $standing = array_fill_keys($finished, 'finished') + array_fill_keys($invited, 'invited');
            foreach ($some as $userid) {
                $sorted[$standing[$userid] ?? 'due'][] = $userid;
            }
        }
        return $sorted;
    }

    /**
     * Sends to those who are still due, each in their own language.
     *
     * @param \stdClass $course
     * @param \stdClass $sender
     * @param int[] $userids
     * @return int How many Moodle took.
     */
    public static function send(\stdClass $course, \stdClass $sender, array $userids): int {
        $context = \context_course::instance($course->id);
        $sent = 0;
        // A large class's are sent later, when a student may have objected or the questionnaire been switched off.
        $userids = switches::is_on('styles', $course->id) ? stance::allowed($userids) : [];
        foreach (self::sort_out($userids)['due'] as $userid) {
            if (is_enrolled($context, $userid, 'local/studylens:viewown', true)) {
                $student = core_user::get_user($userid);
                $sent += (int) words::for_reader($student, fn() => self::notify($course, $sender, $student));
            }
        }
        return $sent;
    }

    /**
     * Sends one.
     *
     * @param \stdClass $course
     * @param \stdClass $sender
     * @param \stdClass $student
     * @return bool
     */
    private static function notify(\stdClass $course, \stdClass $sender, \stdClass $student): bool {
        $name = page::plain($course->fullname, \context_course::instance($course->id));
        $say = fn($key) => words::say($key, $name);
        $url = page::url('questionnaire', $course->id);
        $message = new \core\message\message();
        $message->component = 'local_studylens';
        $message->name = 'invitation';
        $message->notification = 1;
        $message->courseid = $course->id;
        $message->userfrom = $sender;
        $message->userto = $student;
        $message->subject = $message->smallmessage = $say('invitation_subject');
        $message->fullmessage = $say('invitation_text') . "\n\n" . $url->out(false);
        $message->fullmessageformat = FORMAT_PLAIN;
        $message->fullmessagehtml = \html_writer::tag('p', s($say('invitation_text')))
            . \html_writer::tag('p', \html_writer::link($url, $say('questionnaire_start')));
        $message->contexturl = $url->out(false);
        $message->contexturlname = $say('questionnaire');
        return (bool) message_send($message);
    }
}
