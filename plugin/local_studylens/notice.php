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
 * The notice to students, where they also object, consent, or stop reminders.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\access;
use local_studylens\notice;
use local_studylens\page;
use local_studylens\preferences;
use local_studylens\stance;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access and page classes call it.
require(__DIR__ . '/../../config.php');

if ($courseid = optional_param('id', 0, PARAM_INT)) {
    page::set_up(new access($courseid, 'viewown'), 'notice', words::say('notice'));
} else {
    page::set_up_alone('notice', words::say('notice'));
}

if (data_submitted()) {
    require_sesskey();
    // Consent and objection are a person's own.
    if (isguestuser() || \core\session\manager::is_loggedinas()) {
        throw new moodle_exception('notyourown', 'local_studylens', $PAGE->url);
    }
    if (($analysed = optional_param('analysed', null, PARAM_BOOL)) !== null && stance::basis() !== 'neither') {
        stance::choose($USER->id, $analysed);
    }
    if (optional_param('takeback', false, PARAM_BOOL)) {
        preferences::take_back($USER->id);
    }
    if (($stop = optional_param('noreminders', null, PARAM_BOOL)) !== null) {
        set_user_preference('local_studylens_noreminders', $stop ?: null);
    }
    redirect($PAGE->url, words::say('reminders_saved'), null, \core\notification::SUCCESS);
}
page::show('notice', notice::context($courseid ?: null) + ['action' => $PAGE->url->out(false), 'sesskey' => sesskey()]);
