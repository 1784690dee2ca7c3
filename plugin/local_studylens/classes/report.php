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
 * One page for one viewer. What it says is described in pages/; this gives it what only Moodle knows.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class report {
    /** @var int How many students of a download are read at a time. */
    private const DOWNLOAD_ROWS = 500;

    /** @var array The page's formulas and queries. */
    private readonly array $page;

    /** @var array|null The course's result row. */
    private readonly ?array $course;

    /** @var string The id of the group that the viewer chose, if it is one of theirs. */
    private readonly string $group;

    /** @var selection|null Its students, if it has results that this version of the pages can read. */
    private readonly ?selection $selection;

    /** @var string[] The addresses that the viewer may open, by page. */
    private readonly array $addresses;

    /** @var array What has been worked out, by name. */
    private array $values = [];

    /**
     * Reads the course's own row.
     *
     * @param access $access
     * @param string $name The page's.
     * @param array $asked The parameters of its address and, under form, a form that has to be corrected.
     * @param int|null $student The one whose page it is.
     */
    public function __construct(
        /** @var access What the viewer may see. */
        private readonly access $access,
        /** @var string The page's name. */
        private readonly string $name,
        /** @var array The viewer's choices. */
        private readonly array $asked = [],
        /** @var int|null The student whose page it is. */
        private readonly ?int $student = null,
    ) {
        $this->page = page::definition($name);
        $this->addresses = page::addresses($access);
        $this->group = isset($access->groups()[$asked['group'] ?? '']) ? $asked['group'] : '';
        $course = results::of_course('course', $access->course->id)[0] ?? null;
        $course = $course ? switches::enforce($course) : null;
        $readable = $course && $course['pageversion'] === page::shared('version');
        if ($readable && !$course['restated'] && !$student) {
            preferences::restate_since_run($course);
            $course = results::of_course('course', $access->course->id)[0] ?? $course;
        }
        $this->course = $course;
        $this->selection = $readable ? new selection($access, $course, $this->group) : null;
    }

    /**
     * The context of the page's template.
     *
     * @return array
     */
    public function context(): ?array {
        return $this->work_out($this->page['context']);
    }

    /**
     * Whether the page has a list of students to download.
     *
     * @return bool
     */
    public function has_listing(): bool {
        return isset($this->page['listing']);
    }

    /**
     * The headings of the download.
     *
     * @return string[]
     */
    public function headings(): array {
        return $this->work_out($this->page['listing']['headings']);
    }

    /**
     * Its rows: every student found, on whichever page.
     *
     * @return \Generator
     */
    public function download(): \Generator {
        $pieces = isset($this->page['queries']['pieces']) ? ['pieces' => $this->value('pieces')] : [];
        // A spreadsheet would run a cell that starts like a formula.
        $harmless = fn($cell) => is_string($cell) ? preg_replace('/^\s*[=+\-@]/', "'$0", $cell) : (string) $cell;
        foreach (array_chunk($this->found(), self::DOWNLOAD_ROWS) as $some) {
            $this->values = ['listed' => $some] + $pieces;
            foreach ($this->work_out($this->page['listing']['cells']) as $cells) {
                yield array_map($harmless, $cells);
            }
        }
    }

    /**
     * The id of every student that the list finds, on whichever page.
     *
     * @return array
     */
    public function found(): array {
        return $this->selection ? $this->value('listing')->all() : [];
    }

    /**
     * The value of a name, worked out once.
     *
     * @param string $name
     * @return mixed
     */
    public function value(string $name): mixed {
        if (!array_key_exists($name, $this->values)) {
            $this->values[$name] = match (true) {
                isset($this->page['named'][$name]) => $this->work_out($this->page['named'][$name]),
                isset($this->page['queries'][$name]) => $this->as_it_is_now($name, $this->query($this->page['queries'][$name])),
                default => $this->given($name),
            };
        }
        return $this->values[$name];
    }

    /**
     * A formula's value, in the viewer's language.
     *
     * @param mixed $formula
     * @return mixed
     */
    private function work_out(mixed $formula): mixed {
        $own = words::operations($this->course) + [
            'link' => $this->link(...),
            'live' => fn(array $entries) => (new live_work($this->access, $this->student, $this->course))->update($entries),
        ];
        return (new formula($this->value(...), $own))->value($formula);
    }

    /**
     * What the engine's plugin/pages/frame.py expects of a host.
     *
     * @param string $name
     * @return mixed
     */
    private function given(string $name): mixed {
        $access = $this->access;
        return match ($name) {
            'course' => $this->course,
            'asked' => $this->asked,
            'viewer' => [
                'everyone' => $access->sees_everyone(),
                'own' => $access->own,
                'marks' => $access->sees_marks(),
                'seesformer' => $access->sees_former(),
                'group' => $this->group,
                'warning' => results::warning($access, $this->course),
                'action' => $this->addresses[$this->name] ?? '',
                'params' => page::params($this->name, $access->course->id),
                'countsopenings' => true,
                'hassheets' => true,
                'hascontacts' => true,
                'off' => switches::off($access->course->id),
                'hasstances' => stance::basis() !== 'neither',
                'followsup' => $access->can('message') || $access->can('followup'),
                'coursename' => page::plain($access->course->fullname, $access->context),
                'now' => time(),
                'identity' => array_map(\core_user\fields::get_display_name(...), $access->identity()),
            ],
            'groups' => array_map(
                fn($group) => ['id' => (string) $group->id, 'name' => page::plain($group->name, $access->context)],
                $access->groups()
            ),
            'listing' => new listing(
                $access,
                $this->selection,
                $this->page['listing'],
                $this->work_out($this->page['listing']['choices']),
                $this->work_out($this->page['listing']['params'])
            ),
            'listed' => $this->student === null ? $this->value('found')['ids'] : [$this->student],
            'found' => $this->value('listing')->page(),
            'students' => $this->students(),
            'maycompare' => (new roll($access))->may_compare(),
            'typical' => $access->sees_everyone() && $this->course['typical']
                ? $this->course['typical']
                : $this->selection->kept('medians', [], fn() => medians::of($this->selection)),
            'followup' => (new follow_up($access, $this->student))->entries(),
            'switches' => switches::form($access),
            'notanalysed' => $this->not_analysed(),
            'followupform' => $this->asked['form'] ?? null,
            'reminding' => reminding::of_course($access->course->id) + ($access->can('editsettings')
                ? ['action' => page::url('reminding', $access->course->id)->out(false), 'sesskey' => sesskey()]
                : []),
            'corrections' => $this->value('statement')['corrections'] ?? [],
            'statement' => preferences::of_users([$this->student])[$this->student] ?? [],
            'chosen' => (new choices($access, $this->course))->current(),
            'form' => $access->can('editsettings') ? $this->asked['form'] ?? (new choices($access, $this->course))->form() : null,
            'open' => $access->open_to($this->student),
        };
    }

    /**
     * The rows of one of the page's queries.
     *
     * @param array $query
     * @return array[]
     */
    private function query(array $query): array {
        if (!$this->selection) {
            return [];
        }
        $listed = fn() => 's.userid IN (' . results::ids($this->value('listed')) . ')';
        $sql = preg_replace_callback('/\{listed\}/', $listed, $query['sql']);
        $params = $this->work_out($query['params']) + ['student' => $this->student];
        $rows = $query['totals'] ? $this->selection->totals($sql, $params) : $this->selection->rows($sql, $params);
        return $query['by'] ? array_column($rows, null, $query['by']) : $rows;
    }

    /**
     * Lays what has happened since the night over the rows of the queries that it concerns.
     *
     * @param string $name
     * @param array[] $rows
     * @return array[]
     */
    private function as_it_is_now(string $name, array $rows): array {
        return match ($name) {
            'styles' => preferences::overlay($rows, $this->value('statement')),
            'objects' => activities::listed($this->access, $rows),
            'pieces' => activities::work($this->access, $rows),
            'suggestions' => (new todo($this->access->course, $this->student, $this->course))->left($rows, $this->value('open')),
            'activities' => activities::named($this->access, $this->value('suggestions'), $this->value('open')),
            default => $rows,
        };
    }

    /**
     * The students on the page, each checked against Moodle as it is now.
     *
     * @return array[]
     */
    private function students(): array {
        global $DB;
        $users = (new roll($this->access))->students($this->value('listed'));
        $groups = array_column($this->value('groups'), 'name', 'id');
        $memberships = [];
        $where = 'userid IN (' . results::ids(array_keys($users)) . ') AND groupid IN (' . results::ids(array_keys($groups)) . ')';
        foreach ($DB->get_records_select('groups_members', $where, [], '', 'id, userid, groupid') as $member) {
            $memberships[$member->userid][$member->groupid] = true;
        }
        return array_map(fn($id) => [
            'userid' => (string) $id,
            'name' => $this->access->name($users[$id]),
            'active' => (int) $users[$id]->active,
            'details' => $users[$id]->identity,
            'identity' => implode(', ', array_filter($users[$id]->identity, 'strlen')),
            'groups' => words::series(array_intersect_key($groups, $memberships[$id] ?? [])),
        ], array_values(array_intersect($this->value('listed'), array_keys($users))));
    }

    /**
     * The context of the list of students who are not analysed, if there are any.
     *
     * @return array|null
     */
    private function not_analysed(): ?array {
        $users = (new roll($this->access))->not_analysed((int) $this->group, page::shared('longestpage'));
        $total = $users ? (int) reset($users)->total : 0;
        $more = $total > count($users) ? words::say('andmore', $total - count($users)) : null;
        $total = words::decimal($total);
        return $users ? ['names' => array_map($this->access->name(...), array_values($users))] + compact('total', 'more') : null;
    }

    /**
     * A page's address, or nothing if the viewer may not open it.
     *
     * @param string $page
     * @param array $params Empty ones are left out.
     * @return string
     */
    private function link(string $page, array $params): string {
        $params = page::params($page, $this->access->course->id) + array_filter($params, fn($value) => $value !== '');
        return isset($this->addresses[$page]) ? $this->addresses[$page] . '?' . http_build_query($params, '', '&') : '';
    }
}
