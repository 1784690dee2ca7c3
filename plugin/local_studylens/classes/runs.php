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

use stdClass;

/**
 * The engine's record of its runs, and what that says about the results.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class runs {
    /** @var int A run that names no lock, and has not reported back after this long, was killed. */
    private const LONGEST_RUN = 12 * HOURSECS;

    /**
     * The latest runs, newest first. One that was killed counts as failed.
     *
     * @param int $number
     * @param string $where
     * @return stdClass[] With the summary decoded.
     */
    public static function latest(int $number, string $where = ''): array {
        global $DB;
        $runs = array_values($DB->get_records_select('local_studylens_run', $where, [], 'id DESC', '*', 0, $number));
        foreach ($runs as $run) {
            $run->summary = json_decode($run->summary ?? '', true) ?? [];
            if ($run->status === 'running' && !self::is_alive($run)) {
                [$run->status, $run->message] = ['failed', words::say('check_killed')];
            }
        }
        return $runs;
    }

    /**
     * The last run that began and has ended.
     *
     * @return stdClass|null
     */
    public static function last_ended(): ?stdClass {
        return current(array_filter(self::latest(2, "status <> 'refused'"), fn($run) => $run->status !== 'running')) ?: null;
    }

    /**
     * Whether a run still holds its lock. The database frees that the moment the engine dies.
     *
     * @param stdClass $run
     * @return bool
     */
    private static function is_alive(stdClass $run): bool {
        global $DB;
        if (!$key = $run->summary['lock'] ?? null) {
            return $run->timestarted > time() - self::LONGEST_RUN;
        }
        // A transaction keeps the question from going to a read replica, which has no such lock.
        $transaction = $DB->start_delegated_transaction();
        $held = $DB->get_dbfamily() === 'postgres'
            ? $DB->get_field_sql(
                "SELECT COUNT(*) FROM pg_locks
                  WHERE locktype = 'advisory' AND CAST(classid AS bigint) * 4294967296 + CAST(objid AS bigint) = ?",
                [hexdec($key)]
            )
            : $DB->get_field_sql('SELECT IS_USED_LOCK(?) AS holder', ["studylens-$key"]);
        // It may have finished since its row was read.
        $ended = !$held && $DB->get_field('local_studylens_run', 'status', ['id' => $run->id]) !== 'running';
        $transaction->allow_commit();
        return $held || $ended;
    }
}
