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
 * What a student is told about StudyLens, and what they can decide.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class notice {
    /**
     * The context of its template for the current user, in one course or for the whole site.
     *
     * @param int|null $courseid
     * @return array
     */
    public static function context(?int $courseid): array {
        global $CFG;
        $own = trim((string) get_config('local_studylens', 'notice'));
        // The site's filters let it give its text in several languages.
        $filtered = fn($text) => page::plain($text, \context_system::instance());
        $isused = fn($part) => $courseid ? switches::is_on($part, $courseid) : switches::site_has($part);
        $days = (int) get_config('local_studylens', 'retention');
        $contact = trim((string) get_config('local_studylens', 'contact')) ?: $CFG->supportemail ?? '';
        return [
            'incourse' => (bool) $courseid,
            'paragraphs' => preg_split('/\R\s*\R/u', $own === '' ? words::say('notice_text') : $filtered($own)),
            'facts' => [
                ...array_map(fn($fact) => words::say("notice_$fact"), array_keys(array_filter([
                    'messages' => (bool) get_config('local_studylens', 'privatemessages'),
                    'risk' => $isused('risk'),
                    'styles' => $isused('styles') && $isused('ownpage'),
                    'stylesunseen' => $isused('styles') && !$isused('ownpage'),
                    'suggestions' => $isused('suggestions'),
                ]))),
                words::say('notice_who'),
                $days ? words::say('notice_kept', $days) : words::say('notice_keptterm'),
                $contact ? words::say('notice_ask', $filtered($contact)) : words::say('notice_askadmin'),
            ],
            'choices' => array_values(array_filter([self::stance(), self::statements(), self::reminders()])),
        ];
    }

    /**
     * The choice to be analysed or not, where the site gives one.
     *
     * @return array|null
     */
    private static function stance(): ?array {
        global $USER;
        [$basis, $said] = [stance::basis(), stance::of($USER->id)];
        $buttons = [
            ['value' => 1, 'label' => words::say("stance_{$basis}_yes")],
            ['value' => 0, 'label' => words::say("stance_{$basis}_no")],
        ];
        $standing = $said ?? ($basis === 'objection' ? true : null);
        return $basis === 'neither' ? null : [
            'name' => 'analysed',
            'heading' => words::say('stance'),
            'status' => words::say(stance::allows($USER->id) ? 'stance_analysed' : 'stance_notanalysed'),
            'about' => words::say('stance_about'),
            'buttons' => array_values(array_filter($buttons, fn($button) => (bool) $button['value'] !== $standing)),
        ];
    }

    /**
     * For a student who is not analysed, or a site without preferences, no other page can take answers back.
     *
     * @return array|null
     */
    private static function statements(): ?array {
        global $USER;
        return (stance::allows($USER->id) && switches::site_has('styles')) || !preferences::has_stated($USER->id) ? null : [
            'name' => 'takeback',
            'heading' => words::say('questionnaire'),
            'status' => words::say('stance_answerskept'),
            'about' => null,
            'buttons' => [['value' => 1, 'label' => words::say('answersclear')]],
        ];
    }

    /**
     * The choice to stop reminders, where the site allows them.
     *
     * @return array|null
     */
    private static function reminders(): ?array {
        global $USER;
        $stopped = reminding::has_opted_out($USER->id);
        return !reminding::is_allowed() || !stance::allows($USER->id) ? null : [
            'name' => 'noreminders',
            'heading' => words::say('reminders'),
            'status' => words::say($stopped ? 'own_reminders_off' : 'own_reminders_on'),
            'about' => null,
            'buttons' => [['value' => (int) !$stopped, 'label' => words::say($stopped ? 'reminder_resume' : 'reminder_stop')]],
        ];
    }
}
