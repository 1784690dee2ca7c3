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

use context_course;
use core_user\fields;
use moodle_exception;
use stdClass;

/**
 * Every rule about who may see or do what. Each is checked against Moodle as it is now, not as it was last night.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class access {
    /** @var int A figure is withheld if it would say something about fewer unseen students than this. */
    public const SMALLEST_GROUP = 5;

    /** @var stdClass The course. */
    public readonly stdClass $course;

    /** @var context_course Its context. */
    public readonly context_course $context;

    /** @var bool Whether the viewer is here as a student, and so sees only themselves. */
    public readonly bool $own;

    /** @var stdClass[] The viewer's groups, once they have been read. */
    private array $groups;

    /** @var enrolment Who is a student, once that has been asked. */
    private enrolment $enrolment;

    /** @var bool Whether former students are shown, once that has been asked. */
    private bool $seesformer;

    /**
     * Lets the current user into a course's pages, or throws.
     *
     * @param int $courseid
     * @param string $capability One of view, message, editmaterials, editsettings or viewown.
     */
    public function __construct(int $courseid, string $capability) {
        $this->course = get_course($courseid);
        require_login($this->course, false);
        $this->context = context_course::instance($courseid);
        $this->own = $capability === 'viewown';
        require_capability("local/studylens:$capability", $this->context);
        if (!$this->own) {
            require_capability('local/studylens:view', $this->context);
        }
        if (!participation::includes($this->course)) {
            throw new moodle_exception('notincluded', 'local_studylens', course_get_url($this->course));
        }
    }

    /**
     * The pages that the current user is offered in a course.
     *
     * @param stdClass $course
     * @return string[] Either or both of overview and own.
     */
    public static function entrances(stdClass $course): array {
        $context = context_course::instance($course->id);
        return !participation::includes($course) ? [] : array_keys(array_filter([
            'overview' => has_capability('local/studylens:view', $context),
            'own' => has_capability('local/studylens:viewown', $context, null, false),
        ]));
    }

    /**
     * Whether the viewer has one of the plugin's capabilities here.
     *
     * @param string $capability
     * @return bool
     */
    public function can(string $capability): bool {
        return has_capability("local/studylens:$capability", $this->context);
    }

    /**
     * Whether the viewer may see every student.
     *
     * @return bool
     */
    public function sees_everyone(): bool {
        return !$this->own && (
            groups_get_course_groupmode($this->course) != SEPARATEGROUPS
            || has_capability('moodle/site:accessallgroups', $this->context)
        );
    }

    /**
     * Whether the gradebook would show the viewer students' marks and results.
     *
     * @return bool
     */
    public function sees_marks(): bool {
        global $DB;
        if ($this->own || !has_capability('moodle/grade:viewall', $this->context)) {
            return false;
        }
        // A result rests on every mark, so one that is hidden withholds them all.
        $hidden = fn($table) => "$table.hidden = 1 OR $table.hidden > " . time();
        return has_capability('moodle/grade:viewhidden', $this->context) || !$DB->record_exists_sql(
            "SELECT 1 FROM {grade_items} i JOIN {grade_grades} g ON g.itemid = i.id
              WHERE i.courseid = ? AND g.finalgrade IS NOT NULL AND ({$hidden('i')} OR {$hidden('g')})",
            [$this->course->id]
        );
    }

    /**
     * Whether the viewer is shown students whose enrolment has ended: in a finished course, if the gradebook would.
     *
     * @return bool
     */
    public function sees_former(): bool {
        global $DB;
        return $this->seesformer ??= !$this->own
            && has_capability('moodle/course:viewsuspendedusers', $this->context)
            && $DB->record_exists('local_studylens_course', ['courseid' => $this->course->id, 'state' => 'finished']);
    }

    /**
     * The groups whose members the viewer may see. As on the participants page, groupings and participation play no part.
     *
     * @return stdClass[] By id.
     */
    public function groups(): array {
        global $USER;
        $showsmembers = fn($group) => $group->visibility == GROUPS_VISIBILITY_ALL
            || has_capability('moodle/course:viewhiddengroups', $this->context)
            || ($group->visibility == GROUPS_VISIBILITY_MEMBERS && groups_is_member($group->id));
        return $this->groups ??= $this->own
            ? []
            : array_filter(groups_get_all_groups($this->course->id, $this->sees_everyone() ? 0 : $USER->id), $showsmembers);
    }

    /**
     * The groups beyond which a teacher may see nobody.
     *
     * @return int[]|null Null if they may see everyone.
     */
    public function limited_to(): ?array {
        return $this->sees_everyone() ? null : array_keys($this->groups());
    }

    /**
     * The condition that the user of a row s is still one of the students. Nobody is shown their own risk.
     *
     * @return string SQL
     */
    public function is_student(): string {
        global $USER;
        $enrolled = $this->sees_former() ? $this->enrolment()->is_current_or_former() : $this->enrolment()->is_current();
        return $this->own ? $enrolled : 's.userid <> ' . (int) $USER->id . " AND $enrolled";
    }

    /**
     * The course's enrolments.
     *
     * @return enrolment
     */
    private function enrolment(): enrolment {
        return $this->enrolment ??= new enrolment($this->course->id);
    }

    /**
     * The condition that the student of a row s is in one of some groups.
     *
     * @param int[] $groupids
     * @return string SQL
     */
    public static function is_in_groups(array $groupids): string {
        $in = results::ids($groupids);
        return "EXISTS (SELECT 1 FROM {groups_members} gm WHERE gm.userid = s.userid AND gm.groupid IN ($in))";
    }

    /**
     * Of some users, the students with results that the viewer may see at this moment.
     *
     * @param array $userids
     * @return stdClass[] By id, in order of name, with the fields of a name and whether they are active.
     */
    public function students(array $userids): array {
        global $DB;
        [$names, $in] = [fields::for_name()->get_sql('u')->selects, results::ids($userids)];
        $active = $this->sees_former() ? $this->enrolment()->is_current() : '1 = 1';
        return $DB->get_records_sql(
            "SELECT u.id, CASE WHEN $active THEN 1 ELSE 0 END AS active $names
               FROM {local_studylens_learner} s
               JOIN {user} u ON u.id = s.userid
              WHERE s.courseid = ? AND s.userid IN ($in) AND {$this->is_theirs()} AND {$this->is_student()}
           ORDER BY u.lastname, u.firstname, u.id",
            [$this->course->id]
        );
    }

    /**
     * Whether the viewer may see the whole class's median beside a risk, and beside a style.
     *
     * With their own students' values taken out, a median says something about the rest, so the rest must not be few.
     *
     * @return bool[] Under risk and style.
     */
    public function may_compare(): array {
        $unseen = function (string $counted, string $seen): int {
            // Given a plain NOT, MariaDB would read all of the groups' members before it found the first five.
            $sql = "SELECT s.userid FROM {local_studylens_summary} s
                     WHERE s.courseid = :course AND $counted AND ($seen) IS NOT TRUE";
            return count(results::query($sql, ['course' => $this->course->id], 0, self::SMALLEST_GROUP));
        };
        // Enough are usually found outside the viewer's groups, which saves asking who is still a student.
        return array_map(
            fn($counted) => $this->sees_everyone()
                || $unseen($counted, $this->is_theirs()) === self::SMALLEST_GROUP
                || in_array($unseen($counted, "{$this->is_theirs()} AND {$this->is_student()}"), [0, self::SMALLEST_GROUP]),
            array_filter(['risk' => $this->own ? null : 's.score IS NOT NULL', 'style' => 's.detected > 0'])
        );
    }

    /**
     * The condition that the viewer may see the student of a row s, so long as they are one.
     *
     * @return string SQL
     */
    private function is_theirs(): string {
        global $USER;
        return match (true) {
            $this->own => 's.userid = ' . (int) $USER->id,
            $this->sees_everyone() => '1 = 1',
            default => self::is_in_groups($this->limited_to()),
        };
    }

    /**
     * A person's name, as the viewer may see it.
     *
     * @param stdClass $user
     * @return string
     */
    public function name(stdClass $user): string {
        return fullname($user, $this->sees_full_names());
    }

    /**
     * Whether the viewer may see the parts of a name that the site shows only to some.
     *
     * @return bool
     */
    public function sees_full_names(): bool {
        return has_capability('moodle/site:viewfullnames', $this->context);
    }

    /**
     * The activities that the viewer may see.
     *
     * @return \cm_info[] By id.
     */
    public function activities(): array {
        return array_filter(get_fast_modinfo($this->course)->get_cms(), fn($cm) => $cm->uservisible && !$cm->deletioninprogress);
    }

    /**
     * Those of them that a student could find on the course page and open: not hidden, restricted or another group's.
     *
     * @param int $userid
     * @return \cm_info[] By id.
     */
    public function open_to(int $userid): array {
        $theirs = array_filter(
            get_fast_modinfo($this->course, $userid)->get_cms(),
            fn($cm) => $cm->uservisible && $cm->url && $cm->is_visible_on_course_page() && !$cm->is_stealth()
        );
        return array_intersect_key($this->activities(), $theirs);
    }
}
