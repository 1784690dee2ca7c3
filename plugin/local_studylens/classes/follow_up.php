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
 * What teachers have done about one student: messages, talks, notes, snoozes and mistaken flags.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class follow_up {
    /** @var int The longest note, in characters. */
    public const LONGEST = 2000;

    /** @var int The furthest that a snooze can reach. */
    private const LONGEST_SNOOZE = YEARSECS;

    /**
     * Reads nothing yet. The caller has checked that the viewer may see the student.
     *
     * @param access $access
     * @param int $userid
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        /** @var int The student. */
        private readonly int $userid,
    ) {
    }

    /**
     * Everything, latest first. Notes are only for those who may write them.
     *
     * @return array
     */
    public function entries(): array {
        global $DB, $USER;
        $mayfollow = $this->access->can('followup');
        $theirs = ['courseid' => $this->access->course->id, 'userid' => $this->userid];
        $entries = [];
        foreach (['contact', ...($mayfollow ? ['note'] : [])] as $table) {
            foreach ($DB->get_records("local_studylens_$table", $theirs, 'id DESC') as $row) {
                $kind = $row->kind ?? ($row->inperson ? 'talk' : 'message');
                $sender = $row->senderid ? \core_user::get_user($row->senderid) : null;
                // A colleague may wake a student again, but not remove what another has written.
                $removable = $mayfollow && $kind !== 'message' && ($row->senderid == $USER->id || $kind === 'snooze');
                $entries[] = [
                    'kind' => $kind,
                    'time' => (int) $row->timecreated,
                    'sender' => ($sender->deleted ?? 1) ? words::say('formerteacher') : $this->access->name($sender),
                    'body' => $row->body ?? null,
                    'reason' => $row->reason ?? null,
                    'until' => (int) ($row->timeuntil ?? 0),
                    'key' => $removable ? "$table-$row->id" : null,
                ];
            }
        }
        foreach ($DB->get_records('local_studylens_reminder', $theirs + ['held' => 0]) as $row) {
            $entries[] = ['kind' => 'reminder', 'time' => (int) $row->timecreated];
        }
        usort($entries, fn($a, $b) => $b['time'] <=> $a['time']);
        return $entries;
    }

    /**
     * Does what the form asks, or gives the key of a string that says why it cannot.
     *
     * @param array $form
     * @return string|null
     */
    public function act(array $form): ?string {
        $body = $form['body'] === '' ? null : $form['body'];
        $until = $form['action'] === 'snooze' ? self::start_of($form['until']) : null;
        $problem = match (true) {
            \core_text::strlen($form['body']) > self::LONGEST => 'note_toolong',
            $form['action'] === 'note' && $body === null => 'note_empty',
            $form['action'] === 'snooze' && !($until > time() && $until < time() + self::LONGEST_SNOOZE) => 'snooze_baddate',
            $form['action'] === 'wrong' && !in_array($form['reason'], page::shared('wrongbecause')) => 'wrong_noreason',
            default => null,
        };
        if (!$problem) {
            match ($form['action']) {
                'talk' => $this->record_contact(inperson: true),
                'snooze' => $this->add('note', ['kind' => 'snooze', 'timeuntil' => $until]),
                'wrong' => $this->add('note', ['kind' => 'wrong', 'reason' => $form['reason']]),
                default => null,
            };
            if ($body !== null) {
                $this->add('note', ['kind' => 'note', 'body' => $body]);
            }
        }
        return $problem;
    }

    /**
     * Deletes an entry, if the viewer may.
     *
     * @param string $key
     */
    public function remove(string $key): void {
        global $DB;
        if (in_array($key, array_column($this->entries(), 'key'), true)) {
            [$table, $id] = explode('-', $key);
            $DB->delete_records("local_studylens_$table", ['id' => $id]);
        }
    }

    /**
     * Records that the viewer has got in touch.
     *
     * @param bool $inperson
     */
    public function record_contact(bool $inperson = false): void {
        global $DB;
        $theirs = 'courseid = ? AND userid = ? AND needsince IS NOT NULL';
        $inneed = $DB->record_exists_select('local_studylens_summary', $theirs, [$this->access->course->id, $this->userid]);
        $this->add('contact', ['inperson' => (int) $inperson, 'inneed' => (int) $inneed]);
    }

    /**
     * Adds a row from the viewer.
     *
     * @param string $table
     * @param array $row
     */
    private function add(string $table, array $row): void {
        global $DB, $USER;
        $whose = ['courseid' => $this->access->course->id, 'userid' => $this->userid, 'senderid' => $USER->id];
        $DB->insert_record("local_studylens_$table", $row + $whose + ['timecreated' => time()]);
    }

    /**
     * When a day such as 2026-03-20 begins in the site's zone, or 0 if there is no such day.
     *
     * @param string $day
     * @return int
     */
    private static function start_of(string $day): int {
        $time = \DateTimeImmutable::createFromFormat('!Y-m-d', $day, words::zone(null));
        return $time && $time->format('Y-m-d') === $day ? $time->getTimestamp() : 0;
    }
}
