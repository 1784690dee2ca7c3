"""What each of Moodle's event names says about a learner."""

from dataclasses import dataclass
from functools import cache

from studylens.ingest.batch import NOT_STUDY, PART_OF_A_CLICK
from studylens.ingest.tables import Action


@dataclass(frozen=True)
class Meaning:
    action: Action | None = None
    left_out: str | None = None
    """Why the row never becomes an event. With an action as well, it still tells its neighbours apart."""
    role: str = ""
    """A part in the rules that recognise redirects."""


_COMPANIONS = {
    "assessable_uploaded",
    "attempt_autosaved",
    "attempt_graded",
    "course_module_completion_updated",
    "discussion_subscription_created",
    "notification_sent",
    "page_locks_deleted",
    "scoreraw_submitted",
    "statement_accepted",
    "submission_status_viewed",
    "feedback_viewed",
    "user_graded",
    "webservice_function_called",
}
_FORM = Meaning(Action.PAGE_VIEW, PART_OF_A_CLICK, role="form")
_BY_COMPONENT_AND_NAME = {
    ("core", "course_viewed"): Meaning(Action.COURSE_VIEW),
    ("core", "section_viewed"): Meaning(Action.SECTION_VIEW),
    ("core", "dashboard_viewed"): Meaning(Action.OTHER, role="landing"),
    ("core", "mycourses_viewed"): Meaning(Action.OTHER, role="landing"),
    ("core", "user_loggedin"): Meaning(Action.LOGIN),
    ("core", "user_loggedout"): Meaning(Action.LOGOUT),
    ("core", "message_sent"): Meaning(Action.MESSAGE),
    ("core", "group_message_sent"): Meaning(Action.MESSAGE),
    ("mod_chat", "message_sent"): Meaning(Action.MESSAGE),
    # These modules log an opening for every request, even one that only sends a form.
    ("mod_assign", "course_module_viewed"): Meaning(Action.VIEW, role="request"),
    ("mod_feedback", "course_module_viewed"): Meaning(Action.VIEW, role="request"),
    ("mod_lesson", "course_module_viewed"): Meaning(Action.VIEW, role="lesson"),
    ("mod_lesson", "lesson_started"): Meaning(Action.OTHER, PART_OF_A_CLICK),
    ("mod_lesson", "lesson_resumed"): Meaning(Action.OTHER, PART_OF_A_CLICK),
    ("mod_lesson", "lesson_restarted"): Meaning(Action.OTHER, PART_OF_A_CLICK),
    ("mod_lesson", "lesson_ended"): Meaning(Action.CONTRIBUTE),
    ("mod_lesson", "question_answered"): Meaning(Action.CONTRIBUTE),
    ("mod_assign", "submission_form_viewed"): _FORM,
    ("mod_assign", "submission_confirmation_form_viewed"): _FORM,
    ("mod_assign", "remove_submission_form_viewed"): _FORM,
    ("mod_assign", "assessable_submitted"): Meaning(Action.SUBMIT),
    ("mod_workshop", "submission_created"): Meaning(Action.SUBMIT),
    ("mod_workshop", "submission_updated"): Meaning(Action.SUBMIT),
    ("mod_workshop", "submission_assessed"): Meaning(Action.CONTRIBUTE),
    ("mod_folder", "all_files_downloaded"): Meaning(Action.DOWNLOAD),
    ("mod_forum", "discussion_viewed"): Meaning(Action.THREAD_READ),
    ("mod_forum", "discussion_created"): Meaning(Action.THREAD_START),
    ("mod_forum", "discussion_deleted"): Meaning(Action.THREAD_DELETE),
    ("mod_forum", "post_created"): Meaning(Action.REPLY),
    ("mod_forum", "post_updated"): Meaning(Action.POST_EDIT),
    ("mod_forum", "post_deleted"): Meaning(Action.POST_DELETE),
    ("mod_wiki", "page_updated"): Meaning(Action.WIKI_EDIT),
    ("mod_quiz", "attempt_started"): Meaning(Action.QUIZ_START),
    ("mod_quiz", "attempt_updated"): Meaning(Action.QUIZ_ANSWER),
    ("mod_quiz", "attempt_submitted"): Meaning(Action.QUIZ_SUBMIT),
    ("mod_quiz", "attempt_reviewed"): Meaning(Action.QUIZ_REVIEW),
    ("mod_scorm", "sco_launched"): Meaning(Action.PAGE_VIEW),
    ("mod_h5pactivity", "statement_received"): Meaning(Action.CONTRIBUTE),
}
_PARTICIPATING = "2"
_CONTRIBUTIONS = ("answer_", "comment_", "entry_", "record_", "response_", "status_")


@cache
def meaning(event_name: str) -> Meaning:
    r"""The meaning of a full name such as `\mod_page\event\course_module_viewed`, core or third-party."""
    component, _, name = event_name.strip("\\").partition("\\event\\")
    if known := _BY_COMPONENT_AND_NAME.get((component, name)):
        return known
    if name in _COMPANIONS or "subscription" in name:
        return Meaning(left_out=PART_OF_A_CLICK)
    if component.startswith("assignsubmission_") and name in ("submission_created", "submission_updated"):
        return Meaning(Action.DRAFT)
    in_activity = component.startswith(("mod_", "booktool_", "assignsubmission_"))
    if in_activity and name == "course_module_viewed":
        return Meaning(Action.VIEW)
    if name.endswith(("_viewed", "_searched", "_printed", "_downloaded")):
        return Meaning(Action.PAGE_VIEW if in_activity and "instance_list" not in name else Action.OTHER)
    if in_activity and (name.startswith(_CONTRIBUTIONS) or name.endswith(("_submitted", "_joined"))):
        return Meaning(Action.CONTRIBUTE)
    return Meaning(left_out=NOT_STUDY)


def is_unknown(event_name: str) -> bool:
    """Whether it is an activity's event whose name does not tell if it is study."""
    return event_name.startswith("\\mod_") and meaning(event_name).left_out == NOT_STUDY


def as_participation(event_name: str, crud: str | None, edulevel: int | str | None) -> str:
    """Such an event under a name that `meaning` knows, if Moodle files it as taking part; else as it is."""
    if not is_unknown(event_name) or str(edulevel) != _PARTICIPATING:
        return event_name
    return event_name.rpartition("\\")[0] + ("\\content_viewed" if crud == "r" else "\\work_submitted")
