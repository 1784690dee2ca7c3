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

namespace local_studylens\task;

use local_studylens\invitation;

/**
 * Sends some of a large class's invitations. Its custom data is the course, the sender and the students.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class invite extends \core\task\adhoc_task {
    /**
     * Sends them, unless the course or the sender has gone.
     */
    public function execute(): void {
        global $DB;
        $data = $this->get_custom_data();
        $course = $DB->get_record('course', ['id' => $data->course]);
        $sender = $DB->get_record('user', ['id' => $data->sender, 'deleted' => 0]);
        if ($course && $sender) {
            invitation::send($course, $sender, $data->students);
        }
    }
}
