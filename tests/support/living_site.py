"""A small Moodle with the plugin, a clock of its own, and the things that administrators do to it."""

import re
import shutil
import time
from unittest.mock import patch

from sqlalchemy import Double, Integer, text

from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.ingest.sources.moodle.database.schema import LOG, moodle_tables
from studylens.ingest.tables import DAY
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.pipeline.host import Consent
from studylens.jobs.pipeline.run import run
from studylens.jobs.settings import Settings
from studylens.jobs.workspace.folder import Workspace
from studylens.plugin.package import plugin_version
from studylens.plugin.results.database import Results
from studylens.plugin.results.tables import input_tables, result_tables

FIRST_NIGHT = 1_800_000_000 // DAY * DAY + 2 * 3600
STUDENTS, ADMIN = range(11, 17), 2
OPENED, COURSE_PAGE = r"\mod_page\event\course_module_viewed", r"\core\event\course_viewed"


class LivingSite:
    """Everyone studies every course. `now` is the time of the next night's run."""

    def __init__(self, url, workspace, courses=(2, 3)):
        self.url, self.engine, self.workspace = url, engine_for(url), Workspace(workspace)
        self.now, self.courses, self.students = FIRST_NIGHT, list(courses), list(STUDENTS)
        self.tables, self.last_id = moodle_tables(), {}
        self.tables["course"].metadata.create_all(self.engine)
        self.add("config", {"name": "siteidentifier", "value": "living"}, {"name": "siteguest", "value": "1"})
        self.configure("tool_log", enabled_stores="logstore_standard")
        self.add("course_categories", {"id": 1, "path": "/1"})
        self.add("role", {"id": 5, "archetype": "student"})
        self.add("modules", {"id": 1, "name": "page"})
        self.add("user", *({"id": user, "firstname": f"S{user}", "lastname": "Doe"} for user in STUDENTS))
        self.pages = {}
        for course in courses:
            self.add_course(course)
        self.install_plugin()
        for days_ago in range(9, -1, -1):
            self.study(self.now - days_ago * DAY)

    def add_course(self, course):
        dates = {"startdate": self.now - 10 * DAY, "enddate": self.now + 900 * DAY}
        self.add("course", {"id": course, "fullname": f"Course {course}", "format": "topics", "category": 1, **dates})
        self.add("context", {"id": course, "contextlevel": 50, "instanceid": course})
        self.add("enrol", {"id": course, "courseid": course})
        self.add_page(course)
        self.enrol(course, dates["startdate"])

    def add_page(self, course):
        """In place of the course's contents."""
        page = self.pages[course] = max([100, *self.pages.values()]) + 1
        self.sql(f"DELETE FROM {{course_modules}} WHERE course = {course}")
        self.sql(f"DELETE FROM {{course_sections}} WHERE course = {course}")
        self.add("page", {"id": page, "course": course, "name": "Notes"})
        self.add("course_modules", {"id": page, "course": course, "module": 1, "instance": page, "visible": 1})
        self.add("course_sections", {"course": course, "section": 1, "visible": 1, "sequence": str(page)})

    def enrol(self, course, start, students=None):
        for user in students or self.students:
            self.add("user_enrolments", {"enrolid": course, "userid": user, "timestart": start, "timecreated": start})
            self.add("role_assignments", {"roleid": 5, "contextid": course, "userid": user})

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.execute(text(re.sub(r"\{(\w+)\}", r"mdl_\1", statement)))
            return result.all() if result.returns_rows else None

    def add(self, name, *rows):
        table, first = self.tables[name], self.last_id.get(name, 0) + 1
        zeros = {column.name: 0 if isinstance(column.type, Integer | Double) else None for column in table.c}
        rows = [zeros | {"realuserid": None} | {"id": number} | row for number, row in enumerate(rows, first)]
        self.last_id[name] = first + len(rows) - 1
        with self.engine.begin() as connection:
            connection.execute(table.insert(), [{key: row[key] for key in zeros} for row in rows])

    def configure(self, plugin="local_studylens", **values):
        for name, value in values.items():
            self.sql(f"DELETE FROM {{config_plugins}} WHERE plugin = '{plugin}' AND name = '{name}'")
            self.add("config_plugins", {"plugin": plugin, "name": name, "value": str(value)})

    def install_plugin(self):
        """Uninstalling it first."""
        plugin = result_tables("mdl_", moodle=True) | input_tables("mdl_")
        for name, table in plugin.items():
            table.drop(self.engine, checkfirst=True)
            table.create(self.engine)
            self.tables[f"local_studylens_{name}"] = table
        self.sql("DELETE FROM {config_plugins} WHERE plugin = 'local_studylens'")
        self.configure(version=plugin_version())

    def row(self, event, course, user, when, page=None, **more):
        place = {"contextlevel": 70 if page else 50, "contextinstanceid": page or course}
        return (
            {"eventname": event, "courseid": course, "userid": user, "timecreated": when, "origin": "web"}
            | place
            | more
        )

    def log(self, event, course, **more):
        self.add(LOG, self.row(rf"\core\event\{event}", course, ADMIN, self.now + 60, **more))

    def study(self, night):
        """The day before that night. Each student opens each course, and 40 seconds later its page."""
        visits = [(course, user) for user in self.students for course in self.courses]
        rows = []
        for number, (course, user) in enumerate(visits):
            start = night - 12 * 3600 + 100 * number
            rows += [
                self.row(COURSE_PAGE, course, user, start),
                self.row(OPENED, course, user, start + 40, self.pages[course]),
            ]
        self.add(LOG, *rows)

    def next_day(self, days=1):
        self.now += days * DAY
        self.study(self.now)

    def night(self, clock=None, progress=lambda _: None, url=None, as_of=None, **consent):
        settings = Settings(moodle=url or self.url, workspace=self.workspace.path, train=False, threads=1, as_of=as_of)
        with patch.object(time, "time", lambda: clock or self.now):
            return run(settings, progress=progress, consent=Consent(**consent))

    def empty_log(self):
        self.sql(f"DELETE FROM {{{LOG}}}")
        self.last_id[LOG] = 0

    def new_term(self, course):
        """A reset that unenrols the class, which is then enrolled again."""
        self.sql(f"DELETE FROM {{user_enrolments}} WHERE enrolid = {course}")
        self.sql(f"DELETE FROM {{role_assignments}} WHERE contextid = {course}")
        for user in self.students:
            self.log("role_unassigned", course, relateduserid=user, objectid=5)
        self.log("course_reset_ended", course)
        self.enrol(course, self.now + 120)

    def restore(self, backup_of, into, with_logs=True):
        """Deleting the contents first, as Moodle does: activities get new ids, and log rows keep their times."""
        columns = "eventname, userid, timecreated, contextlevel, contextinstanceid"
        theirs = f"courseid = {backup_of} AND userid <> {ADMIN}"
        rows = self.sql(f"SELECT {columns} FROM {{{LOG}}} WHERE {theirs} ORDER BY contextlevel, id")
        rows = [row for row in rows if row.contextinstanceid in (backup_of, self.pages[backup_of])]
        self.log("course_backup_created", backup_of)
        self.add_page(into) if into in self.pages else self.add_course(into)
        pages = {50: None, 70: self.pages[into]}
        if with_logs and rows:
            self.add(LOG, *(self.row(event, into, user, when, pages[level]) for event, user, when, level, _ in rows))
        self.log("course_restored", into)

    def erase(self, user):
        """As the plugin's privacy provider does."""
        self.add("local_studylens_erasure", {"userid": user, "timecreated": self.now + 60})
        for name, table in self.tables.items():
            if name.startswith("local_") and "erasure" not in name and "userid" in [c.name for c in table.c]:
                self.sql(f"DELETE FROM {{{name}}} WHERE userid = {user}")

    def lose_workspace(self):
        shutil.rmtree(self.workspace.path)

    def clicks(self, *more):
        events = self.workspace.store().frame("events").fillna({"gap": -1, "object": ""})
        return sorted(events[["course", "learner", "time", *more]].itertuples(False, None))

    def logged_clicks(self):
        rows = self.sql(f"SELECT courseid, userid, timecreated FROM {{{LOG}}} WHERE userid <> {ADMIN}")
        return {(str(course), str(user), when) for course, user, when in rows}

    def results(self, where, table, *columns):
        """`where` is "moodle" or "workspace"."""
        host = HostDatabase(Settings(moodle=self.url))
        rows = (host.results if where == "moodle" else Results.workspace(self.workspace.results_path)).rows(table)
        host.engine.dispose()
        return sorted(tuple(row[column] for column in columns) for row in rows)

    def history(self, where="moodle"):
        return self.results(where, "riskday", "course", "learner", "day")
