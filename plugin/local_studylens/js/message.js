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
 * Shows each student's message as the teacher types. Without it, buttons do the same.
 *
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
(() => {
    const form = document.querySelector('[data-sl-compose]');
    form.querySelectorAll('[data-sl-noscript]').forEach(button => button.remove());

    let [timer, asked] = [null, 0];
    const preview = async() => {
        const [body, turn] = [new URLSearchParams(new FormData(form)), ++asked];
        // The buttons named "action" hide the form's own property.
        const response = await fetch(form.getAttribute('action'), {method: 'POST', body, redirect: 'manual'});
        const page = new DOMParser().parseFromString(await response.text(), 'text/html');
        for (const part of turn === asked ? page.querySelectorAll('[data-sl-preview]') : []) {
            form.querySelector(`[data-sl-preview="${part.dataset.slPreview}"]`)?.replaceChildren(...part.childNodes);
        }
    };

    form.addEventListener('input', ({target}) => {
        if (target.dataset.slFills) {
            document.getElementById(target.dataset.slFills).value = target.selectedOptions[0].dataset.text;
        }
        clearTimeout(timer);
        if (form.querySelector('[name="to[]"]:checked')) {
            // A preview that fails leaves the last one standing.
            timer = setTimeout(() => preview().catch(() => null), 500);
        }
    });
    form.addEventListener('submit', () => clearTimeout(timer));
})();
