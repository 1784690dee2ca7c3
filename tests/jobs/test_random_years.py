"""Random years of a site: nothing is lost without a decision, and nothing that was erased returns.

`STUDYLENS_TEST_YEARS=100` plays more of them.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from sqlalchemy import Engine, event

from studylens.ingest.sources.moodle.database.losses import HIDDEN_DAYS
from studylens.ingest.sources.moodle.database.schema import LOG
from studylens.ingest.tables import DAY
from support.living_site import LivingSite

LIFETIME = 60
courses = st.sampled_from([2, 3])


class Killed(BaseException):
    pass


class Year(RuleBasedStateMachine):
    """Each step is one thing done to the site, and then a night. `clicks` and `history` are what must be there."""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        (database := Path(self.folder.name) / "moodle.db").touch()
        self.site = LivingSite(f"sqlite:///{database}", Path(self.folder.name) / "workspace")
        self.clicks, self.history, self.erased, self.hidden, self.prunes = set(), set(), set(), {}, False
        self.night()

    def teardown(self):
        self.folder.cleanup()

    @rule(days=st.sampled_from([1, 7, 45, 100]))
    def night(self, days=1):
        site = self.site
        site.next_day(days)
        if self.prunes:
            site.sql(f"DELETE FROM {{{LOG}}} WHERE timecreated < {site.now - LIFETIME * DAY}")
        assert site.night().status == "ok"
        shown = {str(course) for course in site.courses} - self.hidden.keys()
        self.clicks |= {click for click in site.logged_clicks() if click[0] in shown}
        self.history |= {(*who, site.now // DAY * DAY) for who in site.results("moodle", "risk", "course", "learner")}
        self.forget(lambda course, learner, _: learner in self.erased)
        self.forget(lambda course, *_: site.now - self.hidden.get(course, site.now) > HIDDEN_DAYS * DAY)
        self.clicks = {click for click in self.clicks if not self.prunes or click[2] >= site.now - LIFETIME * DAY}

        assert {course for (course,) in site.results("moodle", "course", "course")} == shown
        for expected, found in [
            (self.clicks, site.clicks()),
            *((self.history, site.history(w)) for w in ("moodle", "workspace")),
        ]:
            assert expected <= set(found) and len(found) == len(set(found))
            assert all(learner not in self.erased and time <= site.now for _, learner, time in found)

    def forget(self, is_gone):
        self.clicks, self.history = ({row for row in rows if not is_gone(*row)} for rows in (self.clicks, self.history))

    @rule(statement=st.integers(1, 400))
    def killed_run(self, statement):
        """It dies at any of its queries, and so does every attempt to tidy up."""
        made = count()

        def die(*_):
            if next(made) >= statement:
                raise Killed

        self.site.next_day()
        event.listen(Engine, "before_cursor_execute", die)
        try:
            with suppress(Killed, Exception):
                self.site.night()
        finally:
            event.remove(Engine, "before_cursor_execute", die)
        self.night()

    @rule()
    def wrong_clock(self):
        self.site.night(clock=self.site.now + 1000 * DAY)
        self.night()

    @rule()
    def empty_log(self):
        self.site.empty_log()
        self.night()

    @rule()
    def set_lifetime(self):
        self.site.configure("logstore_standard", loglifetime=LIFETIME)
        self.prunes = True
        self.night()

    @rule(course=courses, new_term=st.booleans())
    def reset(self, course, new_term):
        if new_term:
            self.site.new_term(course)
            self.history = {row for row in self.history if row[0] != str(course)}
        else:
            self.site.log("course_reset_ended", course)
        self.night()

    @rule(course=courses)
    def restore_own_backup(self, course):
        self.site.restore(course, into=course)
        self.night()

    @rule(chosen=st.sets(st.sampled_from("23")))
    def choose_courses(self, chosen):
        self.site.configure(scope="chosen", courses=",".join(chosen))
        self.hidden = {course: self.hidden.get(course, self.site.now + DAY) for course in {"2", "3"} - chosen}
        self.night()

    @precondition(lambda self: len(self.erased) < 2)
    @rule(user=st.integers(11, 16))
    def erase(self, user):
        self.site.erase(user)
        self.erased.add(str(user))
        self.night()

    @rule()
    def lose_workspace(self):
        self.site.lose_workspace()
        self.clicks = set()  # what the log still has is expected again tonight
        self.night()

    @rule()
    def reinstall_plugin(self):
        self.site.install_plugin()
        self.hidden = {}
        self.night()


TestYear = Year.TestCase
TestYear.settings = settings(
    max_examples=int(os.environ.get("STUDYLENS_TEST_YEARS", 3)), stateful_step_count=12, phases=[Phase.generate]
)
