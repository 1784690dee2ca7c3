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
        $off = switches::off($access->course->id);
        $hidden = array_keys(array_filter([
            'reminders' => !reminding::is_allowed(),
            'preferences' => in_array('styles', $off),
            'materials' => !array_diff(['styles', 'suggestions'], $off),
        ]));
        $pages = $access->only || !$access->can('view') ? [] : array_filter([
            ...array_diff(self::shared('tabs'), $hidden),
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
     * Logs that the viewer was shown students' names beside their results.
     *
     * @param access $access
     * @param string $page
     * @param bool $download
     */
    public static function log(access $access, string $page, bool $download = false): void {
        $event = $download ? event\results_downloaded::class : event\results_viewed::class;
        $event::create(['context' => $access->context, 'other' => ['page' => $page]])->trigger();
    }

    /**
     * Sends the viewer elsewhere if the course has a part switched off or, for a student, if they are not analysed.
     *
     * @param access $access
     * @param string $part
     */
    public static function require_part(access $access, string $part): void {
        global $USER;
        if (!switches::is_on($part, $access->course->id) || ($access->own && !stance::allows($USER->id))) {
            redirect(self::url($access->own ? 'notice' : 'index', $access->course->id));
        }
    }

    /**
     * The parameters of the address that a page reads.
     *
     * @param string $name
     * @return array
     */
    public static function asked(string $name): array {
        $asked = [
            'search' => optional_param('search', '', PARAM_RAW_TRIMMED),
            'piece' => optional_param('piece', '', PARAM_RAW_TRIMMED),
        ];
        foreach (self::definition($name)['asks'] as $param) {
            $asked[$param] ??= optional_param($param, '', PARAM_ALPHANUMEXT);
        }
        return $asked;
    }

    /**
     * The context of a page that reads no rows itself. What it is given may be closures, which are called only if needed.
     *
     * @param string $name
     * @param array $given
     * @param string|null $part
     * @return mixed
     */
    public static function work_out(string $name, array $given, ?string $part = null): mixed {
        $page = self::definition($name);
        $formula = new formula(function (string $name) use (&$given, $page, &$formula) {
            $value = array_key_exists($name, $given) ? $given[$name] : $formula->value($page['named'][$name]);
            return $given[$name] = $value instanceof \Closure ? $value() : $value;
        }, words::operations(null));
        return $formula->value($part === null ? $page['context'] : $page['context'][$part] ?? null);
    }

    /**
     * The items on the page that was asked for, and the context of the template `paging`.
     *
     * @param array $items
     * @param int $size
     * @return array
     */
    public static function paged(array $items, int $size): array {
        global $PAGE;
        $page = max(1, min(optional_param('page', 1, PARAM_INT), (int) ceil(count($items) / $size)));
        $link = fn($number) => $PAGE->url->out(false, ['page' => $number]);
        $paging = [
            'previousurl' => $page > 1 ? $link($page - 1) : null,
            'nexturl' => $page * $size < count($items) ? $link($page + 1) : null,
        ];
        return [array_slice($items, ($page - 1) * $size, $size), $paging];
    }

    /**
     * The context of the template `empty`.
     *
     * @param string $cause
     * @return array
     */
    public static function nothing(string $cause): array {
        return ['cause' => words::say("empty_$cause"), 'advice' => words::say("empty_{$cause}_advice")];
    }

    /**
     * Sets up a page that belongs to no one course.
     *
     * @param string $script
     * @param string $title
     * @param array $params
     */
    public static function set_up_alone(string $script, string $title, array $params = []): void {
        global $PAGE;
        require_login(null, false);
        $PAGE->set_context(\context_system::instance());
        $PAGE->set_url(new moodle_url("/local/studylens/$script.php", $params));
        $PAGE->set_pagelayout('report');
        $PAGE->set_title($title);
        $PAGE->set_heading($title);
        $PAGE->set_secondary_navigation(false);
        $PAGE->set_primary_active_tab("local_studylens_$script");
    }

    /**
     * The file that shows a page, without the ending. A tab needs none of its own.
     *
     * @param string $page
     * @return string
     */
    public static function script(string $page): string {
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
