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
use completion_info;
use section_info;

/**
 * The course's activities as they are now, joined to last night's results and to the teacher's choices since.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class activities {
    /** @var string[] The kinds that a teacher can choose. */
    public const KINDS = [
        'content', 'video', 'textbook', 'example', 'outline', 'intro', 'knowledge_map',
        'selfass', 'quiz', 'exercise', 'homework', 'forum', 'wiki',
    ];

    /**
     * The rows of the materials page.
     *
     * @param access $access
     * @param array[] $rows Last night's.
     * @return array[]
     */
    public static function listed(access $access, array $rows): array {
        $cms = $access->activities();
        $choices = array_column(results::of_course('material', $access->course->id), null, 'cmid');
        $rows = array_values(array_filter($rows, fn($row) => isset($cms[$row['cmid']])));
        return array_map(function ($row) use ($access, $cms, $choices) {
            $cm = $cms[$row['cmid']];
            $section = $cm->get_section_info();
            $delegate = $section->get_component_instance();
            $topic = $delegate instanceof \core_courseformat\sectiondelegatemodule ? $delegate->get_parent_section() : $section;
            return self::described($access, $cm) + [
                'module' => (string) $cm->modfullname,
                'section' => (int) $topic->section,
                'sectiontitle' => self::topic_title($access, $topic),
                'available' => (int) $cm->visible,
            ] + self::with_choice($row, $choices[$cm->id] ?? []);
        }, $rows);
    }

    /**
     * Saves a teacher's choices for one activity. Null leaves a matter to the engine.
     *
     * @param int $courseid
     * @param int $cmid
     * @param string[]|null $kinds
     * @param string[]|null $poles
     */
    public static function choose(int $courseid, int $cmid, ?array $kinds, ?array $poles): void {
        global $DB;
        $key = ['courseid' => $courseid, 'cmid' => $cmid];
        $transaction = $DB->start_delegated_transaction();
        $DB->delete_records('local_studylens_material', $key);
        if ($kinds !== null || $poles !== null) {
            $lists = array_map(fn($list) => $list === null ? null : json_encode($list), ['kinds' => $kinds, 'poles' => $poles]);
            $DB->insert_record('local_studylens_material', $key + $lists + ['timemodified' => time()]);
        }
        $transaction->allow_commit();
    }

    /**
     * A student's suggestions, less what they may not open or have completed since last night.
     *
     * @param access $access
     * @param int $userid
     * @param array[] $rows Last night's.
     * @param cm_info[] $cms Those open to them.
     * @return array[]
     */
    public static function still_to_do(access $access, int $userid, array $rows, array $cms): array {
        global $CFG;
        require_once($CFG->libdir . '/completionlib.php');
        $completion = new completion_info($access->course);
        $complete = [COMPLETION_COMPLETE, COMPLETION_COMPLETE_PASS];
        $handedin = self::handed_in($access->course->id, $userid);
        $done = fn(cm_info $cm) => in_array($cm->instance, $handedin[$cm->modname] ?? [])
            || ($completion->is_enabled($cm) && in_array($completion->get_data($cm, false, $userid)->completionstate, $complete));
        return array_filter(
            $rows,
            fn($row) => isset($cms[$row['cmid']]) && ($row['reason'] === 'remedial' || !$done($cms[$row['cmid']]))
        );
    }

    /**
     * The activities that suggestions name. A student's own link leads past open.php, which counts it.
     *
     * @param access $access
     * @param array[] $suggestions
     * @param cm_info[] $cms Those open to the student.
     * @return array[] By id.
     */
    public static function named(access $access, array $suggestions, array $cms): array {
        $ids = [...array_column($suggestions, 'cmid'), ...array_column(array_column($suggestions, 'details'), 'after')];
        $counted = fn($cm) => page::url('open', $cm->course, ['cmid' => $cm->id, 'sesskey' => sesskey()])->out(false);
        return array_map(
            fn($cm) => ($access->own ? ['url' => $counted($cm)] : []) + self::described($access, $cm),
            array_intersect_key($cms, array_flip($ids))
        );
    }

    /**
     * The assignments and quizzes that a student or their team has handed in.
     *
     * @param int $courseid
     * @param int $userid
     * @return array[] Instance ids, by module name.
     */
    private static function handed_in(int $courseid, int $userid): array {
        global $DB;
        $assignments = "SELECT a.id FROM {assign} a JOIN {assign_submission} s ON s.assignment = a.id
                         WHERE a.course = ? AND s.status = 'submitted' AND (s.userid = ?
                               OR (s.userid = 0 AND s.groupid IN (SELECT groupid FROM {groups_members} WHERE userid = ?)))";
        $quizzes = "SELECT q.id FROM {quiz} q JOIN {quiz_attempts} a ON a.quiz = q.id
                     WHERE q.course = ? AND a.userid = ? AND a.preview = 0 AND a.state IN ('submitted', 'finished')";
        return [
            'assign' => $DB->get_fieldset_sql($assignments, [$courseid, $userid, $userid]),
            'quiz' => $DB->get_fieldset_sql($quizzes, [$courseid, $userid]),
        ];
    }

    /**
     * Counts that a student followed a suggestion. A second click within the hour is the same opening.
     *
     * @param int $courseid
     * @param int $userid
     * @param int $cmid
     */
    public static function count_opening(int $courseid, int $userid, int $cmid): void {
        global $DB;
        $key = ['courseid' => $courseid, 'userid' => $userid, 'cmid' => $cmid];
        $recent = 'courseid = :courseid AND userid = :userid AND cmid = :cmid AND timecreated > :since';
        if (
            !\core\session\manager::is_loggedinas()
            && $DB->record_exists('local_studylens_suggestion', $key)
            && !$DB->record_exists_select('local_studylens_opened', $recent, $key + ['since' => time() - HOURSECS])
        ) {
            $DB->insert_record('local_studylens_opened', $key + ['timecreated' => time()]);
        }
    }

    /**
     * An activity's title and address.
     *
     * @param access $access
     * @param cm_info $cm
     * @return array
     */
    private static function described(access $access, cm_info $cm): array {
        $title = page::plain($cm->name, $access->context);
        return ['title' => $title, 'url' => $cm->url ? $cm->url->out(false) : ''];
    }

    /**
     * A topic's name. Moodle calls every unnamed one "New section", so those go by their number.
     *
     * @param access $access
     * @param section_info $topic
     * @return string
     */
    private static function topic_title(access $access, section_info $topic): string {
        $name = get_section_name($access->course, $topic);
        $strings = get_string_manager();
        $unnamed = $strings->string_exists('newsection', 'format_topics') && $name === get_string('newsection', 'format_topics');
        return $unnamed ? words::say('topicnumber', (int) $topic->section) : page::plain($name, $access->context);
    }

    /**
     * Lays a teacher's choices over a result row, so that making one, or taking it back, shows at once.
     *
     * @param array $row
     * @param array $choice
     * @return array
     */
    private static function with_choice(array $row, array $choice): array {
        if (isset($choice['kinds'])) {
            sort($choice['kinds']);
            $row = ['kinds' => $choice['kinds'], 'kindsource' => 'teacher'] + $row;
        } else if ($row['kindsource'] === 'teacher') {
            $row['kindsource'] = 'pending';
        }
        if (isset($choice['poles'])) {
            $row['fitsource'] = 'teacher';
            foreach (page::shared('materialpoles') as $pole) {
                $row["fit$pole"] = in_array($pole, $choice['poles']) ? 1 / count($choice['poles']) : 0;
            }
        } else if ($row['fitsource'] === 'teacher') {
            $row['fitsource'] = 'pending';
        }
        return $row;
    }
}
