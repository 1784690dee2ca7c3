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
 * Reads the plugin's tables, with numbers as numbers and JSON decoded.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class results {
    /**
     * The rows that a query finds.
     *
     * @param string $sql Unlike Moodle's own, it may use a named parameter more than once.
     * @param array $params Those that it does not use are ignored.
     * @param int $skipped
     * @param int $number The most rows wanted, or 0 for all.
     * @return array[]
     */
    public static function query(string $sql, array $params = [], int $skipped = 0, int $number = 0): array {
        global $DB;
        $values = [];
        $sql = preg_replace_callback('/(?<!:):([a-z]\w*)/', function ($found) use ($params, &$values) {
            $values[] = $params[$found[1]];
            return '?';
        }, $sql);
        $types = array_fill_keys(page::shared('jsoncolumns'), 'json') + array_fill_keys(page::shared('textcolumns'), 'text');
        $records = $DB->get_recordset_sql($sql, $values, $skipped, $number);
        $rows = [];
        foreach ($records as $record) {
            $row = (array) $record;
            foreach ($row as $column => $value) {
                $row[$column] = $value === null ? null : match ($types[$column] ?? 'number') {
                    'text' => (string) $value,
                    'json' => json_decode($value, true),
                    'number' => $value + 0,
                };
            }
            $rows[] = $row;
        }
        $records->close();
        return $rows;
    }

    /**
     * A course's rows of one table.
     *
     * @param string $table Without the plugin's prefix.
     * @param int $courseid
     * @return array[]
     */
    public static function of_course(string $table, int $courseid): array {
        return self::query("SELECT * FROM {local_studylens_$table} WHERE courseid = :course ORDER BY id", ['course' => $courseid]);
    }

    /**
     * A value that is kept between visits, for as long as what it was worked out from stays the same.
     *
     * @param array $key
     * @param array $state
     * @param \Closure $workout
     * @return mixed
     */
    public static function kept(array $key, array $state, \Closure $workout): mixed {
        $cache = \cache::make('local_studylens', 'totals');
        [$key, $state] = [sha1(json_encode($key)), sha1(json_encode($state))];
        $kept = $cache->get($key);
        if (!$kept || $kept['state'] !== $state) {
            $cache->set($key, $kept = ['state' => $state, 'value' => $workout()]);
        }
        return $kept['value'];
    }

    /**
     * Ids, to follow IN. An empty list matches nothing.
     *
     * @param array $ids
     * @return string SQL
     */
    public static function ids(array $ids): string {
        return implode(', ', array_map('intval', $ids ?: [-1]));
    }

    /**
     * Why the results are not as fresh as they should be, if they are not.
     *
     * @param access $access
     * @param array|null $course Its result row.
     * @return string The key of a string, or nothing.
     */
    public static function warning(access $access, ?array $course): string {
        return match (true) {
            !$course || $course['state'] === 'finished' => '',
            $course['timeupdated'] < self::fresh_from() => 'warning_stale',
            !$access->own && runs::last_ended()?->status === 'failed' => 'warning_failed',
            default => '',
        };
    }

    /**
     * The time before which a running course's results are out of date.
     *
     * @return int
     */
    public static function fresh_from(): int {
        return time() - (get_config('local_studylens', 'staleafter') ?: check\last_run::STALE_AFTER);
    }
}
