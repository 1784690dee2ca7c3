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
 * One student's work as Moodle has it now: they may have done some since the night, and other work may have closed.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class live_work {
    /** @var string[] The states that a hand-in, an extension or the clock can have changed. */
    private const UNSETTLED = ['not_open_yet', 'open', 'draft', 'overdue', 'closed', 'optional'];

    /**
     * Reads nothing yet.
     *
     * @param access $access
     * @param int $userid
     * @param array|null $night
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        /** @var int The student. */
        private readonly int $userid,
        /** @var array|null The course's result row. */
        private readonly ?array $night,
    ) {
    }

    /**
     * Brings last night's entries, which the engine's plugin/pages/work.py describes, up to date.
     *
     * @param array $entries
     * @return array
     */
    public function update(array $entries): array {
        if (!$entries) {
            return [];
        }
        $todo = new todo($this->access->course, $this->userid, $this->night);
        $cms = get_fast_modinfo($this->access->course, $this->userid)->cms;
        $hidden = $this->access->sees_marks() ? [] : ($this->access->sees_own_marks() ? $this->hidden_marks($cms) : null);
        $anonymous = $this->access->own ? [] : $this->marked_anonymously();
        return array_map(function ($entry) use ($todo, $cms, $hidden, $anonymous) {
            if ($hidden === null || in_array($entry['piece'], $hidden)) {
                $entry['mark'] = null;
            }
            // A mentor cannot enter the course.
            $entry['url'] = $this->access->only && !$this->access->own ? null : $entry['url'];
            if ($cm = $cms[$entry['piece']] ?? null) {
                $entry['visible'] = $cm->uservisible;
                $entry = in_array($entry['state'], self::UNSETTLED) ? $this->settled($entry, $todo->standing($cm)) : $entry;
                $entry = in_array($cm->id, $anonymous) ? ['handedin' => null, 'late' => false] + $entry : $entry;
            }
            return $entry;
        }, $entries);
    }

    /**
     * An entry in the light of how its activity stands.
     *
     * @param array $entry
     * @param array $now
     * @return array
     */
    private function settled(array $entry, array $now): array {
        $due = $now['due'] ?? $entry['due'];
        $isdue = $due && $due < time();
        // Work that they have had no chance to do is not missed: it may be hidden, with last year's deadline.
        $hadnochance = $entry['state'] === 'not_open_yet' && $isdue && (!$entry['visible'] || $due <= $this->night['asof']);
        $state = match (true) {
            $now['excused'] => 'excused',
            $now['done'] => 'handed_in',
            $entry['state'] === 'optional' => 'optional',
            $hadnochance => $entry['visible'] ? 'optional' : 'not_open_yet',
            !$now['open'] || !$entry['visible'] => $isdue ? 'closed' : 'not_open_yet',
            $isdue => 'overdue',
            default => $entry['state'] === 'draft' ? 'draft' : 'open',
        };
        return compact('state', 'due') + $entry;
    }

    /**
     * The assignments whose markers may not know who wrote what. The time of a hand-in would tell them.
     *
     * @return int[] Their activities' ids.
     */
    private function marked_anonymously(): array {
        global $DB;
        $ids = $DB->get_fieldset_sql(
            "SELECT cm.id FROM {assign} a
               JOIN {modules} m ON m.name = 'assign'
               JOIN {course_modules} cm ON cm.module = m.id AND cm.instance = a.id
              WHERE a.course = ? AND a.blindmarking = 1 AND a.revealidentities = 0",
            [$this->access->course->id]
        );
        return array_filter($ids, fn($id) => !has_capability('mod/assign:viewblinddetails', \context_module::instance($id)));
    }

    /**
     * The pieces whose marks the gradebook now hides from the student.
     *
     * @param array $cms
     * @return array
     */
    private function hidden_marks(array $cms): array {
        global $DB;
        $ishidden = fn($table) => "$table.hidden = 1 OR $table.hidden > " . time();
        $items = $DB->get_records_sql(
            "SELECT i.id, i.itemmodule, i.iteminstance, i.itemnumber
               FROM {grade_items} i
          LEFT JOIN {grade_grades} g ON g.itemid = i.id AND g.userid = ?
              WHERE i.courseid = ? AND i.gradetype > 0 AND ({$ishidden('i')} OR {$ishidden('g')} OR g.finalgrade IS NULL)",
            [$this->userid, $this->access->course->id]
        );
        $ids = array_column(array_map(fn($cm) => ["$cm->modname $cm->instance", $cm->id], $cms), 1, 0);
        // An activity's further items, such as a workshop's for assessing, are pieces of their own.
        $activity = fn($item) => $item->itemnumber && $item->itemmodule !== 'forum' ? '' : "$item->itemmodule $item->iteminstance";
        $pieces = fn($item) => ["item:$item->id", (string) ($ids[$activity($item)] ?? '')];
        return array_merge(...array_map($pieces, array_values($items)));
    }
}
