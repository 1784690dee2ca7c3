"""What one course's rows tell of the course itself, its activities, and when work was marked."""

from operator import itemgetter
from typing import Any

import pandas as pd

from studylens.ingest.files.directory import Directory, objects_of, rows_so_far
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.sources.moodle.database.activities import NEVER_OPENED
from studylens.ingest.sources.moodle.download.frames import counted, distinct, times_by, where
from studylens.ingest.sources.moodle.download.rows import COURSE
from studylens.ingest.sources.moodle.events import meaning
from studylens.ingest.tables import Action, Shows, Status

Record = dict[str, Any]
SOURCE = "moodle log"
RESET = r"\core\event\course_reset_started"
_WRITING = {Action.THREAD_START, Action.REPLY, Action.WIKI_EDIT, Action.QUIZ_START, Action.DRAFT, Action.SUBMIT}
_FOLLOWS_WRITING = ("\\statement_accepted", "\\attempt_viewed", "\\attempt_reviewed")
_MARKS_ITSELF = ("\\attempt_submitted", "\\lesson_ended", "\\scoreraw_submitted", "\\statement_received")
_MARKS_ANOTHER = ("\\submission_graded", "\\question_manually_graded")


def course_row(rows: pd.DataFrame) -> Record:
    titles = rows.loc[(rows["place"] == COURSE) & (rows["title"] != ""), "title"]
    resets = rows.loc[rows["event"] == RESET, "last"]
    return {
        "name": titles.iloc[-1] if len(titles) else None,
        "source": SOURCE,
        "reset": max((time for time in resets if _changes_the_class(rows, time)), default=None),
        "shows": [str(what) for what in _shows(rows)],
    }


def _changes_the_class(rows: pd.DataFrame, reset: int) -> bool:
    """A download does not show what a reset deleted, but only who was unenrolled and who came afterwards."""
    person = rows["actor"].astype("str").where(rows["actor"] != "", rows["name"].astype("str"))
    before, after = set(person[rows["first"] <= reset]), set(person[rows["last"] > reset])
    unenrolled = (rows["event"] == r"\core\event\user_enrolment_deleted") & (rows["last"] - reset).between(0, 3600)
    return 2 * unenrolled.sum() >= len(before) - 1 or len(after - before) >= len(after & before)


def _shows(rows: pd.DataFrame) -> list[Shows]:
    events = distinct(rows, "event")
    shows = [Shows.STAYS, Shows.OVERVIEW, Shows.CONTENTS, Shows.THREAD_READS]
    # Moodle can filter a download to views. Then nobody seems to post or hand in, though their traces remain.
    only_views = _WRITING.isdisjoint(meaning(event).action for event in events)
    if only_views and rows["count"][where(rows, "event", lambda event: event.endswith(_FOLLOWS_WRITING))].sum() >= 20:
        return shows
    shows += [Shows.POSTING, Shows.WIKI_EDITS, Shows.HAND_INS, Shows.QUIZ_ATTEMPTS, Shows.QUIZ_REVIEWS]
    return [*shows, Shows.THREAD_IDS] if (rows["activity"] != "").any() else shows


def objects(rows: pd.DataFrame) -> list[Record]:
    rows = rows[rows["object"] != ""]
    modules = {object_: module for object_, module, _ in counted(rows, "object module") if module}
    last_called = times_by(rows, "object title", "last")
    titles = {object_: title for (object_, title), _ in sorted(last_called.items(), key=itemgetter(1)) if title}
    deleted = set(rows.loc[rows["event"] == r"\core\event\course_module_deleted", "object"])
    return [
        {
            "object": object_,
            "title": titles.get(object_),
            "module": modules.get(object_),
            "created": first_seen,
            # Moodle has no title for an activity that is gone.
            "available": False if object_ in deleted or (titles and object_ not in titles) else None,
        }
        for object_, first_seen in times_by(rows, "object", "first").items()
        if modules.get(object_) not in NEVER_OPENED
    ]


def marking_times(rows: pd.DataFrame) -> dict[tuple[str, str], int]:
    """By object and learner: the last time at which the mark can have changed."""
    found: dict[tuple[str, str], int] = {}
    for endings, person in ((_MARKS_ITSELF, "learner"), (_MARKS_ANOTHER, "subject")):
        marked = rows[rows["event"].isin([event for event in distinct(rows, "event") if event.endswith(endings)])]
        for key, time in times_by(marked, f"object {person}", "last").items():
            found[key] = max(time, found.get(key, 0))
    return found


def beyond_backup(
    found: dict[str, list[Record]], rows: pd.DataFrame, course: str, ingestion: Ingestion
) -> dict[str, list[Record]]:
    """Of what a log suggests, only that which the course's backup does not know."""
    backup = ingestion.state(Directory).backups[course]
    known = set(objects_of(course, ingestion.batch).index)
    later = rows[rows["last"] > backup.made]
    newer = set(later["object"])
    gone = [row if row["object"] in newer else row | {"available": False} for row in found["objects"]]
    found["objects"] = [row for row in gone if row["object"] not in known]
    if not backup.has_users:
        return found
    enrolled, newcomers = set(rows_so_far("enrolments", course, ingestion.batch)["learner"]), set(later["learner"])
    found["enrolments"] = [
        row
        for row in found["enrolments"]
        if row["learner"] not in enrolled and (row.get("status") == Status.LEFT or row["learner"] in newcomers)
    ]
    shows = list(rows_so_far("courses", course, ingestion.batch)["shows"].iloc[0])
    if any(meaning(event).action in (Action.THREAD_START, Action.REPLY) for event in distinct(later, "event")):
        shows.remove(Shows.POSTS)  # the backup's posts are out of date, and the log has them all
    return found | {"courses": [{"reset": course_row(later)["reset"], "shows": shows}]}
