"""The daily counts of studentVle.csv as events."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from studylens.ingest.batch import Tally
from studylens.ingest.files.ids import digest, event_ids
from studylens.ingest.prefetch import prefetched
from studylens.ingest.sources.oulad.presentation import MAX_DAYS, MAX_ID, PAGE_ACTIONS, Presentation, ids_as_text
from studylens.ingest.sources.oulad.tables import Sheet, click_blocks
from studylens.ingest.tables import Action


def collect_clicks(sheet: Sheet, presentations: dict[str, Presentation], tally: Tally) -> None:
    for block in prefetched(click_blocks(sheet)):
        day, student, site, clicks = (
            block[name].to_numpy(zero_copy_only=False) for name in ("date", "id_student", "id_site", "sum_click")
        )
        usable = (abs(day) <= MAX_DAYS) & (abs(student) <= MAX_ID) & (abs(site) <= MAX_ID)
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


def take_events(course: Presentation, students: pd.Series, sites: pd.DataFrame, tally: Tally) -> pa.Table:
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
    grid = 2 * MAX_DAYS + 1, len(learners), len(site_ids)
    cell_of_row = np.ravel_multi_index((day[known] + MAX_DAYS, student[known], site[known]), grid)
    cells, event_of_row = np.unique(cell_of_row, return_inverse=True)
    day, student, site = np.unravel_index(cells, grid)

    learner_names, site_names = ids_as_text(learners), ids_as_text(site_ids)
    types = sites.set_index("id_site")["activity_type"].str.lower().reindex(site_ids.astype(float))
    actions = np.array([PAGE_ACTIONS.get(kind, Action.VIEW).value for kind in types])
    objects = pa.array(np.array(site_names, dtype=object), pa.string(), mask=actions == Action.COURSE_VIEW)
    content = _digests(f"oulad {course.id} student", learner_names)[student] * _digests("site", site_names)[site]
    rows = {
        "id": event_ids(content, day),
        "course": pa.array([course.id]).dictionary_encode().take(np.zeros(len(day), np.int8)),
        "learner": pa.array(learner_names).dictionary_encode().take(student),
        "order": np.arange(len(day)),
        "time": course.times(np.arange(-MAX_DAYS, MAX_DAYS + 1)).astype(np.int64)[day],
        "action": pa.array(actions).dictionary_encode().take(site),
        "object": objects.dictionary_encode().take(site),
        "clicks": np.bincount(event_of_row, clicks[known]).clip(max=2**31 - 1).astype(np.int32),
    }
    return pa.table(rows)


def _digests(salt: str, names: pd.api.extensions.ExtensionArray) -> np.ndarray:
    """Odd, so that a product of two loses no bits."""
    return np.array([digest(f"{salt} {name}") | 1 for name in names.tolist()], dtype=np.int64)
