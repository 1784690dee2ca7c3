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

namespace local_studylens\privacy;

use core_privacy\local\request\transform;
use core_privacy\local\request\writer;
use local_studylens\cleanup;

/**
 * Writes a user's rows into a privacy export. It takes whole rows, so a new column cannot be left out.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class export {
    /** @var string[] Columns that hold a time. */
    private const TIMES = ['lastseen', 'completed', 'day', 'timecreated', 'timemodified'];

    /** @var string[] Columns that hold JSON. */
    private const JSON = ['weekly', 'features', 'evidence', 'reasons', 'details'];

    /**
     * Prepare to export one context.
     *
     * @param \context $context
     * @param int $userid
     */
    public function __construct(
        /** @var \context Where the rows belong. */
        private readonly \context $context,
        /** @var int Whose rows they are. */
        private readonly int $userid,
    ) {
    }

    /**
     * Export what is kept in a course.
     */
    public function course(): void {
        $course = ['courseid' => $this->context->instanceid];
        foreach (cleanup::COURSE_USER_TABLES as $table) {
            $this->table($table, $table, $course + ['userid' => $this->userid]);
        }
        $this->table('sent', 'contact', $course + ['senderid' => $this->userid]);
    }

    /**
     * Export what serves all courses, and say what the engine holds besides.
     */
    public function user(): void {
        foreach ([...cleanup::USER_TABLES, 'erasure'] as $table) {
            $this->table($table, $table, ['userid' => $this->userid]);
        }
        $this->write('engine', []);
    }

    /**
     * Export the matching rows, if there are any.
     *
     * @param string $name The section of the export.
     * @param string $table
     * @param array $conditions
     */
    private function table(string $name, string $table, array $conditions): void {
        global $DB;
        if ($rows = $DB->get_records("local_studylens_$table", $conditions, 'id')) {
            $this->write($name, ['records' => array_map([self::class, 'readable'], array_values($rows))]);
        }
    }

    /**
     * Write one section.
     *
     * @param string $name
     * @param array $data
     */
    private function write(string $name, array $data): void {
        $path = [get_string('pluginname', 'local_studylens'), get_string("privacy:path:$name", 'local_studylens')];
        $about = ['about' => get_string("privacy:metadata:$name", 'local_studylens')];
        writer::with_context($this->context)->export_data($path, (object) ($about + $data));
    }

    /**
     * A row with dates in words, and without the ids of people, since one of them may be someone else.
     *
     * @param \stdClass $row
     * @return array
     */
    private static function readable(\stdClass $row): array {
        $cells = array_diff_key((array) $row, array_flip(['id', 'userid', 'senderid']));
        foreach (array_filter($cells) as $name => $value) {
            if (in_array($name, self::TIMES)) {
                $cells[$name] = transform::datetime($value);
            } else if (in_array($name, self::JSON)) {
                $cells[$name] = json_decode($value);
            }
        }
        return $cells;
    }
}
