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
 * Whether a course's students get reminders: not at all, all of them, or a random half until a trial ends.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class reminding {
    /**
     * Whether the site allows reminders.
     *
     * @return bool
     */
    public static function is_allowed(): bool {
        return (bool) get_config('local_studylens', 'reminders');
    }

    /**
     * A course's `mode`, and the `end` of its trial.
     *
     * @param int $courseid
     * @return array
     */
    public static function of_course(int $courseid): array {
        global $DB;
        $row = self::is_allowed() ? $DB->get_record('local_studylens_reminding', ['courseid' => $courseid]) : false;
        return ['mode' => $row ? ($row->trialend > time() ? 'trial' : 'on') : 'off', 'end' => (int) ($row->trialend ?? 0)];
    }

    /**
     * Saves a teacher's choice. A trial that is cut short is judged by what it had found until then.
     *
     * @param int $courseid
     * @param string $mode
     * @param int $weeks
     */
    public static function choose(int $courseid, string $mode, int $weeks): void {
        global $DB;
        $before = self::of_course($courseid);
        if ($mode === $before['mode']) {
            return;
        }
        $transaction = $DB->start_delegated_transaction();
        $DB->set_field_select('local_studylens_reminder', 'trialend', time(), 'courseid = ? AND trialend > ?', [$courseid, time()]);
        $DB->delete_records('local_studylens_reminding', ['courseid' => $courseid]);
        if ($mode !== 'off') {
            $DB->insert_record('local_studylens_reminding', [
                'courseid' => $courseid,
                'timecreated' => time(),
                'seed' => random_int(0, 2 ** 31 - 1),
                'trialend' => $mode === 'trial' ? time() + $weeks * WEEKSECS : null,
            ]);
        }
        $transaction->allow_commit();
    }

    /**
     * Whether a student is in the half whose reminders have yet to start.
     *
     * @param stdClass $row
     * @param int $userid
     * @return bool
     */
    public static function holds_back(stdClass $row, int $userid): bool {
        return $row->trialend > time() && ord(hash('sha256', "$row->seed $userid", true)) % 2;
    }

    /**
     * Whether a student has asked for no reminders.
     *
     * @param int $userid
     * @return bool
     */
    public static function has_opted_out(int $userid): bool {
        return (bool) get_user_preferences('local_studylens_noreminders', false, $userid);
    }
}
