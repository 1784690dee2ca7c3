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
 * Saves the form of a course's settings page, or shows it again with what is wrong.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\choices;
use local_studylens\page;
use local_studylens\report;
use local_studylens\results;
use local_studylens\switches;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'editsettings');
page::set_up($access, 'index', words::say('settings'), page::params('settings', $access->course->id));
if (!data_submitted()) {
    redirect($PAGE->url);
}
require_sesskey();

$automatic = optional_param_array('automatic', [], PARAM_ALPHA);
$values = ['work' => optional_param_array('work', [], PARAM_ALPHA)];
foreach (['start', 'end', 'pass'] as $name) {
    $values[$name] = in_array($name, $automatic) ? '' : required_param($name, PARAM_RAW_TRIMMED);
}
$choices = new choices($access, results::of_course('course', $access->course->id)[0] ?? null);
if (!$errors = $choices->save($values)) {
    if (optional_param('hasswitches', false, PARAM_BOOL)) {
        switches::choose($access->course->id, optional_param_array('on', [], PARAM_ALPHA));
    }
    redirect($PAGE->url, words::say('settings_saved'), null, notification::NOTIFY_SUCCESS);
}
page::show('settings', (new report($access, 'settings', ['form' => $choices->form($values, $errors)]))->context());
