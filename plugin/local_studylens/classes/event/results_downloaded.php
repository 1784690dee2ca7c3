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

namespace local_studylens\event;

/**
 * Someone downloaded a list that names students beside their results. Its other data says which page's.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class results_downloaded extends \core\event\base {
    /**
     * Sets what kind of event this is.
     */
    protected function init(): void {
        $this->data['crud'] = 'r';
        $this->data['edulevel'] = self::LEVEL_TEACHING;
    }

    /**
     * The event's name.
     *
     * @return string
     */
    public static function get_name(): string {
        return get_string('eventresultsdownloaded', 'local_studylens');
    }

    /**
     * What happened, for the log report.
     *
     * @return string
     */
    public function get_description(): string {
        return "The user with id '$this->userid' downloaded students' results on the StudyLens page '{$this->other['page']}' " .
            "in the course with id '$this->courseid'.";
    }

    /**
     * Its other data holds no id that a restore would have to change.
     *
     * @return bool
     */
    public static function get_other_mapping(): bool {
        return false;
    }
}
