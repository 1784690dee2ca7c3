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

/**
 * Backs up the teacher's choices. Results are about one term's students, and are never backed up.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class backup_local_studylens_plugin extends backup_local_plugin {
    /** @var string[] What is chosen for a whole course. */
    private const SETTING = ['timestart', 'timeend', 'passpercent', 'timechosen', 'coursestart'];

    /** @var string[] And for a piece of work. */
    private const WORK = ['itemid', 'expected'];

    /**
     * Add the dates, the pass mark and what is switched off to course.xml.
     *
     * @return backup_plugin_element
     */
    protected function define_course_plugin_structure() {
        $setting = new backup_nested_element('studylens_setting', null, self::SETTING);
        $setting->set_source_table('local_studylens_setting', ['courseid' => backup::VAR_COURSEID]);
        $off = new backup_nested_element('studylens_off', null, ['part']);
        $off->set_source_table('local_studylens_switchedoff', ['courseid' => backup::VAR_COURSEID]);
        return $this->holding($setting, $off);
    }

    /**
     * Add to module.xml the choices about the activity, and about any further grade items that it has.
     *
     * @return backup_plugin_element
     */
    protected function define_module_plugin_structure() {
        $material = new backup_nested_element('material', null, ['kinds', 'poles', 'timemodified']);
        $material->set_source_table('local_studylens_material', ['courseid' => backup::VAR_COURSEID, 'cmid' => backup::VAR_MODID]);
        $work = new backup_nested_element('studylens_work', null, self::WORK);
        $work->set_source_sql(
            'SELECT w.*
               FROM {local_studylens_workchoice} w
          LEFT JOIN {grade_items} i ON i.id = w.itemid
              WHERE w.courseid = ? AND (w.cmid = ? OR (i.itemmodule = ? AND i.iteminstance = ?))',
            [backup::VAR_COURSEID, backup::VAR_MODID, backup::VAR_MODNAME, backup::VAR_ACTIVITYID]
        );
        return $this->holding($material, $work);
    }

    /**
     * Add to gradebook.xml the word on each item that has no activity.
     *
     * The course total has the dates and the pass mark once more, since a restore into an existing course can skip course.xml.
     *
     * @return backup_plugin_element
     */
    protected function define_grade_item_plugin_structure() {
        $work = new backup_nested_element('studylens_work', null, self::WORK);
        $setting = new backup_nested_element('studylens_setting', null, self::SETTING);
        // Moodle finds the item's id only from elements that are already in place.
        $plugin = $this->holding($work, $setting);
        $item = ['courseid' => backup::VAR_COURSEID, 'itemid' => backup::VAR_PARENTID];
        $work->set_source_table('local_studylens_workchoice', $item);
        $setting->set_source_sql(
            "SELECT s.*
               FROM {local_studylens_setting} s
               JOIN {grade_items} i ON i.courseid = s.courseid
              WHERE i.id = ? AND i.itemtype = 'course'",
            [backup::VAR_PARENTID]
        );
        return $plugin;
    }

    /**
     * The plugin's element, with these inside it.
     *
     * @param backup_nested_element ...$elements
     * @return backup_plugin_element
     */
    private function holding(backup_nested_element ...$elements): backup_plugin_element {
        $wrapper = new backup_nested_element($this->get_recommended_name());
        array_map($wrapper->add_child(...), $elements);
        $plugin = $this->get_plugin_element();
        $plugin->add_child($wrapper);
        return $plugin;
    }
}
