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

use Closure;

/**
 * Works out the formulas in which pages/*.json describe each page. It reads no database, request or clock.
 *
 * A formula is a list of an operation and its arguments, a record of formulas, or a constant. The engine's
 * plugin/pages/formula.py says what each operation means.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class formula {
    /**
     * Holds what only the host knows.
     *
     * @param Closure $valueof Gives the value of a name.
     * @param Closure[] $operations The host's own: say, decimal, date, moment and link.
     */
    public function __construct(
        /** @var Closure Gives the value of a name. */
        private readonly Closure $valueof,
        /** @var Closure[] By name. */
        private readonly array $operations,
    ) {
    }

    /**
     * A formula's value.
     *
     * @param mixed $formula
     * @param array $names Those bound by the formulas around this one.
     * @return mixed
     */
    public function value(mixed $formula, array $names = []): mixed {
        if (!is_array($formula)) {
            return $formula;
        }
        switch ($formula[0] ?? null) {
            case 'name':
                return array_key_exists($formula[1], $names) ? $names[$formula[1]] : ($this->valueof)($formula[1]);
            case 'at':
                $value = $this->value($formula[1], $names);
                for ($i = 2; $i < count($formula); $i++) {
                    $key = $this->value($formula[$i], $names) ?? '';
                    $value = is_array($value) ? $value[$key] ?? null : null;
                }
                return $value;
            case 'case':
                for ($i = 1; $i < count($formula) - 1; $i += 2) {
                    if (self::holds($this->value($formula[$i], $names))) {
                        return $this->value($formula[$i + 1], $names);
                    }
                }
                return $this->value($formula[$i], $names);
            case 'or':
                return self::holds($first = $this->value($formula[1], $names)) ? $first : $this->value($formula[2], $names);
            case 'let':
                return $this->value($formula[3], [$formula[2] => $this->value($formula[1], $names)] + $names);
            case 'each':
                $results = [];
                foreach ($this->value($formula[1], $names) ?? [] as $key => $item) {
                    $results[] = $this->value($formula[3], [$formula[2] => $item, "$formula[2]#" => $key] + $names);
                }
                return self::known($results);
        }
        $values = [];
        foreach ($formula as $field => $part) {
            $values[$field] = is_array($part) ? $this->value($part, $names) : $part;
        }
        return isset($formula[0]) ? $this->apply(array_shift($values), $values) : $values;
    }

    /**
     * An operation on values that have been worked out.
     *
     * @param string $operation
     * @param array $values
     * @return mixed
     */
    private function apply(string $operation, array $values): mixed {
        [$a, $b, $c] = $values + [null, null, null];
        return match ($operation) {
            'list' => $values,
            'not' => !self::holds($a),
            '==' => self::equal($a, $b),
            'among' => (bool) array_filter($b, fn($item) => self::equal($a, $item)),
            'digits' => preg_match('/^[0-9]{1,8}$/D', $a ?? '') ? (int) $a : null,
            'count' => count($a ?? []),
            'max', 'min' => ($numbers = self::known($a ?? [])) ? $operation($numbers) : null,
            'sum' => array_sum(self::known($a ?? [])),
            'join' => implode($b, $a),
            'slice' => array_slice($a, $b, $c > 0 ? $c - $b : $c),
            'sorted' => self::sorted($a, $b),
            'grouped' => self::grouped($a, $b),
            'merge' => array_replace([], ...self::known($values)),
            'flatten' => array_merge(...self::known($a)),
            'say', 'decimal', 'date', 'isodate', 'moment', 'link', 'live' => $this->operations[$operation](...$values),
            default => in_array(null, $values, true) ? null : match ($operation) {
                '+' => $a + $b,
                '-' => $a - $b,
                '*' => $a * $b,
                '/' => $b ? $a / $b : null,
                '<' => $a < $b,
                '<=' => $a <= $b,
                '>' => $a > $b,
                '>=' => $a >= $b,
                'letter' => substr($a, $b - 1, 1),
                'abs' => abs($a),
                'floor' => (int) floor($a),
            },
        };
    }

    /**
     * Whether a value is other than null, false, zero or empty. To PHP alone, the text "0" is false too.
     *
     * @param mixed $value
     * @return bool
     */
    private static function holds(mixed $value): bool {
        return $value || $value === '0';
    }

    /**
     * A number is never equal to a text, but 1.0 is equal to 1.
     *
     * @param mixed $a
     * @param mixed $b
     * @return bool
     */
    private static function equal(mixed $a, mixed $b): bool {
        return (is_int($a) ? (float) $a : $a) === (is_int($b) ? (float) $b : $b);
    }

    /**
     * The values that are not null.
     *
     * @param array $values
     * @return array
     */
    private static function known(array $values): array {
        return array_values(array_filter($values, fn($value) => $value !== null));
    }

    /**
     * Rows in order of a column.
     *
     * @param array[] $rows
     * @param string $column
     * @return array[]
     */
    private static function sorted(array $rows, string $column): array {
        usort($rows, fn($a, $b) => $a[$column] <=> $b[$column]);
        return $rows;
    }

    /**
     * A list of rows for each value of a column, in order of appearance.
     *
     * @param array[] $rows
     * @param string $column
     * @return array[][]
     */
    private static function grouped(array $rows, string $column): array {
        $groups = [];
        foreach ($rows as $row) {
            $groups[$row[$column] ?? ''][] = $row;
        }
        return array_values($groups);
    }
}
