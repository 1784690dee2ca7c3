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
 * The questionnaire. Its script posts each answer as it is given; without scripts, the button posts them all.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\admin\wording;
use local_studylens\page;
use local_studylens\questionnaire;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'viewown');
page::set_up($access, 'questionnaire', words::say('questionnaire'));

if (data_submitted()) {
    require_sesskey();
    $clear = optional_param('clear', false, PARAM_BOOL);
    $answers = $clear ? array_fill(1, questionnaire::LENGTH, '-') : optional_param_array('answer', [], PARAM_ALPHA);
    $saved = words::say('answerssaved', questionnaire::progress(questionnaire::answer($USER->id, $answers)));
    if (optional_param('background', false, PARAM_BOOL)) {
        header('Content-Type: application/json; charset=utf-8');
        echo json_encode(['status' => $saved]);
        exit;
    }
    redirect($clear ? $PAGE->url : page::url('own', $access->course->id), $saved, null, notification::NOTIFY_SUCCESS);
}

$sheet = questionnaire::sheet($USER->id);
$questions = [];
foreach (questionnaire::items() as $i => [$question, $a, $b]) {
    $questions[] = ['number' => $i + 1, 'question' => $question, 'options' => [
        ['value' => 'a', 'label' => $a, 'checked' => $sheet[$i] === 'a'],
        ['value' => 'b', 'label' => $b, 'checked' => $sheet[$i] === 'b'],
    ]];
}
$licensed = count(wording::items());
page::show('questionnaire', [
    'action' => $PAGE->url->out(false),
    'sesskey' => sesskey(),
    'origin' => match ($licensed) {
        0 => words::say('questionnaire_own'),
        questionnaire::LENGTH => words::say('questionnaire_site'),
        default => words::say('questionnaire_mixed', $licensed),
    },
    'questions' => $questions,
    'progress' => questionnaire::progress($sheet),
]);
