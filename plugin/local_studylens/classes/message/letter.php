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

namespace local_studylens\message;

use html_writer;
use local_studylens\words;

/**
 * A teacher's text with its placeholders filled in for one student. None of them gives a risk figure.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class letter {
    /** @var string[] The placeholders. */
    public const PLACEHOLDERS = ['firstname', 'course', 'missing_work', 'next_deadline', 'activity'];

    /** @var int The longest text, a little under Moodle's own limit. */
    private const LONGEST = 4000;

    /** @var string What finds a placeholder. */
    private const PATTERN = '/\{([a-z_]+)\}/i';

    /**
     * Reads nothing yet.
     *
     * @param string $text
     * @param recipient $recipient
     */
    public function __construct(
        /** @var string What the teacher typed. */
        private readonly string $text,
        /** @var recipient Whom it is for. */
        private readonly recipient $recipient,
    ) {
    }

    /**
     * What is wrong with a text, if anything is.
     *
     * @param string $text
     * @return string|null
     */
    public static function problem(string $text): ?string {
        $unknown = array_diff(self::placeholders($text), self::PLACEHOLDERS);
        return match (true) {
            $text === '' => words::say('messageempty'),
            \core_text::strlen($text) > self::LONGEST => get_string('maximumchars', '', self::LONGEST),
            (bool) $unknown => words::say('messageunknown', '{' . reset($unknown) . '}'),
            default => null,
        };
    }

    /**
     * Why it would be wrong to send it to this student, if it would.
     *
     * @return string|null
     */
    public function why_not(): ?string {
        $lacks = fn($name) => in_array($name, self::placeholders($this->text)) && !$this->recipient->fact($name);
        return match (true) {
            $this->recipient->has_caught_up() => words::say('skipped_caughtup'),
            $lacks('activity') => words::say('skipped_noactivity'),
            $lacks('missing_work') => words::say('skipped_nothingmissing'),
            $this->html() === '' => words::say('skipped_empty'),
            default => null,
        };
    }

    /**
     * The message. A line about the next deadline is left out for someone who has none.
     *
     * @return string
     */
    public function html(): string {
        $lines = [];
        foreach (preg_split('/\R/u', $this->text) as $line) {
            $names = array_intersect(self::placeholders($line), self::PLACEHOLDERS);
            $facts = array_map($this->recipient->fact(...), array_combine($names, $names));
            if (!in_array([], $facts, true)) {
                $between = preg_replace(self::PATTERN, '', trim($line)) === '' ? '<br>' : words::say('betweenitems');
                $fill = fn($found) => isset($facts[strtolower($found[1])])
                    ? implode($between, array_map(self::linked(...), $facts[strtolower($found[1])]))
                    : $found[0];
                $lines[] = preg_replace_callback(self::PATTERN, $fill, self::escaped($line));
            }
        }
        return implode('<br>', explode("\n", preg_replace('/\n{3,}/', "\n\n", trim(implode("\n", $lines)))));
    }

    /**
     * One fact as HTML.
     *
     * @param array $fact
     * @return string
     */
    public static function linked(array $fact): string {
        $text = self::escaped($fact['text']);
        $text = empty($fact['url']) ? $text : html_writer::link($fact['url'], $text);
        return isset($fact['more']) ? words::say('aside', ['more' => self::escaped($fact['more']), 'text' => $text]) : $text;
    }

    /**
     * Text that stays text. Moodle's own s() would let numeric entities through.
     *
     * @param string $text
     * @return string
     */
    private static function escaped(string $text): string {
        return htmlspecialchars($text, ENT_COMPAT | ENT_SUBSTITUTE);
    }

    /**
     * The names in a text's braces.
     *
     * @param string $text
     * @return array
     */
    private static function placeholders(string $text): array {
        preg_match_all(self::PATTERN, $text, $found);
        return array_map('strtolower', $found[1]);
    }
}
