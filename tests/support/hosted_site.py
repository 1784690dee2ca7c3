"""A copy of the recorded Moodle's database with the plugin's tables added, as Moodle's upgrade would leave it."""

import re
import time

from sqlalchemy import text

from studylens.ingest.sources.moodle.database.config import WANTED, read_config
from studylens.ingest.sources.moodle.database.connect import engine_for
from studylens.jobs.moodle.host_database import HostDatabase
from studylens.jobs.pipeline.run import run
from studylens.jobs.settings import Settings
from studylens.plugin.package import plugin_version
from studylens.plugin.results.tables import input_tables, result_tables


class HostedSite:
    def __init__(self, url, workspace):
        self.url, self.engine = url, engine_for(url)
        self.settings = Settings(moodle=url, workspace=workspace, quick=True, threads=1)
        for table in (result_tables("mdl_", moodle=True) | input_tables("mdl_")).values():
            table.create(self.engine)
        self.configure(version=plugin_version())
        self.sql("UPDATE {course} SET enddate = :later WHERE id = 3", later=int(time.time()) + 10**7)
        self.results = HostDatabase(self.settings).results

    def sql(self, statement, **values):
        """Table names go in braces, as in Moodle."""
        with self.engine.begin() as connection:
            result = connection.execute(text(re.sub(r"\{(\w+)\}", r"mdl_\1", statement)), values)
            return result.all() if result.returns_rows else None

    def insert(self, table, **row):
        row = {"id": self.sql(f"SELECT coalesce(max(id), 0) + 1 FROM {{{table}}}")[0][0], **row}
        self.sql(f"INSERT INTO {{{table}}} ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)

    def configure(self, plugin="local_studylens", **values):
        for name, value in values.items():
            self.sql("DELETE FROM {config_plugins} WHERE plugin = :plugin AND name = :name", plugin=plugin, name=name)
            self.insert("config_plugins", plugin=plugin, name=name, value=str(value))
        self.sql("DELETE FROM {local_studylens_config}")
        for name, value in read_config(self.engine, "mdl_").items():  # as the plugin would copy them
            owner = next(owner for owner, names in WANTED.items() if name in names)
            self.insert("local_studylens_config", plugin=owner, name=name, value=value)

    def log(self, eventname, course, user, when, activity=None):
        where = {"contextlevel": 70 if activity else 50, "contextinstanceid": activity or course, "contextid": 1}
        unread = {"component": "core", "action": "", "target": "", "crud": "r", "edulevel": 2}
        row = {"eventname": eventname, "courseid": course, "userid": user, "timecreated": int(when), "origin": "web"}
        self.insert("logstore_standard_log", **row, **where, **unread, anonymous=0)

    def night(self, **options):
        summary = run(self.settings, **options)
        assert summary.status == "ok", summary.message
        return summary

    def learners(self, course):
        return {row["learner"]: row for row in self.results.rows("learner", course)}

    def close(self):
        self.engine.dispose()
        self.results.engine.dispose()
