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
 * A student's own page, where they also correct their profile.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\page;
use local_studylens\preferences;
use local_studylens\questionnaire;
use local_studylens\report;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'viewown');
page::set_up($access, 'own', words::say('ownpage'));
page::require_part($access, 'ownpage');

if (data_submitted()) {
    require_sesskey();
    [$chosen, $seen] = array_map(fn($name) => optional_param_array($name, [], PARAM_ALPHANUMEXT), ['score', 'seen']);
    if (preferences::correct_from_page($USER->id, $chosen, $seen)) {
        redirect($PAGE->url, words::say('correctionstale'), null, notification::NOTIFY_WARNING);
    }
    redirect($PAGE->url, words::say('correctionsaved'), null, notification::NOTIFY_SUCCESS);
}

$sheet = questionnaire::sheets($USER->id)['shown'];
$stage = match (substr_count($sheet, '-')) {
    questionnaire::LENGTH => 'start',
    0 => 'review',
    default => 'continue',
};
page::show('own', (new report($access, 'own', [], $USER->id))->context() + [
    'action' => $PAGE->url->out(false),
    'sesskey' => sesskey(),
    'noticeurl' => page::url('notice', $access->course->id)->out(false),
    'questionnaireurl' => page::url('questionnaire', $access->course->id)->out(false),
    'questionnairelabel' => words::say("questionnaire_$stage"),
    'progress' => questionnaire::progress($sheet),
]);
