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

/**
 * Where a teacher invites students to the questionnaire.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\audience;
use local_studylens\invitation;
use local_studylens\page;
use local_studylens\task\invite;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'message');
$audience = new audience($access, optional_param('group', 0, PARAM_INT));
page::set_up($access, 'invite', words::say('invite'), array_filter(['group' => $audience->group]));
page::require_part($access, 'styles');
$students = invitation::sort_out(array_intersect($audience->ids(analysed: true), $audience->holding('viewown')));

if (data_submitted()) {
    require_sesskey();
    if (count($students['due']) > invitation::AT_ONCE) {
        foreach (array_chunk($students['due'], invitation::AT_ONCE) as $some) {
            $task = new invite();
            $task->set_custom_data(['course' => $access->course->id, 'sender' => $USER->id, 'students' => $some]);
            \core\task\manager::queue_adhoc_task($task, true);
        }
        redirect($audience->back(), words::say('invite_queued', count($students['due'])), null, notification::NOTIFY_SUCCESS);
    }
    core_php_time_limit::raise();
    $sent = invitation::send($access->course, $USER, $students['due']);
    if ($sent < count($students['due'])) {
        \core\notification::warning(words::say('messagenotsent', count($students['due']) - $sent));
    }
    redirect($audience->back(), words::say('invite_sent', $sent), null, notification::NOTIFY_SUCCESS);
}

$course = page::plain($access->course->fullname, $access->context);
page::show('invite', array_map(fn($some) => words::decimal(count($some)), $students) + [
    'audience' => $audience->name(),
    'subject' => words::say('invitation_subject', $course),
    'text' => words::say('invitation_text', $course),
    'send' => $students['due'] ? words::say('invite_send', count($students['due'])) : null,
    'action' => $PAGE->url->out(false),
    'backurl' => $audience->back()->out(false),
    'sesskey' => sesskey(),
]);
