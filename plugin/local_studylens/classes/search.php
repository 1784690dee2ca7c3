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

use core_text;
use core_user\fields;

/**
 * Finding students by the name that the viewer sees.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class search {
    /** @var int No name has more words than this. */
    private const MOST_WORDS = 20;

    /**
     * The conditions that every word of a search is in the name of a summary row s.
     *
     * @param access $access
     * @param string $search
     * @return array A list of SQL, then its parameters.
     */
    public static function conditions(access $access, string $search): array {
        global $DB;
        $words = array_slice(preg_split('/\s+/u', $search, -1, PREG_SPLIT_NO_EMPTY), 0, self::MOST_WORDS);
        if (!$words) {
            return [[], []];
        }
        // The published name is the first and the last. Where Moodle shows more or less, it must be searched itself.
        $published = self::shows_first_and_last($access);
        [$name, $params] = $published ? ['s.searchname', []] : fields::get_sql_fullname('u', $access->sees_full_names());
        $conditions = [];
        foreach ($words as $i => $word) {
            $params["word$i"] = '%' . $DB->sql_like_escape($published ? self::folded($word) : $word) . '%';
            $like = $DB->sql_like($name, ":word$i", $published, $published);
            $conditions[] = $published ? $like : "EXISTS (SELECT 1 FROM {user} u WHERE u.id = s.userid AND $like)";
        }
        return [$conditions, $params];
    }

    /**
     * Lets a user be found by the name that they have now, without waiting for the night.
     *
     * @param int $userid
     */
    public static function rename(int $userid): void {
        global $DB;
        if ($user = $DB->get_record('user', ['id' => $userid], 'firstname, lastname')) {
            $name = "$user->firstname $user->lastname";
            $spellings = array_unique([self::folded($name), strtolower(core_text::specialtoascii($name))]);
            $DB->set_field('local_studylens_summary', 'searchname', implode(' ', $spellings), ['userid' => $userid]);
        }
    }

    /**
     * Without case or accents, as the engine publishes names.
     *
     * @param string $text
     * @return string
     */
    private static function folded(string $text): string {
        return preg_replace('/\p{Mn}/u', '', \Normalizer::normalize(mb_convert_case($text, MB_CASE_FOLD), \Normalizer::FORM_KD));
    }

    /**
     * Whether the viewer is shown people's first and last names, and no other.
     *
     * @param access $access
     * @return bool
     */
    private static function shows_first_and_last(access $access): bool {
        $parts = array_values(fields::get_name_fields());
        $shown = $access->name((object) array_combine($parts, array_map(fn($i) => "<$i>", array_keys($parts))));
        $found = array_filter($parts, fn($i) => str_contains($shown, "<$i>"), ARRAY_FILTER_USE_KEY);
        sort($found);
        return $found === ['firstname', 'lastname'];
    }
}
