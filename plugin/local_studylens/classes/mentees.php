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

use context_user;
use core_user\fields;

/**
 * The people in whose own context the current user has a mentor's role.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class mentees {
    /**
     * Their ids, in order of name.
     *
     * @return array
     */
    public static function ids(): array {
        global $DB, $USER;
        $ids = $DB->get_fieldset_sql(
            'SELECT u.id FROM {user} u
              WHERE u.deleted = 0 AND u.id IN (
                    SELECT x.instanceid FROM {role_assignments} ra JOIN {context} x ON x.id = ra.contextid
                     WHERE ra.userid = ? AND x.contextlevel = ?)
           ORDER BY u.lastname, u.firstname, u.id',
            [$USER->id, CONTEXT_USER]
        );
        $maysee = fn($id) => has_capability('local/studylens:viewmentee', context_user::instance($id));
        return array_values(array_filter($ids, $maysee));
    }

    /**
     * One of them, with each course that they are a student of.
     *
     * @param int $userid
     * @param bool $linked
     * @return array
     */
    public static function person(int $userid, bool $linked): array {
        [$user, $context] = [\core_user::get_user($userid), context_user::instance($userid)];
        $courses = [];
        foreach (enrol_get_all_users_courses($userid, true, '*') as $course) {
            $access = $course->visible ? access::from_afar($course, 'viewmentee', $userid) : null;
            if ($access && ($part = (new report($access, 'mentee_course', [], $userid))->context())) {
                event\learner_viewed::create(['context' => $access->context, 'relateduserid' => $userid])->trigger();
                $courses[] = $part;
            }
        }
        usort($courses, fn($a, $b) => [$a['finished'], $b['need']] <=> [$b['finished'], $a['need']]);
        $identity = array_map(fn($field) => $user->$field, fields::get_identity_fields($context, false));
        return [
            'id' => $userid,
            'name' => fullname($user, has_capability('moodle/site:viewfullnames', $context)),
            'identity' => implode(', ', array_filter($identity)),
            'url' => $linked ? (new \moodle_url('/local/studylens/mentee.php', ['user' => $userid]))->out(false) : null,
            'courses' => $courses,
        ];
    }
}
