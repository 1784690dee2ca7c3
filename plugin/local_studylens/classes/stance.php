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
 * A student's own word on being analysed, which serves all their courses. The engine applies the same rule.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class stance {
    /**
     * What the site has chosen: objection, consent or neither.
     *
     * @return string
     */
    public static function basis(): string {
        return get_config('local_studylens', 'basis') ?: 'objection';
    }

    /**
     * Whether a user has consented or objected, or null if they have said nothing.
     *
     * @param int $userid
     * @return bool|null
     */
    public static function of(int $userid): ?bool {
        global $DB;
        $said = $DB->get_field('local_studylens_stance', 'analysed', ['userid' => $userid]);
        return $said === false ? null : (bool) $said;
    }

    /**
     * Whether a user may be analysed.
     *
     * @param int $userid
     * @return bool
     */
    public static function allows(int $userid): bool {
        return self::basis() === 'neither' || (self::of($userid) ?? self::basis() === 'objection');
    }

    /**
     * The same, as a condition on the user of a row s.
     *
     * @return string
     */
    public static function condition(): string {
        $said = 'EXISTS (SELECT 1 FROM {local_studylens_stance} st WHERE st.userid = s.userid AND st.analysed = %d)';
        return match (self::basis()) {
            'objection' => 'NOT ' . sprintf($said, 0),
            'consent' => sprintf($said, 1),
            default => '1 = 1',
        };
    }

    /**
     * Those of some users who may be analysed.
     *
     * @param int[] $userids
     * @return int[]
     */
    public static function allowed(array $userids): array {
        global $DB;
        $users = 'SELECT id AS userid FROM {user} WHERE id IN (' . results::ids($userids) . ')';
        return $DB->get_fieldset_sql("SELECT s.userid FROM ($users) s WHERE " . self::condition());
    }

    /**
     * Records a user's word. An objection deletes what has been worked out about them at once.
     *
     * @param int $userid
     * @param bool $analysed
     */
    public static function choose(int $userid, bool $analysed): void {
        global $DB;
        $transaction = $DB->start_delegated_transaction();
        $DB->delete_records('local_studylens_stance', ['userid' => $userid]);
        $said = ['userid' => $userid, 'analysed' => (int) $analysed, 'timemodified' => time()];
        $DB->insert_record('local_studylens_stance', $said);
        if (!$analysed) {
            cleanup::delete_results_of($userid);
        }
        $transaction->allow_commit();
    }
}
