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
 * The questionnaire, a part at a time. Its script posts each answer as it is given; without scripts, the button does.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\page;
use local_studylens\questionnaire;
use local_studylens\questionnaire_page;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$part = optional_param('part', 0, PARAM_INT);
$part = $part >= 1 && $part <= count(questionnaire::parts()) ? $part : null;
$posted = data_submitted() ? questionnaire_page::posted() : null;
$background = $posted && optional_param('background', false, PARAM_BOOL);
if ($background) {
    header('Content-Type: application/json; charset=utf-8');
    if (!isloggedin() || !questionnaire_page::is_theirs($posted)) {
        echo json_encode(['loggedout' => true]);
        exit;
    }
} else if ($posted && $posted['answer']) {
    // If the login has expired, the session carries the answers through the login page and back here.
    $SESSION->local_studylens_answers[$part ?? 0] = $posted;
}

$access = new access(required_param('id', PARAM_INT), 'viewown');
page::set_up($access, 'questionnaire', words::say('questionnaire'));
page::require_part($access, 'styles');

if ($background) {
    $warning = questionnaire_page::save($posted);
    echo json_encode(['warning' => $warning] + (new questionnaire_page($access->course->id))->state());
    exit;
}
if ($posted && optional_param('clear', false, PARAM_BOOL)) {
    if (confirm_sesskey() && questionnaire::clear($USER->id, required_param('sheet', PARAM_ALPHAEXT))) {
        redirect($PAGE->url, words::say('answerscleared'), null, notification::NOTIFY_SUCCESS);
    }
    redirect($PAGE->url, words::say('answersnotcleared'), null, notification::NOTIFY_WARNING);
}

$waiting = $SESSION->local_studylens_answers ?? [];
$theirs = array_filter($waiting, questionnaire_page::is_theirs(...));
$warning = implode(' ', array_unique(array_filter(array_map(questionnaire_page::save(...), $theirs))));
$warning = $warning ?: (count($theirs) < count($waiting) ? words::say('answersnotyours') : '');
unset($SESSION->local_studylens_answers);

$page = new questionnaire_page($access->course->id);
$part ??= $page->first_open() ?? 1;
if ($posted || $waiting) {
    $answered = $page->parts()[$part];
    if ($warning) {
        redirect($answered['url'], $warning, null, notification::NOTIFY_WARNING);
    }
    if ($left = $answered['total'] - $answered['done']) {
        redirect($answered['url'], words::say('partopen', $left), null, notification::NOTIFY_INFO);
    }
    // Someone who goes over a finished sheet is led through every part.
    $next = $page->first_open($part) ?? $part + 1;
    $url = $page->parts()[$next]['url'] ?? page::url('own', $access->course->id);
    redirect($url, $answered['result'], null, notification::NOTIFY_SUCCESS);
}
$PAGE->requires->js('/local/studylens/js/questionnaire.js');
page::show('questionnaire', $page->context($part));
