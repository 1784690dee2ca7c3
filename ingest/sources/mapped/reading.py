"""Turns one file's rows into clicks, as its mapping says."""

import re
import sys
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from ipaddress import ip_address
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from studylens.ingest.batch import NO_TIME
from studylens.ingest.course.kinds import kind_named
from studylens.ingest.files.clicks import Click, ClickLog, Fact, Player
from studylens.ingest.files.clicks.click import NO_COURSE, NOBODY, plausible, share, unix_time
from studylens.ingest.files.course_file import settings_of
from studylens.ingest.files.dates import UnclearDatesError, split_time, unix_times
from studylens.ingest.files.json_records import number
from studylens.ingest.files.reader import Folder
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.mapped.layouts import Layout, content
from studylens.ingest.sources.mapped.mapping import ACTIONS, SKIP, Mapping, Row
from studylens.ingest.tables import SITE, Action

NO_RULE = "no rule fits it"
_NOBODY = {"", "-", "null", "none", "nan", "n/a", "anonymous", "guest"}
_STAFF = re.compile("teacher|instructor|staff|admin|tutor|assistant|manager|moderator|^ta$")
_PAGES = {Action.VIEW, Action.PAGE_VIEW, Action.COURSE_VIEW, Action.SECTION_VIEW, Action.THREAD_READ}
_MODULES = {"homework": "assign", "textbook": "book", "selfass": "quiz", "exercise": "scorm"}
_MODULES |= {kind: kind for kind in ("video", "quiz", "forum", "wiki")}
_KIND_OF_ACTION: dict[str, str] = {
    **dict.fromkeys([Action.VIDEO_PLAY, Player.PAUSE, Player.SEEK], "video"),
    **dict.fromkeys([Action.THREAD_START, Action.THREAD_READ, Action.REPLY], "forum"),
    **dict.fromkeys([Action.THREAD_DELETE, Action.POST_DELETE, Action.POST_EDIT], "forum"),
    **dict.fromkeys([Action.QUIZ_START, Action.QUIZ_ANSWER, Action.QUIZ_SUBMIT, Action.QUIZ_REVIEW], "quiz"),
    **dict.fromkeys([Action.SUBMIT, Action.DRAFT], "homework"),
    Action.WIKI_EDIT: "wiki",
}


class FileReading:
    def __init__(self, layout: Layout, mapping: Mapping, folder: Folder, log: ClickLog) -> None:
        self._layout, self._mapping, self._log = layout, mapping, log
        settings, options = settings_of(folder), log.ingestion.options
        calendar = settings.calendar(options)
        self._calendar = replace(
            calendar, timezone=mapping.timezone or calendar.timezone, order=mapping.date_order or calendar.order
        )
        self._zone = ZoneInfo(self._calendar.timezone)
        self._course = mapping.course or settings.id or ""
        self._counts_private = mapping.private_messages or options.private_messages
        self.private = 0
        self.has_clock = False
        if not (self._course or "course" in layout.fields or any(rule.gives("course") for rule in mapping.rules)):
            raise mapping.file.error('names no course; add course = "an-id", or the course\'s column to [fields]')
        if "learner" not in layout.fields and not any(rule.gives("learner") for rule in mapping.rules):
            raise mapping.file.error("[fields] does not say which column holds the learner")

    def add(self, index: int, row: Row) -> str | None:
        """Add the row's click, or say why it is none."""
        given = {
            field: " ".join(row.get(name, "") for name in names).strip() for field, names in self._layout.fields.items()
        }
        matches = (rule.apply(row) for rule in self._mapping.rules)
        given |= next((match for match in matches if match is not None), {})
        action, learner = ACTIONS.get(plain(given.get("action", ""))), given.get("learner", "")
        status = row.get("status", "") if self._layout.is_access_log else ""
        moved = status.startswith("3") and status != "304"
        if status >= "400" or (status and row.get("method") in ("HEAD", "OPTIONS")):
            return "a request that failed or only asked"
        if action == SKIP:
            return "skipped by a rule"
        if learner.lower() in _NOBODY or _is_address(learner):
            return NOBODY
        if action is None:
            return NO_RULE
        if moved and action in _PAGES:
            return "a redirect"
        time = unix_time(given["time"], self._zone) or plausible(float(self._spelt_times[index]))
        if time is None:
            return NO_TIME
        self.has_clock = self.has_clock or datetime.fromtimestamp(time, self._zone).time() != datetime.min.time()
        course = SITE if action in (Action.LOGIN, Action.LOGOUT) else given.get("course") or self._course
        if not course and action not in (Action.LOGIN, Action.LOGOUT, Action.OTHER):
            return NO_COURSE
        click = Click(course, learner, time, action, redirects=moved)
        self._describe(click, given)
        self._detail(click, given)
        own = given.get("id") or content(row, self._layout.fields["time"])
        self._log.add(click, f"mapped {course} {learner} {time!r} {own}", may_recur=not given.get("id"))
        return None

    @cached_property
    def _spelt_times(self) -> np.ndarray:
        """Dates in a locale's spelling take a pass of their own: only together do they show which part is the day."""
        days, seconds, in_utc = [], [], []
        for row in self._layout.rows():
            day, second, utc = split_time(" ".join((row or {}).get(name, "") for name in self._layout.fields["time"]))
            days.append(sys.intern(day))
            seconds.append(second)
            in_utc.append(utc)
        try:
            return unix_times(pd.Series(days), np.array(seconds), np.array(in_utc), self._calendar)
        except UnclearDatesError as error:
            raise self._layout.file.error(str(error)) from None

    def _describe(self, click: Click, given: dict[str, str]) -> None:
        log = self._log
        if given.get("name"):
            log.names[click.learner] = given["name"]
        if _STAFF.search(given.get("role", "").lower()):
            log.staff.add((click.course, click.learner))
        kinds = [kind for word in given.get("kind", "").split(",") if (kind := kind_named(word))]
        implied = _KIND_OF_ACTION.get(click.action)
        click.object = given.get("object") or (kinds[0] if kinds else implied)
        if click.object is None:
            return
        known = log.objects[click.course, click.object]
        if kinds and set(known.get("default_kinds", kinds)).isdisjoint(kinds):
            raise self._mapping.file.error(
                f"object {click.object!r} is both {known['default_kinds'][0]} and {kinds[0]};"
                f' tell them apart in the rule, as in object = "{kinds[0]}-{{object}}"'
            )
        kind = kinds[0] if kinds else None if "default_kinds" in known else implied
        log.describe(
            click.course,
            click.object,
            module=_MODULES.get(kind, "page") if kind else known.get("module", "page"),
            default_kinds=sorted({*known.get("default_kinds", []), *kinds}) or None,
            title=given.get("title") or None,
            due=self._deadline(given.get("deadline")),
        )

    def _deadline(self, text: str | None) -> float | None:
        return (
            unix_time(f"{text}T23:59:59" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text, self._zone)
            if text
            else None
        )

    def _detail(self, click: Click, given: dict[str, str]) -> None:
        thread, post = given.get("thread") or None, given.get("post") or None
        if click.action in (Action.THREAD_START, Action.THREAD_READ, Action.THREAD_DELETE):
            click.item = thread or post
        elif click.action in (Action.REPLY, Action.POST_EDIT, Action.POST_DELETE):
            click.item, click.parent, click.answers = post, thread, given.get("reply_to") or None
        elif click.action == Action.MESSAGE:
            click.parent, click.recipient = given.get("conversation") or None, given.get("recipient") or None
            if click.recipient and not self._counts_private:
                click.parent = click.recipient = None
                self.private += 1
        elif click.action == Action.WIKI_EDIT:
            click.item = given.get("page") or given.get("object") or None
        for name in ("seconds", "position", "jump_to", "length"):
            if (value := number(given.get(name))) is not None and value >= 0:
                setattr(click, name, value)
        if given.get("score") and click.action in (Fact.MARK, Action.QUIZ_ANSWER, Action.QUIZ_SUBMIT, Action.SUBMIT):
            score, highest = number(given["score"]), number(given.get("max_score"))
            if score is not None and highest is None and score > 1:
                raise self._mapping.file.error(
                    f"{self._layout.file.name} has a score of {score:g}; say out of what with max_score"
                )
            click.score, click.question = share(score, 1 if highest is None else highest), given.get("question") or None


def _is_address(learner: str) -> bool:
    if learner.count(".") != 3 and learner.count(":") < 2:
        return False
    try:
        return bool(ip_address(learner))
    except ValueError:
        return False
