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

use core_user\fields;
use stdClass;

/**
 * Looks up the students whom a viewer may see, as Moodle has them at this moment.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class roll {
    /** @var int A figure is withheld if it would say something about fewer unseen students than this. */
    private const SMALLEST_GROUP = 5;

    /**
     * Reads nothing yet.
     *
     * @param access $access
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
    ) {
    }

    /**
     * Of some users, the students with results that the viewer may see at this moment.
     *
     * @param array $userids
     * @return stdClass[] By id, in order of name, with the fields of a name and whether they are active.
     */
    public function students(array $userids): array {
        global $DB;
        [$identity, $in] = [$this->access->identity(), results::ids($userids)];
        $fields = fields::for_name()->including(...$identity)->get_sql('u');
        $active = $this->access->sees_former() ? $this->access->enrolment()->is_current() : '1 = 1';
        $users = $DB->get_records_sql(
            "SELECT u.id, CASE WHEN $active THEN 1 ELSE 0 END AS active $fields->selects
               FROM {local_studylens_learner} s
               JOIN {user} u ON u.id = s.userid $fields->joins
              WHERE s.courseid = ? AND s.userid IN ($in) AND {$this->is_theirs()} AND {$this->access->is_student()}
           ORDER BY u.lastname, u.firstname, u.id",
            [...$fields->params, $this->access->course->id]
        );
        foreach ($users as $user) {
            $user->identity = array_map(fn($field) => (string) $user->{strtolower($field)}, $identity);
        }
        return $users;
    }

    /**
     * The first so many by name of the active students whom the viewer could see, were they analysed. Each has their `total`.
     *
     * @param int|null $group
     * @param int $most
     * @return array
     */
    public function not_analysed(?int $group, int $most): array {
        global $DB, $USER;
        $names = fields::for_name()->get_sql('u')->selects;
        $theirs = $group ? access::is_in_groups([$group]) : $this->is_theirs();
        $candidates = stance::basis() === 'consent' ? $this->access->enrolment()->everyone() : '{local_studylens_stance}';
        return $DB->get_records_sql(
            "SELECT u.id, COUNT(*) OVER () AS total $names FROM $candidates s JOIN {user} u ON u.id = s.userid
              WHERE NOT (" . stance::condition() . ") AND s.userid <> ? AND $theirs
                    AND {$this->access->enrolment()->is_student_now()}
           ORDER BY u.lastname, u.firstname, u.id",
            [$USER->id],
            0,
            $most
        );
    }

    /**
     * Whether the viewer may see the whole class's median beside a risk, and beside a style.
     *
     * With their own students' values taken out, a median says something about the rest, so the rest must not be few.
     *
     * @return bool[] Under risk and style.
     */
    public function may_compare(): array {
        $unseen = function (string $counted, string $seen): int {
            // Given a plain NOT, MariaDB would read all of the groups' members before it found the first five.
            $sql = "SELECT s.userid FROM {local_studylens_summary} s
                     WHERE s.courseid = :course AND $counted AND ($seen) IS NOT TRUE";
            return count(results::query($sql, ['course' => $this->access->course->id], 0, self::SMALLEST_GROUP));
        };
        $seen = fn() => "{$this->is_theirs()} AND {$this->access->is_student()}";
        // Enough are usually found outside the viewer's groups, which saves asking who is still a student.
        return array_map(
            fn($counted) => $this->access->sees_everyone()
                || $unseen($counted, $this->is_theirs()) === self::SMALLEST_GROUP
                || in_array($unseen($counted, $seen()), [0, self::SMALLEST_GROUP]),
            array_filter(['risk' => $this->access->only ? null : 's.score IS NOT NULL', 'style' => 's.detected > 0'])
        );
    }

    /**
     * The condition that the viewer may see the student of a row s, so long as they are one.
     *
     * @return string SQL
     */
    private function is_theirs(): string {
        return match (true) {
            (bool) $this->access->only => "s.userid = {$this->access->only}",
            $this->access->sees_everyone() => '1 = 1',
            default => access::is_in_groups($this->access->limited_to()),
        };
    }
}
