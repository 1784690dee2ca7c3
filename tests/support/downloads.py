"""Small Moodle log downloads and sheets, and what reading them gives."""

import csv
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.files.repeats import refuse_repeats
from studylens.ingest.sources.reading import read_paths
from studylens.ingest.store import Store
from support.courses import OneCourse

HEADER = [
    *("Time", "User full name", "Affected user", "Event context", "Component"),
    *("Event name", "Description", "Origin", "IP address"),
]
NAMES = {3: "Tess Teacher", 11: "Ana Ruiz", 12: "Bo Chen", 13: "Émile Noël", 14: "Dana Okoye", 15: "Ana Ruiz"}
START = datetime(2026, 3, 14, 9, 0, 7)
_EVENTS = {
    "course": ("Course: {name}", "System", "Course viewed", "viewed the course with id '{course}'."),
    "page": (
        "Page: Notes",
        "Page",
        "Course module viewed",
        "viewed the 'page' activity with course module id '{course}1'.",
    ),
    "quiz": (
        "Quiz: Test",
        "Quiz",
        "Course module viewed",
        "viewed the 'quiz' activity with course module id '{course}2'.",
    ),
    "status": (
        *("Assignment: Essay", "Assignment", "The status of the submission has been viewed."),
        "has viewed the submission status page for the assignment with course module id '{course}3'.",
    ),
    "submit": (
        *("Assignment: Essay", "Assignment", "A submission has been submitted."),
        "has submitted the submission with id '1' for the assignment with course module id '{course}3'.",
    ),
    "mark": (
        *("Assignment: Essay", "Assignment", "The submission has been graded."),
        "has graded the submission '1' for the user with id '{other}' for the assignment"
        " with course module id '{course}3'.",
    ),
    "reply": (
        *("Forum: Talk", "Forum", "Post created"),
        "has created the post with id '9' in the discussion with id '4' in the forum"
        " with course module id '{course}4'.",
    ),
    "thread": (
        *("Forum: Talk", "Forum", "Discussion viewed"),
        "has viewed the discussion with id '4' in the forum with course module id '{course}4'.",
    ),
    "report": (
        "Course: {name}",
        "Logs",
        "Log report viewed",
        "viewed the log report for the course with id '{course}'.",
    ),
    "role": (
        "Course: {name}",
        "System",
        "Role assigned",
        "assigned the role with id '{role}' to the user with id '{other}'.",
    ),
    "unenrol": (
        *("Course: {name}", "System", "User unenrolled from course"),
        "unenrolled the user with id '{other}' using the enrolment method 'manual' from the course with id '{course}'.",
    ),
    "create": ("Course: {name}", "System", "Course created", "created the course with id '{course}'."),
    "review": (
        *("Quiz: Test", "Quiz", "Quiz attempt reviewed"),
        "has reviewed quiz attempt with id '1' by user with id '{other}' for the quiz"
        " with course module id '{course}2'.",
    ),
    "zoom": (
        *("Zoom meeting: Seminar", "Zoom meeting", "Join meeting button clicked"),
        "in course '{course}' was redirected to the meeting with course module id '{course}5'.",
    ),
    "reset": (
        "Course: {name}",
        "System",
        "Course reset started",
        "started the reset of the course with id '{course}'.",
    ),
    "login": ("System", "System", "User has logged in", "has logged in."),
}


def row(seconds, user, what="course", course=7, other=None, role=5):
    """One row, `seconds` after START."""
    time = START + timedelta(seconds=seconds)
    facts = {"course": course, "name": f"Statistics {course}", "other": other, "role": role}
    context, component, event, deed = (text.format(**facts) for text in _EVENTS[what])
    people = [NAMES[user], NAMES.get(other, "-")]
    description = f"The user with id '{user}' {deed}"
    return [f"{time.day}/{time:%m/%y, %H:%M:%S}", *people, context, component, event, description, "web", "192.0.2.7"]


def visits(users=(11, 12, 13), course=7):
    """Oldest first: each user opens the course and two activities, on two days."""
    steps = list(enumerate(["course", "page", "quiz"]))
    return [
        row(day * 86_400 + user * 600 + step * 50, user, what, course)
        for day in (0, 1)
        for user in users
        for step, what in steps
    ]


def write_table(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path


def write_log(path, rows, without=(), header=HEADER):
    """Newest first, as Moodle does."""
    kept = [place for place, heading in enumerate(HEADER) if heading not in without]
    return write_table(path, [[cells[place] for place in kept] for cells in [header, *reversed(rows)]])


@dataclass
class Read:
    batch: Batch
    store: Store

    @property
    def notes(self):
        return "\n".join(self.batch.notes)

    def course(self, course=None, as_of=None):
        [course] = [course] if course else self.store.course_ids()
        return OneCourse(self.store, course, as_of or self.store.last_event)

    def events(self, *columns):
        rows = self.store.frame("events").sort_values(["time", "learner", "order"]).fillna({"object": ""})
        return list(rows[list(columns or ("course", "learner", "time", "action", "object"))].itertuples(False, None))

    def column(self, table, name):
        """By learner, where it is known."""
        return self.store.frame(table).set_index("learner")[name].dropna().to_dict()


def reader(scratch):
    def read(*paths, after=None, **options):
        """With `after`, into the store of that earlier reading."""
        batch = Batch(Path(mkdtemp(dir=scratch)))
        read_paths(paths, batch, ReadOptions(**options))
        store = after.store if after else Store(Path(mkdtemp(dir=scratch)))
        refuse_repeats(batch, store)
        store.commit(batch)
        return Read(batch, store)

    return read
