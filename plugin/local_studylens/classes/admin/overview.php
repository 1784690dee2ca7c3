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

namespace local_studylens\admin;

use html_writer;
use local_studylens\runs;
use local_studylens\switches;
use local_studylens\words;

/**
 * The tables of the administrator's page.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class overview {
    /** @var int How many runs are listed. */
    private const RUNS = 14;

    /** @var string[] The figures among a model's details, in the order shown. */
    private const FIGURES = ['accuracy', 'majority', 'auc', 'mae', 'learners', 'enrolments'];

    /**
     * The recent runs.
     *
     * @return string HTML
     */
    public static function runs(): string {
        $rows = [];
        foreach (runs::latest(self::RUNS) as $run) {
            [$counts, $status] = [$run->summary, $run->status];
            $colour = ['ok' => 'success text-white', 'failed' => 'danger text-white'][$status] ?? 'warning text-dark';
            $rows[] = [
                userdate($run->timestarted, get_string('strftimedatetimeshort', 'langconfig')),
                html_writer::span(self::word("admin_run_$status", $status), "badge bg-$colour"),
                $run->timefinished ? format_time(max($run->timefinished - $run->timestarted, 1)) : '',
                ...array_map(fn($key) => self::count($counts[$key] ?? null), ['courses', 'students', 'events']),
                s($run->message ?? ''),
            ];
        }
        return self::section('runs', ['started', 'outcome', 'took', 'courses', 'students', 'events', 'message'], $rows);
    }

    /**
     * Each model's standing and scores, or what it lacks.
     *
     * @return string HTML
     */
    public static function models(): string {
        global $DB;
        $rows = [];
        $models = $DB->get_records('local_studylens_model', null, 'task, id');
        foreach (array_filter($models, fn($model) => switches::site_has((string) $model->task)) as $model) {
            $details = json_decode($model->details ?? '', true) ?? [];
            $lacks = $model->status === 'toolittledata';
            $inuse = $model->status === 'used';
            $standing = isset($details['share'])
                ? words::say('admin_model_share', format_float(100 * $details['share'], 0))
                : self::word("admin_model_$model->status", $model->status);
            // The models of one target all wait for the same data, so one row speaks for them.
            $rows[$model->target][$lacks ? '' : $model->model] = [
                self::word("target_$model->target", $model->target),
                $lacks ? get_string('admin_trained', 'local_studylens') : self::model_name($model->model),
                $inuse ? html_writer::tag('strong', $standing) : $standing,
                $lacks ? self::lack($details) : self::figures($details),
                $model->timetrained ? userdate($model->timetrained, get_string('strftimedate', 'langconfig')) : '',
            ];
        }
        $rows = array_merge(...array_map('array_values', array_values($rows)));
        return self::section('models', ['target', 'model', 'standing', 'quality', 'timetrained'], $rows);
    }

    /**
     * What the warnings would have been in the site's finished courses.
     *
     * @return string HTML
     */
    public static function replay(): string {
        global $DB;
        if (!switches::site_has('risk')) {
            return '';
        }
        $weeks = [];
        foreach ($DB->get_records('local_studylens_evaluation', ['task' => 'risk', 'model' => 'replay'], 'id') as $row) {
            $weeks[(int) explode(' ', $row->target)[1]][$row->metric] = (int) $row->value;
        }
        ksort($weeks);
        $share = fn(int $part, int $total) => !$total ? '–' : get_string('outof', 'local_studylens', [
            'part' => self::count($part),
            'total' => self::count($total),
            'percent' => get_string('percent', 'local_studylens', round(100 * $part / $total)),
        ]);
        $rows = array_map(fn($week, $n) => [
            get_string('week', 'local_studylens', $week),
            $share($n['warnedfailed'], $n['failed']),
            $share($n['warned'] - $n['warnedfailed'], $n['warned']),
            $share($n['awayfailed'], $n['failed']),
            $share($n['away'] - $n['awayfailed'], $n['away']),
        ], array_keys($weeks), $weeks);
        return self::section('replay', ['week', 'caught', 'wrong', 'awaycaught', 'awaywrong'], $rows);
    }

    /**
     * How often teachers have said that a flag was wrong, and why.
     *
     * @return string
     */
    public static function wrong_flags(): string {
        global $DB;
        $totals = $DB->get_records_sql(
            "SELECT reason, COUNT(*) AS flags, COUNT(DISTINCT courseid) AS courses FROM {local_studylens_note}
              WHERE kind = 'wrong' GROUP BY reason ORDER BY COUNT(*) DESC, reason"
        );
        $row = fn($total) => [
            self::word("wrong_$total->reason", $total->reason),
            self::count($total->flags),
            self::count($total->courses),
        ];
        return self::section('wrongflags', ['reason', 'flags', 'courses'], array_map($row, array_values($totals)));
    }

    /**
     * A model's name as it starts a line.
     *
     * @param string $model
     * @return string HTML
     */
    private static function model_name(string $model): string {
        $name = self::word("modelname_$model", $model);
        return \core_text::strtoupper(\core_text::substr($name, 0, 1)) . \core_text::substr($name, 1);
    }

    /**
     * What is needed before training can start.
     *
     * @param array $details
     * @return string HTML
     */
    private static function lack(array $details): string {
        return get_string('admin_lacks', 'local_studylens', [
            'need' => self::count($details['need']),
            'have' => self::count($details['have']),
            'of' => self::word("lacks_{$details['of']}", $details['of']),
        ]);
    }

    /**
     * A model's scores in words.
     *
     * @param array $details
     * @return string HTML
     */
    private static function figures(array $details): string {
        $parts = [];
        foreach (array_filter(self::FIGURES, fn($key) => isset($details[$key])) as $key) {
            $parts[] = get_string("admin_figure_$key", 'local_studylens', match ($key) {
                'accuracy', 'majority' => format_float(100 * $details[$key], 0),
                'auc' => format_float($details[$key], 2),
                'mae' => format_float($details[$key], 1),
                default => self::count($details[$key]),
            });
        }
        return words::series($parts) ?: get_string('admin_unmeasured', 'local_studylens');
    }

    /**
     * A heading and a table, or why there is none.
     *
     * @param string $name
     * @param string[] $columns
     * @param string[][] $rows Cells of HTML.
     * @return string HTML
     */
    private static function section(string $name, array $columns, array $rows): string {
        $title = get_string("admin_$name", 'local_studylens');
        $html = html_writer::tag('h3', $title, ['class' => 'mt-4']);
        $html .= html_writer::tag('p', get_string($rows ? "admin_{$name}_about" : "admin_{$name}_none", 'local_studylens'));
        if (!$rows) {
            return $html;
        }
        $table = new \html_table();
        $table->head = array_map(fn($column) => get_string("admin_column_$column", 'local_studylens'), $columns);
        $table->data = $rows;
        $table->attributes['class'] = 'table table-sm';
        // Our own wrapper scrolls on a phone as Moodle's does, and can also be reached by keyboard.
        $table->responsive = false;
        $region = ['role' => 'region', 'aria-label' => $title, 'tabindex' => 0];
        return $html . html_writer::div(html_writer::table($table), 'table-responsive', $region);
    }

    /**
     * A language string, or the engine's own key where this version of the plugin has none for it.
     *
     * @param string $identifier
     * @param string $key
     * @return string HTML
     */
    private static function word(string $identifier, string $key): string {
        $known = get_string_manager()->string_exists($identifier, 'local_studylens');
        return $known ? get_string($identifier, 'local_studylens') : s($key);
    }

    /**
     * A whole number with its thousands marked.
     *
     * @param int|null $number
     * @return string
     */
    private static function count(?int $number): string {
        return $number === null ? '' : words::decimal($number);
    }
}
