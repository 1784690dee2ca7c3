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

use local_studylens\access;
use local_studylens\page;
use local_studylens\report;
use local_studylens\roll;

/**
 * Whom a teacher has asked to write to, from whichever page they came.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class request {
    /**
     * The fields of the address and the form. Each of `to` is a course's id, a student's and perhaps a case, with dashes.
     *
     * @return array
     */
    public static function fields(): array {
        $course = optional_param('id', 0, PARAM_INT);
        $students = array_filter([...optional_param_array('users', [], PARAM_INT), optional_param('user', 0, PARAM_INT)]);
        $all = array_filter(explode(',', optional_param('recipients', '', PARAM_TEXT)));
        $ticked = optional_param_array('to', [], PARAM_ALPHANUMEXT);
        return [
            'to' => [...$ticked, ...$all, ...array_map(fn($id) => "$course-$id", $students)],
            'bycase' => optional_param('bycase', !$course, PARAM_BOOL),
            'text' => optional_param_array('text', [], PARAM_RAW_TRIMMED),
            'starter' => optional_param_array('starter', [], PARAM_ALPHANUM),
            'name' => optional_param_array('name', [], PARAM_RAW_TRIMMED),
            'action' => optional_param('action', '', PARAM_ALPHAEXT),
            'once' => optional_param('once', '', PARAM_ALPHANUM),
            'back' => optional_param('back', '', PARAM_LOCALURL),
        ];
    }

    /**
     * Everyone whom the class list finds with the address's filter, in the form of `to`.
     *
     * @param access $access
     * @return array
     */
    public static function listed(access $access): array {
        $report = new report($access, 'overview', page::asked('overview'));
        return array_map(fn($id) => "{$access->course->id}-$id", $report->found());
    }

    /**
     * Those of them to whom the viewer may write now, each with their case if it has been settled, by course and id.
     *
     * @param array $to
     * @return array
     */
    public static function recipients(array $to): array {
        global $DB;
        $asked = [];
        foreach ($to as $key) {
            [$course, $student, $case] = explode('-', $key) + [0, 0, null];
            $asked[(int) $course][(int) $student] = in_array($case, starters::CASES, true) ? $case : null;
        }
        $about = ['piece' => optional_param('piece', '', PARAM_INT), 'show' => optional_param('show', '', PARAM_ALPHA)];
        $about = $about['piece'] && in_array($about['show'], ['notopened', 'notdone']) ? $about : [];
        $found = [];
        foreach ($DB->get_records_list('course', 'id', array_keys($asked), 'sortorder') as $course) {
            $access = access::from_afar($course, 'message');
            foreach ($access ? (new roll($access))->students(array_keys($asked[$course->id])) : [] as $user) {
                if ($user->active) {
                    $recipient = new recipient($access, $user->id, implode(', ', array_filter($user->identity)), $about);
                    $found["$course->id-$user->id"] = [$recipient, $asked[$course->id][$user->id] ?? $recipient->usual_case()];
                }
            }
        }
        return $found;
    }
}
