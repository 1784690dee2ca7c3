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

namespace local_studylens\admin;

use local_studylens\questionnaire;

/**
 * The box for licensed wording. An item's place decides its dimension, so a list with a gap is refused.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class wording_setting extends \admin_setting_configtextarea {
    /**
     * Check that every item has its three parts, and that none is missing.
     *
     * @param string $data What was typed.
     * @return true|string True, or what is wrong.
     */
    public function validate($data) {
        $items = wording::parse($data);
        foreach ($items as $index => $parts) {
            if (count($parts) !== 3 || in_array('', $parts, true)) {
                return get_string('setting_wording_parts', 'local_studylens', $index + 1);
            }
        }
        $sizes = [0, questionnaire::ROTATING, questionnaire::LENGTH];
        return in_array(count($items), $sizes) ?: \local_studylens\words::say('setting_wording_count', count($items));
    }
}
