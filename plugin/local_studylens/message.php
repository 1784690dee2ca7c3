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
 * Where a teacher writes to some students, of one course or of several.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\notification;
use local_studylens\access;
use local_studylens\draft;
use local_studylens\message\composer;
use local_studylens\message\request;
use local_studylens\page;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access and page classes call it.
require(__DIR__ . '/../../config.php');

$form = draft::carried('message', request::fields());
$about = array_filter(['piece' => optional_param('piece', 0, PARAM_INT), 'show' => optional_param('show', '', PARAM_ALPHA)]);
if ($courseid = optional_param('id', 0, PARAM_INT)) {
    $access = new access($courseid, 'message');
    page::set_up($access, 'message', words::say('sendmessage'), $about);
    if (optional_param('list', false, PARAM_BOOL)) {
        $form['to'] = request::listed($access);
        // If they are too many, the teacher can tick them there a page at a time.
        $list = page::url('index', $courseid, ['long' => 1] + array_filter(page::asked('overview')));
    }
} else {
    page::set_up_alone('message', words::say('sendmessage'));
}
$back = $form['back'] ?: ($courseid ? page::url('index', $courseid) : new moodle_url('/local/studylens/week.php'))->out(false);

if (in_array($form['once'], $SESSION->local_studylens_sent ?? [], true)) {
    redirect($back, words::say('messagealreadysent'), null, notification::INFO);
}
$asked = count(array_unique($form['to']));
if ($asked > page::shared('longestpage')) {
    redirect($list ?? $back, words::say('messagetoomany', page::shared('longestpage')), null, notification::WARNING);
}
core_php_time_limit::raise();
$recipients = request::recipients($form['to']);
if (!$recipients) {
    redirect($back, words::say($asked ? 'messagenotsent' : 'messagenobody', $asked), null, notification::WARNING);
}

$composer = new composer($form, $recipients);
if ($form['action'] === 'send' && $composer->is_ready()) {
    $SESSION->local_studylens_sent[] = $form['once'] ?: null;
    [$sent, $skipped] = $composer->send();
    $counts = ['messagesent' => $sent, 'messageskipped' => $skipped, 'messagenotsent' => $asked - $sent - $skipped];
    foreach (array_filter($counts) as $string => $number) {
        notification::add(words::say($string, $number), $string === 'messagesent' ? notification::SUCCESS : notification::WARNING);
    }
    redirect($back);
}
$composer->manage_starters();

$PAGE->requires->js('/local/studylens/js/message.js');
if (!$form['once']) {
    $composer->log();
}
$frame = ['action' => $PAGE->url->out(false), 'backurl' => $back, 'incourse' => (bool) $courseid];
page::show('message', $composer->context() + $frame);
