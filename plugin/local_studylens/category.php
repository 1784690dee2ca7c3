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
 * The courses of a category, and of those below it, side by side.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\access;
use local_studylens\page;
use local_studylens\report;
use local_studylens\results;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The page class calls it.
require(__DIR__ . '/../../config.php');

$id = optional_param('id', 0, PARAM_INT);
page::set_up_alone('category', words::say('programme'), array_filter(['id' => $id]));
$theirs = core_course_category::make_categories_list('local/studylens:viewcategory');
$id = $id ?: array_key_first($theirs);
require_capability('local/studylens:viewcategory', $id ? context_coursecat::instance($id) : context_system::instance());

$categories = results::ids([$id, ...core_course_category::get($id)->get_all_children_ids()]);
[$courseids, $paging] = page::paged($DB->get_fieldset_sql(
    "SELECT m.id FROM {course} m JOIN {local_studylens_course} c ON c.courseid = m.id
      WHERE m.category IN ($categories) AND c.state IN ('running', 'finished')
   ORDER BY c.state DESC, m.sortorder"
), 50);
$courses = array_filter(array_map('get_course', $courseids), core_course_category::can_view_course_info(...));
$allowed = array_filter(array_map(fn($course) => access::from_afar($course, 'viewcategory'), $courses));

$option = fn($key, $name) => ['id' => $key, 'name' => html_entity_decode(strip_tags($name)), 'selected' => $key == $id];
page::show('programme', [
    'chooser' => ['action' => $PAGE->url->out_omit_querystring(), 'options' => array_map($option, array_keys($theirs), $theirs)],
    'empty' => $courseids ? null : page::nothing('nocourses'),
    'hascontacts' => true,
    'courses' => array_map(fn($access) => (new report($access, 'programme_course'))->context(), array_values($allowed)),
    'site' => $paging,
]);
