"""Every column of Moodle's own tables that we read. Queries can name no other, so the grants come from here too."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, MetaData, String, Table, Text

LOG = "logstore_standard_log"
MODULES_WITH_NAMES = (
    *("assign", "bigbluebuttonbn", "book", "chat", "choice", "data", "feedback", "folder", "forum", "glossary"),
    *("h5pactivity", "imscp", "label", "lesson", "lti", "page", "quiz", "resource", "scorm", "subsection", "survey"),
    *("url", "wiki", "workshop"),
)
"""Core activity types. A site may lack some of them; other types are named after their module."""
NEVER_GRANTED = ("config", "config_plugins")
"""They hold secrets too. `config.py` reads them only with an account that has the right anyway."""
OPEN_BETWEEN = {
    **dict.fromkeys(["choice", "feedback", "scorm"], ("timeopen", "timeclose")),
    "data": ("timeavailablefrom", "timeavailableto"),
    "lesson": ("available", "deadline"),
}
"""The columns that say when activities of these types open and close."""
PROFILE_FIELDS = ("firstname", "lastname", "city", "country", "department", "idnumber", "institution")
"""Conditions on these can be read. E-mail addresses, telephone numbers and postal addresses are never read."""

# A bare name is a whole number; :s is short text, :t long text and :f a decimal. Every table also has `id`.
_COLUMNS = {
    **dict.fromkeys(MODULES_WITH_NAMES, "course name:s"),
    **{module: f"course name:s {opens} {closes}" for module, (opens, closes) in OPEN_BETWEEN.items()},
    "assign": "course name:s allowsubmissionsfromdate duedate cutoffdate nosubmissions attemptreopenmethod:s"
    " teamsubmission teamsubmissiongroupingid",
    "assign_overrides": "assignid groupid userid sortorder allowsubmissionsfromdate duedate cutoffdate",
    "assign_submission": "assignment userid groupid status:s attemptnumber latest timemodified",
    "assign_user_flags": "assignment userid extensionduedate locked",
    "config": "name:s value:t",
    "config_plugins": "plugin:s name:s value:t",
    "context": "contextlevel instanceid",
    "course": "category fullname:s format:s startdate enddate relativedatesmode timecreated",
    "course_categories": "path:s",
    "course_completions": "course userid timecompleted",
    "course_modules": "course module instance section added visible deletioninprogress completion groupingid"
    " completionexpected availability:t",
    "course_modules_completion": "coursemoduleid userid completionstate timemodified",
    "course_sections": "course section name:s sequence:t visible availability:t component:s itemid",
    "data_records": "dataid userid timecreated",
    "enrol": "courseid status timemodified",
    "feedback": "course name:s timeopen timeclose anonymous",
    "files": "contenthash:s contextid component:s filearea:s itemid filepath:s filename:s mimetype:s sortorder",
    "forum": "course name:s duedate cutoffdate",
    "forum_discussions": "course forum",
    "forum_posts": "discussion parent userid created deleted",
    "glossary_entries": "glossaryid userid timecreated",
    "grade_categories": "courseid parent aggregation droplow keephigh",
    "grade_grades": "itemid userid finalgrade:f rawgrademax:f rawgrademin:f hidden excluded overridden timemodified",
    "grade_grades_history": "action itemid userid finalgrade:f timemodified",
    "grade_items": "courseid categoryid itemname:s itemtype:s itemmodule:s iteminstance itemnumber gradetype grademax:f"
    " grademin:f gradepass:f aggregationcoef:f aggregationcoef2:f weightoverride calculation:t hidden timecreated",
    "groupings_groups": "groupingid groupid",
    "groups": "courseid name:s participation",
    "groups_members": "groupid userid",
    "lesson_overrides": "lessonid groupid userid available deadline",
    LOG: "eventname:s objectid contextlevel contextinstanceid userid courseid relateduserid anonymous timecreated"
    " origin:s realuserid crud:s edulevel",
    "message_conversation_members": "conversationid userid timecreated",
    "message_conversations": "type component:s itemtype:s itemid",
    "messages": "useridfrom conversationid timecreated",
    "modules": "name:s",
    "page": "course name:s content:t",
    "question": "questiontext:t",
    "question_attempt_steps": "questionattemptid sequencenumber state:s fraction:f timecreated",
    "question_attempts": "questionusageid slot questionid",
    "quiz": "course name:s grade:f timeopen timeclose",
    "quiz_attempts": "quiz userid uniqueid layout:t preview state:s sumgrades:f timefinish timemodified",
    "quiz_overrides": "quiz groupid userid timeopen timeclose",
    "role": "archetype:s",
    "role_assignments": "roleid contextid userid",
    "tag": "name:s",
    "tag_instance": "tagid itemtype:s itemid",
    "url": "course name:s externalurl:t",
    "user": f"{' '.join(f'{field}:s' for field in PROFILE_FIELDS)} deleted suspended timemodified",
    "user_enrolments": "enrolid userid status timestart timeend timecreated timemodified",
    "user_info_data": "userid fieldid data:t",
    "user_info_field": "shortname:s defaultdata:t",
    "workshop": "course name:s submissionstart submissionend latesubmissions phase assessmentstart assessmentend",
    "workshop_assessments": "submissionid reviewerid grade:f timecreated timemodified",
    "workshop_submissions": "workshopid authorid example timecreated",
}
_TYPES: dict[str, Any] = {"": BigInteger(), "s": String(255), "t": Text(), "f": Double()}


def moodle_tables(prefix: str = "mdl_") -> dict[str, Table]:
    """The tables by their name without the prefix."""
    metadata = MetaData()
    return {
        name: Table(
            prefix + name,
            metadata,
            Column("id", BigInteger, primary_key=True, autoincrement=False),
            *(Column(column, _TYPES[kind]) for column, _, kind in (spec.partition(":") for spec in columns.split())),
        )
        for name, columns in _COLUMNS.items()
    }
