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
    /** @var stdClass The course. */
    public readonly stdClass $course;

    /** @var context_course Its context. */
    public readonly context_course $context;

    /** @var bool Whether the viewer is here as a student, and so sees only themselves. */
    public readonly bool $own;

    /** @var int|null The one student whom the viewer may see, as that student or as their mentor. */
    public readonly ?int $only;

    /** @var bool Whether the viewer is here as the head of a category, for the whole class's totals and no names. */
    private readonly bool $totalsonly;

    /** @var stdClass[] The viewer's groups, once they have been read. */
    private array $groups;

    /** @var enrolment Who is a student, once that has been asked. */
    private enrolment $enrolment;

    /** @var bool Whether former students are shown, once that has been asked. */
    private bool $seesformer;

    /**
     * Lets the current user into a course's pages, or throws. Given a course's id, it also makes that the page's course.
     * The capability says what they come as. A mentor, with viewmentee, comes for one student.
     *
     * @param int|stdClass $course
     * @param string $capability
     * @param int|null $mentee
     */
    public function __construct(int|stdClass $course, string $capability, ?int $mentee = null) {
        global $USER;
        $this->course = is_int($course) ? get_course($course) : $course;
        if (is_int($course)) {
            require_login($this->course, false);
        }
        $this->context = context_course::instance($this->course->id);
        $this->own = $capability === 'viewown';
        $this->only = $this->own ? (int) $USER->id : $mentee;
        $this->totalsonly = $capability === 'viewcategory';
        require_capability("local/studylens:$capability", match ($capability) {
            'viewmentee' => \context_user::instance($mentee),
            'viewcategory' => \context_coursecat::instance($this->course->category),
            default => $this->context,
        });
        if (!$this->only && !$this->totalsonly) {
            require_capability('local/studylens:view', $this->context);
        }
        if (!participation::includes($this->course)) {
            throw new moodle_exception('notincluded', 'local_studylens', course_get_url($this->course));
        }
    }

    /**
     * The same for a page or a task that spans courses, or null where the current user has no such access.
     *
     * @param stdClass $course
     * @param string $capability
     * @param int|null $mentee
     * @return self|null
     */
    public static function from_afar(stdClass $course, string $capability, ?int $mentee = null): ?self {
        global $USER;
        // Someone who has logged in as another user of one course is held to that course.
        $heldto = $USER->loginascontext ?? null;
        $isinside = in_array($capability, ['viewmentee', 'viewcategory']) || can_access_course($course, null, '', true);
        if (!$isinside || ($heldto?->contextlevel == CONTEXT_COURSE && $heldto->instanceid != $course->id)) {
            return null;
        }
        try {
            return participation::includes($course) ? new self($course, $capability, $mentee) : null;
        } catch (\required_capability_exception) {
            return null;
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
        return $this->totalsonly || !$this->only && (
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
        // As in the gradebook, a mentor sees what the student may.
        $asmentor = ['moodle/grade:viewall', 'moodle/user:viewuseractivitiesreport'];
        $hasright = $this->only
            ? !$this->own && $this->course->showgrades && has_any_capability($asmentor, \context_user::instance($this->only))
            : has_capability('moodle/grade:viewall', $this->context);
        if (!$hasright) {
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
     * Whether the viewer is a student to whom the gradebook shows their released marks.
     *
     * @return bool
     */
    public function sees_own_marks(): bool {
        return $this->own && $this->course->showgrades && has_capability('moodle/grade:view', $this->context);
    }

    /**
     * The details by which the viewer may tell students apart, such as an ID number.
     *
     * @return array
     */
    public function identity(): array {
        return $this->only ? [] : fields::get_identity_fields($this->context);
    }

    /**
     * Whether the viewer is shown students whose enrolment has ended: in a finished course, if the gradebook would.
     *
     * @return bool
     */
    public function sees_former(): bool {
        global $DB;
        return $this->seesformer ??= !$this->only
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
        return $this->groups ??= $this->only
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
     * The condition that the user of a row s is still one of the students. Nobody is shown their own risk,
     * and nothing is shown of someone who is not to be analysed.
     *
     * @return string SQL
     */
    public function is_student(): string {
        global $USER;
        $enrolled = $this->sees_former() ? $this->enrolment()->is_current_or_former() : $this->enrolment()->is_current();
        $enrolled .= ' AND ' . stance::condition();
        return $this->own ? $enrolled : 's.userid <> ' . (int) $USER->id . " AND $enrolled";
    }

    /**
     * The course's enrolments.
     *
     * @return enrolment
     */
    public function enrolment(): enrolment {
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
        $cms = get_fast_modinfo($this->course, $this->only ?? 0)->get_cms();
        return array_filter($cms, fn($cm) => $cm->uservisible && !$cm->deletioninprogress);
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
