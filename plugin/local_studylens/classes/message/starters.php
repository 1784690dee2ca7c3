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

namespace local_studylens\message;

use local_studylens\words;

/**
 * The texts that a message can start from: the plugin's, for the usual cases, and the current user's own.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class starters {
    /** @var string[] The usual cases, in the order shown. */
    public const CASES = ['missing', 'away', 'never', 'activity', 'checkin', 'welldone'];

    /** @var int The most that one teacher can keep. */
    private const MOST = 50;

    /**
     * Each one's name and text, by key. That of one of their own is its id.
     *
     * @return array
     */
    public static function all(): array {
        global $DB, $USER;
        $all = [];
        foreach (self::CASES as $case) {
            $all[$case] = ['name' => words::say("starter_$case"), 'text' => words::say("starter_{$case}_text")];
        }
        foreach ($DB->get_records('local_studylens_starter', ['userid' => $USER->id], 'name') as $own) {
            $all[$own->id] = ['name' => $own->name, 'text' => $own->body];
        }
        return $all;
    }

    /**
     * Keeps a text, in place of any of theirs with that name. It gives the key, or null if they have too many.
     *
     * @param string $name
     * @param string $text
     * @return int|null
     */
    public static function save(string $name, string $text): ?int {
        global $DB, $USER;
        $theirs = $DB->get_records_menu('local_studylens_starter', ['userid' => $USER->id], '', 'id, name');
        $row = ['userid' => $USER->id, 'name' => \core_text::substr($name, 0, 100), 'body' => $text, 'timemodified' => time()];
        if ($id = array_search($row['name'], $theirs, true)) {
            $DB->update_record('local_studylens_starter', ['id' => $id] + $row);
            return $id;
        }
        return count($theirs) < self::MOST ? $DB->insert_record('local_studylens_starter', $row) : null;
    }

    /**
     * Deletes one of their own, and says whether there was one.
     *
     * @param string $key
     * @return bool
     */
    public static function delete(string $key): bool {
        global $DB, $USER;
        $theirs = ['id' => (int) $key, 'userid' => $USER->id];
        return $DB->record_exists('local_studylens_starter', $theirs) && $DB->delete_records('local_studylens_starter', $theirs);
    }
}
