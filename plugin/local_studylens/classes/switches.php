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
 * The parts of StudyLens that the site, or a course's teacher, has switched off.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class switches {
    /** @var string[] The parts. The engine works out all but the last. */
    public const PARTS = ['risk', 'styles', 'suggestions', 'ownpage'];

    /**
     * Whether the site has a part on.
     *
     * @param string $part
     * @return bool
     */
    public static function site_has(string $part): bool {
        return (string) get_config('local_studylens', "use$part") !== '0';
    }

    /**
     * The parts that are off in a course, on anyone's word.
     *
     * @param int $courseid
     * @return array
     */
    public static function off(int $courseid): array {
        $chosen = self::chosen($courseid);
        return array_values(array_filter(self::PARTS, fn($part) => in_array($part, $chosen) || !self::site_has($part)));
    }

    /**
     * Whether a part is on in a course.
     *
     * @param string $part
     * @param int $courseid
     * @return bool
     */
    public static function is_on(string $part, int $courseid): bool {
        return !in_array($part, self::off($courseid));
    }

    /**
     * Switches a part off in a course, if it is not off already.
     *
     * @param int $courseid
     * @param string $part
     */
    public static function switch_off(int $courseid, string $part): void {
        global $DB;
        if (in_array($part, self::PARTS, true) && !in_array($part, self::chosen($courseid))) {
            $DB->insert_record('local_studylens_switchedoff', compact('courseid', 'part'));
        }
    }

    /**
     * Saves a teacher's choice of the parts that are on. Their word on those that the site has off is left as it is.
     *
     * @param int $courseid
     * @param array $on
     */
    public static function choose(int $courseid, array $on): void {
        global $DB;
        foreach (array_filter(self::PARTS, self::site_has(...)) as $part) {
            in_array($part, $on)
                ? $DB->delete_records('local_studylens_switchedoff', compact('courseid', 'part'))
                : self::switch_off($courseid, $part);
        }
    }

    /**
     * The context of the switches on the Settings tab.
     *
     * @param access $access
     * @return array
     */
    public static function form(access $access): array {
        $off = self::off($access->course->id);
        return ['parts' => array_map(fn($part) => [
            'name' => $part,
            'label' => words::say("setting_use$part"),
            'checked' => !in_array($part, $off),
            'barred' => !self::site_has($part),
            'free' => self::site_has($part) && $access->can('editsettings'),
        ], self::PARTS)];
    }

    /**
     * Removes a course's rows of whatever has been switched off since they were written, and gives its row as it then is.
     * Their history stays, unseen, in case it is switched on again.
     *
     * @param array $course
     * @return array
     */
    public static function enforce(array $course): array {
        global $DB;
        $which = ['courseid' => $course['courseid']];
        $newly = array_diff(self::off($course['courseid']), $course['switchedoff'] ?? [], ['ownpage']);
        if (!$newly) {
            return $course;
        }
        $preferences = array_merge(...array_map(fn($name) => ["score$name", "source$name"], page::shared('dimensions')));
        $transaction = $DB->start_delegated_transaction();
        foreach ($newly as $part) {
            [$table, $columns] = match ($part) {
                'risk' => ['risk', ['band', 'score', 'trend', 'place', 'needsince', 'absent']],
                'styles' => ['style', [...$preferences, 'cluster', 'detected']],
                'suggestions' => ['suggestion', []],
            };
            cleanup::delete([$table], $which);
            foreach ($part === 'styles' ? ['style', 'marks'] : [] as $reason) {
                cleanup::delete(['suggestion'], $which + ['reason' => $reason]);
            }
            array_map(fn($column) => $DB->set_field('local_studylens_summary', $column, null, $which), $columns);
        }
        $DB->set_field('local_studylens_course', 'switchedoff', json_encode([...$course['switchedoff'] ?? [], ...$newly]), $which);
        cleanup::mark_changed($course['courseid']);
        $transaction->allow_commit();
        return results::of_course('course', $course['courseid'])[0];
    }

    /**
     * The parts that a teacher has switched off.
     *
     * @param int $courseid
     * @return array
     */
    private static function chosen(int $courseid): array {
        global $DB;
        return $DB->get_fieldset_select('local_studylens_switchedoff', 'part', 'courseid = ?', [$courseid]);
    }
}
