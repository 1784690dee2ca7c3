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

namespace local_studylens;

/**
 * Keeps a fault in one course, or with one person, from stopping the work for all the others.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class apart {
    /**
     * Does one piece of such work, and reports a fault in the task's log or as a debugging message.
     *
     * @param string $what Whom or what it is for, in words for that report.
     * @param \Closure $work
     * @return mixed What the work gives, or false if it failed.
     */
    public static function run(string $what, \Closure $work): mixed {
        try {
            return $work();
        } catch (\Throwable $fault) {
            abort_all_db_transactions();
            $report = "StudyLens skipped $what: {$fault->getMessage()} ({$fault->getFile()}:{$fault->getLine()})";
            CLI_SCRIPT ? mtrace($report) : debugging(s($report));
            return false;
        }
    }
}
