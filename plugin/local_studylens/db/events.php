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
 * The events that the plugin observes.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$observers = [
    ['eventname' => '\core\event\config_log_created', 'callback' => '\local_studylens\engine_config::copy_at_the_end'],
    ['eventname' => '\core\event\course_reset_ended', 'callback' => '\local_studylens\observer::course_reset'],
    ['eventname' => '\core\event\course_content_deleted', 'callback' => '\local_studylens\observer::course_emptied'],
    ['eventname' => '\core\event\course_deleted', 'callback' => '\local_studylens\observer::course_deleted'],
    ['eventname' => '\core\event\course_module_deleted', 'callback' => '\local_studylens\observer::activity_deleted'],
    ['eventname' => '\core\event\grade_item_deleted', 'callback' => '\local_studylens\observer::grade_item_deleted'],
    ['eventname' => '\core\event\user_updated', 'callback' => '\local_studylens\observer::user_updated'],
    ['eventname' => '\core\event\user_deleted', 'callback' => '\local_studylens\observer::user_deleted'],
];
