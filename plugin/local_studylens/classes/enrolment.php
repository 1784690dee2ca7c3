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

use context_course;

/**
 * Who is a student of a course at this moment, as conditions on the user of a row s. The engine has the same rules.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class enrolment {
    /** @var int The most ids that are written into a query. */
    private const MOST_LISTED = 1000;

    /** @var string[] Each role's archetype, by id. */
    private readonly array $archetypes;

    /** @var string The course's context and those above it, to follow IN. A role in any of them counts, as in the gradebook. */
    private readonly string $contexts;

    /** @var int[] Last night's students who have been made teachers. */
    private readonly array $promoted;

    /** @var int[] Those who have lost the student's role, once that has been asked. */
    private array $roleless;

    /**
     * Reads the site's roles.
     *
     * @param int $courseid
     */
    public function __construct(
        /** @var int The course. */
        private readonly int $courseid,
    ) {
        global $DB;
        $this->archetypes = $DB->get_records_menu('role', null, '', 'id, archetype');
        $this->contexts = results::ids(context_course::instance($courseid)->get_parent_context_ids(true));
        $teaching = results::ids($this->roles('editingteacher', 'teacher'));
        $this->promoted = $DB->get_fieldset_sql(
            "SELECT ra.userid
               FROM {role_assignments} ra
               JOIN {local_studylens_learner} s ON s.userid = ra.userid AND s.courseid = ?
              WHERE ra.contextid IN ($this->contexts) AND ra.roleid IN ($teaching)",
            [$courseid]
        );
    }

    /**
     * That they are a student who can enter the course.
     *
     * @return string SQL
     */
    public function is_current(): string {
        $roleless = $this->roleless ??= $this->without_student_role();
        $hasrole = count($roleless) > self::MOST_LISTED
            ? $this->has_student_role()
            : 's.userid NOT IN (' . results::ids($roleless) . ')';
        return "{$this->can_enter()} AND $hasrole";
    }

    /**
     * The same for someone who need not be among last night's students. It is slower.
     *
     * @return string
     */
    public function is_student_now(): string {
        $teaching = results::ids($this->roles('editingteacher', 'teacher'));
        return "{$this->can_enter()} AND {$this->has_student_role()} AND NOT EXISTS (
            SELECT 1 FROM {role_assignments} ta
             WHERE ta.userid = s.userid AND ta.contextid IN ($this->contexts) AND ta.roleid IN ($teaching))";
    }

    /**
     * A table of the `userid` of everyone who is enrolled in any way.
     *
     * @return string
     */
    public function everyone(): string {
        return "(SELECT DISTINCT ue.userid FROM {user_enrolments} ue JOIN {enrol} e ON e.id = ue.enrolid
                  WHERE e.courseid = $this->courseid)";
    }

    /**
     * That their enrolment is in force.
     *
     * @return string
     */
    private function can_enter(): string {
        [$now, $active, $enabled] = [time(), ENROL_USER_ACTIVE, ENROL_INSTANCE_ENABLED];
        $inforce = "ue.status = $active AND e.status = $enabled AND ue.timestart <= $now AND (ue.timeend = 0 OR ue.timeend > $now)";
        return $this->is_enrolled($inforce, 'au.deleted = 1 OR au.suspended = 1');
    }

    /**
     * That they are a student, even if their enrolment has expired or is switched off. Moodle then keeps their grades.
     *
     * @return string SQL
     */
    public function is_current_or_former(): string {
        // Some methods take the role away as they switch an enrolment off.
        $switchedoff = 'ue.status <> ' . ENROL_USER_ACTIVE . ' OR e.status <> ' . ENROL_INSTANCE_ENABLED;
        return $this->is_enrolled('1 = 1', 'au.deleted = 1') . " AND ({$this->has_student_role()} OR {$this->has($switchedoff)})";
    }

    /**
     * Whether most of last night's students have been unenrolled.
     *
     * @return bool
     */
    public function has_most_left(): bool {
        global $DB;
        $count = fn($where) => $DB->count_records_sql(
            "SELECT COUNT(*) FROM {local_studylens_learner} s WHERE s.courseid = $this->courseid AND $where"
        );
        return 2 * $count($this->has('1 = 1')) < $count('1 = 1');
    }

    /**
     * That they have such an enrolment, and do not teach the course.
     *
     * @param string $how A condition on the enrolment ue and its method e.
     * @param string $barred A condition on their account au.
     * @return string SQL
     */
    private function is_enrolled(string $how, string $barred): string {
        return 's.userid NOT IN (' . results::ids($this->promoted) . ")
                AND NOT EXISTS (SELECT 1 FROM {user} au WHERE au.id = s.userid AND ($barred)) AND {$this->has($how)}";
    }

    /**
     * That they have such an enrolment.
     *
     * @param string $how A condition on the enrolment ue and its method e.
     * @return string SQL
     */
    private function has(string $how): string {
        return "EXISTS (SELECT 1 FROM {user_enrolments} ue JOIN {enrol} e ON e.id = ue.enrolid
                         WHERE ue.userid = s.userid AND e.courseid = $this->courseid AND ($how))";
    }

    /**
     * That they have a student's role, or another that the site grades and that is not one of the staff's.
     *
     * @return string SQL
     */
    private function has_student_role(): string {
        global $CFG;
        $graded = array_diff(explode(',', $CFG->gradebookroles ?? ''), $this->roles('editingteacher', 'teacher', 'manager'));
        $roles = results::ids(array_unique([...$this->roles('student'), ...$graded]));
        return "EXISTS (SELECT 1 FROM {role_assignments} ra
                         WHERE ra.userid = s.userid AND ra.contextid IN ($this->contexts) AND ra.roleid IN ($roles))";
    }

    /**
     * Last night's students who have no such role now. Finding them is slow in a large class, so they are kept.
     *
     * @return int[] Up to one more than can be listed.
     */
    private function without_student_role(): array {
        $sql = "SELECT s.userid FROM {local_studylens_learner} s WHERE s.courseid = :course AND NOT {$this->has_student_role()}";
        $params = ['course' => $this->courseid];
        // Ids only grow, so any change of roles, and any run, changes one of these.
        $marks = results::query(
            "SELECT COUNT(*) AS roles, MAX(id) AS latest, SUM(roleid) AS kinds,
                    (SELECT MAX(id) FROM {local_studylens_course} WHERE courseid = :course) AS run
               FROM {role_assignments} WHERE contextid IN ($this->contexts)",
            $params
        );
        $find = fn() => array_column(results::query($sql, $params, 0, self::MOST_LISTED + 1), 'userid');
        return results::kept(['roleless', $this->courseid], [$sql, $marks], $find);
    }

    /**
     * The roles of some archetypes.
     *
     * @param string ...$archetypes
     * @return int[]
     */
    private function roles(string ...$archetypes): array {
        return array_keys(array_intersect($this->archetypes, $archetypes));
    }
}
