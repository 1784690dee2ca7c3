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
 * Selecting everyone on a page of the list.
 *
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
(() => {
    const all = document.querySelector('[data-sl-all]');
    if (all) {
        const boxes = [...all.form.querySelectorAll('[name="users[]"]')];
        all.hidden = false;
        all.form.addEventListener('change', ({target}) => {
            if (target === all) {
                boxes.forEach(box => {
                    box.checked = all.checked;
                });
            }
            all.checked = boxes.every(box => box.checked);
            all.indeterminate = !all.checked && boxes.some(box => box.checked);
        });
    }
})();
