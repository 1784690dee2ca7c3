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
    /** @var string[] The headings of the list. */
    public const STAGES = ['new', 'waiting', 'unchanged', 'back'];

    /**
     * The context of each course's part of the page, which is logged if it names anyone.
     *
     * @return array
     */
    public static function shown(): array {
        $parts = [];
        foreach (self::courses(0) as $access) {
            if (!$part = self::part($access)) {
                $name = page::plain($access->course->fullname, $access->context);
                \core\notification::warning(s(words::say('week_failed', $name)));
                continue;
            }
            if (array_filter(self::STAGES, fn($stage) => $part[$stage]['rows'])) {
                page::log($access, 'week');
            }
            $parts[] = $part;
        }
        return $parts;
    }

    /**
     * The same for the digest, from the courses whose results are not out of date.
     *
     * @return array
     */
    public static function counted(): array {
        return array_filter(array_map(self::part(...), self::courses(results::fresh_from())));
    }

    /**
     * The user's access to each course that belongs on the list.
     *
     * @param int $since When its results must have been updated.
     * @return access[]
     */
    private static function courses(int $since): array {
        global $DB, $USER;
        $courses = enrol_get_all_users_courses($USER->id, true, '*');
        $where = "state = 'running' AND timeupdated >= ? AND courseid IN (" . results::ids(array_keys($courses)) . ')';
        $running = $DB->get_fieldset_select('local_studylens_course', 'courseid', $where, [$since]);
        // Students cannot come to a hidden course.
        $islisted = fn($course) => in_array($course->id, $running) && $course->visible && switches::is_on('risk', $course->id);
        return array_filter(array_map(fn($course) => access::from_afar($course, 'view'), array_filter($courses, $islisted)));
    }

    /**
     * One course's part, or false if it cannot be worked out.
     *
     * @param access $access
     * @return array|false
     */
    private static function part(access $access): array|false {
        return apart::run("course {$access->course->id}", fn() => (new report($access, 'week_course'))->context());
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
