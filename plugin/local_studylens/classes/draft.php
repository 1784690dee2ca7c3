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
 * Carries what someone has typed through the login page, if their login ran out while they wrote.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class draft {
    /**
     * The fields of a form, whether it was posted just now or before a login. Call this before asking for a login.
     * What comes back after a login is only shown again: its `action` is gone, and so is all of it for anyone but its author.
     *
     * @param string $form
     * @param array $posted
     * @return array
     */
    public static function carried(string $form, array $posted): array {
        global $SESSION, $USER;
        $author = optional_param('author', 0, PARAM_INT);
        $isin = isloggedin() && !isguestuser();
        if ($author && data_submitted()) {
            if ($isin && $author == $USER->id && confirm_sesskey(optional_param('sesskey', '-', PARAM_RAW))) {
                unset($SESSION->local_studylens_drafts[$form]);
                return $posted;
            }
            $SESSION->local_studylens_drafts[$form] = [$author, $posted];
        }
        if (!$isin) {
            $SESSION->wantsurl = qualified_me();
            redirect(get_login_url());
        }
        [$writer, $kept] = $SESSION->local_studylens_drafts[$form] ?? [0, []];
        unset($SESSION->local_studylens_drafts[$form]);
        if ($writer == $USER->id) {
            \core\notification::warning(words::say('draftkept'));
            return ['action' => ''] + $kept;
        }
        return ['action' => ''] + $posted;
    }

    /**
     * The hidden fields that such a form needs.
     *
     * @return array
     */
    public static function fields(): array {
        global $USER;
        return ['sesskey' => sesskey(), 'author' => $USER->id];
    }
}
