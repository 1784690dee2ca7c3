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

use core\hook\navigation\primary_extend;
use core\hook\output\after_http_headers;
use core_user\hook\extend_user_menu;
use moodle_url;

/**
 * The ways in from Moodle's own pages.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class hooks {
    /** @var string[][] The script and the label of each page that spans courses, by the capability that it is offered for. */
    private const ENTRANCES = [
        'local/studylens:view' => ['week', 'myweek_short'],
        'local/studylens:viewmentee' => ['mentee', 'mentees'],
        'local/studylens:viewcategory' => ['category', 'programme'],
    ];

    /**
     * Puts teachers' and mentors' pages in the main navigation.
     *
     * @param primary_extend $hook
     */
    public static function extend_primary(primary_extend $hook): void {
        foreach (self::entrances() as [$script, $label]) {
            if ($script !== 'category') {
                $url = new moodle_url("/local/studylens/$script.php");
                $hook->get_primaryview()->add(words::say($label), $url, key: "local_studylens_$script");
            }
        }
    }

    /**
     * And all three in the user menu.
     *
     * @param extend_user_menu $hook
     */
    public static function extend_user_menu(extend_user_menu $hook): void {
        foreach (self::entrances() as [$script, $label]) {
            $hook->add_navitem((object) [
                'itemtype' => 'link',
                'url' => new moodle_url("/local/studylens/$script.php"),
                'title' => words::say($label),
                'titleidentifier' => "$label,local_studylens",
            ]);
        }
    }

    /**
     * Shows a student the card at the top of their course's page.
     *
     * @param after_http_headers $hook
     */
    public static function add_card(after_http_headers $hook): void {
        global $PAGE, $USER;
        $iscourse = $PAGE->has_set_url() && $PAGE->url->compare(new moodle_url('/course/view.php'), URL_MATCH_BASE);
        if (!$iscourse || !self::is_ready()) {
            return;
        }
        $access = in_array('own', access::entrances($PAGE->course)) ? access::from_afar($PAGE->course, 'viewown') : null;
        $card = match (true) {
            !$access => null,
            stance::basis() === 'consent' && stance::of($USER->id) === null => ['asks' => true],
            !stance::allows($USER->id) || !switches::is_on('ownpage', $PAGE->course->id) => null,
            // Whatever is wrong with the card, the student must get their course.
            default => apart::run('the card', fn() => (new report($access, 'card', [], $USER->id))->context()),
        };
        if ($card) {
            $card['url'] = page::url(isset($card['asks']) ? 'notice' : 'own', $PAGE->course->id)->out(false);
            $hook->add_html($hook->renderer->render_from_template('local_studylens/card', $card));
        }
    }

    /**
     * Those that the user has a role for. Each page checks their rights itself, so one query on every page is enough here.
     *
     * @return array
     */
    private static function entrances(): array {
        global $DB, $USER;
        static $found = [];
        if (!self::is_ready()) {
            return [];
        }
        $offered = switches::site_has('risk') ? self::ENTRANCES : array_diff_key(self::ENTRANCES, ['local/studylens:view' => 0]);
        return $found[$USER->id] ??= array_intersect_key($offered, array_flip($DB->get_fieldset_sql(
            "SELECT DISTINCT rc.capability
               FROM {role_assignments} ra
               JOIN {role_capabilities} rc ON rc.roleid = ra.roleid AND rc.permission = ?
               JOIN {context} x ON x.id = ra.contextid
              WHERE ra.userid = ? AND (
                    (rc.capability = ? AND x.contextlevel = ?)
                    OR (rc.capability = ? AND x.contextlevel IN (?, ?))
                    OR (rc.capability = ? AND x.contextlevel = ? AND EXISTS (
                        SELECT 1 FROM {local_studylens_course} c WHERE c.courseid = x.instanceid AND c.state = 'running')))",
            [
                CAP_ALLOW, $USER->id,
                'local/studylens:viewmentee', CONTEXT_USER,
                'local/studylens:viewcategory', CONTEXT_SYSTEM, CONTEXT_COURSECAT,
                'local/studylens:view', CONTEXT_COURSE,
            ]
        )));
    }

    /**
     * Whether someone is logged in, and the plugin's tables are those of its code. Hooks run before an upgrade too.
     *
     * @return bool
     */
    private static function is_ready(): bool {
        $plugin = new \stdClass();
        require(__DIR__ . '/../version.php');
        return !during_initial_install() && isloggedin() && !isguestuser()
            && get_config('local_studylens', 'version') == $plugin->version;
    }
}
