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
    /** @var int How many there are. */
    public readonly int $total;

    /** @var string The query, from its FROM. */
    private readonly string $from;

    /** @var array Its parameters. */
    private readonly array $params;

    /**
     * Counts them.
     *
     * @param access $access
     * @param selection $selection
     * @param array $listing The page's filters and sorts.
     * @param array $choices The viewer's filter, search, sort, descending, size and page.
     * @param array $params Those of the filters.
     */
    public function __construct(
        access $access,
        /** @var selection Whom they are found among. */
        private readonly selection $selection,
        /** @var array The page's filters and sorts. */
        private readonly array $listing,
        /** @var array The viewer's choices. */
        private readonly array $choices,
        array $params,
    ) {
        [$conditions, $words] = search::conditions($access, $choices['search'] ?? '');
        if ($choices['filter']) {
            $conditions[] = "({$listing['filters'][$choices['filter']]})";
        }
        $this->from = 'FROM {local_studylens_summary} s WHERE ' . implode(' AND ', ['{shown}', ...$conditions]);
        $this->params = $params + $words;
        $count = "SELECT COUNT(*) AS total $this->from";
        $this->total = ($words ? $selection->rows($count, $this->params) : $selection->totals($count, $params))[0]['total'];
    }

    /**
     * Where the page that was asked for lies.
     *
     * @return int[] Total, pages, page, and the number skipped before it.
     */
    public function paging(): array {
        $size = $this->choices['size'];
        $pages = max(1, (int) ceil($this->total / $size));
        $page = min(max($this->choices['page'] ?? 1, 1), $pages);
        return ['total' => $this->total, 'pages' => $pages, 'page' => $page, 'skipped' => ($page - 1) * $size];
    }

    /**
     * The ids on that page.
     *
     * @return string[]
     */
    public function on_page(): array {
        $skipped = $this->paging()['skipped'];
        return $this->ids($skipped, min($this->choices['size'], $this->total - $skipped));
    }

    /**
     * Some of the ids, in order. The second half is read from the end, so that the last page is as quick as the first.
     *
     * @param int $skipped
     * @param int $number
     * @return string[]
     */
    public function ids(int $skipped, int $number): array {
        if (!$number) {
            return [];
        }
        $backwards = $skipped > $this->total / 2;
        [$up, $down] = $backwards ? ['DESC', 'ASC'] : ['ASC', 'DESC'];
        $key = $this->listing['sorts'][$this->choices['sort']];
        $way = $this->choices['descending'] ? $down : $up;
        $sql = "SELECT s.userid $this->from ORDER BY CASE WHEN $key IS NULL THEN 1 ELSE 0 END $up, $key $way, s.nameorder $up";
        $rows = $this->selection->rows($sql, $this->params, $backwards ? $this->total - $skipped - $number : $skipped, $number);
        return array_column($backwards ? array_reverse($rows) : $rows, 'userid');
    }
}
