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

namespace local_studylens\message;

use local_studylens\follow_up;
use local_studylens\page;
use local_studylens\words;
use moodle_url;
use stdClass;

/**
 * Sends messages and notifications through Moodle.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class messenger {
    /**
     * Sends to one student from the current user, if Moodle's rules allow it, and records the contact.
     *
     * @param recipient $recipient
     * @param string $html
     * @return bool
     */
    public static function send(recipient $recipient, string $html): bool {
        global $CFG, $USER;
        require_once($CFG->dirroot . '/message/lib.php');
        [$access, $student] = [$recipient->access, $recipient->user];
        if (empty($CFG->messaging)) {
            $course = words::for_reader($student, fn() => page::plain($access->course->fullname, $access->context));
            $subject = words::for_reader($student, fn() => words::say('messagesubject', $course));
            $sent = self::notify('contact', $student, $subject, $html, course_get_url($access->course), $course, $USER);
        } else {
            $sent = \core_message\api::can_send_message($student->id, $USER->id)
                && message_post_message($USER, $student, $html, FORMAT_HTML);
        }
        if ($sent) {
            (new follow_up($access, $student->id))->record_contact();
        }
        return $sent;
    }

    /**
     * Sends one of the notifications in db/messages.php, from the site itself unless a sender is named.
     *
     * @param string $name
     * @param stdClass $user
     * @param string $subject
     * @param string $html
     * @param moodle_url $url
     * @param string $urlname
     * @param stdClass|null $sender
     * @return bool
     */
    public static function notify(
        string $name,
        stdClass $user,
        string $subject,
        string $html,
        moodle_url $url,
        string $urlname,
        ?stdClass $sender = null,
    ): bool {
        $message = new \core\message\message();
        $message->component = 'local_studylens';
        $message->name = $name;
        $message->notification = 1;
        $message->courseid = SITEID;
        $message->userfrom = $sender ?? \core_user::get_noreply_user();
        $message->userto = $user;
        $message->subject = $message->smallmessage = $subject;
        $message->fullmessage = html_to_text($html, 0);
        $message->fullmessageformat = FORMAT_PLAIN;
        $message->fullmessagehtml = $html;
        $message->contexturl = $url->out(false);
        $message->contexturlname = $urlname;
        return (bool) message_send($message);
    }
}
