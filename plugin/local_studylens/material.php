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
 * Where a teacher corrects one activity's kinds and fit.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use local_studylens\access;
use local_studylens\activities;
use local_studylens\form\material;
use local_studylens\page;
use local_studylens\results;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The access class calls it.
require(__DIR__ . '/../../config.php');

$access = new access(required_param('id', PARAM_INT), 'editmaterials');
$cmid = required_param('cmid', PARAM_INT);
page::set_up($access, 'material', get_string('materials', 'local_studylens'), ['cmid' => $cmid]);
$back = page::url('materials', $access->course->id, ['activity' => $cmid]);
$back->set_anchor("sl-activity-$cmid");
$row = array_column(activities::listed($access, results::of_course('object', $access->course->id)), null, 'cmid')[$cmid]
    ?? throw new moodle_exception('nosuchactivity', 'local_studylens', $back);

$form = new material($PAGE->url, $row);
if ($form->is_cancelled()) {
    redirect($back);
}
if ($form->get_data()) {
    activities::choose($access->course->id, $cmid, $form->chosen('kind'), $form->chosen('pole'));
    redirect($back, get_string('materialsaved', 'local_studylens'), null, notification::NOTIFY_SUCCESS);
}
page::show('form', ['heading' => get_string('correctactivity', 'local_studylens', $row['title']), 'form' => $form->render()]);
