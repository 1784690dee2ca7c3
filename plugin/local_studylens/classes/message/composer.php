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

use core\notification;
use local_studylens\draft;
use local_studylens\page;
use local_studylens\words;

/**
 * The form in which a teacher writes one text for everyone, or one for each usual case.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class composer {
    /** @var array[] The keys of the recipients, under their case or under `all`. */
    private array $groups = [];

    /**
     * Sorts the recipients, and gives each group that has no text yet the one that fits it.
     *
     * @param array $form
     * @param array $recipients
     */
    public function __construct(
        /** @var array The form's fields. */
        private array $form,
        /** @var array[] Each recipient and their case. */
        private readonly array $recipients,
    ) {
        $this->form['bycase'] = ['together' => false, 'apart' => true][$form['action']] ?? $form['bycase'];
        foreach ($recipients as $key => [, $case]) {
            $this->groups[$this->form['bycase'] ? $case : 'all'][] = $key;
        }
        foreach (array_keys($this->groups) as $group) {
            $this->form['starter'][$group] ??= match (true) {
                $group !== 'all' => $group,
                default => count($this->cases()) === 1 ? current($this->cases()) : 'checkin',
            };
            $this->form['text'][$group] ??= $this->starting_text($group);
        }
    }

    /**
     * Uses, keeps or deletes a starting text, if that is what was asked.
     */
    public function manage_starters(): void {
        [$action, $group] = explode('-', $this->form['action']) + ['', ''];
        if (!isset($this->groups[$group])) {
            return;
        }
        [$name, $text] = [$this->form['name'][$group] ?? '', $this->form['text'][$group]];
        if ($action === 'use') {
            $this->form['text'][$group] = $this->starting_text($group);
        } else if ($action === 'save') {
            $key = $name !== '' && !letter::problem($text) ? starters::save($name, $text) : null;
            $this->form['starter'][$group] = $key ?? $this->form['starter'][$group];
            $key ? notification::success(words::say('starter_saved')) : notification::warning(words::say('starter_notsaved'));
        } else if ($action === 'delete') {
            starters::delete($this->form['starter'][$group])
                ? notification::success(words::say('starter_deleted'))
                : notification::warning(words::say('starter_notdeleted'));
        }
    }

    /**
     * Whether every text can be sent.
     *
     * @return bool
     */
    public function is_ready(): bool {
        return !array_filter(array_keys($this->groups), fn($group) => letter::problem($this->form['text'][$group]));
    }

    /**
     * Sends each student their own, and counts those that were sent, and those that would now be wrong.
     *
     * @return array
     */
    public function send(): array {
        [$sent, $skipped] = [0, 0];
        foreach ($this->groups as $group => $keys) {
            foreach ($keys as $key) {
                $letter = new letter($this->form['text'][$group], $this->recipients[$key][0]);
                if ($letter->why_not()) {
                    $skipped++;
                } else {
                    $sent += (int) messenger::send($this->recipients[$key][0], $letter->html());
                }
            }
        }
        return [$sent, $skipped];
    }

    /**
     * Logs, in each course, that the viewer was shown these students' names beside their missing work.
     */
    public function log(): void {
        $accesses = array_column(array_column($this->recipients, 0), 'access');
        foreach (array_combine(array_map(fn($access) => $access->course->id, $accesses), $accesses) as $access) {
            page::log($access, 'message');
        }
    }

    /**
     * The context of its template.
     *
     * @return array
     */
    public function context(): array {
        $groups = array_map($this->group(...), array_keys($this->groups));
        $sendable = array_filter(array_merge(...array_column($groups, 'people')), fn($person) => !$person['skipped']);
        $hidden = draft::fields() + ['bycase' => (int) $this->form['bycase'], 'back' => $this->form['back']];
        $hidden['once'] = $this->form['once'] ?: random_string();
        $other = $this->form['bycase'] ? 'together' : 'apart';
        return [
            'hidden' => array_map(fn($name, $value) => compact('name', 'value'), array_keys($hidden), $hidden),
            'regroup' => count($this->cases()) > 1 ? ['value' => $other, 'label' => words::say("message_$other")] : null,
            'groups' => $groups,
            'send' => words::say('messagesend', count($sendable)),
        ];
    }

    /**
     * One text, and each of its students' own message.
     *
     * @param string $group
     * @return array
     */
    private function group(string $group): array {
        [$text, $starters] = [$this->form['text'][$group], starters::all()];
        $people = array_map(function ($key) use ($text) {
            [$recipient, $case] = $this->recipients[$key];
            [$access, $letter] = [$recipient->access, new letter($text, $recipient)];
            $course = page::plain($access->course->fullname, $access->context);
            return [
                'to' => "$key-$case",
                'name' => $access->name($recipient->user),
                'about' => implode(' · ', array_filter([$recipient->identity, $course])),
                'written' => $recipient->written_lately(),
                'skipped' => $letter->why_not(),
                'html' => $letter->html(),
            ];
        }, $this->groups[$group]);
        return [
            'case' => $group,
            'heading' => words::say("messageto_$group", count($people)),
            'starters' => array_map(
                fn($key, $starter) => $starter + ['key' => $key, 'selected' => $key == $this->form['starter'][$group]],
                array_keys($starters),
                $starters
            ),
            'hasown' => count($starters) > count(starters::CASES),
            'text' => $text,
            'error' => letter::problem($text),
            'people' => $people,
        ];
    }

    /**
     * The different cases among the recipients.
     *
     * @return array
     */
    private function cases(): array {
        return array_unique(array_column($this->recipients, 1));
    }

    /**
     * The starting text that is chosen for a group.
     *
     * @param string $group
     * @return string
     */
    private function starting_text(string $group): string {
        return starters::all()[$this->form['starter'][$group]]['text'] ?? '';
    }
}
