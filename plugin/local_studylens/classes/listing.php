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
 * The students that a page's list finds: filtered, searched, sorted and paged by the database.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class listing {
    /** @var string The conditions on a summary row s. */
    private readonly string $where;

    /** @var array Their parameters. */
    private readonly array $params;

    /** @var bool Whether names are searched. */
    private readonly bool $searched;

    /**
     * Reads nothing yet.
     *
     * @param access $access
     * @param selection $selection
     * @param array $listing The page's filters, sorts and joins.
     * @param array $choices The viewer's filter, search, sort, descending, size and page.
     * @param array $params Those of the filters.
     */
    public function __construct(
        access $access,
        /** @var selection Whom they are found among. */
        private readonly selection $selection,
        /** @var array The page's filters, sorts and joins. */
        private readonly array $listing,
        /** @var array The viewer's choices. */
        private readonly array $choices,
        array $params,
    ) {
        [$conditions, $words] = search::conditions($access, $choices['search'] ?? '');
        if ($choices['filter']) {
            $conditions[] = "({$listing['filters'][$choices['filter']]})";
        }
        $this->where = implode(' AND ', ['{shown}', ...$conditions]);
        $this->params = $params + $words;
        $this->searched = (bool) $words;
    }

    /**
     * The page that was asked for, or else the last.
     *
     * @return array Its ids, with total, pages, page, and the number skipped before it.
     */
    public function page(): array {
        [$size, $asked] = [$this->choices['size'], max($this->choices['page'] ?? 1, 1)];
        // No count of a search is kept, so it is taken in the same pass as the page.
        $rows = $this->searched ? $this->rows(($asked - 1) * $size, $size, columns: 's.userid, COUNT(*) OVER () AS total') : [];
        $total = $rows[0]['total'] ?? $this->total();
        $pages = max(1, (int) ceil($total / $size));
        $skipped = (min($asked, $pages) - 1) * $size;
        if (!$rows && $total) {
            // The second half is read from the end, so that the last page is as quick as the first.
            $number = min($size, $total - $skipped);
            $rows = $skipped > $total / 2
                ? array_reverse($this->rows($total - $skipped - $number, $number, backwards: true))
                : $this->rows($skipped, $number);
        }
        return ['ids' => array_column($rows, 'userid'), 'page' => min($asked, $pages)] + compact('total', 'pages', 'skipped');
    }

    /**
     * The ids on every page.
     *
     * @return string[]
     */
    public function all(): array {
        return array_column($this->rows(0, 0), 'userid');
    }

    /**
     * How many there are.
     *
     * @return int
     */
    private function total(): int {
        $sql = "SELECT COUNT(*) AS total FROM {local_studylens_summary} s WHERE $this->where";
        $rows = $this->searched ? $this->selection->rows($sql, $this->params) : $this->selection->totals($sql, $this->params);
        return $rows[0]['total'];
    }

    /**
     * Some of them, in order. Those with nothing to sort by come last.
     *
     * @param int $skipped
     * @param int $number Or 0 for all.
     * @param bool $backwards
     * @param string $columns
     * @return array[]
     */
    private function rows(int $skipped, int $number, bool $backwards = false, string $columns = 's.userid'): array {
        [$up, $down] = $backwards ? ['DESC', 'ASC'] : ['ASC', 'DESC'];
        $way = $this->choices['descending'] ? $down : $up;
        $key = $this->listing['sorts'][$this->choices['sort']];
        $join = $this->listing['joins'][$this->choices['sort']] ?? '';
        $sql = "SELECT $columns FROM {local_studylens_summary} s $join WHERE $this->where
              ORDER BY CASE WHEN $key IS NULL THEN 1 ELSE 0 END $up, $key $way, s.nameorder $up";
        return $this->selection->rows($sql, $this->params, $skipped, $number);
    }
}
