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
 * Deletes the plugin's rows at once, and asks the engine to erase its own copy at its next run.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class cleanup {
    /** @var string[] Tables with a row's course and student. */
    public const COURSE_USER_TABLES = [
        'learner', 'summary', 'style', 'styleday', 'risk', 'riskday', 'suggestion', 'contact', 'opened',
        'outreach', 'note', 'reminder', 'riskpast',
    ];

    /** @var string[] Tables whose rows of a course every run can make again. */
    private const NIGHTLY_TABLES = [
        'course', 'learner', 'summary', 'style', 'risk', 'suggestion', 'object', 'work', 'replay', 'outreach',
    ];

    /** @var string[] Tables about a user that serve all their courses. */
    public const USER_TABLES = ['answer', 'correction', 'starter', 'stance'];

    /** @var string[] Those that find a person: any other row comes with a learner row, and history outlives that. */
    public const LOOKUP_TABLES = ['learner', 'styleday', 'riskday', 'riskpast', 'contact', 'opened', 'note', 'reminder'];

    /** @var string[] Those whose rows also say which teacher made them. */
    public const SENT_TABLES = ['contact', 'note'];

    /**
     * The courses with rows about a user, as a student or as a teacher who wrote.
     *
     * @param int $userid
     * @return int[]
     */
    public static function courses_of(int $userid): array {
        global $DB;
        $queries = array_map(fn($table) => "SELECT courseid FROM {local_studylens_$table} WHERE userid = ?", self::LOOKUP_TABLES);
        foreach (self::SENT_TABLES as $table) {
            $queries[] = "SELECT courseid FROM {local_studylens_$table} WHERE senderid = ?";
        }
        return $DB->get_fieldset_sql(implode(' UNION ', $queries), array_fill(0, count($queries), $userid));
    }

    /**
     * Erase a user from one course, or from the whole site.
     *
     * @param int $userid
     * @param int $courseid 0 for the whole site.
     */
    public static function erase_user(int $userid, int $courseid = 0): void {
        self::request_erasure($userid, $courseid);
        self::delete_user($userid, $courseid);
    }

    /**
     * Delete a user's rows in one course, or on the whole site.
     *
     * @param int $userid
     * @param int $courseid 0 for the whole site.
     */
    public static function delete_user(int $userid, int $courseid = 0): void {
        global $DB;
        $incourse = $courseid ? ['courseid' => $courseid] : [];
        foreach ($courseid ? [$courseid] : self::courses_of($userid) as $course) {
            self::delete(self::COURSE_USER_TABLES, ['courseid' => $course, 'userid' => $userid]);
            // In a small class, the medians would be their own figures.
            $DB->set_field('local_studylens_course', 'typical', null, ['courseid' => $course]);
            self::mark_changed($course);
        }
        if (!$courseid) {
            self::delete(self::USER_TABLES, ['userid' => $userid]);
        }
        // That a student was contacted is the student's record, so only the sender goes from it.
        foreach (self::SENT_TABLES as $table) {
            $DB->set_field("local_studylens_$table", 'senderid', 0, ['senderid' => $userid] + $incourse);
        }
    }

    /**
     * Delete what has been worked out about a user. What they or their teachers have written stays.
     *
     * @param int $userid
     */
    public static function delete_results_of(int $userid): void {
        global $DB;
        $results = array_diff(self::COURSE_USER_TABLES, ['contact', 'note', 'reminder']);
        foreach (self::courses_of($userid) as $course) {
            self::delete($results, ['courseid' => $course, 'userid' => $userid]);
            $DB->set_field('local_studylens_course', 'typical', null, ['courseid' => $course]);
            self::mark_changed($course);
        }
    }

    /**
     * Erase everyone from a course.
     *
     * @param int $courseid
     */
    public static function erase_everyone(int $courseid): void {
        self::request_erasure(0, $courseid);
        self::clear_results($courseid);
    }

    /**
     * Delete all that is known of a course's students. The teacher's choices stay.
     *
     * @param int $courseid
     */
    public static function clear_results(int $courseid): void {
        self::delete([...self::NIGHTLY_TABLES, ...self::COURSE_USER_TABLES, 'track'], ['courseid' => $courseid]);
    }

    /**
     * Delete only what the next run makes again. That run decides whether a new term has begun, and the rest goes too.
     *
     * @param int $courseid
     */
    public static function withhold_results(int $courseid): void {
        self::delete(self::NIGHTLY_TABLES, ['courseid' => $courseid]);
    }

    /**
     * Delete every trace of what a student said of themselves and has taken back.
     *
     * @param int $userid
     * @param string $source Either correction or questionnaire.
     * @param string[] $dimensions
     */
    public static function withdraw(int $userid, string $source, array $dimensions): void {
        global $DB;
        [$among, $params] = $DB->get_in_or_equal($dimensions, onemptyitems: '');
        [$where, $params] = ["userid = ? AND source = ? AND dimension $among", [$userid, $source, ...$params]];
        $DB->delete_records_select('local_studylens_styleday', $where, $params);
        foreach ($DB->get_records_select('local_studylens_style', $where, $params) as $style) {
            [$style->score, $style->confidence] = [$style->detectedscore, $style->detectedconfidence];
            $style->source = $style->detectedsource;
            $DB->update_record('local_studylens_style', $style);
            self::mark_changed($style->courseid);
        }
    }

    /**
     * Delete rows from several of the plugin's tables.
     *
     * @param string[] $tables Names without the plugin's prefix.
     * @param array $conditions
     */
    public static function delete(array $tables, array $conditions): void {
        global $DB;
        foreach ($tables as $table) {
            $DB->delete_records("local_studylens_$table", $conditions);
        }
    }

    /**
     * Tell the engine that a course's rows are no longer as it wrote them, so that it writes them all again.
     *
     * @param int $courseid
     */
    public static function mark_changed(int $courseid): void {
        global $DB;
        $DB->set_field('local_studylens_course', 'digests', null, ['courseid' => $courseid]);
        self::count_revision($courseid);
    }

    /**
     * Tell the pages that a course's rows have changed, so that they work out its totals again.
     *
     * @param int $courseid
     */
    public static function count_revision(int $courseid): void {
        global $DB;
        $DB->execute('UPDATE {local_studylens_course} SET revision = COALESCE(revision, 0) + 1 WHERE courseid = ?', [$courseid]);
    }

    /**
     * Leave a request for the engine. It stays, so that a restored or rebuilt workspace honours it too.
     *
     * @param int $userid 0 for everyone.
     * @param int $courseid 0 for every course.
     */
    private static function request_erasure(int $userid, int $courseid): void {
        global $DB;
        $scope = ['userid' => $userid, 'courseid' => $courseid];
        $id = $DB->insert_record('local_studylens_erasure', $scope + ['timecreated' => time()]);
        $earlier = 'userid = :userid AND courseid = :courseid AND id < :id';
        $DB->delete_records_select('local_studylens_erasure', $earlier, $scope + ['id' => $id]);
    }
}
