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
 * Saves whether a course's students get reminders.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\access;
use local_studylens\page;
use local_studylens\reminding;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'editsettings');
$PAGE->set_url(page::url('index', $access->course->id, ['tab' => 'reminders']));
require_sesskey();

[$mode, $weeks] = [required_param('mode', PARAM_ALPHA), optional_param('weeks', 4, PARAM_INT)];
if (!reminding::is_allowed() || !in_array($mode, ['off', 'on', 'trial']) || !in_array($weeks, page::shared('trialweeks'))) {
    throw new moodle_exception('invalidrequest', 'error', $PAGE->url);
}
reminding::choose($access->course->id, $mode, $weeks);
redirect($PAGE->url, words::say('reminders_saved'), null, \core\notification::SUCCESS);
