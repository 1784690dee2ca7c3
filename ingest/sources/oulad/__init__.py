"""The Open University Learning Analytics Dataset (Kuzilek, Hlosta and Zdrahal 2017).

It knows days only, counted from 1 February (presentation B) or 1 October (J). Whatever happened is put at noon, and
a deadline at the end of its day.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studylens.ingest.batch import Batch, Tally
from studylens.ingest.errors import InputError
from studylens.ingest.files.file import File
from studylens.ingest.files.finding import Finder
from studylens.ingest.files.ids import digest, event_ids
from studylens.ingest.files.reader import Folder, Reader, Run, Stage, each
from studylens.ingest.prefetch import prefetched
from studylens.ingest.sources.oulad.tables import COLUMNS, Sheet, click_blocks
from studylens.ingest.tables import Action, Shows, Status

_SHOWS = [shows.value for shows in (Shows.OVERVIEW, Shows.CONTENTS, Shows.HAND_INS, Shows.MARKS)]
_PASSED = {"pass": 1.0, "distinction": 1.0, "fail": 0.0, "withdrawn": 0.0}
_MODULES = {
    "oucontent": "page",
    "dualpane": "page",
    "forumng": "forum",
    "ouwiki": "wiki",
    "externalquiz": "quiz",
    "tma": "assign",
    "cma": "quiz",
}
_ACTIONS = {"homepage": Action.COURSE_VIEW, "subpage": Action.SECTION_VIEW, "sharedsubpage": Action.SECTION_VIEW}
DEMOGRAPHICS = ("gender", "disability", "age_band", "imd_band")
_MAX_DAYS = 2000
_MAX_ID = 2**40


@dataclass
class _Presentation:
    id: str
    first_day: pd.Timestamp
    zone: str
    clicks: list[np.ndarray] = field(default_factory=list)
    """Blocks whose four rows are day, student, site and clicks."""

    def times(self, days: object, hour: int = 12) -> np.ndarray:
        local = self.first_day + pd.to_timedelta(np.asarray(days, dtype=float) * 24 + hour, unit="h")
        instants = local.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return ((instants - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)).to_numpy()


def read(files: list[File], folder: Folder, run: Run) -> None:
    sheets = defaultdict(list)
    for sheet in filter(None, map(Sheet.of, files)):
        sheets[sheet.table].append(sheet)
    if missing := [f"{table}.csv" for table in COLUMNS if table not in sheets]:
        raise files[0].error(f"is part of OULAD, but {', '.join(missing)} must lie beside it")
    tables = {name: _small_table(sheets[name]) for name in COLUMNS if name != "studentVle"}
    batch, tally = run.batch, run.batch.tally(folder.name, "OULAD")
    courses = tables["courses"].dropna(subset="course").drop_duplicates("course").set_index("course")
    presentations = {
        name: _presentation(name, sheets["courses"][0].file, run.options.timezone) for name in courses.index
    }
    for sheet in sheets["studentVle"]:
        _collect_clicks(sheet, presentations, tally)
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

    def events_of(course: _Presentation) -> pa.Table:
        enrolled, sites, assessments, handed_in = (
            rows[rows["course"] == course.id] for rows in (students, tables["vle"], tables["assessments"], work)
        )
        sites = sites.dropna(subset="id_site").drop_duplicates("id_site")
        _add_course(batch, course, courses.at[course.id, "module_presentation_length"], enrolled)
        _add_objects(batch, course, sites, assessments.dropna(subset="id_assessment"))
        _add_work(batch, course, handed_in.dropna(subset=["id_assessment", "id_student", "date_submitted"]))
        return _events(course, enrolled["id_student"], sites, tally)

    for name, events in zip(presentations, prefetched(map(events_of, presentations.values())), strict=True):
        batch.progress(f"Reading {name}")
        batch.add("events", events)
        folder.courses.append(name)


def _small_table(sheets: list[Sheet]) -> pd.DataFrame:
    rows = pd.concat([sheet.frame() for sheet in sheets], ignore_index=True)
    for name in rows.select_dtypes("number"):
        limit = _MAX_ID if name.startswith("id_") else _MAX_DAYS
        if (rows[name].abs() > limit).any():
            raise sheets[0].file.error(f"column {name} holds a number past the limit of {limit:,}")
    return rows


def _presentation(name: str, file: File, zone: str) -> _Presentation:
    if not (match := re.fullmatch(r".+-(20\d\d)([A-L])", name)):
        raise file.error(f"{name}: a presentation is a year and a month's letter, such as 2014B")
    return _Presentation(name, pd.Timestamp(int(match[1]), ord(match[2]) - ord("A") + 1, 1), zone)


def _add_course(batch: Batch, course: _Presentation, length: float, students: pd.DataFrame) -> None:
    start, end = course.times([0, length], hour=0)
    row = {"course": course.id, "name": course.id, "source": "oulad", "start": start, "end": end}
    # Withdrawals are known as they happen, so only the others can show that the results are in.
    results = students["passed"][students["date_unregistration"].isna()]
    row["ongoing"] = bool(results.isna().mean() > 0.5)
    batch.add("courses", [row | {"timezone": course.zone, "shows": _SHOWS}])
    who = {"course": course.id, "learner": _ids(students["id_student"])}
    start, end = (course.times(students[f"date_{name}"]) for name in ("registration", "unregistration"))
    status = np.where(np.isnan(end), Status.ACTIVE.value, Status.LEFT.value)
    batch.add("enrolments", who | {"role": "student", "status": status, "start": start, "end": end})
    batch.add("outcomes", who | {"passed": students["passed"].to_numpy()})


def _add_objects(batch: Batch, course: _Presentation, sites: pd.DataFrame, assessments: pd.DataFrame) -> None:
    def described(ids: pd.Series, types: pd.Series, prefix: str = "") -> dict[str, object]:
        return {
            "course": course.id,
            "object": _ids(ids, prefix),
            "title": (types.fillna("activity").str.lower() + " " + _ids(ids)).array,
            "module": types.str.lower().replace(_MODULES).array,
        }

    sites = sites[~sites["activity_type"].str.lower().isin(_ACTIONS)]
    batch.add("objects", described(sites["id_site"], sites["activity_type"]))
    terms = {"graded": True, "due": course.times(assessments["date"], 24) - 1, "weight": assessments["weight"].array}
    batch.add("objects", described(assessments["id_assessment"], assessments["assessment_type"], "assessment-") | terms)


def _add_work(batch: Batch, course: _Presentation, work: pd.DataFrame) -> None:
    """OULAD does not say when a mark was given, so it counts from the hand-in."""
    rows = pd.DataFrame(
        {
            "course": course.id,
            "object": _ids(work["id_assessment"], "assessment-"),
            "learner": _ids(work["id_student"]),
            "time": course.times(work["date_submitted"]),
        }
    )
    batch.add("submissions", rows.assign(status="submitted"))
    batch.add("marks", rows.assign(score=work["score"].to_numpy() / 100).dropna(subset="score"))


def _collect_clicks(sheet: Sheet, presentations: dict[str, _Presentation], tally: Tally) -> None:
    for block in prefetched(click_blocks(sheet)):
        day, student, site, clicks = (
            block[name].to_numpy(zero_copy_only=False) for name in ("date", "id_student", "id_site", "sum_click")
        )
        usable = (abs(day) <= _MAX_DAYS) & (abs(student) <= _MAX_ID) & (abs(site) <= _MAX_ID)
        usable &= (clicks >= 0) & (clicks <= 10**6)
        empty = np.isnan(day) & np.isnan(student) & np.isnan(site)
        tally.drop("no usable day, student, site or count", (~usable & ~empty).sum())
        for name, rows in _by_course(block, usable):
            if name in presentations:
                presentations[name].clicks.append(np.array([v[rows] for v in (day, student, site, clicks)], np.int64))
            else:
                tally.drop("course not in courses.csv", rows.sum())


def _by_course(block: pa.RecordBatch, usable: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    columns = block["code_module"], block["code_presentation"]
    modules, terms = ([*column.dictionary.to_pylist(), ""] for column in columns)
    module, term = (column.indices.fill_null(len(column.dictionary)).to_numpy() for column in columns)
    for one_module in pd.unique(module[usable]):
        of_module = usable & (module == one_module)
        for one_term in pd.unique(term[of_module]):
            yield f"{modules[one_module].strip()}-{terms[one_term].strip()}".upper(), of_module & (term == one_term)


def _events(course: _Presentation, students: pd.Series, sites: pd.DataFrame, tally: Tally) -> pa.Table:
    """One event for each student, site and day: repeated rows are further clicks."""
    if not course.clicks:
        return pa.table({})
    day, student_id, site_id, clicks = np.concatenate(course.clicks, axis=1)
    course.clicks.clear()
    learners = pd.Index(students.astype("int64")).sort_values()
    student = learners.get_indexer(student_id)
    site, site_ids = pd.factorize(site_id, sort=True)
    known = student >= 0
    tally.drop("student not in studentInfo.csv", (~known).sum())
    tally.kept += int(known.sum())
    if not known.any():
        return pa.table({})
    # Each day, student and site is a cell of a grid. Grouping by three columns would take four times as long.
    grid = 2 * _MAX_DAYS + 1, len(learners), len(site_ids)
    cell_of_row = np.ravel_multi_index((day[known] + _MAX_DAYS, student[known], site[known]), grid)
    cells, event_of_row = np.unique(cell_of_row, return_inverse=True)
    day, student, site = np.unravel_index(cells, grid)

    learner_names, site_names = _ids(learners), _ids(site_ids)
    types = sites.set_index("id_site")["activity_type"].str.lower().reindex(site_ids.astype(float))
    actions = np.array([_ACTIONS.get(kind, Action.VIEW).value for kind in types])
    objects = pa.array(np.array(site_names, dtype=object), pa.string(), mask=actions == Action.COURSE_VIEW)
    content = _digests(f"oulad {course.id} student", learner_names)[student] * _digests("site", site_names)[site]
    rows = {
        "id": event_ids(content, day),
        "course": pa.array([course.id]).dictionary_encode().take(np.zeros(len(day), np.int8)),
        "learner": pa.array(learner_names).dictionary_encode().take(student),
        "order": np.arange(len(day)),
        "time": course.times(np.arange(-_MAX_DAYS, _MAX_DAYS + 1)).astype(np.int64)[day],
        "action": pa.array(actions).dictionary_encode().take(site),
        "object": objects.dictionary_encode().take(site),
        "clicks": np.bincount(event_of_row, clicks[known]).clip(max=2**31 - 1).astype(np.int32),
    }
    return pa.table(rows)


def _digests(salt: str, names: pd.api.extensions.ExtensionArray) -> np.ndarray:
    """Odd, so that a product of two loses no bits."""
    return np.array([digest(f"{salt} {name}") | 1 for name in names.tolist()], dtype=np.int64)


def _ids(numbers: object, prefix: str = "") -> pd.api.extensions.ExtensionArray:
    digits = pa.array(np.asarray(numbers, dtype=np.int64)).cast(pa.string())
    return pd.array(pc.utf8_replace_slice(digits, 0, 0, prefix), dtype="str")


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
    return rows.assign(learner=_ids(rows["id_student"])).filter(["course", "learner", *DEMOGRAPHICS])


READER = Reader("OULAD", Stage.LOGS, each(lambda file: Sheet.of(file) is not None), read)
