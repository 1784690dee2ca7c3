"""The Open University Learning Analytics Dataset (Kuzilek, Hlosta and Zdrahal 2017).

It knows days only, counted from 1 February (presentation B) or 1 October (J). Whatever happened is put at noon, and
a deadline at the end of its day.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from studylens.ingest.errors import InputError
from studylens.ingest.files.file import File
from studylens.ingest.files.finding import Finder
from studylens.ingest.files.reader import Folder, Ingestion, Reader, Stage, each
from studylens.ingest.prefetch import prefetched
from studylens.ingest.sources.oulad.clicks import collect_clicks, take_events
from studylens.ingest.sources.oulad.presentation import (
    MAX_DAYS,
    MAX_ID,
    Presentation,
    add_course,
    add_objects,
    add_work,
    ids_as_text,
)
from studylens.ingest.sources.oulad.tables import COLUMNS, Sheet

_PASSED = {"pass": 1.0, "distinction": 1.0, "fail": 0.0, "withdrawn": 0.0}
DEMOGRAPHICS = ("gender", "disability", "age_band", "imd_band")


def read(files: list[File], folder: Folder, ingestion: Ingestion) -> None:
    sheets = defaultdict(list)
    for sheet in filter(None, map(Sheet.of, files)):
        sheets[sheet.table].append(sheet)
    if missing := [f"{table}.csv" for table in COLUMNS if table not in sheets]:
        raise files[0].error(f"is part of OULAD, but {', '.join(missing)} must lie beside it")
    tables = {name: _small_table(sheets[name]) for name in COLUMNS if name != "studentVle"}
    batch, tally = ingestion.batch, ingestion.batch.tally(folder.name, "OULAD")
    courses = tables["courses"].dropna(subset="course").drop_duplicates("course").set_index("course")
    presentations = {
        name: _presentation(name, sheets["courses"][0].file, ingestion.options.timezone) for name in courses.index
    }
    for sheet in sheets["studentVle"]:
        collect_clicks(sheet, presentations, tally)
    students = tables["studentInfo"].merge(tables["studentRegistration"], on=["course", "id_student"], how="left")
    students = students.dropna(subset="id_student").drop_duplicates(["course", "id_student"])
    students["passed"] = students["final_result"].str.lower().map(_PASSED).astype(float)
    if len(unknown := students["final_result"][students["passed"].isna()].dropna()):
        cause = f"final_result {unknown.iloc[0]!r} is not Pass, Distinction, Fail, Withdrawn or blank"
        raise sheets["studentInfo"][0].file.error(cause)
    work = tables["studentAssessment"].merge(tables["assessments"][["id_assessment", "course"]].dropna())
    strays = {name: ~tables[name]["course"].isin(presentations) for name in ("studentInfo", "vle", "assessments")}
    strays["studentAssessment"] = ~tables["studentAssessment"]["id_assessment"].isin(work["id_assessment"])
    for name, is_stray in strays.items():
        tally.drop(f"in {name}.csv, of no course in courses.csv", is_stray.sum())

    def events_of(course: Presentation) -> pa.Table:
        enrolled, sites, assessments, handed_in = (
            rows[rows["course"] == course.id] for rows in (students, tables["vle"], tables["assessments"], work)
        )
        sites = sites.dropna(subset="id_site").drop_duplicates("id_site")
        add_course(batch, course, courses.at[course.id, "module_presentation_length"], enrolled)
        add_objects(batch, course, sites, assessments.dropna(subset="id_assessment"))
        add_work(batch, course, handed_in.dropna(subset=["id_assessment", "id_student", "date_submitted"]))
        return take_events(course, enrolled["id_student"], sites, tally)

    for name, events in zip(presentations, prefetched(map(events_of, presentations.values())), strict=True):
        batch.progress(f"Reading {name}")
        batch.add("events", events)
        folder.courses.append(name)


def _small_table(sheets: list[Sheet]) -> pd.DataFrame:
    rows = pd.concat([sheet.frame() for sheet in sheets], ignore_index=True)
    for name in rows.select_dtypes("number"):
        limit = MAX_ID if name.startswith("id_") else MAX_DAYS
        if (rows[name].abs() > limit).any():
            raise sheets[0].file.error(f"column {name} holds a number past the limit of {limit:,}")
    return rows


def _presentation(name: str, file: File, zone: str) -> Presentation:
    if not (match := re.fullmatch(r".+-(20\d\d)([A-L])", name)):
        raise file.error(f"{name}: a presentation is a year and a month's letter, such as 2014B")
    return Presentation(name, pd.Timestamp(int(match[1]), ord(match[2]) - ord("A") + 1, 1), zone)


def read_demographics(paths: Sequence[Path]) -> pd.DataFrame:
    """`course`, `learner` and whichever of `DEMOGRAPHICS` are given. For auditing a model; they are never stored."""
    with TemporaryDirectory() as scratch, ExitStack() as opened:
        finder = Finder([READER], Path(scratch), opened)
        for path in paths:
            with suppress(InputError):  # a path that holds some other source
                finder.search([path])
        sheets = filter(None, (Sheet.of(file) for claim in finder.claims for file in claim.files))
        frames = [sheet.frame(DEMOGRAPHICS) for sheet in sheets if sheet.table == "studentInfo"]
    rows = pd.concat(frames).dropna(subset="id_student").drop_duplicates(["course", "id_student"])
    return rows.assign(learner=ids_as_text(rows["id_student"])).filter(["course", "learner", *DEMOGRAPHICS])


READER = Reader("OULAD", Stage.LOGS, each(lambda file: Sheet.of(file) is not None), read)
