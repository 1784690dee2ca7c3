"""Who is a student, in a log that has no roles."""

import re
from collections import Counter, defaultdict
from typing import Any

import pandas as pd

from studylens.ingest.files.directory import People
from studylens.ingest.sources.moodle.download.condensed import NO_ID
from studylens.ingest.sources.moodle.download.frames import counted, times_by, where
from studylens.ingest.sources.moodle.download.identity import UNKNOWN
from studylens.ingest.sources.moodle.events import meaning
from studylens.ingest.tables import SITE, Action, Status

NOBODY = ("", UNKNOWN)
# Students cause many "teaching" events, such as a grade item's update or their own enrolment. These they cannot.
_TEACHING = re.compile(
    r"\\core\\event\\(course_(module_)?(created|updated|deleted)|user_loggedinas"
    r"|course_(restored|backup_created|reset_started|section_updated))"
    r"|\\(report_(log|loglive|participation)|mod_quiz)\\event\\report_viewed"
    r"|\\report_outline\\event\\activity_report_viewed|\\gradereport_grader\\.*"
    r"|\\mod_assign\\event\\(grading_.*|submission_graded|extension_granted|all_submissions_downloaded)"
    r"|\\mod_quiz\\event\\(attempt_preview_started|edit_page_viewed|question_manually_graded)"
)
_PRIVATE_VIEWS = re.compile(
    r"\\mod_quiz\\event\\attempt_reviewed|\\mod_assign\\event\\feedback_viewed"
    r"|\\gradereport_(user|overview)\\event\\grade_report_viewed|\\core\\event\\course_user_report_viewed"
)
"""Students see only their own."""
_LOOKING = {Action.COURSE_VIEW, Action.SECTION_VIEW, Action.VIEW, Action.PAGE_VIEW, Action.DOWNLOAD, Action.THREAD_READ}
_ENROLLED, _UNENROLLED, _CHANGED = (rf"\core\event\user_enrolment_{what}" for what in ("created", "deleted", "updated"))
_ASSIGNED, _UNASSIGNED = r"\core\event\role_assigned", r"\core\event\role_unassigned"
CHANGES = (_ENROLLED, _UNENROLLED, _CHANGED, _ASSIGNED, _UNASSIGNED)
_ADMINISTERING = (r"\core\event\user_created", r"\core\event\capability_assigned")
_STAFF_ROLES, _STUDENT_ROLE = {"1", "2", "3", "4"}, "5"  # as Moodle installs them


def administrators(rows: pd.DataFrame) -> set[str]:
    rows = rows[(rows["course"] == SITE) & rows["event"].isin(_ADMINISTERING)]
    return {learner for learner, subject, _ in counted(rows, "learner subject") if learner != subject}


def enrolments(rows: pd.DataFrame, admins: set[str], people: People) -> list[dict[str, Any]]:
    """Those of one course, from its rows in time order. Everyone whom the rows name goes into `people`."""
    own = rows[~rows["impersonated"]]
    names = {person: name for person, name, _ in counted(own, "subject related_name") if name}
    names |= {person: name for person, name, _ in counted(own, "learner name") if name}
    studying = own[where(own, "event", lambda event: meaning(event).action not in (None, Action.OTHER))]
    came = times_by(studying, "learner", "first")
    joined, left, roles = _history(rows, people)
    staff = _teachers(own) | _by_role(roles) | (admins & came.keys()) | _onlookers(rows, studying, roles)
    expected = {person for person, held in roles.items() if _STUDENT_ROLE in held and person not in left}
    found = []
    for person in sorted((names.keys() | came.keys() | expected | staff) - set(NOBODY)):
        people.add(person, names.get(person))
        if person in staff:
            found.append({"learner": person, "role": "staff"})
        elif person in came or person in expected:
            start = min(joined[person], came.get(person, joined[person])) if person in joined else None
            found.append({"learner": person, "name": names.get(person), "start": start})
            if person in left:
                found[-1] |= {"status": Status.LEFT.value, "end": left[person]}
    return found


def _teachers(rows: pd.DataFrame) -> set[str]:
    def teaches(learner: str, subject: str, event: str) -> bool:
        enrols_another = event in (_ENROLLED, _UNENROLLED) and subject not in ("", UNKNOWN, learner)
        return enrols_another or bool(_TEACHING.fullmatch(event))

    telling = where(rows, "event", lambda e: e in CHANGES or _TEACHING.fullmatch(e) or _PRIVATE_VIEWS.fullmatch(e))
    deeds = [row[:3] for row in counted(rows[telling], "learner subject event")]
    looked_at = {(who, whom) for who, whom, event in deeds if _PRIVATE_VIEWS.fullmatch(event)}
    # One other person may be themselves, under a name that the log does not tie to their id.
    others = Counter(who for who, whom in looked_at if whom not in (*NOBODY, who))
    return {deed[0] for deed in deeds if teaches(*deed)} | {who for who, count in others.items() if count > 1}


def _onlookers(rows: pd.DataFrame, studying: pd.DataFrame, roles: dict[str, set[str]]) -> set[str]:
    """A log that goes back to the course's creation shows every student's role. Tutors can have theirs from above."""
    if not (rows["event"] == r"\core\event\course_created").any():
        return set()
    deeds = counted(studying, "learner event")
    without_role = {who for who, _, _ in deeds} - roles.keys()
    students = sum(_STUDENT_ROLE in held for held in roles.values())
    if 3 * len(without_role) > students:  # the rows of enrolments were filtered out
        return set()
    return without_role - {who for who, event, _ in deeds if meaning(event).action not in _LOOKING}


def _history(rows: pd.DataFrame, people: People) -> tuple[dict[str, int], dict[str, int], dict[str, set[str]]]:
    """When each person first joined, when those who are gone left, and the roles that they last held."""
    joined: dict[str, int] = {}
    left: dict[str, int] = {}
    roles: dict[str, set[str]] = defaultdict(set)
    former: dict[str, set[str]] = defaultdict(set)
    last_seen = times_by(rows, "learner", "last")
    changes = rows[rows["event"].isin(CHANGES) & (rows["object"] == "")]
    columns = (changes[name].tolist() for name in ("subject", "event", "item", "last"))
    for person, event, item, time in zip(*columns, strict=True):
        role = "" if item == NO_ID else str(item)
        if event == _ENROLLED:
            joined.setdefault(person, time)
            left.pop(person, None)
        elif event == _UNENROLLED and last_seen.get(person, 0) <= time + 60:  # else they had a second way in
            left[person] = time
        elif event == _CHANGED:
            people.enrolment_changed[person] = time
        elif event == _ASSIGNED:
            roles[person].add(role)
        elif event == _UNASSIGNED:
            former[person].add(role)
            roles[person].discard(role)
    return joined, left, {person: held or former[person] for person, held in roles.items()}


def _by_role(roles: dict[str, set[str]]) -> set[str]:
    holders = Counter(role for held in roles.values() for role in held)
    # A site may have numbered its roles otherwise; what many in a class hold is no staff role.
    rare = {role for role, count in holders.items() if count <= max(10, len(roles) / 2)} - {_STUDENT_ROLE}
    is_usual = holders[_STUDENT_ROLE] > len(roles) / 2
    return {
        person for person, held in roles.items() if held & rare & _STAFF_ROLES or (is_usual and held <= rare and held)
    }
