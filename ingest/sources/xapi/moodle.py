"""Statements from Moodle's logstore_xapi, which name the Moodle event behind them and use Moodle's addresses."""

import re
from typing import Any

import pyarrow as pa

from studylens.ingest.batch import NOT_STUDY, Batch, Tally
from studylens.ingest.files.clicks import Click, ClickLog, Fact
from studylens.ingest.files.json_records import Json, part, word
from studylens.ingest.sources.moodle.database.activities import NEVER_OPENED
from studylens.ingest.sources.moodle.events import meaning
from studylens.ingest.sources.moodle.log import MoodleLog
from studylens.ingest.sources.xapi import statement as parts
from studylens.ingest.sources.xapi.statement import StatementObject
from studylens.ingest.tables import SITE, Action, Shows

SHOWS = {Shows.STAYS, Shows.OVERVIEW, Shows.POSTING, Shows.THREAD_READS, Shows.THREAD_IDS, Shows.HAND_INS}
SHOWS |= {Shows.QUIZ_ATTEMPTS, Shows.QUIZ_REVIEWS, Shows.RESPONSES, Shows.MARKS}
_COURSE = re.compile(r"/course/view\.php\?id=(\d+)")
_MODULE = re.compile(r"/mod/(\w+)/view\.php\?id=(\d+)")
_THREAD = re.compile(r"/discuss\.php\?d=(\d+)(?:#p(\d+))?")
_ATTEMPT = re.compile(r"[?&]attempt=(\d+)")
_TEACHING = re.compile(r"\\core\\event\\course_((module_)?(created|updated|deleted)|section_(created|updated))")
_FACTS = {"user_enrolment_created": Fact.ENROL, "user_enrolment_deleted": Fact.UNENROL}
# A batch of statements loses the order of one second, in which a page follows what was saved.
_SEQUENCE: dict[str | None, int] = {Action.VIEW: 1, Action.THREAD_READ: 2, Action.QUIZ_REVIEW: 2, Action.PAGE_VIEW: 3}
_CHUNK = 100_000


class MoodleRules:
    """Clicks that carry the name of a Moodle event are folded by Moodle's rules, so they agree with its other logs."""

    def __init__(self, batch: Batch) -> None:
        self._log = MoodleLog(batch, Tally("", ""))
        self._waiting: dict[int, tuple[Tally, list[dict[str, Any]]]] = {}
        self._count = 0

    def add(self, row: dict[str, Any], tally: Tally) -> None:
        self._waiting.setdefault(id(tally), (tally, []))[1].append(row)
        self._count += 1
        if self._count % _CHUNK == 0:
            self._flush()

    def _flush(self) -> None:
        for tally, rows in self._waiting.values():
            self._log.add(pa.Table.from_pylist(rows), tally)
        self._waiting.clear()

    def finish(self) -> None:
        self._flush()
        self._log.finish()


def event_name(statement: Json) -> str:
    return word(part(parts.extensions(statement), "info").get("event_name"))


def read_moodle(statement: Json, click: Click, log: ClickLog) -> str | None:
    """Fill in the click, or say why it is none."""
    event, verb = event_name(statement), parts.last_word(part(statement, "verb").get("id"))
    target = parts.statement_object(part(statement, "object"))
    chain = [target, *parts.around(statement, "parent"), *parts.around(statement, "grouping")]
    _place(chain, click, log)
    addresses = " ".join(activity.id for activity in chain)
    if attempt := _ATTEMPT.search(addresses):
        click.item = attempt[1]
    elif thread := _THREAD.search(addresses):
        is_post = "\\post_" in event
        click.item, click.parent = (thread[2], thread[1]) if is_post else (thread[1], None)
    elif "\\mod_wiki\\" in event:
        click.item = target.id.rpartition("=")[2]
    if _TEACHING.fullmatch(event):
        log.staff.add((click.course, click.learner))
    if fact := _fact(statement, event.rpartition("\\")[2], verb, target, click):
        click.action = fact
        return None if click.course != SITE else NOT_STUDY
    found = meaning(event)
    if found.action is None:
        return found.left_out
    click.action, click.native_event, click.sequence = found.action, event, _SEQUENCE.get(found.action, 0)
    click.score = parts.score(statement) if found.action == Action.QUIZ_SUBMIT else None
    return None


def _place(chain: list[StatementObject], click: Click, log: ClickLog) -> None:
    click.course = SITE
    for activity in chain:
        if (course := _COURSE.search(activity.id)) and course[1] != "1":  # 1 is the site's front page
            click.course = course[1]
            if activity.name and activity.type == "course":
                log.titles[click.course] = activity.name
    section = next((activity.name for activity in chain if activity.type == "section"), None)
    for activity in chain:
        if (module := _MODULE.search(activity.id)) and module[1] not in NEVER_OPENED:
            click.object = module[2]
            title = activity.name if module.end() == len(activity.id) else None
            log.describe(click.course, module[2], module=module[1], title=title, section_title=section)


def _fact(statement: Json, event: str, verb: str, target: StatementObject, click: Click) -> Fact | None:
    if event == "attempt_submitted" and verb == "answered":
        click.question, click.score = target.id.rpartition("id=")[2], parts.score(statement)
        if click.score is None and (success := parts.success(statement)) is not None:
            click.score = float(success)
        return Fact.ANSWER
    if event == "submission_graded" and (score := parts.score(statement)) is not None:
        click.score = score
        return Fact.MARK
    if event == "course_module_completion_updated" and verb == "completed":
        return Fact.COMPLETE
    return _FACTS.get(event)
