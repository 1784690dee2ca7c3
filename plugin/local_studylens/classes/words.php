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
 * Strings and dates in the viewer's language.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class words {
    /**
     * One of the plugin's strings. A key that ends in _one stands in when the argument is 1.
     *
     * An integer is written as a count, so an id must be given as text.
     *
     * @param string $key
     * @param mixed $a
     * @return string|null Null if the plugin has no such string.
     */
    public static function say(string $key, mixed $a = null): ?string {
        $known = fn($key) => get_string_manager()->string_exists($key, 'local_studylens');
        $key = $a === 1 && $known("{$key}_one") ? "{$key}_one" : $key;
        $written = fn($value) => is_int($value) ? self::decimal($value) : $value;
        $a = is_array($a) ? array_map($written, $a) : $written($a);
        return $known($key) ? get_string($key, 'local_studylens', $a ?? '') : null;
    }

    /**
     * Such as "a, b, c".
     *
     * @param string[] $items
     * @return string
     */
    public static function series(array $items): string {
        return implode(self::say('betweenitems'), $items);
    }

    /**
     * Words something for another user, in their language.
     *
     * @param \stdClass $reader
     * @param callable $wording
     * @return mixed What it returns.
     */
    public static function for_reader(\stdClass $reader, callable $wording): mixed {
        global $CFG;
        $installed = get_string_manager()->translation_exists($reader->lang, false);
        $before = force_current_language($installed ? $reader->lang : $CFG->lang);
        try {
            return $wording();
        } finally {
            force_current_language($before);
        }
    }

    /**
     * The operations by which formulas word things, given a course's result row if they are about one.
     *
     * @param array|null $course
     * @return array
     */
    public static function operations(?array $course): array {
        return [
            'say' => self::say(...),
            'decimal' => self::decimal(...),
            'date' => fn(int $time) => self::date($time, $course),
            'isodate' => fn(int $time) => (new \DateTime("@$time"))->setTimezone(self::zone($course))->format('Y-m-d'),
            'moment' => self::moment(...),
        ];
    }

    /**
     * A number with up to two decimal places, and its thousands marked.
     *
     * @param float $number
     * @return string
     */
    public static function decimal(float $number): string {
        $places = strlen(rtrim(substr(number_format($number, 2), -2), '0'));
        return number_format($number, $places, get_string('decsep', 'langconfig'), get_string('thousandssep', 'langconfig'));
    }

    /**
     * A day, in the zone where the course's days begin and end.
     *
     * @param int $time
     * @param array|null $course Its result row.
     * @return string
     */
    public static function date(int $time, ?array $course): string {
        return userdate($time, self::say('strftimedate'), self::zone($course)->getName());
    }

    /**
     * The zone that the engine counted a course's days in, or else the site's.
     *
     * @param array|null $course Its result row.
     * @return \DateTimeZone
     */
    public static function zone(?array $course): \DateTimeZone {
        return new \DateTimeZone(\core_date::normalise_timezone($course['timezone'] ?? \core_date::get_server_timezone()));
    }

    /**
     * A day and a time, in the viewer's zone.
     *
     * @param int $time
     * @return string
     */
    public static function moment(int $time): string {
        return userdate($time, self::say('strftimemoment'), 99, true, false);
    }
}
