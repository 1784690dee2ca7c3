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

use DateTimeImmutable;

/**
 * A teacher's word on a course's dates, pass mark and expected work. The engine reads it at its next run.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class choices {
    /** @var string A percentage above 0 and up to 100, with a point or a comma, or else nothing. */
    public const PERCENT = '/^((?!0*([.,]0*)?$)(\d{1,2}([.,]\d{1,2})?|100([.,]0{1,2})?))?\z/';

    /** @var string[] The word on a piece of work as it is sent, by how it is stored. */
    private const WORDS = ['optional', 'expected'];

    /** @var array The course's row of the table setting, with nulls if it has none. */
    private readonly array $stored;

    /**
     * Reads what has been chosen for the course.
     *
     * @param access $access
     * @param array|null $night The course's result row.
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        /** @var array|null The course's result row. */
        private readonly ?array $night,
    ) {
        $this->stored = results::of_course('setting', $access->course->id)[0]
            ?? array_fill_keys(['timestart', 'timeend', 'passpercent', 'timechosen', 'coursestart'], null);
    }

    /**
     * The name of a piece of work in a form.
     *
     * @param int $cmid An activity, or 0.
     * @param int $itemid A grade item, or 0.
     * @return string
     */
    public static function key(int $cmid, int $itemid): string {
        return $cmid ? "cm$cmid" : "item$itemid";
    }

    /**
     * What stands chosen, as the engine's plugin/pages/settings.py expects it.
     *
     * @return array
     */
    public function current(): array {
        $chosen = ['pass' => $this->stored['passpercent'], 'work' => [], 'setaside' => []];
        $wasread = $this->stored['timechosen'] === ($this->night['timechosen'] ?? false);
        foreach (['start', 'end'] as $name) {
            $chosen[$name] = $this->stored["time$name"];
            if ($wasread && $this->night["{$name}source"] !== 'teacher') {
                [$chosen[$name], $chosen['setaside'][$name]] = [null, $chosen[$name]];
            }
        }
        foreach (results::of_course('workchoice', $this->access->course->id) as $row) {
            $chosen['work'][self::key($row['cmid'], $row['itemid'])] = $row['expected'];
        }
        return $chosen;
    }

    /**
     * The page's form.
     *
     * @param array|null $values As they were typed, or null for what stands chosen.
     * @param string[] $errors By field.
     * @return array
     */
    public function form(?array $values = null, array $errors = []): array {
        $action = page::url('choose', $this->access->course->id)->out(false);
        return ['action' => $action, 'sesskey' => sesskey(), 'values' => $values ?? $this->as_text(), 'errors' => $errors];
    }

    /**
     * Saves a form, unless something in it is wrong.
     *
     * @param array $values Text under start, end and pass, and by key under work. Empty text leaves a matter to the engine.
     * @return string[] What is wrong, by field.
     */
    public function save(array $values): array {
        global $DB;
        [$chosen, $shown, $course, $errors] = [$this->current(), $this->as_text(), $this->access->course, []];
        $dates = [];
        foreach (['start' => '00:00:00', 'end' => '23:59:59'] as $name => $time) {
            $dates[$name] = $values[$name] === $shown[$name] ? $chosen[$name] : $this->time_of($values[$name], $time);
            if ($values[$name] !== '' && !$dates[$name]) {
                $errors[$name] = words::say('error_date');
            }
        }
        $ischanged = $dates !== ['start' => $chosen['start'], 'end' => $chosen['end']];
        $errors = $errors ?: ($ischanged ? $this->out_of_order($dates['start'], $dates['end']) : []);
        $percent = preg_replace('/(?<=\d)\s*%$/', '', $values['pass']);
        if (!preg_match(self::PERCENT, $percent)) {
            $errors['pass'] = words::say('error_pass');
        }
        if ($errors) {
            return $errors;
        }

        $row = ['passpercent' => $percent === '' ? null : (float) strtr($percent, ',', '.')];
        // Dates that are only sent back must not look as if they had been chosen for the present term.
        $row += $ischanged || !isset($this->stored['id']) ? [
            'timestart' => $dates['start'],
            'timeend' => $dates['end'],
            'timechosen' => max(time(), $this->stored['timechosen'] + 1),
            'coursestart' => $course->startdate,
        ] : $this->stored;
        $transaction = $DB->start_delegated_transaction();
        self::set($course->id, $row);
        foreach (activities::work($this->access, results::of_course('work', $course->id)) as ['key' => $key, 'piece' => $piece]) {
            if (isset($values['work'][$key]) && $values['work'][$key] !== ($shown['work'][$key] ?? '')) {
                [$cmid, $itemid] = is_numeric($piece) ? [$piece, 0] : [0, explode(':', $piece)[1]];
                self::set_work($course->id, $cmid, $itemid, array_flip(self::WORDS)[$values['work'][$key]] ?? null);
            }
        }
        $transaction->allow_commit();
        return [];
    }

    /**
     * Replaces a course's row. One that chooses nothing is not kept.
     *
     * @param int $courseid
     * @param array $row
     */
    public static function set(int $courseid, array $row): void {
        global $DB;
        $DB->delete_records('local_studylens_setting', ['courseid' => $courseid]);
        if (isset($row['timestart']) || isset($row['timeend']) || isset($row['passpercent'])) {
            $DB->insert_record('local_studylens_setting', ['courseid' => $courseid] + $row);
        }
    }

    /**
     * Replaces the word on one piece of work.
     *
     * @param int $courseid
     * @param int $cmid An activity, or 0.
     * @param int $itemid A grade item, or 0.
     * @param int|null $expected 1 or 0, or null to leave it to the engine.
     */
    public static function set_work(int $courseid, int $cmid, int $itemid, ?int $expected): void {
        global $DB;
        $key = ['courseid' => $courseid, 'cmid' => $cmid, 'itemid' => $itemid];
        $DB->delete_records('local_studylens_workchoice', $key);
        if ($expected !== null) {
            $DB->insert_record('local_studylens_workchoice', $key + ['expected' => $expected]);
        }
    }

    /**
     * What stands chosen, as the form shows it.
     *
     * @return array
     */
    private function as_text(): array {
        $chosen = $this->current();
        $day = fn(?int $time) => $time ? date_create("@$time")->setTimezone(words::zone($this->night))->format('Y-m-d') : '';
        return [
            'start' => $day($chosen['start']),
            'end' => $day($chosen['end']),
            'pass' => $chosen['pass'] === null ? '' : words::decimal($chosen['pass']),
            'work' => array_map(fn($expected) => self::WORDS[$expected], $chosen['work']),
        ];
    }

    /**
     * A time on one of the course's days.
     *
     * @param string $day As a browser sends it.
     * @param string $time
     * @return int|null Null if there is no such day.
     */
    private function time_of(string $day, string $time): ?int {
        $exists = preg_match('/^(20\d\d)-(\d\d)-(\d\d)$/D', $day, $parts) && checkdate($parts[2], $parts[3], $parts[1]);
        return $exists ? (new DateTimeImmutable("$day $time", words::zone($this->night)))->getTimestamp() : null;
    }

    /**
     * Why the term would end before it began, if it would. Moodle's own dates stand in for those that are not chosen.
     *
     * @param int|null $start
     * @param int|null $end
     * @return string[] By field.
     */
    private function out_of_order(?int $start, ?int $end): array {
        [$first, $last] = [$start ?? $this->access->course->startdate, $this->access->course->enddate];
        return match (true) {
            $end && $end < $first => ['end' => words::say('error_end_early', words::date($first, $this->night))],
            !$end && $last && $last < $start => ['start' => words::say('error_start_late', words::date($last, $this->night))],
            default => [],
        };
    }
}
