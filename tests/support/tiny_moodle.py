"""One course in a database of Moodle's shape, set up row by row as Moodle's own functions would leave it."""

import json
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import Double, Integer, create_engine

from studylens.ingest.sources.moodle.database.schema import LOG, moodle_tables
from studylens.ingest.tables import DAY
from support.courses import OneCourse
from support.mirror import mirror

NOW = 1_800_000_000
COURSE, TEACHER, WHOLE = 2, 99, 1
"""The last is the gradebook's top category."""
NATURAL, WEIGHTED_MEAN, SIMPLE_MEAN, MEAN, HIGHEST = 13, 10, 11, 0, 6
_NULL = {
    "parent",
    "finalgrade",
    "groupid",
    "userid",
    "timeopen",
    "timeclose",
    "duedate",
    "cutoffdate",
    "available",
    "deadline",
    "allowsubmissionsfromdate",
}


def day(number):
    return NOW + number * DAY


class TinyMoodle:
    """Students are numbered from 1, and come every other day from the start until `taught_until`."""

    def __init__(self, folder, students=6, start=-50, end=50, taught_until=0, aggregation=NATURAL, **course):
        self.folder, self.students = Path(mkdtemp(dir=folder)), range(1, students + 1)
        self.url, self.tables, self.ids = f"sqlite:///{self.folder}/moodle.db", moodle_tables(), Counter()
        self.engine = create_engine(self.url, connect_args={"isolation_level": None})
        self.db = self.engine.connect()
        self.db.exec_driver_sql("PRAGMA synchronous = OFF")
        self.tables["course"].metadata.create_all(self.db)
        self.add("config", name="siteguest", value="1000")
        self.add("config_plugins", plugin="tool_log", name="enabled_stores", value="logstore_standard")
        self.add(
            "course",
            id=COURSE,
            fullname="Tiny",
            format="topics",
            startdate=day(start),
            enddate=end and day(end),
            **course,
        )
        self.add("context", id=1, contextlevel=50, instanceid=COURSE)
        self.add("role", id=5, archetype="student")
        self.add("enrol", id=1, courseid=COURSE)
        self.add("course_sections", id=1, course=COURSE, section=1, visible=1, sequence="")
        self.add("grade_categories", id=WHOLE, courseid=COURSE, aggregation=aggregation)
        self.total = self.add(
            "grade_items", courseid=COURSE, itemtype="course", iteminstance=WHOLE, gradetype=1, grademax=100
        )
        for student in self.students:
            self.add("user", id=student, firstname=f"S{student}", lastname="")
            self.add(
                "user_enrolments", id=student, enrolid=1, userid=student, timestart=day(start), timecreated=day(start)
            )
            self.add("role_assignments", roleid=5, contextid=1, userid=student)
        for when in range(start, taught_until + 1, 2):
            for student in self.students:
                self.log(r"\core\event\course_viewed", student, when)
        self.items = {}

    def add(self, table, **values):
        self.ids[table] += 1
        zeros = {
            c.name: 0 for c in self.tables[table].c if isinstance(c.type, Integer | Double) and c.name not in _NULL
        }
        row = zeros | {"id": self.ids[table]} | values
        self.db.execute(self.tables[table].insert().values(row))
        return row["id"]

    def change(self, table, id=None, **values):
        table = self.tables[table]
        self.db.execute(table.update().where(*([table.c.id == id] if id else [])).values(values))

    def empty(self, *tables):
        for table in tables:
            self.db.execute(self.tables[table].delete())

    def log(self, event, user, when, activity=None, **more):
        place = {"contextlevel": 70, "contextinstanceid": activity} if activity else {"contextlevel": 50}
        self.add(
            LOG,
            eventname=event,
            userid=user,
            timecreated=int(day(when)),
            courseid=COURSE,
            origin="web",
            **place,
            **more,
        )

    def group(self, *students, grouping=None):
        group = self.add("groups", courseid=COURSE, name="Group", participation=1)
        for student in students:
            self.add("groups_members", groupid=group, userid=student)
        if grouping:
            self.add("groupings_groups", groupingid=grouping, groupid=group)
        return group

    def activity(self, module, points=None, restrict=None, completion=0, item=(), **settings):
        """The course module and its instance get the same id."""
        number = self.ids["course_modules"] + 1
        self.add("modules", id=number, name=module)
        tree = restrict and json.dumps(
            restrict if "op" in restrict and "c" in restrict else {"op": "&", "c": [restrict]}
        )
        self.add(
            "course_modules",
            course=COURSE,
            module=number,
            instance=number,
            visible=1,
            availability=tree,
            completion=completion,
        )
        self.change("course_sections", 1, sequence=",".join(map(str, range(1, number + 1))))
        if module in self.tables:
            self.add(module, id=number, course=COURSE, name=module, **settings)
        if points:
            self.items[number] = self.item(points, itemtype="mod", itemmodule=module, iteminstance=number, **dict(item))
        return number

    def item(self, points, scores=(), when=-12, **facts):
        """A grade item, with its marks by student."""
        facts = {"itemtype": "manual", "categoryid": WHOLE, "gradetype": 1, "itemname": "Item"} | facts
        item = self.add("grade_items", courseid=COURSE, grademax=points, **facts)
        for student, score in dict(scores).items():
            self.mark(item, student, score, when, rawgrademax=points)
        return item

    def category(self, aggregation, item=(), **rules):
        category = self.add("grade_categories", courseid=COURSE, parent=WHOLE, aggregation=aggregation, **rules)
        self.item(100, itemtype="category", iteminstance=category, categoryid=None, **dict(item))
        return category

    def mark(self, item, student, score, when=-12, rawgrademax=100, **more):
        self.add(
            "grade_grades",
            itemid=item,
            userid=student,
            finalgrade=score,
            timemodified=day(when),
            rawgrademax=rawgrademax,
            **more,
        )

    def hand_in(self, assignment, *students, when=-15, status="submitted", logged=True, **more):
        for student in students:
            row = self.add(
                "assign_submission",
                assignment=assignment,
                userid=student,
                status=status,
                timemodified=day(when),
                **{"groupid": 0} | more,
            )
            if logged and student:
                self.log(r"\mod_assign\event\assessable_submitted", student, when, assignment)
        return row

    def read(self, now=NOW, **options):
        self.db.commit()
        return OneCourse(mirror(self.url, self.folder / "store", now, **options)[0], str(COURSE), now)

    def states(self, activity, **options):
        """Each student's, in their order."""
        return self.read(**options).work.query(f"object == '{activity}'")["state"].tolist()

    def passed(self, **options):
        return [None if passed != passed else passed for passed in self.read(**options).outcomes["passed"]]
