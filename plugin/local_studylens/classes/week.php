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
 * The current user's short list, across the running courses that they teach.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class week {
    /**
     * The context of each course's part of the page.
     *
     * @param bool $shown Whether the user will see the names, which is logged.
     * @return array
     */
    public static function courses(bool $shown = true): array {
        global $DB, $USER;
        $courses = enrol_get_all_users_courses($USER->id, true, '*');
        $in = results::ids(array_keys($courses));
        $running = $DB->get_fieldset_select('local_studylens_course', 'courseid', "state = 'running' AND courseid IN ($in)");
        $parts = [];
        foreach (array_intersect_key($courses, array_flip($running)) as $course) {
            // Students cannot come to a hidden course.
            if ($course->visible && switches::is_on('risk', $course->id) && ($access = access::from_afar($course, 'view'))) {
                $parts[] = (new report($access, 'week_course'))->context();
                if ($shown) {
                    page::log($access, 'week');
                }
            }
        }
        return $parts;
    }

    /**
     * Its address.
     *
     * @return \moodle_url
     */
    public static function url(): \moodle_url {
        return new \moodle_url('/local/studylens/week.php');
    }
}
