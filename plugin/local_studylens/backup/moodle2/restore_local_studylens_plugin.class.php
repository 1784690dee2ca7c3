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

use local_studylens\choices;

/**
 * Gives a restored, imported or duplicated course or activity the teacher's choices about the original.
 *
 * A backup is an upload, and the engine reads these choices for every course, so only well-formed ones get in.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class restore_local_studylens_plugin extends restore_local_plugin {
    /** @var array The dates and the pass mark, once they have been read. */
    private array $setting = [];

    /** @var array[] The word on each piece of work, which waits until its grade item has a new id. */
    private array $work = [];

    /**
     * Where the choices are in course.xml.
     *
     * @return restore_path_element[]
     */
    protected function define_course_plugin_structure() {
        return $this->paths('studylens_setting', 'studylens_off');
    }

    /**
     * Where they are in module.xml.
     *
     * @return restore_path_element[]
     */
    protected function define_module_plugin_structure() {
        $material = new restore_path_element('local_studylens_material', $this->get_pathfor('/material'));
        return [$material, ...$this->paths('studylens_work')];
    }

    /**
     * Where they are in gradebook.xml.
     *
     * @return restore_path_element[]
     */
    protected function define_grade_item_plugin_structure() {
        return $this->paths('studylens_work', 'studylens_setting');
    }

    /**
     * Move the dates by as much as the course's own.
     *
     * @param array $data
     */
    public function process_studylens_setting($data): void {
        $time = fn(string $name) => ($found = (int) ($data[$name] ?? 0)) > 0 && $found < 2 ** 32
            ? $this->apply_date_offset($found)
            : null;
        $percent = round((float) ($data['passpercent'] ?? 0), 2);
        $this->setting = [
            'timestart' => $time('timestart'),
            'timeend' => $time('timeend'),
            'passpercent' => $percent > 0 && $percent <= 100 ? $percent : null,
            'coursestart' => $time('coursestart') ?? 0,
        ];
    }

    /**
     * Switch off what the backup had off.
     *
     * @param array $data
     */
    public function process_studylens_off($data): void {
        \local_studylens\switches::switch_off($this->task->get_courseid(), (string) ($data['part'] ?? ''));
    }

    /**
     * Note the word on a piece of work.
     *
     * @param array $data
     */
    public function process_studylens_work($data): void {
        $this->work[] = [(int) ($data['itemid'] ?? 0), (int) !empty($data['expected'])];
    }

    /**
     * The course's own settings were restored, so ours are those of the backup too.
     */
    public function after_restore_course(): void {
        choices::set($this->task->get_courseid(), $this->setting + ['timechosen' => time()]);
    }

    /**
     * Store the word on an activity's work.
     */
    public function after_restore_module(): void {
        $this->store_work($this->task->get_moduleid());
    }

    /**
     * Store the word on the gradebook's own items. A course that was only added to keeps its dates, and any pass mark.
     */
    public function after_execute_grade_item(): void {
        global $DB;
        $this->store_work(0);
        $courseid = $this->task->get_courseid();
        if ($this->setting && !$DB->record_exists('local_studylens_setting', ['courseid' => $courseid])) {
            $added = in_array($this->task->get_target(), [backup::TARGET_CURRENT_ADDING, backup::TARGET_EXISTING_ADDING]);
            $kept = $added ? ['timestart' => null, 'timeend' => null] : [];
            choices::set($courseid, $kept + $this->setting + ['timechosen' => time()]);
        }
    }

    /**
     * Store what was noted, under the new ids.
     *
     * @param int $cmid The activity that is being restored, or 0.
     */
    private function store_work(int $cmid): void {
        foreach ($this->work as [$olditem, $expected]) {
            $ids = $olditem ? [0, (int) $this->get_mappingid('grade_item', $olditem)] : [$cmid, 0];
            if (array_filter($ids)) {
                choices::set_work($this->task->get_courseid(), ...$ids, expected: $expected);
            }
        }
    }

    /**
     * The paths of some of the plugin's elements.
     *
     * @param string ...$names
     * @return restore_path_element[]
     */
    private function paths(string ...$names): array {
        return array_map(fn($name) => new restore_path_element($name, $this->get_pathfor("/$name")), $names);
    }

    /**
     * Store the choices under the new activity's id.
     *
     * @param array $data
     */
    public function process_local_studylens_material($data): void {
        global $DB;
        $activity = ['courseid' => $this->task->get_courseid(), 'cmid' => $this->task->get_moduleid()];
        $DB->delete_records('local_studylens_material', $activity);
        $DB->insert_record('local_studylens_material', $activity + [
            'kinds' => self::word_list($data['kinds'] ?? null),
            'poles' => self::word_list($data['poles'] ?? null),
            'timemodified' => (int) ($data['timemodified'] ?? 0),
        ]);
    }

    /**
     * Only lists of words get in.
     *
     * @param string|null $json
     * @return string|null
     */
    private static function word_list(?string $json): ?string {
        $words = json_decode($json ?? '', true);
        if (!is_array($words)) {
            return null;
        }
        return json_encode(array_values(preg_grep('/^[a-z_]{1,64}$/D', array_filter($words, 'is_string'))));
    }
}
