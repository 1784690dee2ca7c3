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
 * Saves each answer as it is given. Until Moodle has it, the browser keeps it, and any later visit sends it again.
 *
 * @copyright  2026 The StudyLens contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
(() => {
    const form = document.getElementById('sl-answers');
    const withdraw = document.getElementById('sl-withdraw');
    const status = form.querySelector('[role="status"]');
    const field = (name, item) => form.elements[`${name}[${item}]`];
    const prefix = `local_studylens/${form.dataset.user}/`;

    // By item: the answer, the saved one that it replaces, and the mark of its wording.
    const unsaved = new Map();
    const withStorage = use => {
        try {
            use(window.localStorage);
        } catch {
            // A browser may refuse storage. The answers then last as long as the page.
        }
    };
    const keep = (item, entry) => {
        unsaved.set(item, entry);
        withStorage(storage => storage.setItem(prefix + item, JSON.stringify(entry)));
    };
    const forget = item => {
        unsaved.delete(item);
        withStorage(storage => storage.removeItem(prefix + item));
    };
    const tick = (item, answer) => field('answer', item).forEach(radio => {
        radio.checked = radio.value === answer;
    });
    const say = (text, isWarning) => {
        status.textContent = text;
        status.classList.toggle('sl-worse', isWarning);
    };

    const show = ({sheet, marks, parts}) => {
        form.querySelectorAll('[data-item]').forEach(({dataset: {item}}) => {
            if (field('mark', item).value === marks[item] && !unsaved.has(item)) {
                field('seen', item).value = sheet[item - 1];
                tick(item, sheet[item - 1]);
            }
        });
        document.querySelectorAll('[data-sl-part]').forEach(link => {
            link.querySelector('progress').value = parts[link.dataset.slPart].done;
            link.querySelector('span').textContent = parts[link.dataset.slPart].state;
        });
        form.querySelector('.sl-result').textContent = parts[form.dataset.part].result;
        withdraw.elements.sheet.value = sheet;
    };

    const save = async() => {
        const sent = [...unsaved];
        if (!sent.length) {
            return;
        }
        const body = new URLSearchParams({token: form.elements.token.value, background: 1});
        sent.forEach(([item, entry]) => Object.entries(entry).forEach(([name, value]) => body.set(`${name}[${item}]`, value)));
        let reply;
        try {
            reply = await (await fetch(form.action, {method: 'POST', body, keepalive: true})).json();
        } catch {
            say(form.dataset.unsaved, true);
            return;
        }
        if (reply.loggedout) {
            say(form.dataset.loggedout, true);
            return;
        }
        sent.forEach(([item, entry]) => {
            if (unsaved.get(item) === entry) {
                forget(item);
            } else if (unsaved.has(item) && reply.sheet[item - 1] === entry.answer) {
                keep(item, {...unsaved.get(item), seen: entry.answer});
            }
        });
        show(reply);
        say(reply.warning ?? reply.status, Boolean(reply.warning));
    };

    // One request at a time, so that a change of mind cannot overtake the answer that it replaces.
    let queue = Promise.resolve();
    const saveInTurn = () => {
        queue = queue.then(save);
        return queue;
    };
    const take = radio => {
        const {item} = radio.closest('[data-item]').dataset;
        const seen = unsaved.get(item)?.seen ?? field('seen', item).value;
        keep(item, {answer: radio.value, seen, mark: field('mark', item).value});
    };
    form.addEventListener('change', ({target}) => {
        take(target);
        saveInTurn();
    });
    form.addEventListener('submit', async event => {
        event.preventDefault();
        await saveInTurn();
        form.submit();
    });
    withdraw.addEventListener('submit', () => [...unsaved.keys()].forEach(forget));
    window.addEventListener('online', saveInTurn);

    // On a slow connection, some may have been ticked before this script arrived.
    const early = [...form.querySelectorAll(':checked')].filter(radio => !radio.defaultChecked);
    withStorage(storage => Object.keys(storage).filter(key => key.startsWith(prefix)).forEach(key => {
        unsaved.set(key.slice(prefix.length), JSON.parse(storage.getItem(key)));
    }));
    early.forEach(take);
    unsaved.forEach(({answer, mark}, item) => field('mark', item)?.value === mark && tick(item, answer));
    saveInTurn();
})();
