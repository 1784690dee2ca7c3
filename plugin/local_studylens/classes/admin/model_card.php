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
use local_studylens\page;
use local_studylens\runs;
use local_studylens\stance;
use local_studylens\switches;
use local_studylens\words;

/**
 * A document that says what this site's models are for, what they learnt from, and how well they did in its last run.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class model_card {
    /** @var string It is opened on its own, without Moodle's theme. */
    private const STYLE = 'body { font-family: sans-serif; line-height: 1.5; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }'
        . ' table { border-collapse: collapse } th, td { border: 1px solid #ccc; padding: .3rem .6rem; text-align: start }';

    /**
     * A whole HTML document.
     *
     * @return string
     */
    public static function html(): string {
        global $SITE;
        $title = s(words::say('modelcard_title', page::plain($SITE->fullname, \context_system::instance())));
        $paragraph = fn($text) => html_writer::tag('p', s($text));
        $prose = fn($name) => html_writer::tag('h2', s(words::say("modelcard_$name")))
            . implode(array_map($paragraph, explode("\n\n", words::say("modelcard_{$name}_text"))));
        $body = html_writer::tag('h1', $title) . implode(array_map($prose, ['purpose', 'inputs', 'leftout', 'training']))
            . html_writer::alist(array_map('s', self::facts()))
            . $prose('accuracy') . overview::models() . overview::replay() . overview::wrong_flags() . $prose('limits');
        $head = '<meta charset="utf-8">' . html_writer::tag('title', $title) . html_writer::tag('style', self::STYLE);
        $language = s(str_replace('_', '-', current_language()));
        return "<!DOCTYPE html><html lang=\"$language\"><head>$head</head><body><main>$body</main></body></html>";
    }

    /**
     * What is so on this site.
     *
     * @return array
     */
    private static function facts(): array {
        global $DB;
        [$run] = runs::latest(1, "status IN ('ok', 'partial')") + [null];
        $learnt = fn($task) => array_map(
            fn($details) => json_decode($details ?? '', true) ?? [],
            $DB->get_fieldset_select('local_studylens_model', 'details', 'task = ?', [$task])
        );
        $most = fn($task, $figure) => max([0, ...array_column($learnt($task), $figure)]);
        $risk = ['enrolments' => $most('risk', 'enrolments'), 'courses' => $most('risk', 'courses')];
        $models = [
            'risk' => match (true) {
                !$risk['enrolments'] => words::say('modelcard_norisk'),
                !array_column($learnt('risk'), 'heldout') => words::say('modelcard_riskunchecked', $risk),
                default => words::say('modelcard_risk', $risk),
            },
            'styles' => $most('styles', 'learners')
                ? words::say('modelcard_styles', $most('styles', 'learners'))
                : words::say('modelcard_nostyles'),
        ];
        $isused = fn($task) => switches::site_has($task) && $learnt($task);
        $days = (int) get_config('local_studylens', 'retention');
        return [
            $run ? words::say('modelcard_run', [
                'when' => words::moment($run->timefinished),
                'version' => \core_plugin_manager::instance()->get_plugin_info('local_studylens')->release,
                'courses' => $run->summary['courses'] ?? 0,
                'students' => $run->summary['students'] ?? 0,
            ]) : words::say('modelcard_norun'),
            ...array_values(array_filter($models, $isused, ARRAY_FILTER_USE_KEY)),
            words::say('labelled', [
                'label' => words::say('setting_basis'),
                'value' => words::say('setting_basis_' . stance::basis()),
            ]),
            words::say('modelcard_objections', $DB->count_records('local_studylens_stance', ['analysed' => 0])),
            $days ? words::say('notice_kept', $days) : words::say('notice_keptterm'),
            ...array_map(
                fn($part) => words::say('labelled', [
                    'label' => words::say("setting_use$part"),
                    'value' => words::say(switches::site_has($part) ? 'switch_on' : 'switch_off'),
                ]),
                switches::PARTS
            ),
            words::say('labelled', [
                'label' => words::say('setting_privatemessages'),
                'value' => words::say(get_config('local_studylens', 'privatemessages') ? 'switch_on' : 'switch_off'),
            ]),
        ];
    }
}
