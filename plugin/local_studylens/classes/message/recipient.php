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
use local_studylens\follow_up;
use local_studylens\page;
use local_studylens\report;
use local_studylens\todo;
use local_studylens\words;
use stdClass;

/**
 * A student whom a teacher is writing to about one course, and the facts that their message can name.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class recipient {
    /** @var stdClass Their account. */
    public readonly stdClass $user;

    /** @var array What they have still to do, as Moodle has it now. */
    private array $pending;

    /**
     * Reads their account. The caller has checked that the viewer may write to them.
     *
     * @param access $access
     * @param int $userid
     * @param string $identity
     * @param array $about
     */
    public function __construct(
        /** @var access The teacher's, to the course. */
        public readonly access $access,
        int $userid,
        /** @var string Their other details that the teacher may see. */
        public readonly string $identity,
        /** @var array The piece that the teacher is writing about and how they have not done it, if there is one. */
        private readonly array $about,
    ) {
        $this->user = \core_user::get_user($userid, '*', MUST_EXIST);
    }

    /**
     * The usual case that fits them: the name of a starting text.
     *
     * @return string
     */
    public function usual_case(): string {
        global $DB;
        $theirs = ['userid' => $this->user->id, 'courseid' => $this->access->course->id];
        $lastaccess = $DB->get_field('user_lastaccess', 'timeaccess', $theirs);
        $isaway = $this->pending()['absent'] && $lastaccess < time() - WEEKSECS;
        return match (true) {
            (bool) $this->about => 'activity',
            $isaway && !$lastaccess && !$this->pending()['lastseen'] => 'never',
            (bool) $this->pending()['missing'] => 'missing',
            $isaway => 'away',
            default => 'checkin',
        };
    }

    /**
     * What a placeholder stands for: a list of texts, each with a link if it has one.
     *
     * @param string $name
     * @return array
     */
    public function fact(string $name): array {
        $when = fn($time) => userdate($time, words::say('strftimemoment'), $this->user->timezone, true, false);
        return match ($name) {
            'firstname' => [['text' => $this->user->firstname]],
            'course' => [['text' => page::plain($this->access->course->fullname, $this->access->context)]],
            'activity' => $this->activity(),
            'missing_work' => array_map(fn($piece) => [
                'text' => $piece['title'],
                'url' => $piece['url'],
                'more' => $piece['state'] === 'closed' ? words::say('nowclosed') : null,
            ], $this->pending()['missing']),
            'next_deadline' => array_map(
                fn($piece) => ['text' => $piece['title'], 'url' => $piece['url'], 'more' => $when($piece['due'])],
                array_slice($this->pending()['upcoming'], 0, 1)
            ),
        };
    }

    /**
     * Whether the teacher is writing about an activity that they have got to since the night.
     *
     * @return bool
     */
    public function has_caught_up(): bool {
        return $this->about && !$this->activity();
    }

    /**
     * Who has been in touch with them about this course in the last week, in words.
     *
     * @return string|null
     */
    public function written_lately(): ?string {
        $lately = array_filter(
            (new follow_up($this->access, $this->user->id))->entries(),
            fn($entry) => in_array($entry['kind'], ['message', 'talk']) && $entry['time'] > time() - WEEKSECS
        );
        $latest = reset($lately);
        return $latest
            ? words::say("lately_{$latest['kind']}", ['name' => $latest['sender'], 'when' => words::moment($latest['time'])])
            : null;
    }

    /**
     * The activity that the teacher is writing about, unless they have got to it or cannot open it.
     *
     * @return array
     */
    private function activity(): array {
        ['piece' => $piece, 'show' => $how] = $this->about + ['piece' => '', 'show' => ''];
        $cm = get_fast_modinfo($this->access->course, $this->user->id)->cms[$piece] ?? null;
        if (!$cm?->uservisible || !isset($this->access->activities()[$piece])) {
            return [];
        }
        $night = (new report($this->access, 'pending', [], $this->user->id))->value('course');
        $todo = new todo($this->access->course, $this->user->id, $night);
        $now = $todo->standing($cm);
        $hasdone = $how === 'notopened' ? $todo->has_opened($cm->id) : $now['done'] || $now['excused'];
        return $hasdone ? [] : [['text' => page::plain($cm->name, $cm->context), 'url' => $cm->url?->out(false)]];
    }

    /**
     * What they have still to do.
     *
     * @return array
     */
    private function pending(): array {
        return $this->pending ??= (new report($this->access, 'pending', [], $this->user->id))->context();
    }
}
