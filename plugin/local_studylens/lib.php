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
 * The callbacks that Moodle looks for.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core_user\output\myprofile\node;
use local_studylens\access;
use local_studylens\page;

/**
 * Adds the teacher's or the student's page to a course's navigation.
 *
 * @param navigation_node $navigation
 * @param stdClass $course
 */
function local_studylens_extend_navigation_course(navigation_node $navigation, stdClass $course): void {
    $entrances = ['overview' => ['index', 'pluginname'], 'own' => ['own', 'ownpage']];
    if (!\local_studylens\switches::is_on('ownpage', $course->id)) {
        $entrances['own'] = ['notice', 'notice'];
    }
    foreach (access::entrances($course) as $entrance) {
        [$script, $label] = $entrances[$entrance];
        $navigation->add(
            get_string($label, 'local_studylens'),
            page::url($script, $course->id),
            navigation_node::TYPE_SETTING,
            null,
            "local_studylens_$entrance",
            new pix_icon('i/report', '')
        );
    }
}

/**
 * The checks shown under Reports > System status.
 *
 * @return \core\check\check[]
 */
function local_studylens_status_checks(): array {
    return [new \local_studylens\check\last_run()];
}

/**
 * Links a user's own profile to the notice, and a student's to their mentor's page about them.
 *
 * @param \core_user\output\myprofile\tree $tree
 * @param stdClass $user
 */
function local_studylens_myprofile_navigation(\core_user\output\myprofile\tree $tree, stdClass $user): void {
    global $USER;
    if ($user->id == $USER->id) {
        $url = new moodle_url('/local/studylens/notice.php');
        $tree->add_node(new node('miscellaneous', 'studylens', get_string('notice', 'local_studylens'), null, $url));
    } else if (!$user->deleted && has_capability('local/studylens:viewmentee', context_user::instance($user->id))) {
        $url = new moodle_url('/local/studylens/mentee.php', ['user' => $user->id]);
        $tree->add_node(new node('reports', 'studylens', get_string('mentee', 'local_studylens'), null, $url));
    }
}

/**
 * Adds the courses side by side to a category's menu.
 *
 * @param navigation_node $navigation
 * @param context $context
 */
function local_studylens_extend_navigation_category_settings(navigation_node $navigation, context $context): void {
    if (has_capability('local/studylens:viewcategory', $context)) {
        $url = new moodle_url('/local/studylens/category.php', ['id' => $context->instanceid]);
        $navigation->add(get_string('programme', 'local_studylens'), $url, navigation_node::TYPE_SETTING, null, 'local_studylens');
    }
}
