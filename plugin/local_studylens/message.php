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
 * Where a teacher writes to the students that they have selected.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\form\message;
use local_studylens\messenger;
use local_studylens\page;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'message');
page::set_up($access, 'message', words::say('sendmessage'));
$back = page::url('index', $access->course->id);

// From the list, from a learner's page, or from this page's own form.
$asked = array_unique(array_filter([
    ...array_values(optional_param_array('users', [], PARAM_INT)),
    optional_param('user', 0, PARAM_INT),
    ...explode(',', optional_param('recipients', '', PARAM_SEQUENCE)),
]));
if (count($asked) > page::shared('longestpage')) {
    redirect($back, words::say('messagetoomany', page::shared('longestpage')), null, notification::NOTIFY_WARNING);
}
$names = array_map($access->name(...), array_filter($access->students($asked), fn($user) => $user->active));
if (!$names) {
    redirect($back, words::say($asked ? 'messagenotsent' : 'messagenobody', count($asked)), null, notification::NOTIFY_WARNING);
}

$form = new message($PAGE->url, $names);
if ($form->is_cancelled()) {
    redirect($back);
}
if ($data = $form->get_data()) {
    core_php_time_limit::raise();
    $sent = count(array_filter(array_keys($names), fn($userid) => messenger::send($access, $userid, $data->text)));
    if ($sent) {
        \core\notification::success(words::say('messagesent', $sent));
    }
    if ($sent < count($asked)) {
        \core\notification::warning(words::say('messagenotsent', count($asked) - $sent));
    }
    redirect($back);
}
page::show('form', ['heading' => words::say('sendmessage'), 'form' => $form->render()]);
