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
 * The administrator's settings, which the engine reads at the start of every run.
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

if ($hassiteconfig) {
    $ADMIN->add('localplugins', new admin_category('local_studylens_admin', new lang_string('pluginname', 'local_studylens')));
    $settings = new admin_settingpage('local_studylens', new lang_string('admin_settings', 'local_studylens'));
    $ADMIN->add('local_studylens_admin', $settings);
    $ADMIN->add('local_studylens_admin', new admin_externalpage(
        'local_studylens_status',
        new lang_string('admin_status', 'local_studylens'),
        new moodle_url('/local/studylens/admin.php')
    ));

    if ($ADMIN->fulltree) {
        $named = fn(string $name) => [
            "local_studylens/$name",
            new lang_string("setting_$name", 'local_studylens'),
            new lang_string("setting_{$name}_desc", 'local_studylens'),
        ];
        $settings->add(new admin_setting_configselect(...$named('scope'), defaultsetting: 'all', choices: [
            'all' => new lang_string('setting_scope_all', 'local_studylens'),
            'chosen' => new lang_string('setting_scope_chosen', 'local_studylens'),
        ]));
        $categories = during_initial_install() ? [] : core_course_category::make_categories_list();
        $settings->add(new admin_setting_configmultiselect(...$named('categories'), defaultsetting: [], choices: $categories));
        $settings->add(new \local_studylens\admin\course_list(...$named('courses'), defaultsetting: ''));
        $settings->hide_if('local_studylens/categories', 'local_studylens/scope', 'eq', 'all');
        $settings->hide_if('local_studylens/courses', 'local_studylens/scope', 'eq', 'all');

        foreach (\local_studylens\switches::PARTS as $part) {
            $settings->add(new admin_setting_configcheckbox(...$named("use$part"), defaultsetting: 1));
        }

        $bases = ['objection', 'consent', 'neither'];
        $bases = array_combine($bases, array_map(fn($basis) => new lang_string("setting_basis_$basis", 'local_studylens'), $bases));
        $settings->add(new admin_setting_configselect(...$named('basis'), defaultsetting: 'objection', choices: $bases));
        $settings->add(new admin_setting_configtextarea(...$named('notice'), defaultsetting: ''));
        $settings->add(new admin_setting_configtext(...$named('contact'), defaultsetting: '', paramtype: PARAM_TEXT));
        // A slip of a few days would delete a running term's history.
        $days = '/^([3-9]\d|[1-9]\d{2,4})?\z/';
        $settings->add(new admin_setting_configtext(...$named('retention'), defaultsetting: '', paramtype: $days, size: 5));

        $settings->add(new admin_setting_configcheckbox(...$named('privatemessages'), defaultsetting: 0));
        $settings->add(new admin_setting_configcheckbox(...$named('reminders'), defaultsetting: 0));

        $percent = \local_studylens\choices::PERCENT;
        $settings->add(new admin_setting_configtext(...$named('passpercent'), defaultsetting: '', paramtype: $percent, size: 5));
        $stale = new admin_setting_configduration(
            ...$named('staleafter'),
            defaultsetting: \local_studylens\check\last_run::STALE_AFTER,
            defaultunit: HOURSECS
        );
        $stale->set_min_duration(HOURSECS);
        $settings->add($stale);
        $settings->add(new \local_studylens\admin\wording_setting(...$named('wording'), defaultsetting: ''));
    }
}
