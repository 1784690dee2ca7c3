"""The canonical tables that every source is turned into.

Ids are the source's own, as text. Times are Unix seconds (UTC): whole numbers in `events`, and floats elsewhere so
that an unknown time can be NaN. Any column that is not part of a table's key may be left out, and is then unknown.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import pandas as pd
import pyarrow as pa

DAY = 86_400
SITE = ""
"""The `course` of events outside every course, such as a login. They only end stays."""
DIMENSIONS = ("processing", "perception", "input", "understanding", "social")


class Action(StrEnum):
    """What a learner chose to do. `object` is the activity; `item` and `parent` are as noted."""

    COURSE_VIEW = "course_view"
    SECTION_VIEW = "section_view"  # or a MOOC's table of contents
    VIEW = "view"  # opened an object
    PAGE_VIEW = "page_view"  # moved within an object: a chapter, lesson page or wiki page
    DOWNLOAD = "download"
    NEXT = "next"
    PREVIOUS = "previous"
    VIDEO_PLAY = "video_play"  # `seconds` is the time played
    THREAD_READ = "thread_read"  # item: thread
    THREAD_START = "thread_start"  # item: thread
    REPLY = "reply"  # item: post, parent: thread
    POST_EDIT = "post_edit"  # item: post
    POST_DELETE = "post_delete"  # item: post
    THREAD_DELETE = "thread_delete"  # item: thread
    WIKI_EDIT = "wiki_edit"  # item: page
    QUIZ_START = "quiz_start"  # item: attempt
    QUIZ_ANSWER = "quiz_answer"  # item: attempt
    QUIZ_SUBMIT = "quiz_submit"  # item: attempt
    QUIZ_REVIEW = "quiz_review"  # item: attempt; a deliberate reopening
    DRAFT = "draft"
    SUBMIT = "submit"
    CONTRIBUTE = "contribute"  # a glossary entry, choice, comment...
    MESSAGE = "message"
    LOGIN = "login"
    LOGOUT = "logout"
    OTHER = "other"


class Shows(StrEnum):
    """What a course's source is able to show. A feature that needs anything else is empty, not zero."""

    STAYS = "stays"  # times to the minute or better
    OVERVIEW = "overview"  # views of the course page
    CONTENTS = "contents"  # views of one section, or of a table of contents
    BUTTONS = "buttons"  # next and previous are logged
    PLAYBACK = "playback"  # playing a video is logged
    POSTING = "posting"  # thread starts and replies
    THREAD_READS = "thread_reads"
    THREAD_IDS = "thread_ids"  # events say which thread was started or read
    WIKI_EDITS = "wiki_edits"
    HAND_INS = "hand_ins"
    QUIZ_ATTEMPTS = "quiz_attempts"
    QUIZ_REVIEWS = "quiz_reviews"
    POSTS = "posts"  # the `posts` table is filled, and so knows who was replied to; else posts come from events
    RESPONSES = "responses"  # the `responses` table is filled
    MESSAGES = "messages"  # the `messages` table is filled
    MARKS = "marks"  # the `marks` table is filled


class Status(StrEnum):
    ACTIVE = "active"  # between the enrolment's start and end
    SUSPENDED = "suspended"
    SHUT_OUT = "shut_out"  # their enrolment method was switched off, at `end` or later
    LEFT = "left"  # unenrolled; `end` says when


class Basis(StrEnum):
    """Where a final grade comes from."""

    STATED = "stated"  # a sheet gives the result
    TYPED = "typed"  # a teacher typed the total into the gradebook
    FORMULA = "formula"  # the gradebook worked it out in a way that only it can
    MARKS = "marks"  # the gradebook added up whichever marks it had


@dataclass(frozen=True)
class Table:
    key: tuple[str, ...]
    """A row replaces a stored one with the same key."""
    schema: pa.Schema


def _table(key: str, /, **columns: pa.DataType) -> Table:
    return Table(tuple(key.split()), pa.schema(columns))


_TEXT, _WORDS, _TIME, _NUMBER, _FLAG = pa.string(), pa.list_(pa.string()), pa.float64(), pa.float64(), pa.bool_()
_IN_GRADEBOOK = {
    "category": _TEXT,  # the one that holds it; unknown for the whole course's
    "points": _NUMBER,  # the size of its scale
    "coefficient": _NUMBER,  # its weight in that category; unknown where that goes by points
    "extra_credit": _FLAG,
}
_VOIDABLE = {"statement": _TEXT}  # that of `voided`, if the row comes from an xAPI statement

TABLES: dict[str, Table] = {
    "courses": _table(
        "course",
        course=_TEXT,
        name=_TEXT,
        source=_TEXT,  # the reader's name
        site=_TEXT,  # where the id comes from, if the log says
        start=_TIME,
        end=_TIME,
        ongoing=_FLAG,  # the source says that the term is not over, whatever its dates
        reset=_TIME,  # when a reset or restore last began a new term: earlier events belong to an earlier one
        log_from=_TIME,  # when the site's log begins, if that is after the course was made
        log_until=_TIME,  # when a file that holds the log of several courses ends
        chosen_start=_TIME,  # the teacher's word, where `start` and `end` are only claims
        chosen_end=_TIME,
        chosen_at=_TIME,  # when a teacher last chose dates, even if those were an earlier term's
        chosen_pass=_NUMBER,  # the teacher's pass mark, as a share of the total
        pass_mark=_NUMBER,  # the gradebook's, on the scale of its total
        pass_share=_NUMBER,  # the share that is assumed to pass where there is neither
        timezone=_TEXT,  # where the course's days begin and end; UTC when unknown
        shows=_WORDS,  # of Shows
        off=_WORDS,  # what the site or the teacher has switched off: risk, styles or suggestions
    ),
    "enrolments": _table(
        "course learner",
        course=_TEXT,
        learner=_TEXT,
        name=_TEXT,
        role=_TEXT,  # "student" or "staff"; unknown counts as a student
        status=_TEXT,  # a Status
        start=_TIME,
        end=_TIME,
        added=_TIME,  # when the enrolment was really made, if its `start` was set back
        completed=_TIME,  # when they completed the course
        groups=_WORDS,
        withheld=_FLAG,  # they have objected, or not consented, so nothing is worked out or learnt from them
        site=_TEXT,  # where the learner's account is, if the log says
    ),
    "objects": _table(
        "course object",
        course=_TEXT,
        object=_TEXT,
        title=_TEXT,
        module=_TEXT,  # Moodle's name for the activity type, or the nearest: page, resource, url, quiz, assign...
        section=_NUMBER,  # the topic's place in the course
        section_title=_TEXT,
        position=_NUMBER,  # place in course order
        available=_FLAG,  # false when hidden or deleted; unknown counts as true
        deleted=_FLAG,
        restricted=_FLAG,  # meant for some students only: those who opened it, unless `access` says more
        listed=_FLAG,  # meant only for those who have a row in `access`
        created=_TIME,
        mime=_TEXT,
        media=_WORDS,  # what it embeds or links to: video, audio, image
        tags=_WORDS,  # lower case
        default_kinds=_WORDS,  # given only where `module` does not settle them
        chosen_kinds=_WORDS,  # the teacher's choice; an empty list means "no kind"
        chosen_poles=_WORDS,  # the style poles that the teacher says it suits
        graded=_FLAG,
        required=_FLAG,
        optional=_FLAG,  # the teacher's word on whether this work is expected
        takes_hand_ins=_FLAG,  # false for work that is done offline or in another tool
        opens=_TIME,
        due=_TIME,
        closes=_TIME,  # nothing is accepted after this
        weight=_NUMBER,  # in the course's grade; only the ratios within a course matter
        pass_score=_NUMBER,  # 0 to 1
        **_IN_GRADEBOOK,
    ),
    "categories": _table(
        "course category_id",
        course=_TEXT,
        category_id=_TEXT,
        method=_TEXT,  # how it combines its marks: sum, mean, median, min or max
        drop_lowest=_NUMBER,
        keep_highest=_NUMBER,
        lowest=_NUMBER,  # the bottom of its scale
        **_IN_GRADEBOOK,
    ),
    "access": _table(
        "course object learner",
        course=_TEXT,
        object=_TEXT,
        learner=_TEXT,
        theirs=_FLAG,  # false where their grade fell short of a condition; unknown where one could not be read
        locked=_FLAG,  # by something that they have yet to complete
        # Their own dates, where they differ from the object's. One that is lifted, or not in sight, is infinite.
        opens=_TIME,
        due=_TIME,
        closes=_TIME,
    ),
    "lom": _table(
        "course record",
        course=_TEXT,  # SITE for a record tied to no course
        record=_TEXT,
        object=_TEXT,  # unknown for a record tied to no activity
        title=_TEXT,
        # The five elements, in IEEE LOM's own lower-case vocabulary.
        formats=_WORDS,
        interactivity_type=_TEXT,
        interactivity_level=_TEXT,
        resource_types=_WORDS,
        relation_kinds=_WORDS,
    ),
    "events": _table(
        "id",
        id=pa.int64(),  # the log row's id, or derived from content, so that reading twice changes nothing
        course=_TEXT,
        learner=_TEXT,
        time=pa.int64(),
        order=pa.int64(),  # breaks ties in time; `id` when unknown
        action=_TEXT,  # an Action
        object=_TEXT,
        item=_TEXT,
        parent=_TEXT,
        clicks=pa.int32(),  # how many the row stands for; 1 when unknown
        seconds=pa.float32(),  # a duration that the source measured itself
    ),
    "posts": _table(
        "course post",
        course=_TEXT,
        post=_TEXT,
        object=_TEXT,
        thread=_TEXT,
        learner=_TEXT,
        time=_TIME,
        opens_thread=_FLAG,
        replied_to=_TEXT,  # the author of the post that it answers
        **_VOIDABLE,
    ),
    "submissions": _table(
        "course object learner",
        course=_TEXT,
        object=_TEXT,
        learner=_TEXT,
        status=_TEXT,  # of the latest attempt: "submitted", "draft" or "none"
        time=_TIME,
        earlier=_TIME,  # when an earlier attempt was handed in
        withdrawn=_TIME,  # when it was last removed, reverted to a draft or reopened
    ),
    "responses": _table(
        "course attempt question",
        course=_TEXT,
        attempt=_TEXT,
        question=_TEXT,
        object=_TEXT,
        learner=_TEXT,
        time=_TIME,  # when it was marked
        seconds=_NUMBER,
        score=_NUMBER,  # 0 to 1
        tags=_WORDS,
        has_image=_FLAG,
        **_VOIDABLE,
    ),
    "messages": _table(
        "course message recipient",
        course=_TEXT,
        message=_TEXT,
        recipient=_TEXT,  # empty when sent to a group: everyone in `members` gets it
        conversation=_TEXT,
        learner=_TEXT,
        time=_TIME,
    ),
    "members": _table("course conversation learner", course=_TEXT, conversation=_TEXT, learner=_TEXT, time=_TIME),
    "completions": _table("course object learner", course=_TEXT, object=_TEXT, learner=_TEXT, time=_TIME, **_VOIDABLE),
    "marks": _table(
        "course object learner time",
        course=_TEXT,
        object=_TEXT,
        learner=_TEXT,
        time=_TIME,  # when it was given; hidden marks are left out
        score=_NUMBER,  # 0 to 1; unknown where a mark was taken back
        **_VOIDABLE,
    ),
    "grades": _table(
        "course object learner",
        course=_TEXT,
        object=_TEXT,
        learner=_TEXT,
        time=_TIME,
        score=_NUMBER,  # what the gradebook holds now, hidden or not; 0 to 1, or more with extra credit
        excused=_FLAG,
    ),
    "outcomes": _table(
        "course learner",
        course=_TEXT,
        learner=_TEXT,
        grade=_NUMBER,  # on the course's own scale
        grade_max=_NUMBER,
        passed=_NUMBER,  # 1, 0 or unknown; it counts only once the term has finished
        basis=_TEXT,  # a Basis; in a course with no `categories`, it is always stated
        **_VOIDABLE,
    ),
    "contacts": _table(
        "course learner time kind",
        course=_TEXT,
        learner=_TEXT,
        time=_TIME,
        kind=_TEXT,  # a teacher's `contact`, a `reminder`, or one that a trial `held` back
        trial_end=_TIME,  # for a reminder that is part of a trial
    ),
    "voided": _table("id", id=pa.int64()),  # the id that a voided xAPI statement has, or would have, as an event
    "answers": _table(
        "learner source",
        learner=_TEXT,
        source=_TEXT,  # "questionnaire" or "correction"
        time=_TIME,
        sheet=_TEXT,  # one of a, b or - per item
        **dict.fromkeys(DIMENSIONS, _NUMBER),
    ),
}

REPETITIVE = sorted({field.name for table in TABLES.values() for field in table.schema if field.type == _TEXT})
"""The columns that Parquet should keep as dictionaries. Trying that on ids and times only wastes time."""


CODED = ["course", "learner", "action", "object"]
"""The text columns of `events` that have few values, and so travel as dictionaries."""
_CODED_TEXT = pa.dictionary(pa.int32(), _TEXT)
_CODED_EVENTS = pa.schema(
    field.with_type(_CODED_TEXT) if field.name in CODED else field for field in TABLES["events"].schema
)


def conform(table: str, rows: Any) -> pa.Table:
    """Give a frame, Arrow table, dict of columns or list of dicts exactly the columns and types of `table`."""
    return _conform(table, TABLES[table].schema, rows)


def coded_events(rows: Any) -> pa.Table:
    return _conform("events", _CODED_EVENTS, rows)


def _conform(table: str, schema: pa.Schema, rows: Any) -> pa.Table:
    if not isinstance(rows, pa.Table):
        rows = pa.Table.from_pandas(pd.DataFrame(rows), preserve_index=False)
    if strays := set(rows.column_names) - set(schema.names):
        raise ValueError(f"{table} has no column {', '.join(sorted(strays))}")
    return with_schema(rows, schema)


def with_schema(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns that the rows lack are unknown, as in a file from before they were added."""
    if rows.schema == schema:
        return rows
    known = {
        name: column
        for name, column in zip(rows.column_names, rows.columns, strict=True)
        if column.null_count < len(rows)
    }
    return pa.table(
        [
            _cast(known[field.name], field.type) if field.name in known else pa.nulls(len(rows), field.type)
            for field in schema
        ],
        schema=schema,
    )


def _cast(column: pa.ChunkedArray, to: pa.DataType) -> pa.ChunkedArray:
    return (column.dictionary_encode() if to == _CODED_TEXT else column).cast(to)
