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
 * Answers a request for one of a course's tabs.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class tab {
    /**
     * Prints one of the pages about a whole class, or its download.
     *
     * @param string $name
     */
    public static function show(string $name): void {
        $access = new access(required_param('id', PARAM_INT), 'view');
        $name = isset(page::addresses($access)[$name]) ? $name : 'overview';
        $title = words::say($name === 'overview' ? 'pluginname' : $name);
        page::set_up($access, page::script($name), $title, page::params($name, $access->course->id));
        $report = new report($access, $name, page::asked($name));
        $download = $report->has_listing() && optional_param('download', false, PARAM_BOOL);
        if ($report->has_listing()) {
            page::log($access, $name, $download);
        }
        if ($download) {
            $filename = clean_filename("studylens-{$access->course->shortname}" . ($name === 'overview' ? '' : "-$name"));
            \core\dataformat::download_data($filename, 'csv', $report->headings(), $report->download());
        } else {
            page::show($name, $report->context());
        }
    }
}
