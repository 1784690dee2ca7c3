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
 * What students say about themselves: corrections and answer sheets. One set serves all of a student's courses.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class preferences {
    /**
     * What some users have said, whether or not they have results yet.
     *
     * @param int[] $userids
     * @return array[] By user: sheet, and corrections by dimension, where they have them.
     */
    public static function of_users(array $userids): array {
        global $DB;
        $statements = [];
        foreach ($DB->get_records_list('local_studylens_answer', 'userid', $userids) as $answer) {
            $statements[$answer->userid]['sheet'] = $answer->sheet;
        }
        foreach ($DB->get_records_list('local_studylens_correction', 'userid', $userids) as $correction) {
            $statements[$correction->userid]['corrections'][$correction->dimension] = (int) $correction->score;
        }
        return $statements;
    }

    /**
     * A profile as the engine will have it tonight: their correction, else their answers, else their behaviour.
     *
     * @param array[] $styles Last night's rows, by dimension.
     * @param array $statement One user's, from of_users().
     * @return array[]
     */
    public static function overlay(array $styles, array $statement): array {
        $unknown = array_fill_keys(['score', 'confidence', 'source', 'evidence', 'detectedscore'], null);
        $answers = questionnaire::scores($statement['sheet'] ?? '');
        foreach (page::shared('dimensions') as $dimension) {
            $style = ($styles[$dimension] ?? []) + $unknown;
            // Without a sheet here, last night's answers came from a file, and still stand.
            $withdrawn = $style['source'] === 'correction' || ($style['source'] === 'questionnaire' && isset($statement['sheet']));
            $styles[$dimension] = match (true) {
                isset($statement['corrections'][$dimension]) =>
                    ['score' => $statement['corrections'][$dimension], 'source' => 'correction'],
                isset($answers[$dimension]) => ['score' => $answers[$dimension], 'source' => 'questionnaire'],
                $withdrawn => [
                    'score' => $style['detectedscore'],
                    'source' => $style['detectedsource'],
                    'confidence' => $style['detectedconfidence'] ?? null,
                ],
                default => [],
            } + $style;
        }
        return $styles;
    }

    /**
     * Sets or takes back a student's correction of one dimension.
     *
     * @param int $userid
     * @param string $dimension
     * @param int|null $score Null takes it back.
     */
    public static function correct(int $userid, string $dimension, ?int $score): void {
        global $DB;
        $key = ['userid' => $userid, 'dimension' => $dimension];
        $transaction = $DB->start_delegated_transaction();
        $DB->delete_records('local_studylens_correction', $key);
        if ($score !== null) {
            $DB->insert_record('local_studylens_correction', $key + ['score' => $score, 'timemodified' => time()]);
        }
        $transaction->allow_commit();
        self::restate([$userid]);
    }

    /**
     * Saves the corrections that a student changed on their page.
     *
     * @param int $userid
     * @param string[] $chosen By dimension: a score, or nothing to take one back.
     * @param string[] $seen The same, as the page showed them. It cannot replace what it never showed.
     * @return int How many were refused for that reason.
     */
    public static function correct_from_page(int $userid, array $chosen, array $seen): int {
        return self::one_at_a_time($userid, function () use ($userid, $chosen, $seen) {
            [$stored, $refused] = [self::of_users([$userid])[$userid]['corrections'] ?? [], 0];
            $valid = array_intersect($chosen, ['', ...page::shared('corrections')]);
            foreach (array_intersect_key($valid, array_flip(page::shared('dimensions'))) as $dimension => $score) {
                [$was, $now] = [$seen[$dimension] ?? '', (string) ($stored[$dimension] ?? '')];
                if ($score === $was || $score === $now) {
                    continue;
                }
                if ($was === $now) {
                    self::correct($userid, $dimension, $score === '' ? null : (int) $score);
                } else {
                    $refused++;
                }
            }
            return $refused;
        });
    }

    /**
     * Whether a user has any answer or correction stored.
     *
     * @param int $userid
     * @return bool
     */
    public static function has_stated(int $userid): bool {
        return questionnaire::sheets($userid)['all'] || isset(self::of_users([$userid])[$userid]['corrections']);
    }

    /**
     * Deletes all of a user's answers and corrections.
     *
     * @param int $userid
     */
    public static function take_back(int $userid): void {
        questionnaire::clear($userid, questionnaire::sheets($userid)['shown']);
        foreach (page::shared('dimensions') as $dimension) {
            self::correct($userid, $dimension, null);
        }
    }

    /**
     * Changes what a user has said, while any other device of theirs waits.
     *
     * @param int $userid
     * @param \Closure $change
     * @return mixed What that returns.
     */
    public static function one_at_a_time(int $userid, \Closure $change): mixed {
        $lock = \core\lock\lock_config::get_lock_factory('local_studylens')->get_lock("user$userid", 10)
            ?: throw new \moodle_exception('locktimeout');
        try {
            return $change();
        } finally {
            $lock->release();
        }
    }

    /**
     * Brings users' summary rows into line with what they now say, so that their classes' totals follow at once.
     *
     * @param int[] $userids
     * @param int $courseid Only in this course; 0 for all.
     */
    public static function restate(array $userids, int $courseid = 0): void {
        global $DB;
        $where = 'userid IN (' . results::ids($userids) . ')' . ($courseid ? " AND courseid = $courseid" : '');
        $summaries = results::query("SELECT * FROM {local_studylens_summary} WHERE $where");
        $statements = self::of_users($userids);
        foreach ($courseid ? [] : $userids as $userid) {
            self::drop_withdrawn($userid, $statements[$userid] ?? []);
        }
        [$styles, $changed] = [[], []];
        $courses = results::ids(array_unique(array_column($summaries, 'courseid')));
        foreach (results::query("SELECT * FROM {local_studylens_style} WHERE courseid IN ($courses) AND $where") as $style) {
            $styles[$style['courseid']][$style['userid']][$style['dimension']] = $style;
        }
        foreach ($summaries as $summary) {
            ['courseid' => $course, 'userid' => $user] = $summary;
            // A course that has styles off has no rows of them.
            if (!isset($styles[$course][$user])) {
                continue;
            }
            $stated = [];
            foreach (self::overlay($styles[$course][$user] ?? [], $statements[$user] ?? []) as $dimension => $style) {
                $stated += ["score$dimension" => $style['score'], "source$dimension" => $style['source']];
            }
            if (array_diff_assoc($stated, $summary)) {
                $DB->update_record('local_studylens_summary', ['id' => $summary['id']] + $stated);
                $changed[$course] = $course;
            }
        }
        array_map(cleanup::count_revision(...), $changed);
    }

    /**
     * What a student has taken back leaves their history too.
     *
     * @param int $userid
     * @param array $statement What they say now.
     */
    private static function drop_withdrawn(int $userid, array $statement): void {
        $standing = ['correction' => $statement['corrections'] ?? []];
        // Without a sheet here, any answers came from a file.
        $standing += isset($statement['sheet']) ? ['questionnaire' => questionnaire::scores($statement['sheet'])] : [];
        foreach ($standing as $source => $scores) {
            cleanup::withdraw($userid, $source, array_diff(page::shared('dimensions'), array_keys($scores)));
        }
    }

    /**
     * Does that for those who spoke up while the engine was at work, and whose rows it then wrote over.
     *
     * @param array $course The result row of a course that has not been looked at since it was published.
     */
    public static function restate_since_run(array $course): void {
        global $DB;
        $withdrawn = array_map(fn($dimension) => "(s.source$dimension = 'correction' AND NOT EXISTS (
            SELECT 1 FROM {local_studylens_correction} c WHERE c.userid = s.userid AND c.dimension = '$dimension'
        ))", page::shared('dimensions'));
        $rows = results::query(
            'SELECT s.userid FROM {local_studylens_summary} s
              WHERE s.courseid = :course AND (
                    s.userid IN (SELECT userid FROM {local_studylens_answer} WHERE timemodified >= :since)
                    OR s.userid IN (SELECT userid FROM {local_studylens_correction} WHERE timemodified >= :since)
                    OR ' . implode(' OR ', $withdrawn) . ')',
            // A run reads them a moment before its as-of time, and on another machine's clock.
            ['course' => $course['courseid'], 'since' => $course['asof'] - HOURSECS]
        );
        foreach (array_chunk(array_column($rows, 'userid'), 500) as $userids) {
            self::restate($userids, $course['courseid']);
        }
        $DB->set_field('local_studylens_course', 'restated', 1, ['id' => $course['id']]);
    }
}
