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
 * Ticking students in the class list. The ticks last through paging, sorting and a message, for as long as the tab is open.
 *
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
(() => {
    const all = document.querySelector('[data-sl-all]');
    if (!all) {
        return;
    }
    const form = all.form;
    const boxes = [...form.querySelectorAll('[name="users[]"]')];
    const note = form.querySelector('[data-sl-ticked]');
    const key = `local_studylens ${M.cfg.userId} ${M.cfg.courseId}`;
    const ticked = new Set(JSON.parse(sessionStorage.getItem(key) ?? '[]'));

    const show = () => {
        boxes.forEach(box => {
            box.checked = ticked.has(box.value);
        });
        all.checked = boxes.length > 0 && boxes.every(box => box.checked);
        all.indeterminate = !all.checked && boxes.some(box => box.checked);
        note.hidden = !ticked.size;
        note.querySelector('output').textContent = ticked.size;
        sessionStorage.setItem(key, JSON.stringify([...ticked]));
    };

    form.addEventListener('change', ({target}) => {
        (target === all ? boxes : [target]).forEach(box => ticked[target.checked ? 'add' : 'delete'](box.value));
        show();
    });
    note.querySelector('button').addEventListener('click', () => {
        ticked.clear();
        show();
    });
    form.addEventListener('formdata', ({formData}) => {
        formData.delete('users[]');
        ticked.forEach(id => formData.append('users[]', id));
    });
    all.hidden = false;
    show();
})();
