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
 * Where a teacher previews and makes Moodle groups by preference.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\audience;
use local_studylens\form\groups;
use local_studylens\group_plan;
use local_studylens\page;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'view');
require_capability('moodle/course:managegroups', $access->context);
$audience = new audience($access, optional_param('group', 0, PARAM_INT));
page::set_up($access, 'groups', words::say('groups_make'), array_filter(['group' => $audience->group]));
page::require_part($access, 'styles');

$students = $audience->ids();
if (count($students) < 2 || count($students) > group_plan::MOST_STUDENTS) {
    $why = words::say(count($students) < 2 ? 'groups_toofew' : 'groups_toomany', group_plan::MOST_STUDENTS);
    redirect($audience->back(), $why, null, notification::NOTIFY_WARNING);
}
$form = new groups($PAGE->url, $access);
if ($form->is_cancelled()) {
    redirect($audience->back());
}
$preview = null;
if ($choices = $form->choices()) {
    core_php_time_limit::raise();
    $plan = new group_plan($access, $students, $choices);
    $confirmed = optional_param('make', '', PARAM_ALPHANUM);
    if ($plan->clashes()) {
        $form->refuse_name();
    } else if ($confirmed === $plan->fingerprint()) {
        $made = words::say('groups_made', ['number' => $plan->make(), 'name' => s($choices->name)]);
        redirect(new moodle_url('/group/index.php', ['id' => $access->course->id]), $made, null, notification::NOTIFY_SUCCESS);
    } else {
        page::log($access, 'groups');
        $preview = $plan->preview() + $form->confirmation($plan->fingerprint()) + ['changed' => (bool) $confirmed];
    }
}
page::show('groups', [
    'audience' => words::say('labelled', ['label' => $audience->name(), 'value' => words::say('students', count($students))]),
    'form' => $form->render(),
    'preview' => $preview,
]);
