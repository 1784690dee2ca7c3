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

use core_privacy\local\request\writer;
use local_studylens\cleanup;
use local_studylens\page;
use local_studylens\questionnaire;
use local_studylens\results;
use local_studylens\words;

/**
 * Writes a user's rows into a privacy export, in words. It takes whole rows, so a new column cannot be left out.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class export {
    /** @var string[] Columns that are about someone else, or that the words of another column already give. */
    private const LEFT_OUT = [
        'id', 'digest', 'userid', 'senderid', 'details', 'bywording', 'markbands', 'deadlines', 'handins', 'marks',
    ];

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
        $this->table('written', 'note', $course + ['senderid' => $this->userid]);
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
        $where = implode(' AND ', array_map(fn($column) => "$column = :$column", array_keys($conditions)));
        if ($rows = results::query("SELECT * FROM {local_studylens_$table} WHERE $where ORDER BY id", $conditions)) {
            $this->write($name, ['records' => array_map($this->readable(...), $rows)]);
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
     * A row as sentences and labelled figures. The engine's plugin/pages/personal.py words the values.
     *
     * @param array $row
     * @return array
     */
    private function readable(array $row): array {
        $course = $row['courseid'] ?? 0;
        $given = [
            'row' => $row,
            'course' => null,
            'titles' => fn() => self::titles($course),
            'objects' => fn() => results::of_course('object', $course),
            'pieces' => fn() => results::of_course('work', $course),
        ];
        $cells = [];
        foreach (array_diff_key($row, array_flip(self::LEFT_OUT)) as $column => $value) {
            if ($value !== null) {
                $cells[rtrim(words::say("privacy:metadata:field:$column"), '.')] = match (true) {
                    $column === 'courseid' => self::course_name($value),
                    $column === 'sheet' => $this->answers(),
                    default => page::work_out('personal', $given, $column) ?? $value,
                };
            }
        }
        return $cells;
    }

    /**
     * The names of a course's activities and grade items, by the ids that the engine gives them.
     *
     * @param int $courseid
     * @return array
     */
    private static function titles(int $courseid): array {
        global $DB;
        $names = array_map(fn($cm) => $cm->name, get_fast_modinfo($courseid, -1)->cms);
        foreach ($DB->get_records_menu('grade_items', ['courseid' => $courseid], '', 'id, itemname') as $id => $name) {
            $names["item:$id"] = (string) $name;
        }
        return array_map(fn($name) => page::plain($name, \context_course::instance($courseid)), $names);
    }

    /**
     * A course's name.
     *
     * @param int $courseid 0 stands for all of them.
     * @return string
     */
    private static function course_name(int $courseid): string {
        global $DB;
        $name = $DB->get_field('course', 'fullname', ['id' => $courseid]);
        return $name === false ? words::say('privacy:allcourses') : page::plain($name, \context_course::instance($courseid));
    }

    /**
     * Each question that was answered, with its answer. Of other wording, only the number and the letter are known.
     *
     * @return string[]
     */
    private function answers(): array {
        ['shown' => $sheet, 'all' => $all] = questionnaire::sheets($this->userid);
        $answers = [];
        foreach (questionnaire::items() as $i => [$question, $a, $b]) {
            if ($answer = ['a' => $a, 'b' => $b][$sheet[$i]] ?? null) {
                $answers[] = ($i + 1) . ". $question $answer";
            }
        }
        foreach (array_diff_key($all, array_flip(questionnaire::marks())) as $mark => $letter) {
            $answers[] = words::say('privacy:otherwording', ['number' => (int) substr($mark, 1), 'letter' => $letter]);
        }
        return $answers;
    }
}
