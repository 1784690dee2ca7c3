"""Each object's LOM record and memberships: the teacher's choice, else its author's record, else a derived one."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from studylens.ingest.columns import Rows, texts
from studylens.ingest.course.courses import Course
from studylens.models.materials.derive import derive_record, with_stated
from studylens.models.materials.fit import memberships
from studylens.models.materials.names import DERIVED, LOM, TEACHER
from studylens.models.materials.record import ELEMENTS, Record
from studylens.models.names import MATERIAL_POLES


def object_fits(course: Course) -> tuple[Rows, np.ndarray]:
    """A row for each of `course.objects` with `fitsource`, `lom` (as JSON) and memberships; and those as an array."""
    objects = course.objects
    stated = {row["object"]: record for row in course.lom.records("object", *ELEMENTS) if any(record := Record.of(row))}
    described = objects.records("module", "kinds", "kind_source", "mime", "media", "tags", "title", "chosen_poles")
    records, chosen, sources = [], [], []
    for name, row in zip(objects["object"].tolist(), described, strict=True):
        # A record that describes no activity is all that is known of its object.
        record = Record() if course.info["source"] == LOM else _derived(row)
        records.append(with_stated(record, stated[name]) if name in stated else record)
        chosen.append(row["chosen_poles"])
        sources.append(TEACHER if chosen[-1] is not None else LOM if name in stated else DERIVED)
    fits = memberships(records, chosen)
    columns = {"object": objects["object"], "fitsource": texts(*sources), "lom": texts(*map(_as_json, records))}
    return Rows(columns | dict(zip(MATERIAL_POLES, fits.T, strict=True))), fits


def _derived(row: dict[str, Any]) -> Record:
    return derive_record(
        row["module"],
        kinds=() if row["kind_source"] == LOM else row["kinds"],  # kinds read from a record add nothing to it
        mime=row["mime"],
        media=row["media"] or (),
        tags=row["tags"] or (),
        title=row["title"] or "",
    )


@lru_cache(maxsize=4096)
def _as_json(record: Record) -> str:
    return json.dumps(record._asdict())
