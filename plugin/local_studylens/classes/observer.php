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

use core\event;
use tool_dataprivacy\api;

/**
 * Keeps the plugin's tables in step with what Moodle resets and deletes between runs.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class observer {
    /** @var string[] The options of a reset that delete the class's work. */
    private const DELETING_WORK = [
        'reset_assign_submissions', 'reset_quiz_attempts', 'reset_gradebook_grades', 'reset_gradebook_items',
    ];

    /**
     * A reset may start a new term, to which last term's results do not apply. Most of the options start none.
     *
     * @param event\course_reset_ended $event
     */
    public static function course_reset(event\course_reset_ended $event): void {
        $options = $event->other['reset_options'];
        $moved = ($options['reset_start_date'] ?? 0) ? $options['reset_start_date'] - $options['reset_start_date_old'] : 0;
        $unenrolled = !empty($options['unenrol_users']);
        if ($unenrolled && (new enrolment($event->courseid))->has_most_left()) {
            cleanup::clear_results($event->courseid);
        } else if ($moved > DAYSECS || array_filter(array_intersect_key($options, array_flip(self::DELETING_WORK)))) {
            cleanup::withhold_results($event->courseid);
        }
    }

    /**
     * A course was emptied, to be deleted or restored over.
     *
     * @param event\course_content_deleted $event
     */
    public static function course_emptied(event\course_content_deleted $event): void {
        cleanup::withhold_results($event->objectid);
        cleanup::delete(['material', 'setting', 'workchoice'], ['courseid' => $event->objectid]);
    }

    /**
     * A deleted course goes whole, here and in the engine, so its erasure requests have nothing left to do.
     *
     * @param event\course_deleted $event
     */
    public static function course_deleted(event\course_deleted $event): void {
        cleanup::clear_results($event->objectid);
        cleanup::delete(['erasure', 'reminding', 'switchedoff'], ['courseid' => $event->objectid]);
    }

    /**
     * A deleted activity can no longer be suggested.
     *
     * @param event\course_module_deleted $event
     */
    public static function activity_deleted(event\course_module_deleted $event): void {
        $activity = ['courseid' => $event->courseid, 'cmid' => $event->objectid];
        cleanup::delete(['material', 'object', 'suggestion', 'opened', 'workchoice'], $activity);
        cleanup::mark_changed($event->courseid);
    }

    /**
     * Nothing is expected of a deleted grade item.
     *
     * @param event\grade_item_deleted $event
     */
    public static function grade_item_deleted(event\grade_item_deleted $event): void {
        cleanup::delete(['workchoice'], ['courseid' => $event->courseid, 'itemid' => $event->objectid]);
    }

    /**
     * Their name may have changed.
     *
     * @param event\user_updated $event
     */
    public static function user_updated(event\user_updated $event): void {
        search::rename($event->objectid);
    }

    /**
     * The engine sees a deleted account for itself. With no erasure on record, one that is restored starts afresh.
     *
     * An erasure request ends by deleting the account. On a site with a data registry, Moodle leaves the user's own
     * context out of the request while they are in a running course, so the privacy provider cannot tell that it is one.
     *
     * @param event\user_deleted $event
     */
    public static function user_deleted(event\user_deleted $event): void {
        global $DB;
        $iserased = class_exists(api::class) && $DB->record_exists('tool_dataprivacy_request', [
            'userid' => $event->objectid,
            'type' => api::DATAREQUEST_TYPE_DELETE,
            'status' => api::DATAREQUEST_STATUS_DELETED,
        ]);
        if ($iserased) {
            cleanup::erase_user($event->objectid);
        } else {
            cleanup::delete_user($event->objectid);
        }
    }
}
