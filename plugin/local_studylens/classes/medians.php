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
 * The medians that a learner is set beside, where those that the engine published for the whole class will not do.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class medians {
    /** @var int The most students that are read. Beyond that the page says that they were picked at random. */
    private const SAMPLE = 1000;

    /**
     * Those of some students.
     *
     * @param selection $selection
     * @return array With weekly, features and sample, as the engine's pages expect them.
     */
    public static function of(selection $selection): array {
        // The same students each time, with no regard to when they joined the site.
        $shuffled = 'SELECT s.userid FROM {local_studylens_summary} s WHERE {shown} ORDER BY MOD(s.userid * 7919, 10007), s.userid';
        $ids = array_column($selection->rows($shuffled, [], 0, self::SAMPLE + 1), 'userid');
        $in = results::ids(array_slice($ids, 0, self::SAMPLE));
        $sql = "SELECT weekly, features FROM {local_studylens_learner} WHERE courseid = :course AND userid IN ($in)";
        $rows = $selection->rows($sql);
        return [
            'weekly' => self::by_key(array_column($rows, 'weekly')),
            'features' => self::by_key(array_column($rows, 'features')),
            'sample' => count($ids) > self::SAMPLE ? self::SAMPLE : null,
        ];
    }

    /**
     * The median of the known values under each key.
     *
     * @param array $records
     * @return float[]
     */
    private static function by_key(array $records): array {
        $columns = [];
        foreach (array_filter($records) as $record) {
            foreach (array_filter($record, 'is_numeric') as $key => $value) {
                $columns[$key][] = $value;
            }
        }
        return array_map(function (array $values) {
            sort($values);
            return ($values[intdiv(count($values) - 1, 2)] + $values[intdiv(count($values), 2)]) / 2;
        }, $columns);
    }
}
