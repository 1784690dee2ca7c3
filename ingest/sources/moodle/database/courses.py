"""Everything about a few courses but their log."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from studylens.ingest.batch import Batch, ReadOptions
from studylens.ingest.sources.moodle.database import people, talk, work
from studylens.ingest.sources.moodle.database.activities import NEVER_OPENED, activities
from studylens.ingest.sources.moodle.database.database import Database, in_groups
from studylens.ingest.sources.moodle.database.gradebook import Gradebook
from studylens.ingest.sources.moodle.database.responses import Checksums, Responses, Stored
from studylens.ingest.sql import duck

WORK_TABLES = ("marks", "outcomes", "submissions", "completions", "responses", "posts", "members", "messages")


def read_courses(
    db: Database,
    courses: Sequence[int],
    logged: Mapping[str, Mapping[str, str]],
    batch: Batch,
    options: ReadOptions,
    now: int,
    unchanged: Collection[int] = (),
    stored: Stored | None = None,
) -> Checksums:
    """Add the courses' activities, enrolments and, unless they are `unchanged`, their work to `batch`.

    `logged` gives the type of each activity seen in the log, which is all that is known of a deleted one.
    Returns the checksums for the next night's `stored`.
    """
    changed, stored = [course for course in courses if course not in unchanged], stored or Stored()
    groups = (partial(_read_some, db, some, logged, batch, options, now, unchanged) for some in in_groups(courses))
    with TemporaryDirectory(dir=batch.folder) as folder, duck(Path(folder)) as sql:
        responses = Responses(db, sql, Path(folder))
        checksums, *quizzes = db.side_by_side([partial(responses.fetch, changed, stored), *groups])
        responses.add_to(batch, list(chain.from_iterable(quizzes)))
    return {course: checksum for course, checksum in stored.checksums.items() if int(course) in unchanged} | checksums


def _read_some(
    db: Database,
    courses: Sequence[int],
    logged: Mapping[str, Mapping[str, str]],
    batch: Batch,
    options: ReadOptions,
    now: int,
    unchanged: Collection[int],
) -> list[dict[str, Any]]:
    """Returns their quizzes."""
    found = activities(db, courses)
    members = people.group_members(db, courses)
    gradebook = Gradebook(db, courses, found)
    present = {activity["object"] for activity in found.values()}
    deleted = [
        {"course": str(course), "object": activity, "module": module, "available": False}
        for course in courses
        for activity, module in logged.get(str(course), {}).items()
        if activity not in present and module not in NEVER_OPENED
    ]
    batch.add("objects", [{"graded": False, "required": False} | activity for activity in found.values()] + deleted)
    batch.add("enrolments", people.enrolments(db, courses, members, now))
    if changed := [course for course in courses if course not in unchanged]:
        grades = gradebook.grades(changed)
        batch.add("marks", gradebook.marks(changed, grades))
        batch.add("outcomes", gradebook.outcomes(grades, options.pass_share))
        batch.add("submissions", work.submissions(db, changed, found, members))
        batch.add("submissions", work.deadlines(db, changed, found, members))
        batch.add("completions", work.completions(db, changed))
        batch.add("posts", talk.posts(db, changed, found))
        for table, rows in zip(("members", "messages"), talk.group_conversations(db, changed), strict=True):
            batch.add(table, rows)
    hidden = gradebook.hidden_objects(now)
    return [
        {"quiz": instance, "course": quiz["course"], "object": quiz["object"], "hidden": quiz["object"] in hidden}
        for (module, instance), quiz in found.items()
        if module == "quiz"
    ]
