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
     * The pieces of work that the viewer may see.
     *
     * @param access $access
     * @param array[] $rows Last night's.
     * @return array[] With the title and address, and the key under which a teacher's word on it is sent.
     */
    public static function work(access $access, array $rows): array {
        global $DB;
        $pieces = [];
        foreach ($access->activities() as $cm) {
            $pieces[$cm->id] = ['key' => choices::key($cm->id, 0)] + self::described($access, $cm);
        }
        $seeshidden = has_capability('moodle/grade:viewhidden', $access->context);
        foreach ($DB->get_records('grade_items', ['courseid' => $access->course->id], '', 'id, itemname, hidden') as $item) {
            // A value above 1 is the time until which it is hidden.
            if ($seeshidden || ($item->hidden != 1 && $item->hidden < time())) {
                $title = page::plain($item->itemname ?? '', $access->context);
                $pieces["item:$item->id"] = ['key' => choices::key(0, $item->id), 'title' => $title];
            }
        }
        $rows = array_filter($rows, fn($row) => isset($pieces[$row['piece']]));
        return array_values(array_map(fn($row) => $pieces[$row['piece']] + $row, $rows));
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
