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
 * My students this week.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use local_studylens\page;
use local_studylens\week;
use local_studylens\words;

// phpcs:ignore moodle.Files.RequireLogin.Missing -- The page class calls it.
require(__DIR__ . '/../../config.php');

page::set_up_alone('week', words::say('myweek'));
$site = ['messageurl' => (new moodle_url('/local/studylens/message.php'))->out(false)];
page::show('week', page::work_out('week', ['courses' => week::shown(), 'site' => $site]));
