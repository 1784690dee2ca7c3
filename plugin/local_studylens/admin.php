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
 * The administrator's page: is the engine running, and how good are its models?
 *
 * @package    local_studylens
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

require(__DIR__ . '/../../config.php');
require_once($CFG->libdir . '/adminlib.php');

admin_externalpage_setup('local_studylens_status');

if (optional_param('download', false, PARAM_BOOL)) {
    $columns = ['task', 'model', 'target', 'metric', 'value', 'n'];
    $rows = $DB->get_recordset('local_studylens_evaluation', null, 'id', implode(', ', $columns));
    \core\dataformat::download_data('studylens-evaluations', 'csv', $columns, $rows);
    $rows->close();
    die();
}

if (optional_param('card', false, PARAM_BOOL)) {
    require_once($CFG->libdir . '/filelib.php');
    send_file(\local_studylens\admin\model_card::html(), 'studylens-model-card.html', 0, 0, true, true, 'text/html');
}

$result = (new \local_studylens\check\last_run())->get_result();
$type = match ($result->get_status()) {
    \core\check\result::OK => \core\output\notification::NOTIFY_SUCCESS,
    \core\check\result::WARNING => \core\output\notification::NOTIFY_WARNING,
    default => \core\output\notification::NOTIFY_ERROR,
};

echo $OUTPUT->header();
echo $OUTPUT->heading(get_string('admin_status', 'local_studylens'));
echo $OUTPUT->notification(strip_tags($result->get_summary()), $type, false);
$buttons = array_filter([
    'admin_modelcard' => new moodle_url($PAGE->url, ['card' => 1]),
    'admin_download' => $DB->record_exists('local_studylens_evaluation', []) ? new moodle_url($PAGE->url, ['download' => 1]) : null,
    'admin_notice' => new moodle_url('/local/studylens/notice.php'),
]);
foreach ($buttons as $label => $url) {
    echo html_writer::link($url, get_string($label, 'local_studylens'), ['class' => 'btn btn-secondary me-2 mb-2']);
}
echo \local_studylens\admin\overview::runs();
echo \local_studylens\admin\overview::replay();
echo \local_studylens\admin\overview::wrong_flags();
echo \local_studylens\admin\overview::models();
echo $OUTPUT->footer();
