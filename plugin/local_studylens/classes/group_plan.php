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

/**
 * Groups as they would be made. Nothing that Moodle stores of them names a preference, or says how they were chosen.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class group_plan {
    /** @var int The most students who are grouped at once. Moodle adds them one at a time. */
    public const MOST_STUDENTS = 2000;

    /** @var array[] By student: the score on each dimension that counts. */
    private readonly array $scores;

    /** @var int[][] The members of each group, by its name. */
    private readonly array $groups;

    /**
     * Works the groups out.
     *
     * @param access $access
     * @param int[] $userids Students whom the viewer may see.
     * @param \stdClass $choices The form's: way, dimension, size, name and within.
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        array $userids,
        /** @var \stdClass The teacher's choices. */
        private readonly \stdClass $choices,
    ) {
        $this->scores = $this->scores($userids, $choices->dimension ? [$choices->dimension] : page::shared('dimensions'));
        $seed = "{$access->course->id} $choices->name";
        $groups = [];
        foreach ($choices->within ? $this->by_present_group() : [$this->scores] as $scores) {
            array_push($groups, ...allocation::groups($scores, $choices->size, $choices->way === 'alike', $seed));
        }
        // Moodle lists groups by name, so the numbers are padded.
        $name = fn($i) => sprintf('%s %0*d', $choices->name, strlen((string) count($groups)), $i + 1);
        $this->groups = array_combine(array_map($name, array_keys($groups)), $groups);
    }

    /**
     * The scores that the Preferences tab shows or, for a student who has no results here yet, what they have said.
     *
     * @param int[] $userids
     * @param string[] $dimensions
     * @return array[]
     */
    private function scores(array $userids, array $dimensions): array {
        $sql = 'SELECT * FROM {local_studylens_summary} s WHERE courseid = :course AND userid IN (' . results::ids($userids) . ')'
            . ' AND ' . stance::condition();
        $summaries = array_column(results::query($sql, ['course' => $this->access->course->id]), null, 'userid');
        [$statements, $scores] = [preferences::of_users(stance::allowed($userids)), []];
        foreach ($userids as $id) {
            $stated = preferences::overlay([], $statements[$id] ?? []);
            foreach ($dimensions as $dimension) {
                $scores[$id][$dimension] = $stated[$dimension]['score'] ?? $summaries[$id]["score$dimension"] ?? null;
            }
        }
        return $scores;
    }

    /**
     * The scores, split so that students are only with those whom they already share a group with, or who also have none.
     *
     * @return array[][]
     */
    private function by_present_group(): array {
        $memberships = results::query(
            'SELECT m.userid, m.groupid FROM {groups_members} m
               JOIN (SELECT groupid, COUNT(*) AS size FROM {groups_members}
                      WHERE groupid IN (' . results::ids(array_keys($this->access->groups())) . ') GROUP BY groupid
                    ) g ON g.groupid = m.groupid
              WHERE m.userid IN (' . results::ids(array_keys($this->scores)) . ') ORDER BY g.size, m.groupid'
        );
        // Someone who is in several goes with the largest, which comes last.
        [$present, $split] = [array_column($memberships, 'groupid', 'userid'), []];
        foreach ($this->scores as $id => $scores) {
            $split[$present[$id] ?? 0][$id] = $scores;
        }
        ksort($split);
        return $split;
    }

    /**
     * Tells these groups from any others, so that only what was previewed is made.
     *
     * @return string
     */
    public function fingerprint(): string {
        return sha1(json_encode($this->groups));
    }

    /**
     * Whether the course already has a grouping or a group with one of these names.
     *
     * @return bool
     */
    public function clashes(): bool {
        global $DB;
        $taken = fn($table) => $DB->get_fieldset_select($table, 'name', 'courseid = ?', [$this->access->course->id]);
        $clash = fn($table, $names) => array_intersect(
            array_map(\core_text::strtolower(...), $names),
            array_map(\core_text::strtolower(...), $taken($table))
        );
        return $clash('groupings', [$this->choices->name]) || $clash('groups', array_keys($this->groups));
    }

    /**
     * The context of the preview.
     *
     * @return array
     */
    public function preview(): array {
        global $DB;
        $columns = 'id' . fields::for_name()->get_sql()->selects;
        $users = $DB->get_records_list('user', 'id', array_keys($this->scores), 'lastname, firstname, id', $columns);
        $groups = [];
        foreach ($this->groups as $name => $members) {
            $member = fn($user) => ['student' => $this->access->name($user), 'leans' => self::leanings($this->scores[$user->id])];
            $byname = array_values(array_intersect_key($users, array_flip($members)));
            $groups[] = ['name' => $name, 'members' => array_map($member, $byname)];
        }
        $known = count(array_filter($this->scores, fn($theirs) => array_filter($theirs, fn($score) => $score !== null)));
        $course = $this->access->course;
        $crosses = groups_get_course_groupmode($course) == SEPARATEGROUPS && !$this->choices->within;
        return [
            'groups' => $groups,
            'basis' => words::say($known ? 'groups_basis' : 'groups_nobasis', ['known' => $known, 'total' => count($this->scores)]),
            'warnings' => array_values(array_map(words::say(...), array_filter([
                $this->choices->way === 'alike' ? 'groups_alikewarning' : null,
                $crosses && count($this->by_present_group()) > 1 ? 'groups_separatewarning' : null,
                $DB->record_exists('groups', ['courseid' => $course->id]) ? 'groups_existingwarning' : null,
            ]))),
        ];
    }

    /**
     * A student's leanings in a few words.
     *
     * @param array $scores By dimension.
     * @return string
     */
    private static function leanings(array $scores): string {
        $scores = array_filter($scores, fn($score) => $score !== null);
        $leanings = array_filter($scores, fn($score) => abs($score) >= page::shared('strengths')[1]);
        $word = fn($dimension) => words::say('pole_' . page::shared('poles')[$dimension][(int) ($scores[$dimension] > 0)]);
        return words::series(array_map($word, array_keys($leanings))) ?: words::say($scores ? 'strength0' : 'noresult');
    }

    /**
     * Makes them all, or none, in a new grouping.
     *
     * @return int How many.
     */
    public function make(): int {
        global $CFG, $DB;
        require_once($CFG->dirroot . '/group/lib.php');
        $course = ['courseid' => $this->access->course->id];
        $transaction = $DB->start_delegated_transaction();
        $grouping = groups_create_grouping((object) ($course + ['name' => $this->choices->name]));
        foreach ($this->groups as $name => $members) {
            $group = groups_create_group((object) ($course + ['name' => $name]));
            groups_assign_grouping($grouping, $group, null, false);
            // The order in which they were added would give their order by score away.
            sort($members);
            foreach ($members as $userid) {
                groups_add_member($group, $userid);
            }
        }
        $transaction->allow_commit();
        \cache_helper::invalidate_by_definition('core', 'groupdata', [], [$this->access->course->id]);
        \cache_helper::purge_by_definition('core', 'user_group_groupings');
        return count($this->groups);
    }
}
