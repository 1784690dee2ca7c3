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
 * The active students whom a teacher may act on at this moment, whether or not a run has seen them yet.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class audience {
    /**
     * Refuses a group that is not the viewer's, since falling back to everyone would reach more students than was meant.
     *
     * @param access $access
     * @param int $group The id of one of the viewer's groups, or 0 for all their students.
     */
    public function __construct(
        /** @var access What the viewer may see. */
        public readonly access $access,
        /** @var int The group that they chose, or 0. */
        public readonly int $group,
    ) {
        if ($group && !isset($access->groups()[$group])) {
            throw new \moodle_exception('nosuchgroup', 'local_studylens', page::url('index', $access->course->id));
        }
    }

    /**
     * Their ids.
     *
     * @param bool $analysed Whether to leave out those who are not. They need a group like anyone else.
     * @return int[] In order.
     */
    public function ids(bool $analysed = false): array {
        global $DB, $USER;
        $course = $this->access->course->id;
        $groups = $this->group ? [$this->group] : $this->access->limited_to();
        $theirs = $groups === null ? '1 = 1' : access::is_in_groups($groups);
        $allowed = $analysed ? stance::condition() : '1 = 1';
        $active = $DB->get_fieldset_sql(
            "SELECT DISTINCT s.userid FROM {user_enrolments} s JOIN {enrol} m ON m.id = s.enrolid
              WHERE m.courseid = ? AND $theirs AND s.userid <> ? AND $allowed AND " . (new enrolment($course))->is_student_now(),
            [$course, $USER->id]
        );
        $ids = array_map('intval', $active);
        sort($ids);
        return $ids;
    }

    /**
     * Those enrolled who have one of the plugin's capabilities.
     *
     * @param string $capability
     * @return string[] Ids.
     */
    public function holding(string $capability): array {
        global $DB;
        return $DB->get_fieldset_sql(...get_enrolled_sql($this->access->context, "local/studylens:$capability", 0, true));
    }

    /**
     * Who they are, in words.
     *
     * @return string
     */
    public function name(): string {
        return $this->group
            ? page::plain($this->access->groups()[$this->group]->name, $this->access->context)
            : words::say($this->access->sees_everyone() ? 'allgroups' : 'allmygroups');
    }

    /**
     * The Preferences tab for the same students.
     *
     * @return \moodle_url
     */
    public function back(): \moodle_url {
        return page::url('index', $this->access->course->id, array_filter(['tab' => 'preferences', 'group' => $this->group]));
    }
}
