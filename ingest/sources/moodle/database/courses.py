"""Everything about a few courses but their log."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from studylens.ingest.batch import Batch
from studylens.ingest.sources.moodle.database import other_work, peer_assessment, people, talk, work
from studylens.ingest.sources.moodle.database.access import access
from studylens.ingest.sources.moodle.database.activities import NEVER_OPENED, activities
from studylens.ingest.sources.moodle.database.database import Database
from studylens.ingest.sources.moodle.database.gradebook import Gradebook
from studylens.ingest.sources.moodle.database.log import LogFacts, log_rows
from studylens.ingest.sources.moodle.database.responses import Checksums, Responses, Stored
from studylens.ingest.sql import duck

WORK_TABLES = ("marks", "grades", "outcomes", "submissions", "completions", "responses", "posts", "members", "messages")


def read_courses(
    db: Database,
    courses: Sequence[int],
    logged: LogFacts,
    batch: Batch,
    now: int,
    unchanged: Collection[int] = (),
    stored: Stored | None = None,
) -> Checksums:
    """Add the courses' activities, enrolments and, unless they are `unchanged`, their work to `batch`.

    `logged` is what only the log knows, such as the type of a deleted activity.
    Returns the checksums for the next night's `stored`.
    """
    changed, stored = [course for course in courses if course not in unchanged], stored or Stored()
    groups = (partial(_read_some, db, some, logged, batch, now, unchanged) for some in db.groups_of(courses))
    with TemporaryDirectory(dir=batch.folder) as folder, duck(Path(folder)) as sql:
        responses = Responses(db, sql, Path(folder))
        checksums, *quizzes = db.side_by_side([partial(responses.fetch, changed, stored), *groups])
        responses.add_to(batch, list(chain.from_iterable(quizzes)))
    return {course: checksum for course, checksum in stored.checksums.items() if int(course) in unchanged} | checksums


def _read_some(
    db: Database,
    courses: Sequence[int],
    logged: LogFacts,
    batch: Batch,
    now: int,
    unchanged: Collection[int],
) -> list[dict[str, Any]]:
    """Returns their quizzes."""
    found = activities(db, courses, now)
    members = people.group_members(db, courses)
    gradebook = Gradebook(db, courses, found)
    done_by_completion = other_work.settle(found)
    reviewers = peer_assessment.reviewers(db, courses, found, now)
    present = {activity["object"] for activity in found.values()}
    deleted = [
        {"course": str(course), "object": activity, "module": module, "available": False, "deleted": True}
        for course in courses
        for activity, module in logged.modules.get(str(course), {}).items()
        if activity not in present and module not in NEVER_OPENED
    ]
    batch.add("enrolments", enrolments := people.enrolments(db, courses, members, now))
    students = defaultdict(list)
    for row in enrolments:
        if row["role"] == "student":
            students[int(row["course"])].append(int(row["learner"]))
    if own_terms := list(access(db, courses, found, students, members, reviewers)):
        batch.add("access", pd.concat(own_terms))
    batch.add("objects", [{"graded": False, "required": False} | activity for activity in found.values()] + deleted)
    batch.add("categories", gradebook.categories())
    batch.add("courses", gradebook.pass_marks())
    if changed := [course for course in courses if course not in unchanged]:
        grades = gradebook.fetch_grades(changed)
        batch.add("marks", gradebook.marks(changed, grades))
        batch.add("grades", gradebook.grades(grades))
        batch.add("outcomes", gradebook.outcomes(grades))
        withdrawals = log_rows(db, [row for course in changed for row in logged.withdrawals.get(str(course), ())])
        batch.add("submissions", work.deleted_attempts(withdrawals))
        batch.add("submissions", work.submissions(db, changed, found, students, members, withdrawals))
        batch.add("submissions", work.workshop_submissions(db, changed, found))
        batch.add("submissions", peer_assessment.submissions(reviewers[reviewers["course"].isin(changed)]))
        batch.add("completions", completions := work.completions(db, changed))
        for rows in other_work.submissions(db, changed, found, completions, done_by_completion):
            batch.add("submissions", rows)
        batch.add("posts", talk.posts(db, changed, found))
        for table, rows in zip(("members", "messages"), talk.group_conversations(db, changed), strict=True):
            batch.add(table, rows)
    hidden = gradebook.hidden_objects(now)
    return [
        {"quiz": instance, "course": quiz["course"], "object": quiz["object"], "hidden": quiz["object"] in hidden}
        for (module, instance), quiz in found.items()
        if module == "quiz"
    ]
