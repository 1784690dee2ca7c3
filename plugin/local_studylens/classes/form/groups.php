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

use local_studylens\page;
use local_studylens\words;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/formslib.php');

/**
 * How a teacher wants groups made. Its custom data is their access.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class groups extends \moodleform {
    /** @var int The largest group. */
    private const LARGEST = 200;

    /**
     * Defines the fields.
     */
    protected function definition(): void {
        $form = $this->_form;
        $form->addElement('select', 'way', words::say('groups_way'), [
            'mixed' => words::say('groups_mixed'),
            'alike' => words::say('groups_alike'),
        ]);
        $dimensions = ['' => words::say('groups_alldimensions')];
        foreach (page::shared('dimensions') as $dimension) {
            $dimensions[$dimension] = words::say("target_$dimension");
        }
        $form->addElement('select', 'dimension', words::say('groups_dimension'), $dimensions);
        $form->addElement('text', 'size', words::say('groups_size'), ['size' => 4, 'inputmode' => 'numeric']);
        $form->setType('size', PARAM_RAW_TRIMMED);
        $form->setDefault('size', 4);
        if ($this->_customdata->groups()) {
            $form->addElement('advcheckbox', 'within', words::say('groups_within'));
            $form->setDefault('within', (int) (groups_get_course_groupmode($this->_customdata->course) == SEPARATEGROUPS));
        }
        $form->addElement('text', 'name', words::say('groups_name'), ['maxlength' => 200]);
        $form->setType('name', PARAM_TEXT);
        $form->setDefault('name', words::say('groups_defaultname'));
        $form->addElement('static', 'advice', '', words::say('groups_nameadvice'));
        $this->add_action_buttons(true, words::say('groups_preview'));
    }

    /**
     * Refuses a size or a name that cannot be used.
     *
     * @param array $data
     * @param array $files
     * @return string[] Errors by field.
     */
    public function validation($data, $files): array {
        $fits = ctype_digit($data['size'] ?? '') && $data['size'] >= 2 && $data['size'] <= self::LARGEST;
        $length = \core_text::strlen(trim($data['name'] ?? ''));
        return array_filter([
            'size' => $fits ? null : words::say('groups_badsize', self::LARGEST),
            'name' => $length ? ($length > 200 ? get_string('maximumchars', '', 200) : null) : get_string('required'),
        ]);
    }

    /**
     * What was chosen, if the form was sent and is valid.
     *
     * @return \stdClass|null With way, dimension, size, name and within.
     */
    public function choices(): ?\stdClass {
        $data = $this->get_data();
        return $data ? (object) [
            'way' => $data->way ?? 'mixed',
            'dimension' => $data->dimension ?? '',
            'size' => (int) $data->size,
            'name' => trim($data->name),
            'within' => !empty($data->within),
        ] : null;
    }

    /**
     * Says that the name is in use.
     */
    public function refuse_name(): void {
        $this->_form->setElementError('name', words::say('groups_nametaken'));
    }

    /**
     * Offers to make the groups that are previewed. The button sends this form, so a choice changed since is noticed.
     *
     * @param string $fingerprint Theirs.
     * @return array The context of the button.
     */
    public function confirmation(string $fingerprint): array {
        return ['formid' => $this->_form->getAttribute('id'), 'fingerprint' => $fingerprint];
    }
}
