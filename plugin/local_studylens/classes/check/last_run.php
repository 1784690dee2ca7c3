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

namespace local_studylens\check;

use core\check\result;
use local_studylens\page;
use local_studylens\runs;

/**
 * The status check: red, with the cause and the cure, whenever last night's results are not there.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class last_run extends \core\check\check {
    /** @var int By default, a night and a half without a run is stale. */
    public const STALE_AFTER = 36 * HOURSECS;

    /** @var int How late the service may start a run. */
    private const GRACE = HOURSECS;

    /**
     * The name in the list of checks.
     *
     * @return string
     */
    public function get_name(): string {
        return get_string('check_name', 'local_studylens');
    }

    /**
     * A link to the recent runs.
     *
     * @return \action_link|null
     */
    public function get_action_link(): ?\action_link {
        return new \action_link(new \moodle_url('/local/studylens/admin.php'), get_string('admin_status', 'local_studylens'));
    }

    /**
     * Judge the last run that has ended.
     *
     * @return result
     */
    public function get_result(): result {
        $run = runs::last_ended();
        [$newest] = runs::latest(1) + [null];
        [$started] = runs::latest(1, "status <> 'refused'") + [null];
        $isrunning = $started?->status === 'running';
        $staleafter = get_config('local_studylens', 'staleafter') ?: self::STALE_AFTER;
        $ismissed = $run && !$isrunning && ($run->summary['next'] ?? INF) < time() - self::GRACE;
        $isold = !$run || $ismissed || ($run->timefinished ?? $run->timestarted) < time() - $staleafter;
        // A run that was refused while another worked is harmless. One that no other made up for is not.
        $isblocked = $newest?->status === 'refused' && !$isrunning && $isold;
        [$level, $string] = match (true) {
            $isblocked => [result::ERROR, 'check_refused'],
            !$run => $isrunning ? [result::WARNING, 'check_first'] : [result::ERROR, 'check_never'],
            $run->status === 'failed' => [result::ERROR, 'check_failed'],
            $isold => [result::ERROR, 'check_stale'],
            $run->status === 'partial' => [result::ERROR, 'check_partial'],
            ($run->summary['courses'] ?? null) === 0 => [result::ERROR, 'check_nocourse'],
            isset($run->summary['courses']) && !self::has_results() => [result::ERROR, 'check_gone'],
            (bool) $run->message => [result::WARNING, 'check_noted'],
            default => [result::OK, 'check_ok'],
        };
        $run = $isblocked ? $newest : $run;
        $when = $run ? userdate($run->timefinished ?: $run->timestarted, get_string('strftimedatetime', 'langconfig')) : '';
        $cause = in_array($string, ['check_refused', 'check_failed', 'check_partial', 'check_noted']) ? s($run->message ?? '') : '';
        $summary = get_string($string, 'local_studylens', ['when' => $when, 'cause' => rtrim($cause, '.')]);
        return new result($level, $summary, $cause);
    }

    /**
     * Whether any course has results that this version of the pages can show.
     *
     * @return bool
     */
    private static function has_results(): bool {
        global $DB;
        return $DB->record_exists('local_studylens_course', ['pageversion' => page::shared('version')]);
    }
}
