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
 * The questionnaire: its items, and each student's answer sheet, which has a, b or - for every item.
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
     * A user's sheet.
     *
     * @param int $userid
     * @return string
     */
    public static function sheet(int $userid): string {
        global $DB;
        return str_pad((string) $DB->get_field('local_studylens_answer', 'sheet', ['userid' => $userid]), self::LENGTH, '-');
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
     * Writes answers on a user's sheet, and leaves the others as they are.
     *
     * @param int $userid
     * @param string[] $answers By item number from 1: a, b, or - to rub one out. Anything else is ignored.
     * @return string The sheet.
     */
    public static function answer(int $userid, array $answers): string {
        global $DB;
        $sheet = $before = self::sheet($userid);
        for ($number = 1; $number <= self::LENGTH; $number++) {
            if (in_array($answers[$number] ?? '', ['a', 'b', '-'], true)) {
                $sheet[$number - 1] = $answers[$number];
            }
        }
        if ($sheet !== $before) {
            $record = ['userid' => $userid, 'sheet' => $sheet, 'timemodified' => time()];
            if ($id = $DB->get_field('local_studylens_answer', 'id', ['userid' => $userid])) {
                $DB->update_record('local_studylens_answer', ['id' => $id] + $record);
            } else {
                $DB->insert_record('local_studylens_answer', $record);
            }
            preferences::restate([$userid]);
        }
        return $sheet;
    }

    /**
     * A sheet's scores, from -11 to 11. A dimension has one only when all its items are answered.
     *
     * @param string $sheet
     * @return int[] By dimension.
     */
    public static function scores(string $sheet): array {
        $dimensions = page::shared('dimensions');
        $answers = array_fill_keys($dimensions, '');
        foreach (str_split(str_pad($sheet, self::LENGTH, '-')) as $i => $answer) {
            $answers[$dimensions[$i < self::ROTATING ? $i % 4 : 4]] .= $answer;
        }
        $complete = array_filter($answers, fn($given) => !str_contains($given, '-'));
        return array_map(fn($given) => substr_count($given, 'b') - substr_count($given, 'a'), $complete);
    }
}
