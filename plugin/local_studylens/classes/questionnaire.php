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
 * The questionnaire: its items, and each student's answers. A sheet has a, b or - for every item.
 *
 * Every answer is kept under a mark of its item's wording, and is shown only beside that wording. The sheet that is
 * scored never mixes wordings within a part: a finished part stands until it has been answered again in full.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class questionnaire {
    /** @var int The number of items. */
    public const LENGTH = 55;

    /** @var int The first so many take the first four dimensions in turn. The rest are about studying with others. */
    public const ROTATING = 44;

    /**
     * The items: the administrator's wording as far as it goes, then the plugin's own.
     *
     * @return string[][] Each is the question, then choices a and b.
     */
    public static function items(): array {
        $items = admin\wording::items();
        for ($number = count($items) + 1; $number <= self::LENGTH; $number++) {
            $key = sprintf('item%02d', $number);
            $items[] = [words::say($key), words::say("{$key}a"), words::say("{$key}b")];
        }
        return $items;
    }

    /**
     * The parts, one for each dimension.
     *
     * @return int[][] The numbers of their items, from 1, by dimension.
     */
    public static function parts(): array {
        [$dimensions, $parts] = [page::shared('dimensions'), []];
        for ($i = 0; $i < self::LENGTH; $i++) {
            $parts[$dimensions[$i < self::ROTATING ? $i % 4 : 4]][] = $i + 1;
        }
        return $parts;
    }

    /**
     * What tells each item from any other wording of it. The plugin's own items are the same in every language.
     *
     * @param string[][]|null $loaded An administrator's items; by default today's.
     * @return string[] By item number.
     */
    public static function marks(?array $loaded = null): array {
        $loaded ??= admin\wording::items();
        $marks = [];
        for ($number = 1; $number <= self::LENGTH; $number++) {
            $item = $loaded[$number - 1] ?? null;
            $marks[$number] = "q$number" . ($item ? '-' . substr(sha1(implode("\n", $item)), 0, 12) : '');
        }
        return $marks;
    }

    /**
     * A user's answers.
     *
     * @param int $userid
     * @return array The sheet that is scored, the sheet that is shown beside today's wording, and all answers by mark.
     */
    public static function sheets(int $userid): array {
        global $DB;
        $row = $DB->get_record('local_studylens_answer', ['userid' => $userid]);
        $scored = str_pad($row->sheet ?? '', self::LENGTH, '-');
        // A sheet from before marks were kept was answered to the wording that the site had as it was upgraded.
        $all = isset($row->bywording) ? json_decode($row->bywording, true) : array_diff(array_combine(
            self::marks(admin\wording::parse((string) get_config('local_studylens', 'earlierwording'))),
            str_split($scored)
        ), ['-']);
        return ['scored' => $scored, 'shown' => implode(array_map(fn($mark) => $all[$mark] ?? '-', self::marks())), 'all' => $all];
    }

    /**
     * Some items of a sheet.
     *
     * @param string $sheet
     * @param int[] $numbers
     * @return string
     */
    public static function pick(string $sheet, array $numbers): string {
        return implode(array_map(fn($number) => $sheet[$number - 1] ?? '-', $numbers));
    }

    /**
     * How far a sheet has got, in words.
     *
     * @param string $sheet
     * @return string
     */
    public static function progress(string $sheet): string {
        return words::say('answered', ['done' => self::LENGTH - substr_count($sheet, '-'), 'total' => self::LENGTH]);
    }

    /**
     * Writes answers to today's wording, and leaves the others as they are.
     *
     * @param int $userid
     * @param string[] $answers By item number: a or b. Anything else is ignored.
     * @param string[] $seen By item number, what the page showed as saved. It cannot replace what it never showed.
     * @return int How many were refused for that reason.
     */
    public static function answer(int $userid, array $answers, array $seen = []): int {
        return preferences::one_at_a_time($userid, function () use ($userid, $answers, $seen) {
            ['scored' => $scored, 'shown' => $shown, 'all' => $all] = $before = self::sheets($userid);
            [$marks, $refused] = [self::marks(), 0];
            $answers = array_intersect(array_intersect_key($answers, $marks), ['a', 'b']);
            foreach ($answers as $number => $answer) {
                $was = $seen[$number] ?? '-';
                if ($shown[$number - 1] === $was) {
                    $all[$marks[$number]] = $shown[$number - 1] = $answer;
                } else if (!in_array($answer, [$was, $shown[$number - 1]], true)) {
                    $refused++;
                }
            }
            foreach (self::parts() as $numbers) {
                $isopen = fn($sheet) => str_contains(self::pick($sheet, $numbers), '-');
                if (array_intersect($numbers, array_keys($answers)) && (!$isopen($shown) || $isopen($scored))) {
                    foreach ($numbers as $number) {
                        $scored[$number - 1] = $shown[$number - 1];
                    }
                }
            }
            if ($scored !== $before['scored'] || $all !== $before['all']) {
                self::store($userid, $scored, $all);
            }
            return $refused;
        });
    }

    /**
     * Deletes all of a user's answers, to any wording.
     *
     * @param int $userid
     * @param string $seen The sheet that their page showed.
     * @return bool False, with nothing deleted, if they have answered elsewhere since.
     */
    public static function clear(int $userid, string $seen): bool {
        return preferences::one_at_a_time($userid, function () use ($userid, $seen) {
            $sheets = self::sheets($userid);
            if ($sheets['all'] && $sheets['shown'] === $seen) {
                self::store($userid, str_repeat('-', self::LENGTH), []);
            }
            return $sheets['shown'] === $seen;
        });
    }

    /**
     * Writes a user's row.
     *
     * @param int $userid
     * @param string $sheet The one that is scored.
     * @param string[] $all By mark.
     */
    private static function store(int $userid, string $sheet, array $all): void {
        global $DB;
        $record = ['userid' => $userid, 'sheet' => $sheet, 'bywording' => json_encode((object) $all), 'timemodified' => time()];
        if ($id = $DB->get_field('local_studylens_answer', 'id', ['userid' => $userid])) {
            $DB->update_record('local_studylens_answer', ['id' => $id] + $record);
        } else {
            $DB->insert_record('local_studylens_answer', $record);
        }
        preferences::restate([$userid]);
    }

    /**
     * A sheet's scores, from -11 to 11. A dimension has one only when all its items are answered.
     *
     * @param string $sheet
     * @return int[] By dimension.
     */
    public static function scores(string $sheet): array {
        $answers = array_map(fn($numbers) => self::pick($sheet, $numbers), self::parts());
        $complete = array_filter($answers, fn($given) => !str_contains($given, '-'));
        return array_map(fn($given) => substr_count($given, 'b') - substr_count($given, 'a'), $complete);
    }
}
