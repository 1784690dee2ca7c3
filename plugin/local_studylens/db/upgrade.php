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

/**
 * How the tables of each earlier version become today's. Each step is harmless to run again.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

/**
 * Adds those of the fields that a table lacks.
 *
 * @param string $name
 * @param xmldb_field[] $fields
 */
function local_studylens_add_fields(string $name, array $fields): void {
    global $DB;
    [$dbman, $table] = [$DB->get_manager(), new xmldb_table($name)];
    foreach ($fields as $field) {
        if (!$dbman->field_exists($table, $field)) {
            $dbman->add_field($table, $field);
        }
    }
}

/**
 * Upgrades the plugin's tables.
 *
 * @param int $oldversion
 * @return bool
 */
function xmldb_local_studylens_upgrade(int $oldversion): bool {
    global $DB;
    $dbman = $DB->get_manager();
    \local_studylens\engine_config::copy_at_the_end();

    if ($oldversion < 2027010200) {
        // What the pages need to know about a class. The engine fills these in at its next run.
        local_studylens_add_fields('local_studylens_course', [
            new xmldb_field('pageversion', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('classsize', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('mode', XMLDB_TYPE_CHAR, '64'),
            new xmldb_field('typical', XMLDB_TYPE_TEXT),
            new xmldb_field('revision', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('restated', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010200, 'local', 'studylens');
    }

    if ($oldversion < 2027010201) {
        $table = new xmldb_table('local_studylens_summary');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('nameorder', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('searchname', XMLDB_TYPE_TEXT);
        $table->add_field('lastseen', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('passed', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('band', XMLDB_TYPE_CHAR, '64');
        $table->add_field('score', XMLDB_TYPE_FLOAT);
        $table->add_field('trend', XMLDB_TYPE_FLOAT);
        $table->add_field('place', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('missing', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('scoreprocessing', XMLDB_TYPE_FLOAT);
        $table->add_field('scoreperception', XMLDB_TYPE_FLOAT);
        $table->add_field('scoreinput', XMLDB_TYPE_FLOAT);
        $table->add_field('scoreunderstanding', XMLDB_TYPE_FLOAT);
        $table->add_field('scoresocial', XMLDB_TYPE_FLOAT);
        $table->add_field('sourceprocessing', XMLDB_TYPE_CHAR, '64');
        $table->add_field('sourceperception', XMLDB_TYPE_CHAR, '64');
        $table->add_field('sourceinput', XMLDB_TYPE_CHAR, '64');
        $table->add_field('sourceunderstanding', XMLDB_TYPE_CHAR, '64');
        $table->add_field('sourcesocial', XMLDB_TYPE_CHAR, '64');
        $table->add_field('cluster', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('detected', XMLDB_TYPE_INTEGER, '10');
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-userid', XMLDB_INDEX_NOTUNIQUE, ['courseid', 'userid']);
        $table->add_index('userid', XMLDB_INDEX_NOTUNIQUE, ['userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010201, 'local', 'studylens');
    }

    if ($oldversion < 2027010300) {
        // Results, grades and the reasons for the course's dates. The engine fills these in at its next run.
        $added = [
            'local_studylens_course' => [
                new xmldb_field('timezone', XMLDB_TYPE_CHAR, '64'),
                new xmldb_field('startsource', XMLDB_TYPE_CHAR, '64'),
                new xmldb_field('endsource', XMLDB_TYPE_CHAR, '64'),
                new xmldb_field('timechosen', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('passpercent', XMLDB_TYPE_FLOAT),
                new xmldb_field('passsource', XMLDB_TYPE_CHAR, '64'),
                new xmldb_field('awaited', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('awaybefore', XMLDB_TYPE_INTEGER, '10'),
            ],
            'local_studylens_summary' => [
                new xmldb_field('completed', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('awaited', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('audience', XMLDB_TYPE_INTEGER, '10'),
            ],
            'local_studylens_learner' => [
                new xmldb_field('early', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('late', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('missing', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('completed', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('awaited', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('active', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('audience', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('finalgrade', XMLDB_TYPE_FLOAT),
                new xmldb_field('finalgrademax', XMLDB_TYPE_FLOAT),
            ],
            'local_studylens_object' => [
                new xmldb_field('asksmore', XMLDB_TYPE_INTEGER, '10'),
                new xmldb_field('audiences', XMLDB_TYPE_TEXT),
            ],
        ];
        foreach ($added as $name => $fields) {
            local_studylens_add_fields($name, $fields);
        }
        upgrade_plugin_savepoint(true, 2027010300, 'local', 'studylens');
    }

    if ($oldversion < 2027010301) {
        $table = new xmldb_table('local_studylens_work');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('piece', XMLDB_TYPE_CHAR, '255', null, XMLDB_NOTNULL);
        $table->add_field('due', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('expected', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('why', XMLDB_TYPE_CHAR, '64');
        $table->add_field('done', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('could', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('counts', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('awaited', XMLDB_TYPE_INTEGER, '10');
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid', XMLDB_INDEX_NOTUNIQUE, ['courseid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010301, 'local', 'studylens');
    }

    if ($oldversion < 2027010302) {
        $table = new xmldb_table('local_studylens_setting');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timestart', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('timeend', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('passpercent', XMLDB_TYPE_FLOAT);
        $table->add_field('timechosen', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('coursestart', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid', XMLDB_INDEX_UNIQUE, ['courseid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010302, 'local', 'studylens');
    }

    if ($oldversion < 2027010303) {
        $table = new xmldb_table('local_studylens_workchoice');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('cmid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('itemid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('expected', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-cmid-itemid', XMLDB_INDEX_UNIQUE, ['courseid', 'cmid', 'itemid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010303, 'local', 'studylens');
    }

    if ($oldversion < 2027010304) {
        local_studylens_add_fields('local_studylens_course', [
            new xmldb_field('nochoice', XMLDB_TYPE_TEXT),
        ]);
        upgrade_plugin_savepoint(true, 2027010304, 'local', 'studylens');
    }

    if ($oldversion < 2027010305) {
        $table = new xmldb_table('local_studylens_replay');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('own', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('timestart', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('timeend', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('week', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('students', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('failed', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('warned', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('warnedfailed', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('away', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('awayfailed', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('model', XMLDB_TYPE_CHAR, '64');
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid', XMLDB_INDEX_NOTUNIQUE, ['courseid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010305, 'local', 'studylens');
    }

    if ($oldversion < 2027010306) {
        $table = new xmldb_table('local_studylens_config');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('plugin', XMLDB_TYPE_CHAR, '100', null, XMLDB_NOTNULL);
        $table->add_field('name', XMLDB_TYPE_CHAR, '100', null, XMLDB_NOTNULL);
        $table->add_field('value', XMLDB_TYPE_TEXT);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('plugin-name', XMLDB_INDEX_UNIQUE, ['plugin', 'name']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010306, 'local', 'studylens');
    }

    if ($oldversion < 2027010307) {
        local_studylens_add_fields('local_studylens_answer', [
            new xmldb_field('bywording', XMLDB_TYPE_TEXT),
        ]);
        // The answers so far were given to this wording, whatever is loaded later.
        set_config('earlierwording', (string) get_config('local_studylens', 'wording'), 'local_studylens');
        upgrade_plugin_savepoint(true, 2027010307, 'local', 'studylens');
    }

    if ($oldversion < 2027010308) {
        local_studylens_add_fields('local_studylens_course', [
            new xmldb_field('trial', XMLDB_TYPE_TEXT),
        ]);
        upgrade_plugin_savepoint(true, 2027010308, 'local', 'studylens');
    }

    if ($oldversion < 2027010309) {
        local_studylens_add_fields('local_studylens_summary', [
            new xmldb_field('opened', XMLDB_TYPE_TEXT),
            new xmldb_field('states', XMLDB_TYPE_TEXT),
            new xmldb_field('markbands', XMLDB_TYPE_TEXT),
            new xmldb_field('needsince', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('absent', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010309, 'local', 'studylens');
    }

    if ($oldversion < 2027010310) {
        local_studylens_add_fields('local_studylens_learner', [
            new xmldb_field('opened', XMLDB_TYPE_TEXT),
            new xmldb_field('states', XMLDB_TYPE_TEXT),
            new xmldb_field('markbands', XMLDB_TYPE_TEXT),
            new xmldb_field('deadlines', XMLDB_TYPE_TEXT),
            new xmldb_field('handins', XMLDB_TYPE_TEXT),
            new xmldb_field('marks', XMLDB_TYPE_TEXT),
        ]);
        upgrade_plugin_savepoint(true, 2027010310, 'local', 'studylens');
    }

    if ($oldversion < 2027010311) {
        local_studylens_add_fields('local_studylens_risk', [
            new xmldb_field('needsince', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('absent', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010311, 'local', 'studylens');
    }

    if ($oldversion < 2027010312) {
        local_studylens_add_fields('local_studylens_object', [
            new xmldb_field('slot', XMLDB_TYPE_INTEGER, '9'),
        ]);
        upgrade_plugin_savepoint(true, 2027010312, 'local', 'studylens');
    }

    if ($oldversion < 2027010313) {
        local_studylens_add_fields('local_studylens_work', [
            new xmldb_field('slot', XMLDB_TYPE_INTEGER, '9'),
        ]);
        upgrade_plugin_savepoint(true, 2027010313, 'local', 'studylens');
    }

    if ($oldversion < 2027010314) {
        $table = new xmldb_table('local_studylens_outreach');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timecontact', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('lastseen', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('cameback', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('handedin', XMLDB_TYPE_INTEGER, '10');
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-userid', XMLDB_INDEX_NOTUNIQUE, ['courseid', 'userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010314, 'local', 'studylens');
    }

    if ($oldversion < 2027010315) {
        local_studylens_add_fields('local_studylens_contact', [
            new xmldb_field('inperson', XMLDB_TYPE_INTEGER, '10'),
            new xmldb_field('inneed', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010315, 'local', 'studylens');
    }

    if ($oldversion < 2027010316) {
        $table = new xmldb_table('local_studylens_note');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('senderid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timecreated', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('kind', XMLDB_TYPE_CHAR, '64', null, XMLDB_NOTNULL);
        $table->add_field('reason', XMLDB_TYPE_CHAR, '64');
        $table->add_field('timeuntil', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('body', XMLDB_TYPE_TEXT);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-userid', XMLDB_INDEX_NOTUNIQUE, ['courseid', 'userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010316, 'local', 'studylens');
    }

    if ($oldversion < 2027010317) {
        $table = new xmldb_table('local_studylens_starter');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timemodified', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('name', XMLDB_TYPE_CHAR, '255', null, XMLDB_NOTNULL);
        $table->add_field('body', XMLDB_TYPE_TEXT);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('userid', XMLDB_INDEX_NOTUNIQUE, ['userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010317, 'local', 'studylens');
    }

    if ($oldversion < 2027010318) {
        $table = new xmldb_table('local_studylens_reminding');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timecreated', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('seed', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('trialend', XMLDB_TYPE_INTEGER, '10');
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid', XMLDB_INDEX_UNIQUE, ['courseid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010318, 'local', 'studylens');
    }

    if ($oldversion < 2027010319) {
        $table = new xmldb_table('local_studylens_reminder');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timecreated', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('held', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('trialend', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('about', XMLDB_TYPE_TEXT);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-userid', XMLDB_INDEX_NOTUNIQUE, ['courseid', 'userid']);
        $table->add_index('userid', XMLDB_INDEX_NOTUNIQUE, ['userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010319, 'local', 'studylens');
    }

    if ($oldversion < 2027010320) {
        local_studylens_add_fields('local_studylens_course', [
            new xmldb_field('switchedoff', XMLDB_TYPE_TEXT),
        ]);
        upgrade_plugin_savepoint(true, 2027010320, 'local', 'studylens');
    }

    if ($oldversion < 2027010321) {
        $table = new xmldb_table('local_studylens_stance');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('analysed', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('timemodified', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('userid', XMLDB_INDEX_UNIQUE, ['userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010321, 'local', 'studylens');
    }

    if ($oldversion < 2027010322) {
        $table = new xmldb_table('local_studylens_switchedoff');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('part', XMLDB_TYPE_CHAR, '64', null, XMLDB_NOTNULL);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-part', XMLDB_INDEX_UNIQUE, ['courseid', 'part']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010322, 'local', 'studylens');
    }

    if ($oldversion < 2027010323) {
        local_studylens_add_fields('local_studylens_summary', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010323, 'local', 'studylens');
    }

    if ($oldversion < 2027010324) {
        local_studylens_add_fields('local_studylens_learner', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010324, 'local', 'studylens');
    }

    if ($oldversion < 2027010325) {
        local_studylens_add_fields('local_studylens_style', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010325, 'local', 'studylens');
    }

    if ($oldversion < 2027010326) {
        local_studylens_add_fields('local_studylens_risk', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010326, 'local', 'studylens');
    }

    if ($oldversion < 2027010327) {
        $table = new xmldb_table('local_studylens_riskpast');
        $table->add_field('id', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL, XMLDB_SEQUENCE);
        $table->add_field('courseid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('userid', XMLDB_TYPE_INTEGER, '10', null, XMLDB_NOTNULL);
        $table->add_field('firstday', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('lastday', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('days', XMLDB_TYPE_INTEGER, '10');
        $table->add_field('runs', XMLDB_TYPE_TEXT);
        $table->add_key('primary', XMLDB_KEY_PRIMARY, ['id']);
        $table->add_index('courseid-userid', XMLDB_INDEX_NOTUNIQUE, ['courseid', 'userid']);
        $table->add_index('userid', XMLDB_INDEX_NOTUNIQUE, ['userid']);
        if (!$dbman->table_exists($table)) {
            $dbman->create_table($table);
        }
        upgrade_plugin_savepoint(true, 2027010327, 'local', 'studylens');
    }

    if ($oldversion < 2027010328) {
        local_studylens_add_fields('local_studylens_outreach', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010328, 'local', 'studylens');
    }

    if ($oldversion < 2027010329) {
        local_studylens_add_fields('local_studylens_suggestion', [
            new xmldb_field('digest', XMLDB_TYPE_INTEGER, '10'),
        ]);
        upgrade_plugin_savepoint(true, 2027010329, 'local', 'studylens');
    }

    return true;
}
