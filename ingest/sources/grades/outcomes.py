"""Final grades, and who passed."""

from collections import defaultdict
from typing import Any

from studylens.ingest.errors import InputError
from studylens.ingest.files.directory import Directory
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.files.sheets import plain
from studylens.ingest.sources.grades.enrol import Matched
from studylens.ingest.sources.grades.platforms import override_of
from studylens.ingest.sources.grades.sheet import VERDICTS, Column, Finality, mark_in
from studylens.ingest.tables import Basis

Final = tuple[Matched, Column]


def called(wanted: str, columns: list[Column]) -> list[Column]:
    exact = [column for column in columns if column.heading.casefold() == wanted.strip().casefold()]
    return exact or [column for column in columns if plain(wanted) in (plain(column.heading), plain(column.title))]


def final_columns(sheets: list[Matched], course: str, of_activities: set[str], ingestion: Ingestion) -> list[Final]:
    """The column with the final grade, in each sheet that has it."""
    own_choice = ingestion.state(Directory).settings[course].grade_column
    found = [(matched, column) for matched in sheets for column in matched.sheet.columns]
    wanted = own_choice or ingestion.options.grade_column
    if wanted and (chosen := [(m, column) for m in sheets for column in called(wanted, m.sheet.columns)[:1]]):
        return chosen
    if own_choice and found:
        name = found[0][0].sheet.name
        raise InputError(f"{name}: has no column {wanted!r}, which course.toml names; {choices(found)}")
    resits = [(matched, column) for matched, column in found if column.is_resit and column.is_usable]
    if not (best := _likeliest([pair for pair in found if pair not in resits and not pair[0].sheet.is_resit])):
        best, resits = _likeliest(found), []
    else:
        resits += _likeliest([pair for pair in found if pair[0].sheet.is_resit and pair not in resits])
    if not best:
        return []
    name, column = best[0][0].sheet.name, best[0][1]
    if not column.is_usable:
        ingestion.batch.notes.append(
            f"{name}: {column.heading!r} holds no numbers; if another column has the final grade,"
            " name it with --grade-column"
        )
        return []
    one_title = len({plain(column.title) for _, column in best}) == 1 or column.finality == Finality.COURSE_TOTAL
    is_one_activity = not column.finality and (column.from_gradebook or column.heading in of_activities)
    if one_title and len({id(matched) for matched, _ in best}) == len(best) and not is_one_activity:
        return best + [pair for pair in resits if _is_on_its_scale(pair[1], column)]
    message = f"{name}: it is unclear which column has the final grade; name it with --grade-column"
    usable = [pair for pair in found if pair[1].is_usable]
    if _pass_mark(course, ingestion) is not None and not is_one_activity:
        raise InputError(f"{message}; {choices(usable)}")
    ingestion.batch.notes.append(f"{message} to learn who passed, by --pass-mark; {choices(usable)}")
    return []


def _is_on_its_scale(resit: Column, first: Column) -> bool:
    same_maximum = None in (resit.maximum, first.maximum) or resit.maximum == first.maximum
    return same_maximum and resit.is_usable and resit.has_verdicts == first.has_verdicts


def _is_resit(final: Final) -> bool:
    return final[0].sheet.is_resit or final[1].is_resit


def _has_only_those_who_failed(final: Final, finals: list[Final], pass_mark: float | None) -> bool:
    """A resit under any other name, such as its month: another sheet has all its students and passes only others."""
    if pass_mark is None or final[0].sheet.downloaded or len(finals) < 2:
        return False
    sat = _marks(final).keys()
    for first in (other for other in finals if other is not final and sat < other[0].learners.keys()):
        passed = {who for who, grade in _marks(first).items() if grade >= pass_mark}
        if passed and passed.isdisjoint(sat):
            return True
    return False


def _marks(final: Final) -> dict[str, float]:
    return {who: mark[0] for who, row in final[0].learners.items() if (mark := mark_in(row[final[1].place]))}


def _likeliest(found: list[Final]) -> list[Final]:
    def claim(column: Column) -> tuple[bool, bool, bool, int, bool]:
        # An empty or lettered "Final" still says that the one column of numbers beside it is not the final grade.
        named = bool(column.finality)
        # Moodle can give its total twice, as points and as a percentage.
        in_points = column.finality == Finality.COURSE_TOTAL and column.maximum != 100
        return named, column.is_usable, not column.has_verdicts, column.finality, in_points

    found = [pair for pair in found if pair[1].is_usable or pair[1].finality]
    strongest = max((claim(column) for _, column in found), default=None)
    return [pair for pair in found if claim(pair[1]) == strongest]


def choices(columns: list[Final]) -> str:
    headings = list(dict.fromkeys(repr(column.heading) for _, column in columns))
    return f"there is {', '.join(headings[:20])}{', ...' * (len(headings) > 20)}"


def _pass_mark(course: str, ingestion: Ingestion) -> float | None:
    directory = ingestion.state(Directory)
    in_moodle = directory.backups[course].pass_mark if course in directory.backups else None
    marks = (directory.settings[course].pass_mark, ingestion.options.pass_mark, in_moodle)
    return next((mark for mark in marks if mark is not None), None)


def add_outcomes(finals: list[Final], course: str, ingestion: Ingestion) -> None:
    if not finals:
        return
    (first, column), name = finals[0], finals[0][0].sheet.name
    if column.has_verdicts:
        rows: list[dict[str, Any]] = [
            {"learner": who, "passed": VERDICTS.get(plain(row[c.place]))}
            for m, c in finals
            for who, row in m.learners.items()
        ]
        if any(map(_is_resit, finals)):
            rows.sort(key=lambda row: row["passed"] == 1)  # the last row of a learner counts
        ingestion.batch.add("outcomes", [{"course": course, "basis": Basis.STATED.value, **row} for row in rows])
        return
    if not column.is_usable and any(row[column.place] for row in first.learners.values()):
        raise InputError(f"{name}: column {column.heading!r} holds no numbers; letter grades need a numeric column")
    pass_mark = _pass_mark(course, ingestion)
    resits = [final for final in finals if _is_resit(final) or _has_only_those_who_failed(final, finals, pass_mark)]
    grades = _grades([final for final in finals if final not in resits], ingestion)
    for resit in resits:
        for who, grade in _grades([resit], ingestion).items():
            grades[who] = max((own for own in (grades.get(who), grade) if own is not None), default=None)
    maximum = ingestion.state(Directory).settings[course].grade_max or column.maximum
    best = max((grade for grade in grades.values() if grade is not None), default=None)
    if pass_mark is not None and maximum and pass_mark > maximum:
        raise InputError(f"{name}: {column.heading!r} is out of {maximum:g}, so the pass mark cannot be {pass_mark:g}")
    if pass_mark is None and best is not None:
        ingestion.batch.notes.append(
            f"{name}: --pass-mark is needed (or pass_mark in course.toml): the lowest passing grade in"
            f" {column.heading!r}, where the best is {best:g}. Without it, this sheet passes and fails nobody"
        )
    elif pass_mark is not None and best is not None and 2 * best <= pass_mark:
        ingestion.batch.notes.append(
            f"{name}: the best grade is {best:g}, so a pass mark of {pass_mark:g} was not applied; if the course is"
            " over, give --pass-mark on the sheet's scale"
        )
        pass_mark = None
    rows = [_outcome(grade, maximum, pass_mark) | {"course": course, "learner": who} for who, grade in grades.items()]
    ingestion.batch.add("outcomes", rows)


def _outcome(grade: float | None, maximum: float | None, pass_mark: float | None) -> dict[str, Any]:
    passed = None if grade is None or pass_mark is None else float(grade >= pass_mark)
    return {
        "grade": grade,
        "grade_max": maximum,
        "passed": passed,
        "basis": None if passed is None else Basis.STATED.value,
    }


def _grades(finals: list[Final], ingestion: Ingestion) -> dict[str, float | None]:
    """Of several downloads the latest counts. Other sheets that disagree leave the grade unknown."""
    given: dict[str, set[tuple[int, float]]] = defaultdict(set)
    for matched, column in finals:
        odd, override = [], override_of(column.heading, matched.sheet.header)
        for learner, row in matched.learners.items():
            mark = (override is not None and mark_in(row[override])) or mark_in(row[column.place])
            given[learner] |= {(matched.sheet.downloaded or 0, mark[0])} if mark else set()
            odd += [row[column.place]] if not mark and any(map(str.isdigit, row[column.place])) else []
        if odd:
            ingestion.batch.notes.append(
                f"{matched.sheet.name}: {len(odd)} grades such as {odd[0]!r} are not numbers, so count as none"
            )
    latest = {who: {grade for time, grade in own if time == max(own)[0]} for who, own in given.items()}
    if disputed := sorted(who for who, grades in latest.items() if len(grades) > 1):
        names = " and ".join(matched.sheet.name for matched, _ in finals[:3])
        ingestion.batch.notes.append(
            f"{names}: give different final grades for {len(disputed)} students, such as {disputed[0]}, so those count"
            " as unknown; if one sheet is a resit, put that word in its name, or else give the final column a heading"
            " of its own and name it with --grade-column"
        )
    return {who: min(grades) if len(grades) == 1 else None for who, grades in latest.items()}
