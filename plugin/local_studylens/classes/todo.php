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

use cm_info;
use stdClass;

/**
 * What is left of a student's suggestions: they may have done some since the night, and others may have closed.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class todo {
    /** @var string[] The names under which modules report their opening dates. */
    private const OPENS = ['timeopen', 'timeavailablefrom'];

    /** @var string[] And their closing dates. */
    private const CLOSES = ['timeclose', 'timeavailableto', 'cutoffdate'];

    /** @var string[] By module: the tables and the condition that find what a student has added to one instance. */
    private const CONTRIBUTIONS = [
        'forum' => '{forum_posts} c JOIN {forum_discussions} d ON d.id = c.discussion WHERE c.deleted = 0 AND d.forum = ?',
        'data' => '{data_records} c WHERE c.dataid = ?',
        'glossary' => '{glossary_entries} c WHERE c.glossaryid = ?',
    ];

    /** @var stdClass[] What the gradebook holds, once that has been asked. */
    private array $grades;

    /**
     * Reads nothing yet.
     *
     * @param stdClass $course
     * @param int $userid
     * @param array|null $night The course's result row.
     */
    public function __construct(
        /** @var stdClass The course. */
        private readonly stdClass $course,
        /** @var int The student. */
        private readonly int $userid,
        /** @var array|null The course's result row. */
        private readonly ?array $night,
    ) {
    }

    /**
     * The suggestions that still stand, with their deadlines as they are now.
     *
     * @param array[] $rows Last night's.
     * @param cm_info[] $cms The activities that are open to the student.
     * @return array[]
     */
    public function left(array $rows, array $cms): array {
        $rows = array_filter($rows, fn($row) => isset($cms[$row['cmid']]));
        $opened = $rows ? $this->finished_by_opening(array_column($rows, 'cmid')) : [];
        $left = [];
        foreach ($rows as $row) {
            $work = in_array($row['cmid'], $opened) ? null : $this->standing($cms[$row['cmid']]);
            if ($work && $work['open'] && !$work['done'] && !$work['excused']) {
                $left[] = self::with_deadline($row, $work);
            }
        }
        return $left;
    }

    /**
     * Whether an activity is `done`, `excused` and `open` for the student, and when it is `due` if it has a deadline of its own.
     *
     * @param cm_info $cm
     * @return array
     */
    public function standing(cm_info $cm): array {
        $this->grades ??= $this->grades();
        $grade = $this->grades["$cm->modname $cm->instance"] ?? (object) ['marked' => null, 'excluded' => 0, 'locked' => 0];
        $standing = ['excused' => (bool) $grade->excluded] + match ($cm->modname) {
            'assign' => $this->assignment($cm, $grade),
            'quiz' => ($grade->marked ? ['done' => true] : []) + $this->quiz($cm),
            'workshop' => $this->workshop($cm),
            default => ['done' => $grade->marked || $this->has_done($cm)] + $this->other($cm),
        };
        // Work with no deadline of its own is due when its completion is expected.
        $isexpected = ($standing['due'] ?? null) === 0 && $cm->completion && $cm->completionexpected > $this->course->startdate;
        return $isexpected ? ['due' => (int) $cm->completionexpected] + $standing : $standing;
    }

    /**
     * Whether the student has opened an activity since the night.
     *
     * @param int $cmid
     * @return bool
     */
    public function has_opened(int $cmid): bool {
        return (bool) $this->opened_since([$cmid], '1 = 1');
    }

    /**
     * A suggestion whose deadline may have passed, moved or been lifted.
     *
     * @param array $row
     * @param array $work With due, which is 0 for none, unless the activity has no deadline of its own to give.
     * @return array
     */
    private static function with_deadline(array $row, array $work): array {
        if (!isset($work['due']) || !in_array($row['reason'], ['overdue', 'due', 'required'])) {
            return $row;
        }
        $reason = $work['due'] ? ($work['due'] < time() ? 'overdue' : 'due') : 'required';
        // Where the night found no deadline to hold against them, as for one from before they joined, none is.
        $wasletoff = $row['reason'] === 'required' && $reason === 'overdue';
        return $wasletoff ? $row : ['reason' => $reason, 'details' => array_filter(['due' => $work['due']])] + $row;
    }

    /**
     * How an assignment stands. The latest attempt counts.
     *
     * @param cm_info $cm
     * @param stdClass $grade
     * @return array
     */
    private function assignment(cm_info $cm, stdClass $grade): array {
        global $CFG;
        require_once($CFG->dirroot . '/mod/assign/locallib.php');
        $assign = new \assign($cm->context, $cm, $this->course);
        $assign->update_effective_access($this->userid);
        $own = $assign->get_instance($this->userid);
        $team = $own->teamsubmission ? $assign->get_group_submission($this->userid, 0, false) : false;
        $attempts = array_filter([$team, $assign->get_user_submission($this->userid, false)]);
        $latest = reset($attempts) ?: (object) ['status' => ASSIGN_SUBMISSION_STATUS_NEW, 'attemptnumber' => 0];
        $done = in_array(ASSIGN_SUBMISSION_STATUS_SUBMITTED, array_column($attempts, 'status'))
            // One that reopens after every mark allows another attempt, and does not ask for one.
            || ($latest->attemptnumber && $own->attemptreopenmethod === 'automatic')
            // A mark that came with the work's return does not settle it.
            || $grade->marked > ($latest->status === ASSIGN_SUBMISSION_STATUS_NEW ? 0 : $latest->timemodified + MINSECS)
            || ($own->nosubmissions && $this->has_completed($cm));
        // This is the rule of submissions_open(), which goes by the dates of whoever is logged in.
        $flags = $assign->get_user_flags($this->userid, false);
        $extension = $flags->extensionduedate ?? 0;
        $closes = $own->cutoffdate ? max($own->cutoffdate, $extension) : 0;
        $open = self::is_between($own->allowsubmissionsfromdate, $closes) && empty($flags->locked) && !$grade->locked;
        // Nothing tells whether offline work was handed in, so it is never called overdue.
        $deadline = $own->nosubmissions ? [] : ['due' => (int) ($extension ?: $own->duedate ?: $closes)];
        return compact('open', 'done') + $deadline;
    }

    /**
     * How a quiz stands. One finished attempt is enough.
     *
     * @param cm_info $cm
     * @return array
     */
    private function quiz(cm_info $cm): array {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/mod/quiz/lib.php');
        $own = quiz_update_effective_access($DB->get_record('quiz', ['id' => $cm->instance], '*', MUST_EXIST), $this->userid);
        $theirs = 'quiz = ? AND userid = ? AND preview = 0';
        $states = $DB->get_fieldset_select('quiz_attempts', 'state', $theirs, [$cm->instance, $this->userid]);
        $usedup = $own->attempts && count(array_keys($states, 'abandoned')) >= $own->attempts;
        return [
            'done' => (bool) array_intersect($states, ['submitted', 'finished']),
            'open' => self::is_between($own->timeopen, $own->timeclose) && !$usedup,
            'due' => (int) $own->timeclose,
        ];
    }

    /**
     * How a workshop stands.
     *
     * @param cm_info $cm
     * @return array
     */
    private function workshop(cm_info $cm): array {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/mod/workshop/locallib.php');
        $workshop = new \workshop($DB->get_record('workshop', ['id' => $cm->instance], '*', MUST_EXIST), $cm, $this->course);
        return [
            'done' => (bool) $workshop->get_submission_by_author($this->userid),
            'open' => $workshop->creating_submission_allowed($this->userid),
            'due' => (int) $workshop->submissionend,
        ];
    }

    /**
     * Whether any other activity is open.
     *
     * @param cm_info $cm
     * @return array
     */
    private function other(cm_info $cm): array {
        global $CFG, $DB;
        if ($cm->modname === 'lesson') {
            require_once($CFG->dirroot . '/mod/lesson/locallib.php');
            $lesson = new \lesson($DB->get_record('lesson', ['id' => $cm->instance], '*', MUST_EXIST), $cm, $this->course);
            $lesson->update_effective_access($this->userid);
            return ['open' => self::is_between($lesson->available, $lesson->deadline), 'due' => (int) $lesson->deadline];
        }
        $dates = array_column(\core\activity_dates::get_dates_for_module($cm, $this->userid), 'timestamp', 'dataid');
        $dates += $cm->modname === 'forum' ? (array) $cm->customdata : [];
        $first = fn(array $names) => (int) current(array_intersect_key($dates, array_flip($names)));
        return ['open' => self::is_between($first(self::OPENS), $first(self::CLOSES))];
    }

    /**
     * Whether now is between two times, of which either is 0 if there is none.
     *
     * @param int $opens
     * @param int $closes
     * @return bool
     */
    private static function is_between(int $opens, int $closes): bool {
        return $opens <= time() && (!$closes || time() <= $closes);
    }

    /**
     * Whether any other activity is done. A post or an entry hands in one that is graded, or a forum that has a due date.
     *
     * @param cm_info $cm
     * @return bool
     */
    private function has_done(cm_info $cm): bool {
        global $DB;
        $from = self::CONTRIBUTIONS[$cm->modname] ?? null;
        if ($from && (isset($this->grades["$cm->modname $cm->instance"]) || !empty(((array) $cm->customdata)['duedate']))) {
            return $DB->record_exists_sql("SELECT 1 FROM $from AND c.userid = ?", [$cm->instance, $this->userid]);
        }
        return $this->has_completed($cm);
    }

    /**
     * Whether Moodle has an activity as completed. That says nothing of a hand-in, since a look can complete it.
     *
     * @param cm_info $cm
     * @return bool
     */
    private function has_completed(cm_info $cm): bool {
        global $CFG;
        require_once($CFG->libdir . '/completionlib.php');
        $completion = new \completion_info($this->course);
        $state = $completion->is_enabled($cm) ? $completion->get_data($cm, false, $this->userid)->completionstate : null;
        return in_array($state, [COMPLETION_COMPLETE, COMPLETION_COMPLETE_PASS]);
    }

    /**
     * Of some activities, those that ask for nothing but a look, and have had one since the night.
     *
     * @param array $cmids
     * @return int[]
     */
    private function finished_by_opening(array $cmids): array {
        return $this->opened_since($cmids, 'o.asksmore = 0');
    }

    /**
     * Of some activities, those that meet a condition on their row o, and that the student has opened since the night.
     *
     * @param array $cmids
     * @param string $condition
     * @return array
     */
    private function opened_since(array $cmids, string $condition): array {
        global $DB;
        $log = get_log_manager()->get_readers(\core\log\sql_internal_table_reader::class)['logstore_standard'] ?? null;
        return !$log ? [] : $DB->get_fieldset_sql(
            'SELECT o.cmid FROM {local_studylens_object} o
              WHERE o.courseid = ? AND o.cmid IN (' . results::ids($cmids) . ") AND $condition AND EXISTS (
                    SELECT 1 FROM {{$log->get_internal_log_table_name()}} l
                     WHERE l.userid = ? AND l.contextlevel = ? AND l.contextinstanceid = o.cmid AND l.crud = 'r'
                           AND l.timecreated >= ? AND l.realuserid IS NULL)",
            // The engine's clock may be ahead of this one.
            [$this->course->id, $this->userid, CONTEXT_MODULE, max($this->night['asof'] - HOURSECS, $this->night['timereset'])]
        );
    }

    /**
     * What the gradebook holds for the student.
     *
     * @return stdClass[] By module and instance: excluded, locked, and when it was marked, if that was since the night.
     */
    private function grades(): array {
        global $DB;
        // A forum goes by its ratings, which are item 0, or else by the grade for the whole forum. Later rows win.
        $rows = $DB->get_records_sql(
            "SELECT i.id, i.itemmodule, i.iteminstance, g.excluded, i.locked + COALESCE(g.locked, 0) AS locked,
                    CASE WHEN g.finalgrade IS NOT NULL AND g.timemodified > ? THEN g.timemodified END AS marked
               FROM {grade_items} i
          LEFT JOIN {grade_grades} g ON g.itemid = i.id AND g.userid = ?
              WHERE i.courseid = ? AND i.itemtype = 'mod'
                    AND (i.itemnumber = 0 OR i.itemmodule = 'forum')
                    AND (i.gradetype > 0 OR i.itemmodule NOT IN ('forum', 'data', 'glossary'))
           ORDER BY i.itemnumber DESC",
            [$this->night['asof'], $this->userid, $this->course->id]
        );
        return array_combine(array_map(fn($row) => "$row->itemmodule $row->iteminstance", $rows), $rows);
    }
}
