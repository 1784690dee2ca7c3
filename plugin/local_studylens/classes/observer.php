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

/**
 * Keeps the plugin's tables in step with what Moodle resets and deletes between runs.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class observer {
    /**
     * A reset starts a new term, to which last term's results do not apply.
     *
     * @param event\course_reset_ended $event
     */
    public static function course_reset(event\course_reset_ended $event): void {
        cleanup::clear_results($event->courseid);
    }

    /**
     * A course was emptied, to be deleted or restored over.
     *
     * @param event\course_content_deleted $event
     */
    public static function course_emptied(event\course_content_deleted $event): void {
        cleanup::clear_results($event->objectid);
        cleanup::delete(['material', 'setting', 'workchoice'], ['courseid' => $event->objectid]);
    }

    /**
     * The engine drops a deleted course whole, so its erasure requests have nothing left to do.
     *
     * @param event\course_deleted $event
     */
    public static function course_deleted(event\course_deleted $event): void {
        cleanup::delete(['erasure'], ['courseid' => $event->objectid]);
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
     * Deleting an account erases the person, with or without a privacy request.
     *
     * @param event\user_deleted $event
     */
    public static function user_deleted(event\user_deleted $event): void {
        cleanup::erase_user($event->objectid);
    }
}
