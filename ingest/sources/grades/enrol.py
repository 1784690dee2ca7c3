"""Ties a sheet's rows to a course's learners, and enrols those whom the log never saw."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from studylens.ingest.batch import Tally
from studylens.ingest.files.directory import Directory, People, name_parts, rows_so_far
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.grades.matching import MISSPELT, NAMESAKES, NOBODY, Match, listed, match_rows
from studylens.ingest.sources.grades.sheet import Sheet
from studylens.ingest.sources.moodle.terms import words
from studylens.ingest.tables import Status

_REPEATED = "a repeat of another row"
_STAFF = "about a member of staff"
_ADVICE = {
    NAMESAKES: "could not be matched, as several people have that name or id; add a column User ID, or a backup",
    MISSPELT: "could not be matched, as the name is like one in the log but not the same; correct it",
    _STAFF: "left out, as the log shows them teaching; if they are students, list them under students in course.toml",
}


class _Newcomers(dict[str, list[Match]]):
    """By sheet."""


@dataclass
class Matched:
    sheet: Sheet
    learners: dict[str, list[str]]
    """Each student's row."""
    listed: set[str]
    """Everyone whom a row may be about."""

    def predates(self, time: float) -> bool:
        return self.sheet.downloaded is not None and self.sheet.downloaded < time


def enrol(sheet: Sheet, course: str, ingestion: Ingestion) -> Matched:
    people = ingestion.state(Directory).of(course, ingestion.batch)
    tally = ingestion.batch.tally(sheet.name, "a grade sheet" if sheet.has_marks else "a list of participants")
    matches = match_rows(sheet.keys, sheet.rows, people)
    newcomers = _name_newcomers(matches, people)
    _mark_shared(matches, people, course, ingestion)
    known = rows_so_far("enrolments", course, ingestion.batch)
    staff, enrolled = set(known.loc[known["role"] == "staff", "learner"]), set(known["learner"])
    rows, staff_lines = [], _in_other_roles(sheet)
    for match in matches:
        for code in match.codes:
            if code != match.own_id:
                people.add_alias(match.learners, code)
        if (learner := match.learner) is None:
            continue
        if learner in staff or match.line in staff_lines:
            rows.append({"course": course, "learner": learner, "role": "staff"})
            match.problem = _STAFF if sheet.has_marks else ""
        else:
            rows.append({"course": course, "learner": learner, **_student(sheet, match, people)})
    if ingestion.state(Directory).known_until(course) > (sheet.downloaded or 0):
        rows = [row for row in rows if row["learner"] not in enrolled]
    ingestion.batch.add("enrolments", rows)
    # An earlier run may have known one of these only by name, as a student who never came.
    ingestion.batch.superseded |= {
        (course, m.name) for m in matches if m.learners and m.name and m.name not in people.names
    }
    _report(matches, [match for match in newcomers if match.learner], tally, ingestion)
    people.listed.update(learner for match in matches for learner in match.learners)
    learners = {match.learner: match.cells for match in matches if match.learner}
    return Matched(sheet, learners, {learner for match in matches for learner in match.learners})


def _name_newcomers(matches: list[Match], people: People) -> list[Match]:
    newcomers = [match for match in matches if not match.learners and not match.problem]
    sharing = defaultdict(set)
    for match in newcomers:
        sharing[name_parts(match.label)].add(tuple(match.codes))
    for match in newcomers:
        is_shared = len(sharing[name_parts(match.label)]) > 1 or match.label in people.names
        match.learners = {match.own_id or (match.codes[-1] if is_shared and match.codes else match.label)}
    for match in newcomers:
        people.add(min(match.learners), match.name or None)
    return newcomers


def _mark_shared(matches: list[Match], people: People, course: str, ingestion: Ingestion) -> None:
    """Different rows that lead to one learner are about different people, and nothing says which is whose."""
    rows_of = defaultdict(list)
    for match in matches:
        if match.learner:
            rows_of[match.learner].append(match)
    for learner, (first, *others) in rows_of.items():
        if all(other.cells == first.cells for other in others):
            for other in others:
                other.problem = _REPEATED
            continue
        for match in (first, *others):
            match.problem = NAMESAKES
        if first.name and people.names[learner] == learner:
            # A log that has only names holds their clicks as one person's, and that person must not be judged.
            ingestion.batch.add(
                "enrolments", [{"course": course, "learner": learner, "status": Status.SUSPENDED.value}]
            )


def _in_other_roles(sheet: Sheet) -> set[int]:
    """The lines of those who are not students, in a list that has a column of roles."""
    place = sheet.place_of("roles")
    roles = {} if place is None else {line: set(map(plain, cells[place].split(","))) for line, cells in sheet.rows}
    students = {line for line, own in roles.items() if own & words("student")}
    return {line for line, own in roles.items() if students and own != {""}} - students


def _student(sheet: Sheet, match: Match, people: People) -> dict[str, Any]:
    row: dict[str, Any] = {"name": people.names[min(match.learners)] or match.name or None}
    if (place := sheet.place_of("groups")) is not None:
        row["groups"] = [group.strip() for group in match.cells[place].split(", ") if group.strip()]
    if sheet.is_gradebook:
        place = sheet.place_of("suspended")
        is_suspended = (
            place is not None and match.cells[place] not in ("", "0", "-") and plain(match.cells[place]) != "no"
        )
        row["status"] = (Status.SUSPENDED if is_suspended else Status.ACTIVE).value
    elif "availability" in (headings := list(map(plain, sheet.header))):  # Blackboard's
        is_suspended = plain(match.cells[headings.index("availability")]) == "no"
        row["status"] = (Status.SUSPENDED if is_suspended else Status.ACTIVE).value
    return row


def _report(matches: list[Match], newcomers: list[Match], tally: Tally, ingestion: Ingestion) -> None:
    tally.kept += sum(not match.problem for match in matches)
    for problem in (NOBODY, _REPEATED, *_ADVICE):
        rows = [match for match in matches if match.problem == problem]
        tally.drop(problem, len(rows))
        if rows and problem in _ADVICE:
            ingestion.batch.notes.append(f"{tally.source}: {listed(rows)} {_ADVICE[problem]}")
    if newcomers:
        ingestion.state(_Newcomers)[tally.source] = newcomers


def note_newcomers(ingestion: Ingestion) -> None:
    if sheets := ingestion.state(_Newcomers):
        (name, rows), *others = sheets.items()
        more = f"; likewise {sum(len(rows) for _, rows in others):,} in {len(others)} more of the sheets" * bool(others)
        ingestion.batch.notes.append(
            f"{name}: {listed(rows)} not in the log, so taken as students who never came{more}"
        )
        sheets.clear()


def settle_absentees(sheets: list[Matched], course: str, last_event: float, ingestion: Ingestion) -> None:
    """Moodle's own lists are complete, so whoever they lack is staff or no longer enrolled. A teacher's may not be."""
    known = rows_so_far("enrolments", course, ingestion.batch)
    students = set(known.loc[(known["role"] != "staff") & (known["status"] != Status.LEFT), "learner"])
    complete = [m for m in sheets if m.sheet.is_gradebook] or [m for m in sheets if m.sheet.is_participants]
    absent = students.difference(*(matched.listed for matched in complete or sheets))
    if not absent or ingestion.state(Directory).known_until(course):
        return
    people, name = ingestion.state(Directory).people[course], (complete or sheets)[0].sheet.name
    names = sorted(people.names.get(learner) or learner for learner in absent)
    who = ", ".join([*names[:10], "..."] if len(names) > 10 else names)
    # A list that lacks many is that of one group.
    if complete and len(absent) <= len(students) / 3:
        ends = {learner: min(time, last_event) for learner, time in people.enrolment_changed.items()}
        row = {"course": course, "status": Status.SUSPENDED.value}
        ingestion.batch.add(
            "enrolments", [row | {"learner": learner, "end": ends.get(learner)} for learner in sorted(absent)]
        )
        ingestion.batch.notes.append(
            f"{name}: lacks {len(absent)} of the course's people, so they count as no longer enrolled: {who}"
        )
    else:
        ingestion.batch.notes.append(
            f"{name}: lacks {len(absent)} of the log's students: {who}. With no grade they count as not passing;"
            " if any are staff, list them in course.toml"
        )
