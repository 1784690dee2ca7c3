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
 * Copies the few of Moodle's settings that the engine needs, so that its account need not read the others.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class engine_config {
    /** @var string[][] Their names, by component. The engine's config.py has the same list. */
    public const WANTED = [
        'core' => ['gradebookroles', 'siteguest', 'siteidentifier', 'timezone'],
        'logstore_standard' => ['loglifetime'],
        'tool_log' => ['enabled_stores'],
        'local_studylens' => [
            'categories', 'courses', 'passpercent', 'privatemessages', 'scope', 'version',
            'basis', 'retention', 'userisk', 'usestyles', 'usesuggestions',
        ],
    ];

    /**
     * Copies them as this request ends. Moodle announces some changes before it has made them.
     */
    public static function copy_at_the_end(): void {
        static $arranged = false;
        if (!$arranged) {
            \core_shutdown_manager::register_function([self::class, 'copy']);
            $arranged = true;
        }
    }

    /**
     * Brings the copy up to date, including values that config.php forces.
     */
    public static function copy(): void {
        global $DB;
        if (!$DB->get_manager()->table_exists('local_studylens_config')) {
            return;
        }
        $transaction = $DB->start_delegated_transaction();
        foreach (self::WANTED as $plugin => $names) {
            foreach ($names as $name) {
                $value = (string) get_config($plugin, $name);
                // The identifier is a secret, from which Moodle makes keys.
                $value = $name === 'siteidentifier' && $value ? substr(hash('sha256', $value), 0, 16) : $value;
                $row = $DB->get_record('local_studylens_config', compact('plugin', 'name'));
                if (!$row) {
                    $DB->insert_record('local_studylens_config', compact('plugin', 'name', 'value'));
                } else if ($row->value !== $value) {
                    $DB->set_field('local_studylens_config', 'value', $value, ['id' => $row->id]);
                }
            }
        }
        $transaction->allow_commit();
    }
}
