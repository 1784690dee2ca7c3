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

use context;
use moodle_url;

/**
 * What the plugin's pages have in common in Moodle: their addresses, their set-up and their frame.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class page {
    /**
     * A page's address.
     *
     * @param string $script Its file, without the ending.
     * @param int $courseid
     * @param array $params
     * @return moodle_url
     */
    public static function url(string $script, int $courseid, array $params = []): moodle_url {
        return new moodle_url("/local/studylens/$script.php", ['id' => $courseid] + $params);
    }

    /**
     * A page's formulas and queries, as the engine's plugin/pages describes them.
     *
     * @param string $name
     * @return array
     */
    public static function definition(string $name): array {
        static $read = [];
        return $read[$name] ??= json_decode(file_get_contents(__DIR__ . "/../pages/$name.json"), true, flags: JSON_THROW_ON_ERROR);
    }

    /**
     * A name or a figure that the plugin shares with the engine.
     *
     * @param string $name
     * @return mixed
     */
    public static function shared(string $name): mixed {
        return self::definition('shared')[$name];
    }

    /**
     * The teachers' pages that the viewer may open.
     *
     * @param access $access
     * @return string[] Addresses without parameters, by page.
     */
    public static function addresses(access $access): array {
        $pages = $access->own ? [] : array_filter([
            ...self::shared('tabs'),
            'learner',
            $access->can('message') ? 'message' : null,
            $access->can('message') ? 'invite' : null,
            has_capability('moodle/course:managegroups', $access->context) ? 'groups' : null,
            $access->can('editmaterials') ? 'material' : null,
        ]);
        $address = fn($page) => (new moodle_url('/local/studylens/' . self::script($page) . '.php'))->out(false);
        return array_combine($pages, array_map($address, $pages));
    }

    /**
     * What every address of a page carries.
     *
     * @param string $page
     * @param int $courseid
     * @return array
     */
    public static function params(string $page, int $courseid): array {
        return ['id' => $courseid] + ($page !== 'overview' && self::script($page) === 'index' ? ['tab' => $page] : []);
    }

    /**
     * Prints one of the pages about a whole class, or its download.
     *
     * @param string $name
     */
    public static function show_tab(string $name): void {
        $access = new access(required_param('id', PARAM_INT), 'view');
        $asked = ['search' => optional_param('search', '', PARAM_RAW_TRIMMED)];
        foreach (self::definition($name)['asks'] as $param) {
            $asked[$param] ??= optional_param($param, '', PARAM_ALPHANUMEXT);
        }
        $title = words::say($name === 'overview' ? 'pluginname' : $name);
        self::set_up($access, self::script($name), $title, self::params($name, $access->course->id));
        $report = new report($access, $name, $asked);
        if ($report->has_listing() && optional_param('download', false, PARAM_BOOL)) {
            $filename = clean_filename("studylens-{$access->course->shortname}" . ($name === 'overview' ? '' : "-$name"));
            \core\dataformat::download_data($filename, 'csv', $report->headings(), $report->download());
        } else {
            self::show($name, $report->context());
        }
    }

    /**
     * The file that shows a page, without the ending. A tab needs none of its own.
     *
     * @param string $page
     * @return string
     */
    private static function script(string $page): string {
        return in_array($page, self::shared('tabs')) && $page !== 'materials' ? 'index' : $page;
    }

    /**
     * Sets up Moodle's page.
     *
     * @param access $access
     * @param string $script
     * @param string $title
     * @param array $params Of the address, besides the course.
     */
    public static function set_up(access $access, string $script, string $title, array $params = []): void {
        global $PAGE;
        $PAGE->set_url(self::url($script, $access->course->id, $params));
        $PAGE->set_pagelayout('report');
        $PAGE->set_title($title . \moodle_page::TITLE_SEPARATOR . $access->course->shortname);
        $PAGE->set_heading($access->course->fullname);
        $PAGE->set_secondary_active_tab($access->own ? 'local_studylens_own' : 'local_studylens_overview');
        $PAGE->requires->js('/local/studylens/js/forms.js');
    }

    /**
     * Prints the whole page.
     *
     * @param string $template
     * @param array $context
     */
    public static function show(string $template, array $context): void {
        global $OUTPUT;
        echo $OUTPUT->header();
        echo $OUTPUT->render_from_template("local_studylens/$template", $context);
        echo $OUTPUT->footer();
    }

    /**
     * A name after Moodle's filters, as plain text. The templates escape it.
     *
     * @param string $name
     * @param context $context
     * @return string
     */
    public static function plain(string $name, context $context): string {
        return html_entity_decode(strip_tags(format_string($name, true, ['context' => $context])), ENT_QUOTES | ENT_HTML5);
    }
}
