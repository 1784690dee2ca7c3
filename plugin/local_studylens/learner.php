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
 * One learner's page, for their teacher.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\access;
use local_studylens\draft;
use local_studylens\event\learner_viewed;
use local_studylens\follow_up;
use local_studylens\page;
use local_studylens\report;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$form = draft::carried('followup' . required_param('user', PARAM_INT), [
    'action' => ($entry = optional_param('delete', '', PARAM_ALPHANUMEXT)) ? 'delete' : optional_param('action', '', PARAM_ALPHA),
    'body' => optional_param('body', '', PARAM_RAW_TRIMMED),
    'until' => optional_param('until', '', PARAM_ALPHANUMEXT),
    'reason' => optional_param('reason', '', PARAM_ALPHA),
]);
$access = new access(required_param('id', PARAM_INT), 'view');
$userid = required_param('user', PARAM_INT);
page::set_up($access, 'learner', get_string('learnerpage', 'local_studylens'), ['user' => $userid]);
$fields = ['action' => $PAGE->url->out(false), 'draft' => $form['body'], 'longest' => follow_up::LONGEST] + draft::fields() + $form;
$report = new report($access, 'learner', ['form' => $access->can('followup') ? $fields : null], $userid);
if (!$report->value('students') || !$report->value('course')) {
    throw new moodle_exception('nosuchstudent', 'local_studylens', page::url('index', $access->course->id));
}

if ($form['action']) {
    require_capability('local/studylens:followup', $access->context);
    $followup = new follow_up($access, $userid);
    if ($problem = $form['action'] === 'delete' ? $followup->remove($entry) : $followup->act($form)) {
        \core\notification::warning(words::say($problem));
    } else {
        redirect($PAGE->url, words::say('followupsaved'), null, \core\notification::SUCCESS);
    }
}
learner_viewed::create(['context' => $access->context, 'relateduserid' => $userid])->trigger();
page::show('learner', $report->context());
