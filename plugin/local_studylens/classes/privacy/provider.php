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

namespace local_studylens\privacy;

use core_privacy\local\metadata\collection;
use core_privacy\local\request\approved_contextlist;
use core_privacy\local\request\approved_userlist;
use core_privacy\local\request\contextlist;
use core_privacy\local\request\userlist;
use local_studylens\cleanup;

/**
 * Declares, exports and erases what the plugin and its engine keep about people.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class provider implements
    \core_privacy\local\metadata\provider,
    \core_privacy\local\request\core_userlist_provider,
    \core_privacy\local\request\plugin\provider,
    \core_privacy\local\request\user_preference_provider {
    /** @var string[] The personal fields of each table, besides userid. */
    private const FIELDS = [
        'learner' => 'courseid lastseen events activedays passed weekly features early late missing completed active audience'
            . ' awaited finalgrade finalgrademax opened states markbands deadlines handins marks digest',
        'summary' => 'courseid nameorder searchname lastseen passed band score trend place missing cluster detected'
            . ' completed awaited audience opened states markbands needsince absent'
            . ' scoreprocessing scoreperception scoreinput scoreunderstanding scoresocial'
            . ' sourceprocessing sourceperception sourceinput sourceunderstanding sourcesocial digest',
        'style' => 'courseid dimension score confidence source evidence detectedscore detectedconfidence detectedsource cluster'
            . ' digest',
        'styleday' => 'courseid day dimension score source',
        'risk' => 'courseid score probability band reasons model trend grade gradelow gradehigh needsince absent digest',
        'riskday' => 'courseid day score probability band model',
        'riskpast' => 'courseid firstday lastday days runs',
        'suggestion' => 'courseid sortorder cmid reason details digest',
        'contact' => 'courseid senderid timecreated inperson inneed',
        'note' => 'courseid senderid timecreated kind reason timeuntil body',
        'reminder' => 'courseid timecreated held trialend about',
        'outreach' => 'courseid timecontact lastseen cameback handedin digest',
        'stance' => 'analysed timemodified',
        'starter' => 'timemodified name body',
        'opened' => 'courseid cmid timecreated',
        'answer' => 'timemodified sheet bywording',
        'correction' => 'timemodified score dimension',
        'erasure' => 'courseid timecreated',
    ];

    /**
     * Describe what is kept, here and in the engine's workspace.
     *
     * @param collection $collection
     * @return collection
     */
    public static function get_metadata(collection $collection): collection {
        $described = fn(array $fields) => array_combine($fields, preg_filter('/^/', 'privacy:metadata:field:', $fields));
        foreach (self::FIELDS as $table => $fields) {
            $fields = $described(['userid', ...explode(' ', $fields)]);
            $collection->add_database_table("local_studylens_$table", $fields, "privacy:metadata:$table");
        }
        $copied = $described(['userid', 'fullname', 'activity', 'marks', 'sheet']);
        $collection->add_external_location_link('engine', $copied, 'privacy:metadata:engine');
        $collection->add_user_preference('local_studylens_noreminders', 'privacy:metadata:noreminders');
        return $collection->add_subsystem_link('core_message', [], 'privacy:metadata:messages');
    }

    /**
     * The courses with rows about a user, and the user's own context.
     *
     * @param int $userid
     * @return contextlist
     */
    public static function get_contexts_for_userid(int $userid): contextlist {
        global $DB;
        [$among, $params] = $DB->get_in_or_equal(cleanup::courses_of($userid), SQL_PARAMS_NAMED, onemptyitems: 0);
        $contexts = (new contextlist())->add_from_sql(
            "SELECT id FROM {context} WHERE contextlevel = :level AND instanceid $among",
            ['level' => CONTEXT_COURSE] + $params
        );
        return self::may_be_known($userid) ? $contexts->add_user_context($userid) : $contexts;
    }

    /**
     * The users about whom something is kept in a context.
     *
     * @param userlist $userlist
     */
    public static function get_users_in_context(userlist $userlist): void {
        $context = $userlist->get_context();
        if ($context->contextlevel == CONTEXT_USER && self::may_be_known($context->instanceid)) {
            $userlist->add_user($context->instanceid);
        } else if ($context->contextlevel == CONTEXT_COURSE) {
            $course = ['courseid' => $context->instanceid];
            $incourse = fn($who, $table) => "SELECT $who FROM {local_studylens_$table} WHERE courseid = :courseid";
            foreach (cleanup::LOOKUP_TABLES as $table) {
                $userlist->add_from_sql('userid', $incourse('userid', $table), $course);
            }
            foreach (cleanup::SENT_TABLES as $table) {
                $userlist->add_from_sql('senderid', $incourse('senderid', $table), $course);
            }
            // The engine also holds the clicks of staff and of suspended students, who have no results.
            $userlist->add_from_sql(
                'userid',
                'SELECT ue.userid
                   FROM {user_enrolments} ue
                   JOIN {enrol} e ON e.id = ue.enrolid
                   JOIN {local_studylens_course} c ON c.courseid = e.courseid
                  WHERE c.courseid = :courseid',
                $course
            );
        }
    }

    /**
     * Export every row about a user.
     *
     * @param approved_contextlist $contextlist
     */
    public static function export_user_data(approved_contextlist $contextlist): void {
        $userid = $contextlist->get_user()->id;
        foreach ($contextlist as $context) {
            if ($context->contextlevel == CONTEXT_COURSE) {
                (new export($context, $userid))->course();
            } else if ($context->contextlevel == CONTEXT_USER && $context->instanceid == $userid) {
                (new export($context, $userid))->user();
            }
        }
    }

    /**
     * Export whether a user has asked for no reminders.
     *
     * @param int $userid
     */
    public static function export_user_preferences(int $userid): void {
        if (\local_studylens\reminding::has_opted_out($userid)) {
            $about = get_string('privacy:metadata:noreminders', 'local_studylens');
            \core_privacy\local\request\writer::export_user_preference('local_studylens', 'noreminders', get_string('yes'), $about);
        }
    }

    /**
     * Erase everyone from a context whose retention period has ended.
     *
     * @param \context $context
     */
    public static function delete_data_for_all_users_in_context(\context $context): void {
        if ($context->contextlevel == CONTEXT_COURSE) {
            cleanup::erase_everyone($context->instanceid);
        } else {
            self::erase($context, $context->instanceid);
        }
    }

    /**
     * Erase one user from some contexts.
     *
     * @param approved_contextlist $contextlist
     */
    public static function delete_data_for_user(approved_contextlist $contextlist): void {
        foreach ($contextlist as $context) {
            self::erase($context, $contextlist->get_user()->id);
        }
    }

    /**
     * Erase some users from one context.
     *
     * @param approved_userlist $userlist
     */
    public static function delete_data_for_users(approved_userlist $userlist): void {
        foreach ($userlist->get_userids() as $userid) {
            self::erase($userlist->get_context(), $userid);
        }
    }

    /**
     * Erase a user from a course or, given their own context, from everything.
     *
     * @param \context $context
     * @param int $userid
     */
    private static function erase(\context $context, int $userid): void {
        if ($context->contextlevel == CONTEXT_COURSE) {
            cleanup::erase_user($userid, $context->instanceid);
        } else if ($context->contextlevel == CONTEXT_USER && $context->instanceid == $userid) {
            cleanup::erase_user($userid);
        }
    }

    /**
     * Whether anything may be kept about a user. The engine can hold the clicks of someone who has no row here.
     *
     * @param int $userid
     * @return bool
     */
    private static function may_be_known(int $userid): bool {
        global $DB;
        $hasrow = fn($table) => $DB->record_exists("local_studylens_$table", ['userid' => $userid]);
        return !$DB->record_exists('local_studylens_erasure', ['userid' => $userid, 'courseid' => 0])
            || array_filter(cleanup::USER_TABLES, $hasrow);
    }
}
