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

namespace local_studylens\form;

use local_studylens\activities;
use local_studylens\page;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/formslib.php');

/**
 * A teacher's correction of one activity's kinds and fit. Its custom data is the activity's row.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class material extends \moodleform {
    /**
     * Defines the fields.
     */
    protected function definition(): void {
        $row = $this->_customdata;
        $this->add_choice('kind', activities::KINDS, $row['kinds'] ?? [], $row['kindsource'] === 'teacher');
        $poles = page::shared('materialpoles');
        $suited = array_filter($poles, fn($pole) => $row["fit$pole"] >= page::shared('suits'));
        $this->add_choice('pole', $poles, $suited, $row['fitsource'] === 'teacher');
        $this->add_action_buttons();
    }

    /**
     * What was ticked.
     *
     * @param string $name Either kind or pole.
     * @return string[]|null Null if the teacher leaves it to the engine.
     */
    public function chosen(string $name): ?array {
        $data = (array) $this->get_data();
        return $data["{$name}set"] ? array_keys(array_filter($data[$name] ?? [])) : null;
    }

    /**
     * Adds a menu of who decides, and the boxes to tick when the teacher does.
     *
     * @param string $name Either kind or pole.
     * @param string[] $options
     * @param string[] $current
     * @param bool $isset Whether a teacher has set it.
     */
    private function add_choice(string $name, array $options, array $current, bool $isset): void {
        $form = $this->_form;
        $deciders = [get_string('decidedbyengine', 'local_studylens'), get_string('decidedbyme', 'local_studylens')];
        $form->addElement('select', "{$name}set", get_string("choose{$name}", 'local_studylens'), $deciders);
        $form->setDefault("{$name}set", (int) $isset);
        $boxes = [];
        foreach ($options as $option) {
            $boxes[] = $form->createElement('advcheckbox', $option, get_string("{$name}_$option", 'local_studylens'));
            $form->setDefault("{$name}[$option]", (int) in_array($option, $current));
        }
        $form->addGroup($boxes, $name, get_string("tick{$name}", 'local_studylens'), ' ');
        $form->hideIf($name, "{$name}set", 'eq', 0);
    }
}
