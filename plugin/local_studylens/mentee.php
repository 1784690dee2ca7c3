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
 * A mentor's advisees, or one of them, across their courses.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\mentees;
use local_studylens\page;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The page class calls it.
require(__DIR__ . '/../../config.php');

$userid = optional_param('user', 0, PARAM_INT);
page::set_up_alone('mentee', words::say($userid ? 'mentee' : 'mentees'), array_filter(['user' => $userid]));
if ($userid) {
    require_capability('local/studylens:viewmentee', context_user::instance($userid));
}
[$userids, $paging] = page::paged($userid ? [$userid] : mentees::ids(), 10);
page::show('mentees', [
    'people' => array_map(fn($id) => mentees::person($id, linked: !$userid), $userids),
    'empty' => $userids ? null : page::nothing('nomentees'),
    'site' => $paging,
]);
