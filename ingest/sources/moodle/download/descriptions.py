"""What a log row's Description tells. It is English in every language, and the only place that has ids."""

import html
import re
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_QUOTED = r"'?([\w-]+)'?"
_USER = re.compile(rf"\buser (?:with (?:the )?)?id {_QUOTED}", re.IGNORECASE)
_DONE_BY = re.compile(rf"(?:has had their .*|^The attempt .*) by (?:the )?user with id {_QUOTED}")
_ACTIVITY = re.compile(r"course ?module (?:with )?(?:the )?id '?(\d+)(?![\w-])")
_MODULE = re.compile(r"the '([a-z][a-z0-9_]*)' activity")
_COURSE = re.compile(r"(?<!old )course with (?:the )?id '(\d+)'")
_ITEM = re.compile(r"the (?:post|discussion|attempt|page|chapter|role) with id '(\d+)'|attempt with id '(\d+)'")
_PARENT = re.compile(r"in the discussion with id '(\d+)'")
_NUMBERS = re.compile(r"(?<![\w-])(\d+)(?![\w-])")
_LONGEST = 600
_NO_REAL_ID = 10**20

# A component of "mod" stands for the row's own activity.
_EVENTS = {
    "mod course_module_viewed": r"viewed the '\w+' activity|viewed their submission inbox",
    "mod assessable_submitted": r"submission sent to Turnitin",
    "core section_viewed": r"viewed the section (?:number|with)",
    "core course_viewed": r"viewed the course with",
    "core course_information_viewed": r"viewed the course information",
    "core dashboard_viewed": r"viewed their dashboard",
    "core mycourses_viewed": r"viewed their my courses",
    "core user_loggedinas": r"has logged in as",
    "core user_loggedin": r"has logged in\.",
    "core user_loggedout": r"has logged out",
    "core user_deleted": r"' deleted the user with",
    "core group_message_sent": r"sent a message with id",
    "core message_sent": r"sent a message to",
    "core user_graded": r"updated the grade with",
    "core course_module_completion_updated": r"updated the completion state",
    "core user_enrolment_created": r"' enrolled the user",
    "core user_enrolment_deleted": r"unenrolled the user",
    "core user_enrolment_updated": r"updated the enrolment for",
    "core role_assigned": r"' assigned the role",
    "core role_unassigned": r"unassigned the role",
    "core course_module_created": r"created the '\w+' activity",
    "core course_module_updated": r"updated the '\w+' activity",
    "core course_module_deleted": r"deleted the '\w+' activity",
    "core course_updated": r"updated (?:the course with|section number)",
    "core course_created": r"created the course with",
    "core course_reset_started": r"started the reset of",
    "report_log report_viewed": r"viewed the (?:log|live log|outline activity|course participation) report",
    "gradereport_grader grade_report_viewed": r"viewed the (?:grader|singleview) report",
    "mod_assign assessable_submitted": r"has submitted the submission with",
    "mod_assign submission_status_viewed": r"viewed the submission status page",
    "mod_assign submission_form_viewed": r"viewed their submission for the assignment",
    "mod_assign submission_confirmation_form_viewed": r"viewed the submission confirmation form",
    "mod_assign remove_submission_form_viewed": r"viewed their remove submission form",
    "mod_assign statement_accepted": r"accepted the statement of",
    "mod_assign feedback_viewed": r"viewed the feedback for the user",
    "mod_assign submission_graded": r"has graded the submission",
    "mod_assign grading_table_viewed": r"viewed the grading (?:table|form)",
    "assignsubmission_file submission_created": r"(?:created|updated) (?:a file|an online text) submission",
    "assignsubmission_file assessable_uploaded": r"uploaded a file to the submission|saved an online text submission",
    "mod_book chapter_viewed": r"viewed the chapter with",
    "mod_chat message_sent": r"sent a message in the chat",
    "mod_choice answer_created": r"has added the option with|made the choice with",
    "mod_data record_created": r"created the data record",
    "mod_feedback response_submitted": r"submitted response for",
    "mod_folder all_files_downloaded": r"downloaded a zip archive",
    "mod_forum discussion_viewed": r"has viewed the discussion with",
    "mod_forum discussion_created": r"has created the discussion with",
    "mod_forum discussion_deleted": r"has deleted the discussion with",
    "mod_forum post_created": r"has created the post with",
    "mod_forum post_updated": r"has updated the post with",
    "mod_forum post_deleted": r"has deleted the post with",
    "mod_forum assessable_uploaded": r"has posted content in the forum",
    "mod_glossary entry_created": r"has (?:created|updated) the glossary entry",
    "mod_h5pactivity statement_received": r"a tracking statement",
    "mod_lesson lesson_started": r"started the lesson|their previous incomplete attempt",
    "mod_lesson lesson_ended": r"ended the lesson",
    "mod_lesson question_answered": r"has answered the .* in the lesson",
    "mod_quiz attempt_preview_started": r"previewed by",
    "mod_quiz attempt_started": r"has started the attempt with",
    "mod_quiz attempt_updated": r"has updated responses on page",
    "mod_quiz attempt_submitted": r"has submitted the attempt with",
    "mod_quiz attempt_reviewed": r"has reviewed quiz attempt|reviewed by the user",
    "mod_quiz attempt_viewed": r"has viewed (?:page '\d*' of )?the attempt with",
    "mod_quiz attempt_graded": r"had automatic grading",
    "mod_scorm sco_launched": r"launched the sco",
    "mod_scorm scoreraw_submitted": r"submitted the element '[\w.]*score\.raw'",
    "mod_scorm status_submitted": r"submitted the element",
    "mod_wiki page_updated": r"updated the page with id '\w+' for the wiki",
}


class Described(NamedTuple):
    """Empty where the description does not say."""

    event: str
    actor: str
    related: str
    activity: str
    module: str
    course: str
    item: str
    parent: str


def describe_all(descriptions: pa.Array) -> dict[str, pa.Array]:
    """The fields of Described.

    Millions of descriptions are a few hundred sentences with other ids between their quotation marks. So the ids are
    set aside, and each sentence is read once to learn which of its parts has each field.
    """
    for escaped in ("&#039;", "&#39;"):
        if pc.any(pc.match_substring(descriptions[:100], escaped)).as_py():
            descriptions = pc.replace_substring(descriptions, escaped, "'")
    split = pc.split_pattern(descriptions, "'")
    parts = split.values
    blanked = pa.ListArray.from_arrays(split.offsets, pc.if_else(pc.ascii_is_decimal(parts), "0", parts))
    sentences = pc.binary_join(blanked, "'").dictionary_encode()
    sentence, first_part = sentences.indices.to_numpy(), split.offsets.to_numpy()[:-1]
    readings = zip(*map(_parts_of, sentences.dictionary.to_pylist()), strict=True)
    found = {}
    for name, fields in zip(Described._fields, readings, strict=True):
        part = np.array([field if isinstance(field, int) else -1 for field in fields])[sentence]
        stated = pa.array(["" if isinstance(field, int) else field for field in fields], pa.string())
        found[name] = pc.coalesce(parts.take(pa.array(first_part + part, mask=part < 0)), stated.take(sentence))
    return found


@lru_cache(2**12)
def _parts_of(sentence: str) -> list[str | int]:
    """Each field's text, or the place of the part that holds it."""
    parts = sentence[:_LONGEST].split("'")
    places = {str(_NO_REAL_ID + place): place for place, part in enumerate(parts) if part == "0"}
    text = "'".join(str(_NO_REAL_ID + place) if part == "0" else part for place, part in enumerate(parts))
    return [places.get(field, field) for field in _describe(text)]


def _describe(description: str) -> Described:
    """Some sentences have numbers outside quotation marks too."""
    parts = _NUMBERS.split(html.unescape(description))
    sentence, numbers = "0".join(parts[::2]), parts[1::2]
    return Described._make([numbers[field] if isinstance(field, int) else field for field in _fields(sentence)])


@lru_cache(2**12)
def _fields(sentence: str) -> list[str | int]:
    """Those of Described; for a number, its place among the sentence's numbers."""
    places = count()
    text = _NUMBERS.sub(lambda _: str(next(places)), sentence)
    text = " ".join(text.split())
    users = _USER.findall(text)
    if done_by := _DONE_BY.search(text):
        actor, related = done_by[1], users[0]
    elif users and text.lower().startswith(("the user ", "user ")) and _USER.search(text[:50]):
        actor, related = users[0], users[1] if len(users) > 1 else ""
    else:
        actor, related = "", users[0] if users else ""
    found = (pattern.search(text) for pattern in (_ACTIVITY, _MODULE, _COURSE, _ITEM, _PARENT))
    fields = [_event(text), actor, related, *(match[match.lastindex or 0] if match else "" for match in found)]
    return [int(field) if field.isdecimal() else field for field in fields]


def _event(sentence: str) -> str:
    """The event's component and name; else `? viewed` or `? other`, which leave it to the row's Event name."""
    if not sentence:
        return ""
    # What a user typed, such as a search or a title, comes after these words and must not be taken for the event.
    sentence = re.split(r" containing | and name '| the event '| the value of ", sentence)[0]
    known = (event for event, pattern in _EVENTS.items() if re.search(pattern, sentence))
    return next(known, "? viewed" if re.search(r" (?:viewed|searched|printed|downloaded) ", sentence) else "? other")
