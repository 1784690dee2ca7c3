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
 * Shares students out among groups, mixed or alike. It reads nothing, and the same input gives the same groups.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class allocation {
    /**
     * Groups whose sizes differ by one at most. Students without a score are spread over them all.
     *
     * @param array[] $scores By student: a score or null for each dimension that counts.
     * @param int $size The most in a group, unless that would leave someone alone.
     * @param bool $alike
     * @param string $seed Settles ties and the order of the groups, so that a group's number says nothing of its members.
     * @return int[][]
     */
    public static function groups(array $scores, int $size, bool $alike, string $seed): array {
        $luck = fn($id) => sha1("$seed $id");
        uksort($scores, fn($a, $b) => strcmp($luck($a), $luck($b)));
        $known = array_filter($scores, fn($theirs) => array_filter($theirs, fn($score) => $score !== null));
        $number = max(1, min((int) ceil(count($scores) / $size), intdiv(count($scores), 2)));
        $groups = array_fill(0, $number, []);
        if ($known && $alike) {
            $groups = self::split($known, self::evenly(count($known), $number));
        } else if ($known) {
            // Each set of like students gives one to every group, and the one furthest out goes where it evens things up.
            foreach (self::split($known, array_map('count', array_chunk($known, $number))) as $set) {
                $groups = self::deal($groups, $set, $known);
            }
        }
        usort($groups, fn($a, $b) => count($a) <=> count($b));
        foreach (array_keys(array_diff_key($scores, $known)) as $i => $id) {
            $groups[$i % $number][] = $id;
        }
        usort($groups, fn($a, $b) => strcmp($luck(array_sum($a)), $luck(array_sum($b))));
        return $groups;
    }

    /**
     * Sizes that add up to a total.
     *
     * @param int $total
     * @param int $number
     * @return int[]
     */
    private static function evenly(int $total, int $number): array {
        return array_map(fn($i) => intdiv($total + $i, $number), range(0, $number - 1));
    }

    /**
     * Sets of like students, by halving them again and again along the dimension on which they differ most.
     *
     * @param array[] $scores By student.
     * @param int[] $sizes
     * @return int[][]
     */
    private static function split(array $scores, array $sizes): array {
        if (count($sizes) === 1 || !$scores) {
            return array_pad([array_keys($scores)], count($sizes), []);
        }
        $spreads = [];
        foreach (array_keys(reset($scores)) as $dimension) {
            $values = array_map('floatval', array_column($scores, $dimension));
            $mean = array_sum($values) / count($values);
            $spreads[$dimension] = array_sum(array_map(fn($value) => ($value - $mean) ** 2, $values));
        }
        $widest = array_search(max($spreads), $spreads);
        uasort($scores, fn($a, $b) => (float) $a[$widest] <=> (float) $b[$widest]);
        $first = array_splice($sizes, 0, intdiv(count($sizes), 2));
        return [
            ...self::split(array_slice($scores, 0, array_sum($first), true), $first),
            ...self::split(array_slice($scores, array_sum($first), null, true), $sizes),
        ];
    }

    /**
     * Adds each of some students to a different group: the one whose members lean most the other way.
     *
     * @param int[][] $groups
     * @param int[] $set No more than there are groups.
     * @param array[] $scores By student.
     * @return int[][]
     */
    private static function deal(array $groups, array $set, array $scores): array {
        $likeness = fn($a, $b) => array_sum(array_map(fn($x, $y) => $x * $y, $a, $b));
        $sums = array_map(function ($members) use ($scores) {
            $theirs = array_map(fn($id) => $scores[$id], $members);
            return array_map(fn($dimension) => array_sum(array_column($theirs, $dimension)), array_keys(reset($scores)));
        }, $groups);
        usort($set, fn($a, $b) => $likeness($scores[$b], $scores[$b]) <=> $likeness($scores[$a], $scores[$a]));
        foreach ($set as $id) {
            $fits = array_map(fn($sum) => $likeness($sum, $scores[$id]), $sums);
            $best = array_search(min($fits), $fits);
            $groups[$best][] = $id;
            unset($sums[$best]);
        }
        return $groups;
    }
}
