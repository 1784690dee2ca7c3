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

use Closure;

/**
 * The students that a page is about: those whom the viewer may see, in the group that they chose.
 *
 * In a large class it is slow to ask Moodle about everyone in every query. So it is asked once who has gone since the
 * night, and totals are kept for as long as that answer, the groups' members and the published rows stay the same.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class selection {
    /** @var int The size of class from which that is worth doing. */
    private const LARGE = 500;

    /** @var int The most students who can be listed as gone. */
    private const MOST_GONE = 1000;

    /** @var int[]|null The groups that the students must be in, or null for the whole class. */
    private readonly ?array $groups;

    /** @var array|null What Moodle said: who is gone, and a mark of the groups' members. */
    private ?array $now = null;

    /**
     * Reads nothing of the class yet.
     *
     * @param access $access
     * @param array $course Its result row.
     * @param string $group The id of one of the viewer's groups, or nothing.
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        /** @var array The course's result row. */
        private readonly array $course,
        string $group,
    ) {
        $this->groups = $group === '' ? $access->limited_to() : [(int) $group];
    }

    /**
     * The rows of a page's query.
     *
     * @param string $sql In it {shown} is the condition that a summary row s is selected.
     * @param array $params
     * @param int $skipped
     * @param int $number
     * @return array[]
     */
    public function rows(string $sql, array $params = [], int $skipped = 0, int $number = 0): array {
        $sql = preg_replace_callback('/\{shown\}/', $this->shown(...), $sql);
        return results::query($sql, $params + ['course' => $this->course['courseid']], $skipped, $number);
    }

    /**
     * The same for a query that sums the students up.
     *
     * @param string $sql
     * @param array $params
     * @return array[]
     */
    public function totals(string $sql, array $params = []): array {
        return $this->kept($sql, $params, fn() => $this->rows($sql, $params));
    }

    /**
     * Something that is worked out from all the selected students, and from nothing else but its parameters.
     *
     * @param string $name
     * @param array $params
     * @param Closure $workout
     * @return mixed
     */
    public function kept(string $name, array $params, Closure $workout): mixed {
        if ($this->now()['gone'] === null) {
            return $workout();
        }
        $key = [$this->course['courseid'], $this->groups, $this->access->sees_former(), $name];
        $rows = [$this->course['id'], $this->course['timeupdated'], $this->course['revision']];
        return results::kept($key, [$rows, $this->now(), $params], $workout);
    }

    /**
     * The condition that a summary row s is selected.
     *
     * @return string SQL
     */
    private function shown(): string {
        $gone = $this->now()['gone'];
        $active = $gone === null ? $this->access->is_student() : 's.userid NOT IN (' . results::ids($gone) . ')';
        return "s.courseid = :course AND $active" . ($this->groups === null ? '' : ' AND ' . access::is_in_groups($this->groups));
    }

    /**
     * Asks Moodle, once.
     *
     * @return array With gone, which is null unless the selection is large and few have gone.
     */
    private function now(): array {
        if ($this->now === null) {
            $members = ['size' => $this->course['classsize']];
            if ($this->groups !== null && $members['size'] >= self::LARGE) {
                // Ids only grow, so any change of members changes one of the two.
                $sql = 'SELECT COUNT(*) AS size, MAX(id) AS latest FROM {groups_members} WHERE groupid IN (%s)';
                [$members] = results::query(sprintf($sql, results::ids($this->groups)));
            }
            $gone = null;
            if ($members['size'] >= self::LARGE) {
                $sql = "SELECT s.userid FROM {local_studylens_summary} s
                         WHERE s.courseid = :course AND NOT ({$this->access->is_student()}) ORDER BY s.userid";
                $gone = array_column($this->rows($sql, [], 0, self::MOST_GONE + 1), 'userid');
            }
            $this->now = ['gone' => count($gone ?? []) > self::MOST_GONE ? null : $gone, 'members' => $members];
        }
        return $this->now;
    }
}
