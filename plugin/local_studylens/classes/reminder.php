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

use html_writer;
use local_studylens\message\letter;
use stdClass;

/**
 * What the current user, a student, could be reminded of in one course.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class reminder {
    /** @var int How often the same work, or the same absence, is named. */
    private const MOST_TIMES = 2;

    /** @var array[] Their overdue work that is still accepted. */
    private readonly array $overdue;

    /** @var bool Whether they have been away for long. */
    private readonly bool $isabsent;

    /**
     * Checks last night's results against Moodle as it is now.
     *
     * @param access $access
     */
    public function __construct(
        /** @var access Theirs, to the course. */
        public readonly access $access,
    ) {
        global $DB, $USER;
        $theirs = ['courseid' => $access->course->id, 'userid' => $USER->id];
        $report = new report($access, 'pending', [], $USER->id);
        $isdue = !self::is_seen_to($theirs) && $report->value('students') && !results::warning($access, $report->value('course'));
        $pending = $isdue ? $report->context() : ['overdue' => [], 'absent' => false, 'lastseen' => 0];
        $lastseen = max((int) $DB->get_field('user_lastaccess', 'timeaccess', $theirs), $pending['lastseen']);
        $named = [];
        foreach ($DB->get_records('local_studylens_reminder', $theirs + ['held' => 0]) as $earlier) {
            // An absence that has since ended is not this one.
            $named = [...$named, ...array_diff(json_decode($earlier->about), $earlier->timecreated < $lastseen ? ['absence'] : [])];
        }
        $isfresh = fn($what) => count(array_keys($named, $what, true)) < self::MOST_TIMES;
        $noticed = self::noticed_by_moodle();
        $this->overdue = array_values(array_filter(
            $pending['overdue'],
            fn($piece) => $isfresh($piece['piece']) && !in_array($piece['url'], $noticed, true)
        ));
        $this->isabsent = $pending['absent'] && $lastseen < time() - WEEKSECS && $isfresh('absence');
    }

    /**
     * What it would name. If that is nothing, no reminder is due.
     *
     * @return array
     */
    public function about(): array {
        return [...array_column($this->overdue, 'piece'), ...($this->isabsent ? ['absence'] : [])];
    }

    /**
     * Its part of the notification.
     *
     * @return string
     */
    public function html(): string {
        $course = $this->access->course;
        $title = page::plain($course->fullname, $this->access->context);
        $name = letter::linked(['text' => $title, 'url' => course_get_url($course)]);
        $pieces = array_map(fn($piece) => letter::linked(['text' => $piece['title'], 'url' => $piece['url']]), $this->overdue);
        return ($this->isabsent ? html_writer::tag('p', words::say('reminder_absent', $name)) : '')
            . ($pieces ? html_writer::tag('p', words::say('reminder_overdue', $name)) . html_writer::alist($pieces) : '');
    }

    /**
     * Records that it was sent, or that a trial held it back.
     *
     * @param stdClass $reminding
     * @param bool $held
     */
    public function record(stdClass $reminding, bool $held): void {
        global $DB, $USER;
        $DB->insert_record('local_studylens_reminder', [
            'courseid' => $this->access->course->id,
            'userid' => $USER->id,
            'timecreated' => time(),
            'held' => (int) $held,
            'trialend' => $reminding->trialend > time() ? $reminding->trialend : null,
            'about' => json_encode($this->about()),
        ]);
    }

    /**
     * Whether a teacher has been in touch this week, has snoozed the student, or has called their flag wrong.
     *
     * @param array $theirs
     * @return bool
     */
    private static function is_seen_to(array $theirs): bool {
        global $DB;
        $lately = 'courseid = :courseid AND userid = :userid AND timecreated > :lately';
        return $DB->record_exists_select('local_studylens_contact', $lately, $theirs + ['lately' => time() - WEEKSECS])
            || $DB->record_exists_sql(
                'SELECT 1 FROM {local_studylens_summary} s
                  WHERE s.courseid = :courseid AND s.userid = :userid AND ' . page::shared('setaside'),
                $theirs + ['now' => time(), 'recent' => time() - page::shared('recent')]
            );
    }

    /**
     * The addresses of the activities that Moodle itself has called overdue this week.
     *
     * @return array
     */
    private static function noticed_by_moodle(): array {
        global $CFG, $DB, $USER;
        $notices = $DB->get_records_select(
            'notifications',
            "useridto = ? AND eventtype IN ('assign_overdue', 'attempt_overdue') AND timecreated > ?",
            [$USER->id, time() - WEEKSECS]
        );
        return array_map(function ($notice) use ($CFG) {
            $facts = json_decode($notice->customdata ?? '');
            [$module, $instance] = isset($facts->assignmentid) ? ['assign', $facts->assignmentid] : ['quiz', $facts->instance ?? 0];
            return "$CFG->wwwroot/mod/$module/view.php?id=" . (get_coursemodule_from_instance($module, $instance)->id ?? 0);
        }, $notices);
    }
}
