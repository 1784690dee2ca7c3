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
 * The questionnaire as the current user meets it: what their page shows, and what it posts.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class questionnaire_page {
    /** @var array Their answers, from questionnaire::sheets(). */
    private readonly array $sheets;

    /**
     * Reads their answers.
     *
     * @param int $courseid The course that they came from.
     */
    public function __construct(
        /** @var int The course that they came from. */
        private readonly int $courseid,
    ) {
        global $USER;
        $this->sheets = questionnaire::sheets($USER->id);
    }

    /**
     * The answers in this request, read before it is known whether anyone is logged in.
     *
     * @return array The form's token, and its answer, seen and mark by item number.
     */
    public static function posted(): array {
        $posted = ['token' => optional_param('token', '', PARAM_ALPHANUM)];
        foreach (['answer', 'seen', 'mark'] as $name) {
            $posted[$name] = array_intersect_key(optional_param_array($name, [], PARAM_ALPHANUMEXT), questionnaire::marks());
        }
        return $posted;
    }

    /**
     * Whether answers come from a form that was made for the current user.
     *
     * @param array $posted
     * @return bool
     */
    public static function is_theirs(array $posted): bool {
        return hash_equals(self::token(), $posted['token']);
    }

    /**
     * Saves answers that are theirs.
     *
     * @param array $posted
     * @return string|null Why some were not saved.
     */
    public static function save(array $posted): ?string {
        global $USER;
        $answers = array_intersect_key($posted['answer'], array_intersect_assoc($posted['mark'], questionnaire::marks()));
        $refused = questionnaire::answer($USER->id, $answers, $posted['seen']);
        return match (true) {
            count($answers) < count($posted['answer']) => words::say('answersreworded'),
            $refused > 0 => words::say('answersstale'),
            default => null,
        };
    }

    /**
     * Does the work of the session key, which would not outlast a login that has expired.
     *
     * @return string
     */
    private static function token(): string {
        global $USER;
        if (!get_config('local_studylens', 'formsecret')) {
            set_config('formsecret', random_string(40), 'local_studylens');
        }
        return hash_hmac('sha256', "questionnaire $USER->id", get_config('local_studylens', 'formsecret'));
    }

    /**
     * The first part with an open question, looking from one part on and then from the start.
     *
     * @param int $from
     * @return int|null From 1, or null if all are answered.
     */
    public function first_open(int $from = 1): ?int {
        $open = array_keys(array_filter($this->parts(), fn($part) => $part['done'] < $part['total']));
        return array_values(array_filter($open, fn($number) => $number >= $from))[0] ?? $open[0] ?? null;
    }

    /**
     * Each part's progress and, once it is answered, its result.
     *
     * @return array[] By number from 1.
     */
    public function parts(): array {
        global $USER;
        [$scores, $parts] = [questionnaire::scores($this->sheets['scored']), []];
        $corrections = preferences::of_users([$USER->id])[$USER->id]['corrections'] ?? [];
        foreach (questionnaire::parts() as $dimension => $items) {
            [$number, $shown] = [count($parts) + 1, questionnaire::pick($this->sheets['shown'], $items)];
            $part = ['done' => count($items) - substr_count($shown, '-'), 'total' => count($items)];
            $part += ['state' => words::say('someof', ['some' => $part['done']] + $part), 'result' => ''];
            $title = words::say("dimension_$dimension");
            if (isset($scores[$dimension])) {
                [$leaning, $meaning] = self::in_words($dimension, $scores[$dimension]);
                $current = $shown === questionnaire::pick($this->sheets['scored'], $items);
                $part['state'] = $current ? $leaning : $part['state'];
                $part['result'] = words::say($current ? 'partresult' : 'partearlier', compact('title', 'leaning', 'meaning'))
                    . (isset($corrections[$dimension]) ? words::say('betweensentences') . words::say('partcorrected') : '');
            }
            $url = page::url('questionnaire', $this->courseid, ['part' => $number])->out(false);
            $parts[$number] = $part + compact('number', 'title', 'url', 'items');
        }
        return $parts;
    }

    /**
     * A score's strength and side, and what they mean.
     *
     * @param string $dimension
     * @param int $score
     * @return string[]
     */
    private static function in_words(string $dimension, int $score): array {
        $pole = page::shared('poles')[$dimension][(int) ($score > 0)];
        $strength = count(array_filter(page::shared('strengths'), fn($from) => abs($score) >= $from)) - 1;
        $meaning = words::say($strength ? "own_meaning_$pole" : "own_balance_$dimension");
        return [words::say("strength$strength", words::say("lean_$pole")), $meaning];
    }

    /**
     * What the page's script needs after a save.
     *
     * @return array
     */
    public function state(): array {
        $sheet = $this->sheets['shown'];
        $status = words::say('answerssaved', questionnaire::progress($sheet));
        return ['sheet' => $sheet, 'marks' => questionnaire::marks(), 'parts' => $this->parts(), 'status' => $status];
    }

    /**
     * The context of the template.
     *
     * @param int $number The part's.
     * @return array
     */
    public function context(int $number): array {
        global $USER;
        [$parts, $items, $marks, $sheet] = [$this->parts(), questionnaire::items(), questionnaire::marks(), $this->sheets['shown']];
        $part = $parts[$number];
        $resume = $part['done'] ? strpos(questionnaire::pick($sheet, $part['items']), '-') : false;
        $questions = [];
        foreach ($part['items'] as $place => $item) {
            [[$question, $a, $b], $seen] = [$items[$item - 1], $sheet[$item - 1]];
            $questions[] = compact('item', 'question', 'seen') + ['place' => $place + 1, 'mark' => $marks[$item], 'options' => [
                ['value' => 'a', 'label' => $a, 'checked' => $seen === 'a', 'resume' => $place === $resume],
                ['value' => 'b', 'label' => $b, 'checked' => $seen === 'b', 'resume' => false],
            ]];
        }
        $licensed = count(admin\wording::items());
        return [
            'action' => $part['url'],
            'ownurl' => page::url('own', $this->courseid)->out(false),
            'sesskey' => sesskey(),
            'token' => self::token(),
            'userid' => $USER->id,
            'origin' => match ($licensed) {
                0 => words::say('questionnaire_own'),
                questionnaire::LENGTH => words::say('questionnaire_site'),
                default => words::say('questionnaire_mixed', $licensed),
            },
            'parts' => array_map(fn($each) => $each + ['current' => $each['number'] === $number], array_values($parts)),
            'part' => $number,
            'heading' => words::say('partheading', ['number' => $number, 'total' => count($parts), 'title' => $part['title']]),
            'result' => $part['result'],
            'questions' => $questions,
            'sheet' => $sheet,
            'progress' => questionnaire::progress($sheet),
        ];
    }
}
