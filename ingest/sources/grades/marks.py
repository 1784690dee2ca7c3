"""Marks for single pieces of work. A sheet does not say when they were given, and none may count before it was."""

from typing import Any

import pandas as pd

from studylens.ingest.files.course_file import ActivitySettings
from studylens.ingest.files.directory import Directory, objects_of, rows_so_far, titled
from studylens.ingest.files.reader import Ingestion
from studylens.ingest.sources.grades.enrol import Matched
from studylens.ingest.sources.grades.outcomes import Final
from studylens.ingest.sources.grades.sheet import Column, mark_in
from studylens.ingest.tables import DAY, Shows


def activity_of(column: Column, objects: pd.DataFrame) -> str | None:
    found = titled(column.title, objects) or titled(column.heading, objects)
    if column.module:
        found = [name for name in found if objects["module"][name] == column.module or pd.isna(objects["module"][name])]
    elif len(found) > 1:
        found = [name for name in found if objects["module"][name] in ("assign", "quiz")]
    return found[0] if len(found) == 1 else None


def add_marks(sheets: list[Matched], finals: list[Final], course: str, last_event: float, ingestion: Ingestion) -> None:
    directory, objects = ingestion.state(Directory), objects_of(course, ingestion.batch)
    settings, logged = directory.settings[course], directory.marked.get(course, {})
    graded: dict[str, dict[str, Any]] = {}
    marks: list[dict[str, Any]] = []
    guessed: dict[str, str] = {}
    for matched in sorted(sheets, key=lambda matched: matched.sheet.downloaded or 0):
        downloaded = matched.sheet.downloaded
        # A sheet that was downloaded along with the log belongs to the same moment.
        made = downloaded if downloaded and not 0 < downloaded - last_event < DAY / 24 else last_event
        # Percentages come last, so that they replace points whose maximum had to be guessed.
        for column in sorted(matched.sheet.columns, key=lambda column: column.maximum is not None):
            name = activity_of(column, objects)
            is_final = any(column is final for _, final in finals)
            is_work = column.from_gradebook or (column.has_numbers and (name or column.maximum))
            if is_final or not is_work or (column.is_total and not name):
                continue
            if name is None:
                name = f"item:{column.title}"
                graded[name] = {"title": column.title, "module": "grade_item", "available": False}
            graded.setdefault(name, {})
            stated = directory.described.get((course, name)) or ActivitySettings(id=name)
            given = {who: mark for who, row in matched.learners.items() if (mark := mark_in(row[column.place]))}
            most = stated.max if column.maximum != 100 and stated.max else column.maximum
            is_guessed = not most and any(out_of is None for _, out_of in given.values())
            most = most or max((points for points, _ in given.values()), default=0)
            before = len(marks)
            for learner, (points, out_of) in given.items():
                time = settings.unix(stated.marked, ingestion.options) or min(logged.get((name, learner), made), made)
                if (out_of or most > 0) and (name.startswith("item:") or time > directory.known_until(course)):
                    score = min(max(points / (out_of or most), 0), 1)
                    marks.append({"course": course, "object": name, "learner": learner, "time": time, "score": score})
            if len(marks) > before:
                guessed[name] = f"{matched.sheet.name}: no maximum is known for {column.title!r}" if is_guessed else ""
    if unknown := list(filter(None, guessed.values())):
        ingestion.batch.notes.append(
            f"{unknown[0]}{f' and {len(unknown) - 1} more' * (len(unknown) > 1)}, so the best mark stands in for it;"
            " export percentages too, or give the activity's max in course.toml"
        )
    rows = [{"course": course, "object": name, "graded": True, "required": True, **row} for name, row in graded.items()]
    if graded and any(matched.sheet.is_gradebook for matched in sheets):
        # A quiz that the gradebook lacks is one for practice.
        unlisted = objects[(objects["module"] == "quiz") & objects["graded"].isna()].drop(list(graded), errors="ignore")
        twins = {row.get("title") for row in graded.values()}
        rows += [
            {"course": course, "object": name, "graded": False}
            for name in unlisted.index[~unlisted["title"].isin(twins)]
        ]
    ingestion.batch.add("objects", rows)
    if marks:
        ingestion.batch.add("marks", marks)
        known = rows_so_far("courses", course, ingestion.batch)["shows"].iloc[0]
        shows = [] if known is None else list(known)
        ingestion.batch.add("courses", [{"course": course, "shows": sorted({*shows, Shows.MARKS.value})}])
